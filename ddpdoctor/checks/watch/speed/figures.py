"""The numbers behind a report's table and charts of the steps."""

from __future__ import annotations

from collections.abc import Collection
from itertools import pairwise
from statistics import median_low

from ddpdoctor.agent.hook.steps import period
from ddpdoctor.checks.watch.endings.transcripts import stamp
from ddpdoctor.checks.watch.speed.steps import Window
from ddpdoctor.checks.watch.speed.training import Training
from ddpdoctor.model import Period, StepTime

LEAST_PERIOD_STEPS = 4


def step_times(training: Training, window: Window, culprits: Collection[int]) -> list[StepTime]:
    means = [training.steps.mean(rank, window.whole) for rank in training.steps.ranks]
    # On a GPU, what even the last rank spends is its backward pass and the transfer, which overlap.
    working = min(mean.waiting for mean in means) if training.on_gpu else 0
    return [
        StepTime(
            rank.number,
            rank.node,
            computing=_rounded(mean.own - mean.input + working),
            input=_rounded(mean.input),
            waiting=_rounded(mean.waiting - working),
            culprit=rank.number in culprits,
        )
        for rank, mean in zip(training.ranks, means, strict=True)
    ]


def periods(training: Training) -> list[Period]:
    steps, found = training.steps, []
    length = max(period(steps.ends[-1]), LEAST_PERIOD_STEPS)
    for stretch in pairwise(step for step in steps.ends if step % length == 0):
        own = [steps.mean(rank, stretch).own for rank in steps.ranks]
        usual, step = median_low(own), steps.step_seconds(stretch)
        late = tuple(min(round(100 * max(each - usual, 0) / step), 100) for each in own)
        time = stamp(training.time_of(stretch[0]), training.watched)
        found.append(Period(time, stretch[0] + 1, stretch[1] - stretch[0], _rounded(step), late))
    return found


def _rounded(seconds: float) -> float:
    return round(max(seconds, 0), 6)
