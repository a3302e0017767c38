"""The ranks whose steps were timed, and the words for their times."""

from __future__ import annotations

from collections.abc import Iterable

from ddpdoctor.checks.watch.endings.transcripts import stamp
from ddpdoctor.checks.watch.job import Rank, WatchedJob, who
from ddpdoctor.checks.watch.speed import signals
from ddpdoctor.checks.watch.speed.steps import Steps, Stretch, Window
from ddpdoctor.model import Quote
from ddpdoctor.model.text import short_duration
from ddpdoctor.read.record.speed import RankSteps

IN_STEP = 0.25  # by which the ranks' step times may differ, if they wait for each other


class Training:
    """Its lists are in the order of `steps.ranks`."""

    def __init__(self, watched: WatchedJob) -> None:
        self.watched = watched
        self.ranks: list[Rank] = []
        self.recorded: list[RankSteps] = []
        by_process = {(watcher, each.pid): each for watcher in watched.watchers for each in watcher.record.steps}
        for rank in watched.by_number.values():
            if own := by_process.get((rank.watcher, rank.final.pid)):
                self.ranks.append(rank)
                self.recorded.append(own)
        self.steps = Steps([each.points for each in self.recorded])
        self.on_gpu = any(each.on_gpu for each in self.recorded)
        self.is_pipeline = any(each.is_pipeline for each in self.recorded)
        # With tensor parallelism, or accelerate's dispatch_batches, only some ranks load data.
        self.loading = [rank for rank, each in enumerate(self.recorded) if any(point.input for point in each.points)]

    def comparable(self, window: Window) -> list[list[int]]:
        """The sets of ranks that should take equally long. The stages of a pipeline need not."""
        lengths = [self.steps.mean(rank, window.whole).seconds for rank in self.steps.ranks]
        if self.is_pipeline or min(lengths) < (1 - IN_STEP) * max(lengths):
            return []
        others = sorted(set(self.steps.ranks) - set(self.loading))
        return [ranks for ranks in (self.loading, others) if len(ranks) > 1]

    def who(self, ranks: Iterable[int]) -> str:
        return who([self.ranks[rank] for rank in ranks])

    def time_of(self, step: int, rank: int = 0) -> float:
        return self.recorded[rank].time + self.steps.point(rank, step).total / 1e6

    def moment(self, step: int) -> str:
        """The day is left out where it is that of the last step."""
        text, last = (stamp(self.time_of(each), self.watched) for each in (step, self.steps.ends[-1]))
        return f"{text.removeprefix(last[:11])} (step {step:,})"

    def values(self, window: Window) -> signals.Values:
        step = short_duration(window.typical(self.steps.step_seconds))
        return {"live": self.watched.state == "live", "on_gpu": self.on_gpu, "step": step}

    def quote(self, text: str, stretch: Stretch) -> Quote:
        return Quote(f"steps {stretch[0] + 1:,} to {stretch[1]:,}", None, text)
