"""Finds a job all of whose ranks wait for their data loaders."""

from __future__ import annotations

from collections.abc import Iterator

from ddpdoctor.checks.watch.speed import places, signals
from ddpdoctor.checks.watch.speed.places import SATURATED
from ddpdoctor.checks.watch.speed.steps import Stretch, Window
from ddpdoctor.checks.watch.speed.stragglers import COMPARED_RANKS, LEAST_SECONDS, loader_values
from ddpdoctor.checks.watch.speed.training import Training
from ddpdoctor.model import Signal
from ddpdoctor.model.text import count, short_duration

LEAST_SHARE = 0.2  # of a step
ALL = 0.9  # of the ranks


def input_bound(training: Training, window: Window) -> Iterator[Signal]:
    """Workers go on while their rank waits for another. So with loaders that are all too slow, the wait for data may
    show only on the rank with the slowest, and the others' workers are just as busy."""
    steps, step = training.steps, window.typical(training.steps.step_seconds)
    means = {rank: steps.typical(rank, window) for rank in training.loading}
    waiting = [rank for rank, mean in means.items() if mean.input >= max(LEAST_SHARE * step, LEAST_SECONDS)]
    saturated = [rank for rank in means if (places.workers_busy(training.recorded[rank].places) or 0) >= SATURATED]
    if not waiting or len({*waiting, *saturated}) < ALL * len(means):
        return
    typical = sorted(waiting, key=lambda rank: means[rank].input)[-1 if saturated else (len(waiting) - 1) // 2]
    lost = means[typical].input

    def above_half(stretch: Stretch) -> float:
        return max(steps.mean(rank, stretch).input for rank in (typical, *waiting[:COMPARED_RANKS])) - lost / 2

    if sorted(map(above_half, window.blocks))[len(window.blocks) // 4] < 0:
        return
    samples = [each for rank in waiting[:COMPARED_RANKS] for each in training.recorded[rank].places]
    spot = places.hotspot(places.of_workers(samples) or places.of_rank(samples), [], "input", lost / step)
    onset = steps.onset(window, above_half)
    values = training.values(window) | loader_values(training, typical, means[typical], spot)
    values |= {
        "who": _who(training, len(means)),
        "percent": round(100 * min(lost / step, 1)),
        "when": f"since {training.moment(onset)}" if onset else None,
    }
    texts = [f"of a step of {short_duration(step)}, {short_duration(lost)} go to waiting for the data loader"]
    if saturated:
        texts[0] += f"; the workers of {count(len(saturated), 'rank')} are busy all the time"
    if spot:
        whose = "the workers" if spot.places[0].in_worker else "the ranks"
        texts.append(f"{spot.share:.0%} of samples find {whose} {spot.words}")
    yield signals.INPUT_BOUND([training.quote(text, window.whole) for text in texts], values)


def _who(training: Training, loading: int) -> str:
    if loading == 1:
        return "The job"
    return "Every rank" if loading == len(training.ranks) else "Every rank that loads data"
