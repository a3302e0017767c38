"""A leader for a job of two that asks a follower for too much, and prints the answers as JSON.

Arguments: `identity` or `none`, for what it proves; its own address; and an address and port that it wants called.
"""

import asyncio
import itertools
import json
import os
import socket
import sys

from ddpdoctor.agent import protocol
from ddpdoctor.cluster.agents import declared_child
from ddpdoctor.cluster.options import NodeOptions
from ddpdoctor.cluster.peer import wire
from ddpdoctor.cluster.peer.config import find_config
from ddpdoctor.cluster.peer.identity import JobIdentity

TOKEN = "0" * 32


class Follower:
    def __init__(self, channel):
        self.channel, self.ids, self.answers = channel, itertools.count(1), protocol.AnswerReader()

    async def ask(self, operation, **arguments):
        (child, env), number = declared_child(operation), next(self.ids)
        request = {"id": number, "operation": operation, "arguments": arguments, "timeout": 100}
        self.channel.send(wire.Line(protocol.encode_request("n", request | {"child": child, "env": env})))
        while True:
            message = await self.channel.receive()
            answer = self.answers.feed(message.data) if isinstance(message, wire.Line) else None
            if answer and answer["id"] == number:
                return answer.get("message") or answer["value"]

    async def dial(self, address, *ports):
        targets = [{"address": address, "port": port, "expect": "anyone"} for port in ports]
        return await self.ask("dial.dial", token=TOKEN, targets=targets)

    async def start_rank(self, name, address, port, rank=0, count=1):
        group = {"name": name, "backend": "gloo", "address": address, "port": port, "size": 2, "seconds": 60}
        group |= {"most_bytes": 1024, "purpose": "all"}
        return await self.ask("ranks.start", group=group, first_rank=rank, count=count, settings=[], only_to=[])


async def through_gloo(follower, own, address, port):
    """Gives the follower's rank back its own entry in the store as its peer's, with another address in it."""
    import torch.distributed as dist

    store = await asyncio.to_thread(dist.TCPStore, own, 0, 1, True, wait_for_workers=False)
    await follower.start_rank("gloo", own, store.port, rank=1)  # the higher rank or address of a pair connects
    while not (keys := [key for key in store.list_keys() if "gloo" in key and key.endswith("/1")]):
        await follower.ask("ranks.poll", seconds=0.1, patience=60)
    entry = store.get(keys[0])
    at = entry.index(socket.inet_aton(follower.channel.address)) - 2
    store.set(f"{keys[0][:-1]}0", entry[:at] + port.to_bytes(2, "big") + socket.inet_aton(address) + entry[at + 6 :])
    for _ in range(300):
        if isinstance(report := await follower.ask("ranks.report"), str):
            return report
        await follower.ask("ranks.poll", seconds=0.1, patience=60)
    return "no connection was refused"


async def lead(channel, proof, own, address, port):
    config = find_config(NodeOptions(nnodes="2", node_rank=0, master_addr=own), {})
    await channel.open_as_leader(b"")
    marks = JobIdentity(config, os.environ).digests(channel.own_salt) if proof == "identity" else {}
    channel.send(wire.Welcome(b"false", "n1", "probe", config.master_port, marks))
    await channel.expect(wire.Join)
    channel.send(wire.Admitted())
    # A leader with the identity may list an address nearby, so this one hides it from the list.
    channel.send(wire.Start([own, *[address] * (proof == "none")]))
    channel.keep_alive()
    follower = Follower(channel)
    answers = {
        "dial": await follower.dial(address, port),
        "store": await follower.ask("store.visit", address=address, port=port, token=TOKEN, key="k", seconds=1),
        "low port": await follower.dial(own, 22),
        "listen": await follower.ask("echo.listen", token=TOKEN, node="n", ports=[8080]),
        "many ranks": await follower.start_rank("many", own, 29500, count=64),
    }
    if proof == "identity":
        await follower.ask("torch_import.load")
        answers["gloo"] = await through_gloo(follower, own, address, port)
        answers["starts"] = [await follower.start_rank("again", own, 29500) for _ in range(20)]
    answers["scan"] = await follower.dial(own, *range(2000, 2100))
    print(json.dumps(answers), flush=True)
    channel.send(wire.End(3, []))


async def main(proof, own, address, port):
    callers = asyncio.Queue()
    await asyncio.start_server(lambda *ends: callers.put_nowait(wire.Channel(*ends)), own, 59500)
    while True:
        try:
            return await lead(await callers.get(), proof, own, address, int(port))
        except wire.ChannelError:  # a follower also tests whether the port is open
            continue


asyncio.run(main(*sys.argv[1:]))
