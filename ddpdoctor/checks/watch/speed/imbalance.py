"""Finds steps that are held up by another rank each time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import median, median_low
from typing import NamedTuple

from ddpdoctor.checks.watch.speed import signals
from ddpdoctor.checks.watch.speed.steps import BLOCKS, LEAST_STEPS, Steps, Stretch, Window
from ddpdoctor.checks.watch.speed.stragglers import LEAST_SECONDS, MOST, is_worth_telling
from ddpdoctor.checks.watch.speed.training import Training
from ddpdoctor.model import Signal
from ddpdoctor.model.text import count, short_duration

LEAST_DELAYS = 6
ONE_RANKS_SHARE = 0.8  # of the lost time. Above it, that rank has work of its own, such as saving
REASONS: tuple[signals.Reason, ...] = ("batches", "collector", "input")
PAUSE_STEPS = 20  # a delay of this many usual steps is a checkpoint or an evaluation


class Delay(NamedTuple):
    """By how much the last rank of one step came after the median one."""

    rank: int
    seconds: float
    reason: signals.Reason


def imbalance(training: Training, window: Window) -> Iterator[Signal]:
    steps, singles = training.steps, training.steps.single_steps()
    if len(singles) < LEAST_STEPS:
        return
    usual = median(map(steps.step_seconds, singles))
    singles = [each for each in singles if steps.step_seconds(each) < PAUSE_STEPS * usual]
    for ranks in training.comparable(window)[:1]:
        delays = [_delay(steps, ranks, each) for each in singles]
        step, lost = sum(map(steps.step_seconds, singles)) / len(singles), _mean(delays)
        notable = [each for each in delays if is_worth_telling(each.seconds, usual)]
        if not is_worth_telling(lost, step) or lost >= step or len(notable) < LEAST_DELAYS:
            return
        if not _is_spread(delays, lost) or not _lasts(steps, ranks, window, lost):
            return
        reason = max(REASONS, key=lambda reason: sum(each.seconds for each in delays if each.reason == reason))
        text = (
            f"in {len(notable)} of {len(delays)} steps one of {count(len({each.rank for each in notable}), 'rank')}"
            f" came late, by {short_duration(_mean(notable))} on average; steps take {short_duration(step)}"
        )
        values = training.values(window) | {"step": short_duration(step), "reason": reason}
        values["percent"] = round(100 * lost / (step - lost))
        yield signals.IMBALANCE([training.quote(text, (singles[0][0], singles[-1][1]))], values)


def _delay(steps: Steps, ranks: Sequence[int], step: Stretch) -> Delay:
    """Time without a core is left out: on a busy machine it falls on one rank now and on another then."""
    means = {rank: steps.mean(rank, step) for rank in ranks}
    last = max(means, key=lambda rank: means[rank].own)
    seconds = max(means[last].own - means[last].no_core - median_low(each.own for each in means.values()), 0)
    if means[last].collections > median_low(each.collections for each in means.values()):
        return Delay(last, seconds, "collector")
    is_input = means[last].input - median_low(each.input for each in means.values()) >= MOST * seconds
    return Delay(last, seconds, "input" if is_input else "batches")


def _mean(delays: Sequence[Delay]) -> float:
    return sum(each.seconds for each in delays) / len(delays)


def _is_spread(delays: Sequence[Delay], lost: float) -> bool:
    """Over the ranks, and over the steps."""
    by_rank: Counter[int] = Counter()
    for each in delays:
        by_rank[each.rank] += round(each.seconds * 1e6)
    size = len(delays) // BLOCKS
    blocks = sorted(_mean(delays[at * size : (at + 1) * size]) for at in range(BLOCKS))
    return max(by_rank.values()) <= ONE_RANKS_SHARE * by_rank.total() and blocks[1] >= max(lost / 3, LEAST_SECONDS / 2)


def _lasts(steps: Steps, ranks: Sequence[int], window: Window, lost: float) -> bool:
    """The single steps of a fast job span only a moment. The window shows whether its ranks wait all the time."""
    return median(steps.typical(rank, window).waiting for rank in ranks) >= lost / 3
