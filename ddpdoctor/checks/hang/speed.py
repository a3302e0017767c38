"""What a few seconds of samples show of why a job is slow. `watch` times every step, and so knows more."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median, median_low

from ddpdoctor.agent.hang_profile import Profile
from ddpdoctor.checks.hang import signals
from ddpdoctor.checks.hang.ranks import Rank, who
from ddpdoctor.checks.hang.snapshot import HangSnapshot
from ddpdoctor.checks.watch.speed import places
from ddpdoctor.checks.watch.speed.places import SATURATED, Hotspot
from ddpdoctor.model import Analysis, Quote, Signal
from ddpdoctor.read.record.speed import Place

LEAST_SAMPLES = 60
LATE_SHARE, INPUT_SHARE = 0.12, 0.25  # of the time
STANDARD_ERRORS = 3.5


@dataclass(eq=False)
class Profiled:
    rank: Rank
    parts: list[Counter[str]]
    places: list[Place]  # with those of its data loader workers

    @property
    def samples(self) -> int:
        return sum(part.total() for part in self.parts)

    def share(self, *phases: str) -> float:
        return sum(part[phase] for part in self.parts for phase in phases) / self.samples

    def shares(self, *phases: str) -> list[float]:
        return [sum(part[phase] for phase in phases) / (part.total() or 1) for part in self.parts]

    @property
    def workers_busy(self) -> float:
        return places.workers_busy(self.places) or 0


def analyze_speed(snapshot: HangSnapshot) -> Analysis:
    """For a job that makes progress."""
    analysis = Analysis()
    ranks = [found for rank in snapshot.ranks if (found := _profiled(snapshot, rank))]
    if len(ranks) == len(snapshot.ranks) and not snapshot.on_gpu:
        analysis.signals += list(_input_bound(snapshot, ranks)) or _straggler(snapshot, ranks)
    elif loading := [each for each in ranks if min(each.shares("input")) >= INPUT_SHARE / 2]:
        share = median(each.share("input") for each in loading)
        fact = f"The data loader took {share:.0%} of the time of {who([each.rank for each in loading])}."
        analysis.details.notes.append(signals.LOADING.note(fact, {"on_gpu": snapshot.on_gpu}))
    if not analysis.signals:
        fact = "These few seconds cannot show that it runs at full speed."
        analysis.details.covered.append(signals.SPEED_OPEN.note(fact))
    return analysis


def _profiled(snapshot: HangSnapshot, rank: Rank) -> Profiled | None:
    profiles = snapshot.watches[rank.node].get("profiles", {})
    if not (own := profiles.get(str(rank.pid))):
        return None
    workers = [each for pid in rank.helpers if (each := profiles.get(str(pid))) and each["is_worker"]]
    working = [each for each in workers if any(place["phase"] == "input" for place in each["places"])]
    found = Profiled(
        rank, list(map(Counter, own["parts"])), [place for each in (own, *working) for place in _places(each)]
    )
    return found if found.samples >= LEAST_SAMPLES else None


def _places(profile: Profile) -> Iterator[Place]:
    for each in profile["places"]:
        frames = tuple(each["frames"])
        yield Place(hits=max(each["hits"], 0), phase=each["phase"], in_worker=profile["is_worker"], frames=frames)


def _input_bound(snapshot: HangSnapshot, ranks: Sequence[Profiled]) -> Iterator[Signal]:
    waiting = [each for each in ranks if each.share("input") >= INPUT_SHARE]
    if not waiting or any(each not in waiting and each.workers_busy < SATURATED for each in ranks):
        return
    shares = [each.share("input") for each in waiting]
    if not any(min(each.shares("input")) >= INPUT_SHARE / 2 for each in waiting) or min(shares) < max(shares) / 2:
        return
    samples = [place for each in waiting for place in each.places]
    spot = places.hotspot(places.of_workers(samples) or places.of_rank(samples), [], "input", median(shares))
    quote = _quote(
        snapshot, f"{median(shares):.0%} of them find {who([each.rank for each in waiting])} in the data loader"
    )
    values = _values(snapshot, spot, in_loader=True) | {"percent": round(100 * median(shares))}
    yield signals.INPUT_BOUND([quote], values)


def _straggler(snapshot: HangSnapshot, ranks: Sequence[Profiled]) -> Iterator[Signal]:
    order = sorted(ranks, key=lambda each: each.share("waiting"))
    halfway = (order[0].share("waiting") - median_low(-each.share("waiting") for each in order)) / 2
    late = [each for each in order if each.share("waiting") < halfway]
    if not late:
        return
    worst, other = late[0], order[len(late)]
    lost = other.share("waiting") - worst.share("waiting")
    error = math.sqrt(sum(each.share("waiting") * each.share("own", "input") / each.samples for each in (worst, other)))
    by_part = [theirs - own for theirs, own in zip(other.shares("waiting"), worst.shares("waiting"), strict=False)]
    # A rank that never leaves its wait shows a checkpoint or an evaluation elsewhere, and not steps.
    if lost < max(LATE_SHARE, STANDARD_ERRORS * error) or min(by_part) <= 0 or max(other.shares("waiting")) == 1:
        return
    in_loader = worst.share("input") - other.share("input") >= lost / 2
    whose = places.of_workers if in_loader and places.of_workers(worst.places) else places.of_rank
    spot = places.hotspot(whose(worst.places), whose(other.places), "input" if in_loader else "own", lost)
    culprits = [each.rank for each in late]
    values = _values(snapshot, spot, in_loader=in_loader) | {
        "who": who(culprits),
        "makes": "make" if late[1:] else "makes",
        "spends": "They spend" if late[1:] else "It spends",
        "percent": round(100 * lost / (1 - lost)),
    }
    text = (
        f"{worst.share('waiting'):.0%} of them find {who([worst.rank])} in a collective or its backward pass,"
        f" and {other.share('waiting'):.0%} {who([other.rank])}"
    )
    nodes, numbers = [each.node for each in culprits], [each.number for each in culprits]
    yield signals.STRAGGLER([_quote(snapshot, text)], values, nodes=nodes, ranks=numbers)


def _values(snapshot: HangSnapshot, spot: Hotspot | None, *, in_loader: bool) -> signals.Values:
    return {
        "seconds": round(snapshot.seconds),
        "reason": "input" if in_loader else "code" if spot else "unknown",
        "in_loader": in_loader,
        "where": spot.words if spot else None,
        "place": spot.frame.place if spot else None,
    }


def _quote(snapshot: HangSnapshot, text: str) -> Quote:
    return Quote(f"samples over {snapshot.seconds:.0f} s", None, text)
