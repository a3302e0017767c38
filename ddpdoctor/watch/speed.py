"""Notices that the job is slow. Each watcher sums up its own ranks, and the leader judges the records only if those
summaries leave a doubt, since gathering them costs a large job's leader seconds."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Sequence
from statistics import fmean, median_low
from typing import TYPE_CHECKING

from ddpdoctor.checks.watch.speed.growth import gpu_growth, host_growth
from ddpdoctor.checks.watch.speed.slowdown import find_slowdown
from ddpdoctor.checks.watch.speed.steps import Steps
from ddpdoctor.checks.watch.speed.traffic import BULK_BYTES, sent_by
from ddpdoctor.read.record.host import HostSample
from ddpdoctor.read.record.speed import NodeSpeed, RankSteps
from ddpdoctor.watch.peers import Notice, Speed, Status
from ddpdoctor.watch.retry import Backoff
from ddpdoctor.watch.wording import speed_warnings

if TYPE_CHECKING:
    from ddpdoctor.model import Report
    from ddpdoctor.watch.reporter import Reporter

# Shares of a step, each a little below that at which the judge would find something.
LATE, INPUT, UNEVEN = 0.07, 0.15, 0.05
LEAST_SECONDS = 0.002
RETRY_SECONDS, LONGEST_RETRY_SECONDS, WATCHERS_A_SECOND = 3, 900, 10
CALM_SECONDS = 60
MAX_NOTICES = 8


def summarise(ranks: Sequence[RankSteps], node: NodeSpeed, host: Sequence[HostSample]) -> Speed | None:
    steps = Steps([each.points for each in ranks])
    grows = bool(host_growth(host, ranks) or any(map(gpu_growth, ranks)))
    if not (window := steps.window()):
        return Speed(doubts=("memory",)) if grows else None
    means = [steps.typical(rank, window) for rank in steps.ranks]
    sent = sent_by(node).values()
    doubts = {
        "memory": grows,
        "slower": find_slowdown(steps, window),
        "link": any(each.is_busy or (node.rdma_ports and each.bytes_a_step >= BULK_BYTES) for each in sent),
    }
    return Speed(
        step=window.typical(steps.step_seconds),
        own=(min(each.own for each in means), max(each.own for each in means)),
        input=(min(each.input for each in means), max(each.input for each in means)),
        uneven=sum(_unevenness(steps, rank) for rank in steps.ranks),
        doubts=tuple(name for name, holds in doubts.items() if holds),
    )


def _unevenness(steps: Steps, rank: int) -> float:
    own = [each.own - each.no_core for each in (steps.mean(rank, step) for step in steps.single_steps())] or [0.0]
    usual = median_low(own)
    return fmean(max(each - usual, 0.0) for each in own)


def doubts_of(summaries: Sequence[Speed]) -> set[str]:
    found = {doubt for each in summaries for doubt in each.doubts}
    if timed := [each for each in summaries if each.step > 0]:
        step, most_input = min(each.step for each in timed), max(each.input[1] for each in timed)
        own_gap = max(each.own[1] for each in timed) - min(each.own[0] for each in timed)
        measures = {
            "late": (max(own_gap, most_input - min(each.input[0] for each in timed)), LATE),
            "input": (most_input, INPUT),
            "uneven": (sum(each.uneven for each in timed), UNEVEN),
        }
        found |= {name for name, (seconds, share) in measures.items() if seconds >= max(share * step, LEAST_SECONDS)}
    return found


class Slowness:
    """The leading watcher's part: tells of each reason once."""

    def __init__(self, reporter: Reporter, judge: Callable[[], Report], tell: Callable[[Notice], None]) -> None:
        self._reporter, self._judge, self._tell = reporter, judge, tell
        self._retry = Backoff(LONGEST_RETRY_SECONDS)
        self._doubts: set[str] = set()  # all that there have been
        self._doubted_at = 0.0
        self._told: set[str] = set()

    def follow(self, statuses: Sequence[Status]) -> None:
        """Call it every second while the job moves."""
        doubts = doubts_of([each.speed for each in statuses if each.speed])
        if not doubts or len(self._told) >= MAX_NOTICES:
            return
        if time.monotonic() > self._doubted_at + CALM_SECONDS:
            self._retry.reset()
        self._doubts |= doubts
        self._doubted_at = time.monotonic()
        if self._retry.is_due(len(self._doubts), RETRY_SECONDS + len(statuses) / WATCHERS_A_SECOND):
            self._announce(self._judge())

    def adopt(self, notice: Notice) -> None:
        """So that a follower which comes to lead does not tell of it again."""
        self._doubts.add("told")
        self._told.add(notice.headline)

    def had_doubts(self, statuses: Sequence[Status]) -> bool:
        return bool(self._doubts or doubts_of([each.speed for each in statuses if each.speed]))

    def _announce(self, report: Report) -> None:
        for fault in speed_warnings(report):
            reason = re.sub(r"[0-9]+", "", fault.title.partition(". ")[2])  # which may become known later
            kind = f"{fault.best.cause} {fault.best.nodes} {fault.best.ranks} {reason}"
            if kind not in self._told:
                self._told.add(kind)
                text = self._reporter.publish_warnings(report, [fault], "a warning; the job goes on")
                self._tell(Notice(kind="slow", text=text, headline=kind))
