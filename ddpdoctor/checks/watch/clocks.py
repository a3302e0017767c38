"""Puts the records of several nodes on one clock."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import TypeVar, cast

from msgspec import Struct
from msgspec.structs import replace

from ddpdoctor.read.record.layout import Record

T = TypeVar("T")

# An offset is measured over TCP between busy nodes. A smaller one is more likely the error of that than of a clock.
SMALLEST_OFFSET = 0.05
TIMES = frozenset(
    {"time", "started", "written", "stopped", "ended", "joined", "left", "moved", "heard", "start", "end"}
    | {"after", "until", "joining", "exiting"}
)
WITH_TIMES = frozenset(
    {"header", "received", "snapshots", "pauses", "peers", "host", "host_events", "steps"}
    | {"processes", "calls", "samples", "raised", "handling", "outlived", "exit"}
)


def clock_offsets(records: Sequence[Record]) -> dict[str, float]:
    """By how many seconds each node's clock is ahead of that of the first record's node, where that was measured."""
    links: dict[str, dict[str, float]] = {record.header.node: {} for record in records}
    for record in records:
        for peer in record.peers:
            if peer.clock_ahead is not None:
                links[record.header.node][peer.node] = peer.clock_ahead
                links.setdefault(peer.node, {}).setdefault(record.header.node, -peer.clock_ahead)
    reached = [node for node in links if links[node]][:1] or list(links)[:1]
    offsets = dict.fromkeys(reached, 0.0)
    for node in reached:
        for other, ahead in links[node].items():
            if other not in offsets:
                offsets[other] = offsets[node] + ahead
                reached.append(other)
    return offsets


def on_common_clock(record: Record, ahead: float) -> Record:
    return record if abs(ahead) < SMALLEST_OFFSET else _earlier(record, ahead)


def _earlier(part: T, seconds: float) -> T:
    if isinstance(part, tuple | list):
        return cast(T, type(part)(_earlier(each, seconds) for each in part))
    if not isinstance(part, Struct):
        return part
    times, holders = _fields(part.__struct_fields__)
    changes = {name: time - seconds for name in times if isinstance(time := getattr(part, name), int | float)}
    return replace(part, **changes, **{name: _earlier(getattr(part, name), seconds) for name in holders})


@cache
def _fields(names: tuple[str, ...]) -> tuple[list[str], list[str]]:
    return [name for name in names if name in TIMES], [name for name in names if name in WITH_TIMES]
