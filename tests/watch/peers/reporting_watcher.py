"""An exchange with the real timings, which prints what it knows: `reporting_watcher.py RANK SIZE MASTER PORT`."""

import json
import os
import socket
import sys
import time
import uuid

from ddpdoctor.read.record.layout import Header, Record
from ddpdoctor.watch.peers import Exchange

rank, size, master, port = sys.argv[1:]
command = (
    "torchrun",
    f"--nnodes={size}",
    f"--node-rank={rank}",
    f"--master-addr={master}",
    f"--master-port={port}",
    "train.py",
)
header = Header(id=uuid.uuid4().hex, version="0", node=socket.gethostname(), started=0, written=0, command=command)
# Many packets, even when it is compressed.
exchange = Exchange(header, lambda _: Record(header=header, damage=os.urandom(50_000).hex()), lambda: None)
while True:
    exchange.meet(os.environ, ())
    known = {"leads": exchange.leads, "peers": {peer.node: peer.state for peer in exchange.peers()}}
    known["records"] = sorted(record.header.node for record in exchange.gather(0.2))
    print(json.dumps(known), flush=True)
    time.sleep(0.1)
