"""Finds a use of memory that rises steadily, and how long it has left."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from ddpdoctor.read.record.host import HostSample
from ddpdoctor.read.record.speed import RankSteps

LEAST_SECONDS, LEAST_MEBIBYTES = 15, 64
PARTS = 4  # in each of which it must rise: one jump, or a cache that has filled, is no leak
EVEN = 0.4  # of the mean rise, which each part must reach
# Time left is told only up to this many times the time observed, and two days.
FORESIGHT, LONGEST_SECONDS = 20, 48 * 3600
# Where the node's memory fills, this much of the rise must be in the watcher's own processes, which may be one rank.
OWN_SHARE = 0.1


class Growth(NamedTuple):
    """Sizes are in MiB."""

    first: float
    last: float
    began: float
    seconds: float
    room: float

    @property
    def rate(self) -> float:
        return (self.last - self.first) / self.seconds

    @property
    def seconds_left(self) -> float:
        return max(self.room, 0) / self.rate


class HostGrowth(NamedTuple):
    growth: Growth
    size: int
    is_limit: bool
    pid: int | None  # the process that grew the most


def host_growth(samples: Sequence[HostSample], ranks: Sequence[RankSteps]) -> HostGrowth | None:
    """While the ranks made steps: all grow as they start, and free their memory as they end."""
    if not (timed := next((each for each in ranks if each.points), None)):
        return None
    samples = [each for each in samples if timed.time < each.time <= timed.time + timed.points[-1].total / 1e6]
    if not samples:
        return None
    last = samples[-1]
    is_limit = bool(last.limit) and (last.available is None or (last.limit or 0) - (last.used or 0) <= last.available)
    size = (last.limit if is_limit else last.total) or 0
    uses = [(each.time, each.used if is_limit else each.available and size - each.available) for each in samples]
    known = [(time, float(use)) for time, use in uses if use]
    if not size or not known or not (growth := steady_growth(known, size - known[-1][1])):
        return None
    first = next(each for each in samples if each.time >= growth.began)
    rises = {pid: now - first.resident[pid] for pid, now in last.resident.items() if pid in first.resident}
    if not is_limit and sum(rises.values()) < OWN_SHARE * (growth.last - growth.first):
        return None
    largest = max(rises, key=rises.__getitem__, default=None)
    return HostGrowth(growth, size, is_limit, largest if largest and rises[largest] >= LEAST_MEBIBYTES / 2 else None)


def gpu_growth(rank: RankSteps) -> Growth | None:
    """Each step needs as much on top of what is held between steps, so the room is that above the peak."""
    uses = [(each.total / 1e6, float(each.gpu_memory)) for each in rank.points if each.gpu_memory]
    return steady_growth(uses, rank.gpu_size - rank.gpu_peak) if uses and rank.gpu_size else None


def steady_growth(uses: Sequence[tuple[float, float]], room: float) -> Growth | None:
    """Over the longest time up to the last of these times and sizes."""
    end, last = uses[-1]
    for start, (began, first) in enumerate(uses[:-PARTS]):
        if end - began < LEAST_SECONDS or last - first < LEAST_MEBIBYTES:
            continue
        growth = Growth(first, last, began, end - began, room)
        sizes = [_size_at(uses[start:], began + growth.seconds * part / PARTS) for part in range(PARTS + 1)]
        rises = [after - before for before, after in pairwise(sizes)]
        if min(rises) >= EVEN * (last - first) / PARTS:
            return growth if growth.seconds_left <= min(FORESIGHT * growth.seconds, LONGEST_SECONDS) else None
    return None


def _size_at(uses: Sequence[tuple[float, float]], time: float) -> float:
    """That of the nearest sample. A line between two would turn a jump into a slope."""
    after = min(bisect_left(uses, (time, 0)), len(uses) - 1)
    return min(uses[max(after - 1, 0) : after + 1], key=lambda use: abs(use[0] - time))[1]
