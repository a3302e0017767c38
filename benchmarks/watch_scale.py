"""A verdict for 4,096 watched ranks of which one is stuck, by simulation. Run it as `python -m benchmarks.watch_scale`.

The leader is a real exchange and reporter in this process. The other watchers run the real exchange in one child
process, over loopback, and answer with composed records: an NCCL job with tensor-parallel groups of 8 and data-parallel
groups of 512, in which every rank has 64 calls with stacks of 40 frames in each of two snapshots and has timed 10,000
steps, and every watcher has the last 96 kB of a shared log. Left out is the second or two in which all nodes inspect
their ranks, side by side.
"""

import argparse
import asyncio
import cProfile
import functools
import gc
import multiprocessing
import pstats
import random
import resource
import socket
import tempfile
import time
from collections import deque
from pathlib import Path

from msgspec.structs import replace

from ddpdoctor.agent.hook.steps import is_kept
from ddpdoctor.read.record.host import HostSample, Space
from ddpdoctor.read.record.layout import Call, Header, Output, Record
from ddpdoctor.read.record.speed import Place, Point, RankSteps
from ddpdoctor.watch.console import Console
from ddpdoctor.watch.folder import Folder
from ddpdoctor.watch.options import WatchOptions
from ddpdoctor.watch.peers import Exchange, Notice, Status, Timing
from ddpdoctor.watch.peers.meeting import MeetingFinder
from ddpdoctor.watch.peers.records import pack
from ddpdoctor.watch.peers.roles import Roles
from ddpdoctor.watch.peers.station import Station, Watcher
from ddpdoctor.watch.reporter import Reporter
from tests.checks.watch import composed
from tests.checks.watch.composed import NOW, TORCH, at, frame, group, stack

RANKS, RANKS_A_NODE, STUCK = 4096, 8, 2741
HALT = NOW - 15
CALLS = 64
KEPT_STEPS = [step for step in range(1, 10_001) if is_kept(step, 10_000)]
IDLE_SECONDS = 5


@functools.cache
def deep_stack(function, layer, file=f"{TORCH}/distributed/distributed_c10d.py"):
    callers = [
        frame("forward", 100 + layer + depth, "/job/model/transformer.py")
        if depth % 3 == 0
        else frame("_call_impl", 1784, f"{TORCH}/nn/modules/module.py")
        for depth in range(37)
    ]
    return stack(frame(function, 3252, file), *callers, frame("train_step", 210), frame("main", 400))


def rank_process(number, noise):
    """The stuck rank's group waits in the tensor-parallel all-reduce, and the others in a later data-parallel one."""
    node, local = divmod(number, RANKS_A_NODE)
    is_beside = node == STUCK // RANKS_A_NODE
    tensor = group(RANKS, 9000, name=str(1 + node), backend="nccl", members=((number - local, number - local + 8, 1),))
    data = group(RANKS, 300, name=str(513 + local), backend="nccl", members=((local, RANKS, 8),))
    pending = 0 if number == STUCK else CALLS // 2 if is_beside else 1
    waited = tensor if is_beside else data
    more = replace(waited, calls=waited.calls + pending, enqueued=waited.calls + pending)
    done = [(tensor, tensor.calls - back, "done") for back in reversed(range(CALLS - pending))]
    calls = tuple(
        Call(
            time=at(HALT - 1 + index / CALLS + noise.random() / 1000),
            group=each.name,
            sequence=sequence,
            kind="all_reduce",
            outcome=outcome,
            inputs=1 << 24,
            outputs=1 << 24,
            dtype="BFloat16",
            stack=deep_stack("all_reduce", sequence % 8),
        )
        for index, (each, sequence, outcome) in enumerate(
            done + [(waited, waited.calls + 1 + ahead, "pending") for ahead in range(pending)]
        )
    )
    variables = {"RANK": number, "LOCAL_RANK": local, "WORLD_SIZE": RANKS, "MASTER_ADDR": "gpu-0", "MASTER_PORT": 29500}
    variables |= {f"NCCL_SETTING_{index}": index for index in range(20)}
    where = deep_stack("load_shard", 0, "/job/data.py") if number == STUCK else calls[-1].stack
    return composed.rank(
        number,
        RANKS,
        where=where,
        moved=HALT + noise.random() / 10,
        local_rank=local,
        variables={name: str(value) for name, value in variables.items()},
        groups=(group(RANKS, 12, backend="nccl"), *(more if each is waited else each for each in (tensor, data))),
        calls=calls,
    )


