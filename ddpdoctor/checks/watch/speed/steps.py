"""The steps that all ranks have recorded, and the stretch of them that is judged."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from ddpdoctor.read.record.speed import Point

WARM_UP_STEPS = 5  # they compile, start workers and rebuild DDP's buckets
LEAST_STEPS, LEAST_SECONDS = 32, 2  # of a whole run that is judged
WINDOW_STEPS = 48
# The window's length grows with the job's age: in a long run, a few bad seconds are sure to come, and cost nothing.
WINDOW_SECONDS, LONGEST_WINDOW_SECONDS, SHARE_OF_AGE = 3, 60, 0.1
BLOCKS = 4

Stretch = tuple[int, int]  # the steps after the first, up to the second


class Mean(NamedTuple):
    """One rank's mean step over a stretch, in seconds."""

    seconds: float
    input: float
    waiting: float
    no_core: float
    collections: float

    @property
    def own(self) -> float:
        """All that is not waiting for other ranks. The rank with the most is the one that they wait for."""
        return self.seconds - self.waiting


class Window(NamedTuple):
    """What is slow in each of its blocks is steadily so. One checkpoint or evaluation spoils only one of them."""

    whole: Stretch
    blocks: list[Stretch]

    @property
    def steps(self) -> int:
        return self.whole[1] - self.whole[0]

    def typical(self, measure: Callable[[Stretch], float]) -> float:
        return median(map(measure, self.blocks))


class Steps:
    """Ranks are known by their places in the sequence given."""

    def __init__(self, points: Sequence[Sequence[Point]]) -> None:
        self._points = [{point.step: point for point in own} for own in points]
        self.ranks = range(len(points))
        common = set(self._points[0]).intersection(*self._points[1:]) if points else set()
        self.ends = sorted(step for step in common if step >= WARM_UP_STEPS)
        # Totals that fall are damage, and would give steps of no length.
        if any(self.elapsed(stretch) <= 0 for stretch in pairwise(self.ends)):
            self.ends = []

    def point(self, rank: int, step: int) -> Point:
        return self._points[rank][step]

    def mean(self, rank: int, stretch: Stretch) -> Mean:
        first, last = self._points[rank][stretch[0]], self._points[rank][stretch[1]]
        steps = last.step - first.step
        return Mean(
            (last.total - first.total) / steps / 1e6,
            (last.input - first.input) / steps / 1e6,
            (last.waiting - first.waiting) / steps / 1e6,
            (last.no_core - first.no_core) / steps / 1e6,
            (last.collections - first.collections) / steps,
        )

    def typical(self, rank: int, window: Window) -> Mean:
        return Mean(*map(median, zip(*(self.mean(rank, block) for block in window.blocks), strict=True)))

    def elapsed(self, stretch: Stretch) -> float:
        return (self.point(0, stretch[1]).total - self.point(0, stretch[0]).total) / 1e6

    def step_seconds(self, stretch: Stretch) -> float:
        return self.elapsed(stretch) / (stretch[1] - stretch[0])

    def single_steps(self) -> list[Stretch]:
        """The last ones, which are kept one by one."""
        stretches = list(pairwise(self.ends))
        longer = [index for index, (first, last) in enumerate(stretches) if last > first + 1]
        return stretches[longer[-1] + 1 if longer else 0 :]

    def window(self, last: int | None = None) -> Window | None:
        """The latest stretch up to that step that is long enough to judge by."""
        ends = [step for step in self.ends if last is None or step <= last]
        if len(ends) <= BLOCKS or ends[-1] - ends[0] < LEAST_STEPS:
            return None
        if (age := self.elapsed((ends[0], ends[-1]))) < LEAST_SECONDS:
            return None
        seconds = min(max(SHARE_OF_AGE * age, WINDOW_SECONDS), LONGEST_WINDOW_SECONDS)
        starts = (each for each in reversed(ends[:-BLOCKS]) if ends[-1] - each >= WINDOW_STEPS)
        first = next((each for each in starts if self.elapsed((each, ends[-1])) >= seconds), ends[0])
        return self.window_of((first, ends[-1]))

    def window_of(self, whole: Stretch, blocks: int = BLOCKS) -> Window:
        """Blocks as even as the recorded steps allow."""
        first, last = whole
        inside = [step for step in self.ends if first <= step <= last]
        wanted = (first + (last - first) * number / blocks for number in range(blocks + 1))
        cuts = sorted({min((abs(step - at), step) for step in inside)[1] for at in wanted})
        return Window(whole, list(pairwise(cuts)))

    def onset(self, window: Window, above: Callable[[Stretch], float]) -> int | None:
        """The step from which `above` has been positive on the whole. None if that is so from about the start."""
        best, onset, total = 0.0, window.whole[0], 0.0
        for stretch in reversed(list(pairwise(step for step in self.ends if step <= window.whole[1]))):
            total += above(stretch) * (stretch[1] - stretch[0])
            if total > best:
                best, onset = total, stretch[0]
        return onset if onset - self.ends[0] >= LEAST_STEPS / 2 else None
