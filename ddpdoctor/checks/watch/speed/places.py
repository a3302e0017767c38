"""Finds the function in which a rank spends more of its time than others do, from samples of their stacks."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ddpdoctor.model.stacks import Frame, own_frame
from ddpdoctor.read.record.speed import Phase, Place

LEAST_HITS = 3
STANDARD_ERRORS = 2.5  # by which its share of the samples must exceed the others'
SHARE_OF_LOSS = 0.3  # that it must explain
LEAST_WORKER_SAMPLES = 20
SATURATED = 0.85  # the share of their time for which workers are busy, if they can deliver no more
# The kernel's functions in which a thread waits for a local disk, NFS, FUSE, Lustre, Ceph or GPFS.
FILE_WAITS = re.compile(
    r"io_schedule|folio_|wait_on_page|lock_page|wait_on_buffer|blk_|submit_bio|balance_dirty|jbd2|ext4|xfs|xlog|btrfs"
    r"|nfs|rpc_wait|fuse|request_wait_answer|ptlrpc|cl_sync_io|osc_|ldlm|ceph|gpfs|cxi[A-Z]"
)


@dataclass(frozen=True)
class Hotspot:
    frame: Frame
    places: Sequence[Place]  # the samples in that function, commonest first
    share: float  # of all samples
    share_of_others: float

    @property
    def words(self) -> str:
        at = f"at {self.frame.place}"
        return at if self.frame.function == "<module>" else f"in `{self.frame.name}` {at}"

    @property
    def waits_for_files(self) -> bool:
        return 2 * _hits(each for each in self.places if FILE_WAITS.search(each.blocked_in)) > _hits(self.places)


def of_rank(places: Iterable[Place]) -> list[Place]:
    return [each for each in places if not each.in_worker]


def of_workers(places: Iterable[Place]) -> list[Place]:
    return [each for each in places if each.in_worker]


def workers_busy(places: Iterable[Place]) -> float | None:
    """The share of their time in which a rank's data loader workers fetch batches."""
    workers = of_workers(places)
    total = _hits(workers)
    return _hits(each for each in workers if each.phase == "input") / total if total >= LEAST_WORKER_SAMPLES else None


def hotspot(own: Sequence[Place], others: Sequence[Place], phase: Phase, loss: float) -> Hotspot | None:
    """`loss` is the share of the time that is to be explained. Without `others`, it is the commonest function."""
    total, other_total = _hits(own) or 1, _hits(others) or 1
    elsewhere = _by_function(others, phase)
    found = []
    for function, places in _by_function(own, phase).items():
        hits = _hits(places)
        share, usual = hits / total, _hits(elsewhere.get(function, ())) / other_total
        error = math.sqrt((share * (1 - share) + 1 / total) / total + usual * (1 - usual) / other_total)
        if hits >= LEAST_HITS and share - usual >= max(STANDARD_ERRORS * error, SHARE_OF_LOSS * loss):
            found.append(((share - usual) / error, function, share, usual))
    if not found:
        return None
    _, function, share, usual = max(found)
    places = _by_function(own, phase)[function]
    excess: dict[Frame, float] = defaultdict(float)
    for each in places:
        excess[_shown(each)] += each.hits / total
    for each in elsewhere.get(function, ()):
        excess[_shown(each)] -= each.hits / other_total
    line = max(excess, key=excess.__getitem__)
    at_line = sorted((each for each in places if _shown(each) == line), key=lambda each: -each.hits)
    return Hotspot(line, at_line, share, usual)


def _by_function(places: Iterable[Place], phase: Phase) -> dict[tuple[str, str], list[Place]]:
    """By the file's name alone: nodes may keep the code in different folders."""
    found = defaultdict(list)
    for place in places:
        if place.phase == phase and place.frames:
            frame = _shown(place)
            found[frame.function, frame.file].append(place)
    return found


def _shown(place: Place) -> Frame:
    frames = [Frame(*each) for each in place.frames]
    frame = own_frame(frames) or frames[0]
    return frame._replace(file=frame.file.rpartition("/")[2])


def _hits(places: Iterable[Place]) -> int:
    return sum(each.hits for each in places)
