"""Finds a slow path between nodes, and NCCL on sockets, from the kernel's counters of the ranks' TCP connections."""

from __future__ import annotations

from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

from ddpdoctor.checks.node_faults import size_text
from ddpdoctor.checks.watch.job import Watcher
from ddpdoctor.checks.watch.speed import signals
from ddpdoctor.checks.watch.speed.steps import Window
from ddpdoctor.checks.watch.speed.traffic import BULK_BYTES, Sent, sent_by
from ddpdoctor.checks.watch.speed.training import Training
from ddpdoctor.model import Job, Quote, Signal
from ddpdoctor.model.text import listing, name_nodes, natural_key, short_duration
from ddpdoctor.network.blame import blame

LEAST_SHARE, LEAST_SECONDS = 0.2, 0.01  # of a step, for which even the last rank to arrive waits
FASTER = 4  # times, that other paths must be
FLOOR = 60e6  # bytes a second, half of gigabit Ethernet: a path below it is slow without any comparison
MOST_QUOTES = 3
# The values with which each keeps NCCL off RDMA.
SETTINGS = {"NCCL_IB_DISABLE": "1", "NCCL_NET": "socket"}


class Path(NamedTuple):
    sender: Watcher
    receiver: str
    sent: Sent

    @property
    def pair(self) -> tuple[str, str]:
        return self.sender.node, self.receiver

    @property
    def quote(self) -> Quote:
        sent = self.sent
        return self.sender.quote(
            f"{size_text(round(sent.bytes_a_step))} a step go to {self.receiver} by TCP, at {_rate(sent.rate)};"
            f" that takes {sent.busy_share:.0%} of the time, and a round trip {short_duration(sent.round_trip)}"
        )


def link_signals(training: Training, window: Window, job: Job) -> Iterator[Signal]:
    paths = [
        Path(watcher, receiver, sent)
        for watcher in training.watched.watchers
        for address, sent in sent_by(watcher.record.speed).items()
        if (receiver := job.node_of_address.get(address)) and receiver != watcher.node
    ]
    yield from _over_sockets(training, paths)
    yield from _slow_link(training, window, paths)


def _slow_link(training: Training, window: Window, paths: list[Path]) -> Iterator[Signal]:
    step = window.typical(training.steps.step_seconds)
    means = (training.steps.typical(rank, window) for rank in training.steps.ranks)
    transfer = min(mean.waiting - mean.no_core for mean in means)
    busy = [path for path in paths if path.sent.is_busy]
    if not busy or transfer < max(LEAST_SHARE * step, LEAST_SECONDS):
        return
    slowest = min(path.sent.rate for path in busy)
    fast = [path for path in paths if path.sent.rate >= FASTER * slowest]
    slow = sorted((path for path in busy if path not in fast), key=lambda path: path.sent.rate)
    if slowest >= FLOOR and not (fast and len(slow) <= 2 * len(fast)):
        return
    nodes = {rank.node for rank in training.ranks}
    blamed = blame({path.pair for path in slow}, [path.pair for path in fast])
    culprits = sorted(blamed.everyone if fast or len(nodes) == 2 else (), key=natural_key)
    if len(culprits) == 2 and not blamed.nodes:
        who = f"The link between {culprits[0]} and {culprits[1]}"
    else:
        who = f"The link of {name_nodes(culprits, 4)}" if culprits else "The network"
    share = min(transfer / step, median(path.sent.busy_share for path in slow) if training.on_gpu else 1)
    values: signals.Values = {"who": who, "percent": round(100 * share), "rate": _rate(slowest)}
    quotes = [path.quote for path in (*slow[:MOST_QUOTES], *fast[:1])]
    yield signals.SLOW_LINK(quotes, values | {"on_gpu": training.on_gpu}, nodes=culprits)


def _over_sockets(training: Training, paths: list[Path]) -> Iterator[Signal]:
    """Over RDMA, NCCL's TCP connections carry next to nothing."""
    with_rdma = {each.node: each.record.speed.rdma_ports for each in training.watched.watchers if each.record.speed}
    bulk = [
        path
        for path in paths
        if path.sent.bytes_a_step >= BULK_BYTES and with_rdma[path.sender.node] and with_rdma.get(path.receiver)
    ]
    calls_of_gloo = sum(group.calls or 0 for group in training.ranks[0].final.groups if group.backend == "gloo")
    if not bulk or training.watched.backend != "nccl" or calls_of_gloo >= training.steps.ends[-1] / 2:
        return
    senders = {path.sender.node for path in bulk}
    variables = [rank.final.variables for rank in training.ranks if rank.node in senders]
    setting = next(
        (name for own in variables for name in SETTINGS if own.get(name, "").lower() == SETTINGS[name]), None
    )
    values: signals.Values = {
        "who": name_nodes(senders | {path.receiver for path in bulk}, 4),
        "rate": _rate(median(path.sent.rate for path in bulk)),
        "adapters": listing(with_rdma[bulk[0].sender.node], 4),
        "setting": setting,
    }
    ports = bulk[0].sender.quote(f"these RDMA ports are active: {values['adapters']}")
    yield signals.OVER_SOCKETS([bulk[0].quote, ports], values)


def _rate(bytes_a_second: float) -> str:
    return f"{bytes_a_second / 1e9:.1f} GB/s" if bytes_a_second >= 1e9 else f"{bytes_a_second / 1e6:.3g} MB/s"
