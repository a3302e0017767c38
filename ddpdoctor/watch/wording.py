"""The sentences with which the watcher's notices begin."""

from __future__ import annotations

import signal
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ddpdoctor.model.text import count, duration, name_ranks, printable
from ddpdoctor.watch.peers import Status

if TYPE_CHECKING:
    from ddpdoctor.model import Report
    from ddpdoctor.report.outline import FindingGroup


def ending(status: int) -> str:
    """Completes `the job ...`."""
    if status >= 0:
        return f"ended with status {status}"
    names = {each.value: each.name for each in signal.Signals}
    return f"was ended by {names.get(-status, f'signal {-status}')}"


def unseen_ranks(statuses: Sequence[Status]) -> list[int]:
    seen = {rank for status in statuses for rank in status.ranks}
    return [rank for rank in range(max(status.world_size or 0 for status in statuses)) if rank not in seen]


def good_run(statuses: Sequence[Status], seconds: float, waits: int, *, knows_all: bool) -> str:
    """This watcher's status is the first. `knows_all`: the others are of every watcher that could be met."""
    seen = sorted({rank for status in (statuses if knows_all else statuses[:1]) for rank in status.ranks})
    ended = {rank for status in statuses if status.ended for rank in status.ranks}
    opening = f"the job ended with status 0 after {duration(seconds)}"
    if not seen:
        return f"{opening}, but no PyTorch rank was seen, so none was watched"
    if not knows_all:
        return f"this node's part of {opening} ({name_ranks(seen)})"
    paused = f", after {count(waits, 'long wait')}" if waits else ""
    left_out = {"not watched": unseen_ranks(statuses), "still running or lost": sorted(set(seen) - ended)}
    if others := "".join(f"; {why}: {name_ranks(ranks)}" for why, ranks in left_out.items() if ranks):
        well = f", with no problem on {name_ranks(sorted(ended))}" if ended else ""
        return f"{opening}{well}{paused}{others}"
    return f"{opening}, with no problem on its {count(len(seen), 'rank')}{paused}"


def speed_warnings(report: Report) -> list[FindingGroup]:
    from ddpdoctor.report import outline

    return outline.speed_warnings(report)


def but_slow(good_run: str, warnings: Sequence[FindingGroup]) -> str:
    return f"{good_run.replace('no problem', 'no failure')}, and with {count(len(warnings), 'warning')}"


def masked_failure(report: Report) -> str | None:
    """Takes the place of a good run's line, where a rank failed and the script or its shell hid that."""
    titles = (
        each.title for each in report.findings if (each.cause, each.severity) == ("unknown", "warning") and each.ranks
    )
    return next((printable(title[0].lower() + title[1:]) for title in titles), None)
