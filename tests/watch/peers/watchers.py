"""Several exchanges in one process, which meet on loopback."""

import asyncio
import socket
import threading
import time
import uuid

from ddpdoctor.read.record.layout import Header, Record
from ddpdoctor.watch.peers import Exchange, Status, Timing
from tests.lab.host import wait_until

# Nothing that a test does may take so long that a watcher seems silent.
QUICK = Timing(beat=0.1, silence=30, call=10, goodbye=20)
IMPATIENT = Timing(beat=0.1, silence=0.5, call=0.5)  # with which a test may only wait for what comes to be


class Watcher:
    def __init__(self, command, env, node, ranks, timing):
        self.id = uuid.uuid4().hex[:12]
        self.header = Header(id=self.id, version="0", node=node, started=time.time(), written=0, command=tuple(command))
        self.env, self.ranks = env, tuple(ranks)
        self.woken = threading.Event()
        self.answers = threading.Event()
        self.answers.set()
        self.exchange = Exchange(self.header, self._current_record, self.woken.set, timing)
        self.exchange.publish(Status(ranks=self.ranks))
        self._notices = []

    def record(self, **changes):
        fields = {name: getattr(self.header, name) for name in self.header.__struct_fields__}
        return Record(header=Header(**fields | {"written": time.time()} | changes))

    def meet(self, processes=()):
        self.exchange.meet(self.env, processes)
        if self.exchange._roles:
            self.run(lambda: None)
        return self

    def leave(self, status=0):
        self.exchange.leave(self.record(ended=time.time(), status=status))

    def kill(self):
        """As SIGKILL would: its sockets close, and it says nothing."""
        if self.exchange._roles:
            self.run(self.exchange._roles.close)

    def close(self):
        """Kills it, and ends its event loop, whose thread and three descriptors would stay in pytest's process."""
        background = self.exchange._loop
        if background is None or background._loop.is_closed():
            return
        self.kill()
        background.submit(_end_other_tasks()).result(60)
        background.soon(background._loop.stop)
        wait_until(lambda: not background._loop.is_running())
        background._loop.close()

    def freeze(self):
        """As SIGSTOP would. Returns what lets it go on."""
        frozen, thawed = threading.Event(), threading.Event()
        self.exchange._loop.soon(lambda: (frozen.set(), thawed.wait(120)))
        assert frozen.wait(60)
        return thawed.set

    def run(self, function):
        async def call():
            return function()

        return self.exchange._loop.submit(call()).result(60)

    @property
    def port(self):
        return self.exchange._roles.station.me.port

    @property
    def leads(self):
        return self.exchange.leads

    @property
    def states(self):
        return {peer.node: peer.state for peer in self.exchange.peers()}

    @property
    def notices(self):
        self._notices += self.exchange.notices()
        return self._notices

    @property
    def followers(self):
        return {entry.id for entry in self.exchange._entries() if entry.link}

    @property
    def line(self):
        return self.exchange._roles.station.line

    def _current_record(self, inspect):
        self.answers.wait(120)
        return self.record()


class Job:
    """Its master port is held and never listened on, so that no other test's job has the same."""

    def __init__(self):
        self._held = socket.socket()
        self._held.bind(("127.0.0.1", 0))
        self.port = self._held.getsockname()[1]
        self.watchers = []

    def watcher(self, command=("python", "train.py"), env=None, node="n0", ranks=(), timing=QUICK):
        self.watchers.append(Watcher(command, env or {}, node, ranks, timing))
        return self.watchers[-1]

    def node(self, rank, size, *, name=None, timing=QUICK, env=None):
        flags = [f"--nnodes={size}", f"--node-rank={rank}", "--master-addr=127.0.0.1", f"--master-port={self.port}"]
        command = ["torchrun", *flags, "train.py", "--token", "s3cret"]
        return self.watcher(command, env, name or f"n{rank}", [rank], timing).meet()

    def elastic(self, name, run="a", env=None):
        flags = ["--nnodes=1:8", "--rdzv-backend=c10d", f"--rdzv-endpoint=127.0.0.1:{self.port}", f"--rdzv-id={run}"]
        return self.watcher(["torchrun", *flags, "train.py"], env, name).meet()

    def met(self, size, **settings):
        watchers = [self.node(rank, size, **settings) for rank in range(size)]
        wait_until_led(*watchers)
        return watchers

    def close(self):
        for watcher in self.watchers:
            watcher.close()
        self._held.close()


async def _end_other_tasks():
    while tasks := asyncio.all_tasks() - {asyncio.current_task()}:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks, timeout=0.1)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until_led(leader, *followers):
    """Until each follows `leader`, and knows who comes after it."""
    ids = {each.id for each in followers}

    def is_settled():
        if not leader.leads or leader.followers != ids or any(each.leads for each in followers):
            return False
        if leader.run(lambda: bool(leader.exchange._roles.station.roster.changed)):
            return False
        line = [entry.id for entry in leader.line]
        is_told = all(
            [entry.id for entry in each.line] == [one for one in line if one != each.id] for each in followers
        )
        return is_told and len(line) == min(len(ids), 16) and ids >= set(line)

    wait_until(is_settled)