def steps_of(process, noise):
    def total(step, microseconds):
        return step * microseconds + noise.randrange(microseconds // 50)

    points = (
        Point(step, *(total(step, each) for each in (900_000, 2000, 500_000, 90)), 9, 41_000) for step in KEPT_STEPS
    )
    places = (
        Place(hits=20, phase="own", frames=(("forward", "/job/model/transformer.py", line),)) for line in range(12)
    )
    return RankSteps(pid=process.pid, time=at(HALT - 9000), points=tuple(points), places=tuple(places), on_gpu=True)


@functools.cache
def shared_log():
    noise = random.Random(0)
    lines = (f"step {step} | loss {noise.random():.4f} | {noise.uniform(900, 999):.1f} ms\n" for step in range(9999))
    return Output(name="/job/slurm-1.out", text="".join(lines)[-96 << 10 :], inode=7, size=1 << 20)


def address_of(node):
    return f"10.1.{node // 250}.{node % 250 + 1}"


def record_of(index, watchers):
    noise, count = random.Random(index), RANKS // watchers
    ranks = [rank_process(number, noise) for number in range(index * count, (index + 1) * count)]
    node = ranks[0].rank // RANKS_A_NODE
    traffic = tuple(
        {"pid": each.pid, "local": address_of(node), "peer": address_of((node + step) % 512), "is_store": False}
        | {"moved": 0, "quiet": 15 + noise.random(), "unanswered": 0, "dialling": None}
        for each in ranks
        for step in (-2, -1, 1, 2)
    )
    processes = ranks + [composed.launcher()] * (count > 1)
    host = [
        HostSample(
            time=at(3 * step + noise.random()),
            total=2_000_000,
            available=noise.randrange(900_000, 999_000),
            resident={each.pid: noise.randrange(9000, 9999) for each in ranks},
            space={mount: Space(noise.randrange(500_000, 600_000), 1_000_000) for mount in ("/", "/dev/shm", "/job")},
        )
        for step in range(32)
    ]
    record = composed.record(
        f"gpu-{node}",
        processes,
        earlier=[composed.snapshot(processes, "stall", NOW - 3, traffic=traffic)],
        header={"id": f"w{index}", "addresses": (address_of(node),), "task": None if count > 1 else index % 8},
        host=host,
        output=[shared_log()],
        steps=[steps_of(each, noise) for each in ranks],
    )
    record.snapshots[-1] = replace(record.snapshots[-1], traffic=traffic)
    return record


def variables_of(index, watchers, port):
    place = {"RANK": str(index), "LOCAL_RANK": str(index), "WORLD_SIZE": str(watchers)}
    return place | {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port)}


def status_of(index, watchers):
    count = RANKS // watchers
    return Status(ranks=tuple(range(index * count, (index + 1) * count)), world_size=RANKS)


class SimulatedStation(Station):
    packed = b""

    async def packed_record(self, inspect):
        return self.packed


def follow(watchers, port, pipe):
    async def main():
        stations, notices = [], deque()
        for index in range(1, watchers):
            record = record_of(index, watchers)
            meeting = MeetingFinder(()).find(variables_of(index, watchers, port), ())
            station = SimulatedStation(Watcher(record.header, None, lambda: None, notices), meeting, b"", Timing())
            station.packed, station.status = pack(record, watchers), status_of(index, watchers)
            # Thousands of real watchers' timers would leave this process no time for its sockets.
            station.tick *= watchers / 256
            stations.append(station)
        pipe.send(sum(len(each.packed) for each in stations))
        for station in stations:
            roles = Roles(station)
            roles.start()
            await asyncio.sleep(0.001)
        while len(notices) < len(stations):
            await asyncio.sleep(0.01)
        pipe.send("all have the verdict")
        await asyncio.Event().wait()

    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    asyncio.run(main())


def megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def timed(name, work):
    started, used = time.monotonic(), time.process_time()
    result = work()
    print(f"  {name}: {time.monotonic() - started:.1f} s ({time.process_time() - used:.1f} s of processor time)")
    return result


def wait_for_all(exchange, watchers):
    deadline = time.monotonic() + 120
    while sum(bool(status.ranks) for status in exchange.others().values()) < watchers - 1:
        assert time.monotonic() < deadline, "the watchers did not meet"
        time.sleep(0.2)


def give_verdict(exchange, own: Record, reporter, pipe):
    records = [own, *timed("gather", lambda: exchange.gather(6))]
    report = timed("judge", lambda: reporter.judge(records))
    timed("save the others' records", lambda: reporter.save_peers(records[1:]))
    text = timed("render", lambda: reporter.publish(report, "the job has stood still", "STALLED"))
    timed("announce", lambda: (exchange.announce(Notice("stall", text)), pipe.recv()))
    return records, report, text


def lead(watchers, port, pipe, out, profile):
    own = record_of(0, watchers)
    header: Header = own.header
    exchange, console = Exchange(header, lambda _: own, lambda: None), Console()
    reporter = Reporter(WatchOptions(), header.node, Folder(out, header, console.say), console)
    exchange.publish(status_of(0, watchers))
    exchange.meet(variables_of(0, watchers, port), ())
    print(f"{watchers} watchers, whose records take {pipe.recv() / 1e6:.0f} MB on the wire")
    timed("meet", lambda: wait_for_all(exchange, watchers))
    timed("idle", lambda: time.sleep(IDLE_SECONDS))
    print(f"  the leader's memory while all is well: {megabytes():.0f} MB")
    work = functools.partial(give_verdict, exchange, own, reporter, pipe)
    profiler = cProfile.Profile()
    records, report, text = timed(
        "FROM GATHER TO VERDICT", functools.partial(profiler.runcall, work) if profile else work
    )
    print(f"  the leader's memory at most: {megabytes():.0f} MB\n{text}")
    if profile:
        pstats.Stats(profiler).sort_stats("cumulative").print_stats(70)
    assert len(records) == watchers and {peer.state for peer in exchange.peers()} == {"present"}
    assert report.verdict == "problem" and list(report.findings[0].ranks) == [STUCK]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--watchers", type=int, choices=(512, 4096), default=512, help="one a node, or one a rank")
    parser.add_argument("--profile", action="store_true")
    options = parser.parse_args()
    gc.set_threshold(100_000)  # as the command line does
    with socket.socket() as master, tempfile.TemporaryDirectory() as out:
        master.bind(("127.0.0.1", 0))
        port, (ours, theirs) = master.getsockname()[1], multiprocessing.Pipe()
        followers = multiprocessing.Process(target=follow, args=(options.watchers, port, theirs), daemon=True)
        followers.start()
        lead(options.watchers, port, ours, Path(out), options.profile)


if __name__ == "__main__":
    main()
