"""Finds a job whose steps take longer than they did."""

from __future__ import annotations

from statistics import median
from typing import NamedTuple

from ddpdoctor.checks.watch.speed.steps import LEAST_SECONDS, LEAST_STEPS, Steps, Window

SLOWER_BY, LEAST_ADDED_SECONDS = 0.25, 0.005
EARLIER_WINDOWS = 8


class Slowdown(NamedTuple):
    before: Window  # the fastest earlier part of the run
    onset: int


def find_slowdown(steps: Steps, window: Window) -> Slowdown | None:
    earlier = (steps.ends[0], window.whole[0])
    parts = min((earlier[1] - earlier[0]) // LEAST_STEPS, int(steps.elapsed(earlier) / LEAST_SECONDS), EARLIER_WINDOWS)
    if parts < 1:
        return None
    windows = map(steps.window_of, steps.window_of(earlier, parts).blocks)
    before = min(windows, key=lambda each: each.typical(steps.step_seconds))
    was, now = before.typical(steps.step_seconds), sorted(map(steps.step_seconds, window.blocks))
    # Evaluations may fall more often into these blocks than into the earlier ones. They leave most steps as they were.
    usual = median(map(steps.step_seconds, steps.single_steps()[-window.steps :] or window.blocks))
    if median(now) - was < max(SLOWER_BY * was, LEAST_ADDED_SECONDS) or min(now[0], usual) < (1 + SLOWER_BY / 2) * was:
        return None
    # A quarter of the way, so that a gradual rise is dated near its start.
    level = was + (median(now) - was) / 4
    onset = steps.onset(window, lambda stretch: min(steps.step_seconds(stretch), median(now)) - level)
    # A job that was just as slow before its best part has not become slower.
    return Slowdown(before, onset) if onset and onset > before.whole[0] else None
