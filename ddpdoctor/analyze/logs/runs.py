"""Finds the last run in a file that holds several: a requeued job, an appended log, a loop of launches."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator

from msgspec import Struct

from ddpdoctor.analyze.logs.aftermath import is_exit
from ddpdoctor.analyze.logs.parsed_log import FAILING, Entry, ParsedLog, entries, failures

DATE = re.compile(r"(?:\w{3} \w{3} [ \d]\d |\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d")
STEPS_AFTER_A_RESET = 3
STEPS_OF_A_RUN = 10  # fewer may be the last output of the ranks that outlived the failure
PAUSE_SECONDS = 120  # a run that trains or fails so long after another ended is not that one
LONG_PAUSE_SECONDS = 3600  # no node of the same run starts so long after another has failed
CLOCK_SLACK_SECONDS = 60
OPENING_LINES = 3
SHORTEST_OPENING = 25
MOST_RUNS_TRIED = 20


class EarlierRuns(Struct, frozen=True):
    log: ParsedLog
    start: int  # of the last run
    failures: list[Entry]


def keep_last_runs(logs: list[ParsedLog]) -> list[EarlierRuns]:
    """Makes each log forget what came before its last run."""
    earlier = []
    for log in logs:
        if start := _start_of_last_run(log):
            earlier.append(EarlierRuns(log, start, [entry for entry in failures(log) if entry.index < start]))
            log.begin_at(start)
    return earlier


def runs_note(earlier: EarlierRuns) -> str:
    log = earlier.log
    line = log.lines[min(earlier.start, len(log.lines) - 1)].number
    if origin := log.document.origin:
        line = origin.of_line(line)[0]
    return f"{log.document.name} holds several runs. Only the last one, from line {line}, was judged."


def _start_of_last_run(log: ParsedLog) -> int:
    failed = failures(log)
    ends = sorted({entry.index for entry in failed if _ends_run(entry)} | set(log.progress.finishes))
    if not ends:
        return 0
    launches = _launches(log, ends[0])
    for tried, (end, start, launched) in enumerate(_pauses(log, ends, launches, failed)):
        if tried == MOST_RUNS_TRIED:
            break
        if _is_another_run(log, end, start, failed, launched=launched):
            return start
    return 0


def _ends_run(entry: Entry) -> bool:
    return bool(entry.value("final") or entry.value("stops_job")) or (
        entry.exception is not None and entry.exception.is_uncaught
    )


def _launches(log: ParsedLog, first_end: int) -> list[int]:
    """The lines that a launcher prints as it starts, and the repeats of the file's own first lines."""
    known = {index for index, match in log.matches if match.rule.role in FAILING}
    known |= {step.index for step in log.progress.steps[:OPENING_LINES]}
    known |= {index for error in log.exceptions[:OPENING_LINES] for index in error.lines}
    opening = [
        line.message
        for index, line in enumerate(log.lines[: min(OPENING_LINES, first_end)])  # a quiet job's log opens with its end
        if len(line.message) >= SHORTEST_OPENING and index not in known and line.message[0].isalnum()
        if not line.message.startswith("Traceback")
    ]
    beginnings, undated = tuple(message[:4] for message in opening), set(map(_undated, opening))
    repeats = {
        index
        for index, line in enumerate(log.lines)
        if line.message.startswith(beginnings) and _undated(line.message) in undated
    }
    return sorted(repeats | {entry.index for entry in log.entries if entry.value("starts_run")})


def _undated(message: str) -> str:
    return DATE.sub("", message[:300])


def _pauses(
    log: ParsedLog, ends: list[int], launches: list[int], failed: list[Entry]
) -> Iterator[tuple[int, int, bool]]:
    """Each end that a launch or training follows, latest first: where that begins, and whether it is a launch."""
    steps = [step.index for step in log.progress.steps]
    errors = [entry.index for entry in failed]
    for end, next_end in reversed(list(zip(ends, [*ends[1:], len(log.lines)], strict=True))):
        launch, step = _first_between(launches, end, next_end), _first_between(steps, end, next_end)
        if launch is not None and (step is None or launch < step):
            yield end, launch, True
        elif step is not None and end not in log.progress.finishes[-MOST_RUNS_TRIED:]:
            last_error = errors[bisect_left(errors, step) - 1] if errors and errors[0] < step else end
            yield end, max(end, last_error) + 1, False


def _first_between(indexes: list[int], after: int, before: int) -> int | None:
    at = bisect_left(indexes, after + 1)
    return indexes[at] if at < len(indexes) and indexes[at] < before else None


def _is_another_run(log: ParsedLog, end: int, start: int, failed: list[Entry], *, launched: bool) -> bool:
    """False if what follows is more of the same run, such as another node's log that was put below the first."""
    before = [entry for entry in failed if entry.index < start]
    after = [entry for entry in failed if entry.index >= start]
    ended_at, began_at = log.times.before(end), log.times.after(start)
    pause = began_at - ended_at if ended_at is not None and began_at is not None else 0
    if pause < -CLOCK_SLACK_SECONDS or _are_other_processes(log, start):
        return False
    if before and not _was_over(before) and any(entry.value("final") for entry in after) and pause < PAUSE_SECONDS:
        return False  # the launcher that reports a failure below had not yet reported the one above
    if launched and pause > LONG_PAUSE_SECONDS:
        return True
    later = log.progress.since(start)
    restarted = launched or _counts_anew(log, start)
    came_later = pause > PAUSE_SECONDS and not any(map(_waits_at_start, after))
    ended_well = bool(later.steps and later.finishes + later.exits) and not any(
        is_exit(entry) or entry.exception for entry in after
    )
    if restarted and (came_later or ended_well or _fails_twice(before, after)):
        return True
    if before and after and not any(_is_own_failure(entry, before) for entry in after):
        return False
    if launched:
        meets_anew = not before and any(entry.index >= start for entry in entries([log], "lightning.member"))
        return bool(after or later.steps or later.finishes or later.exits or meets_anew)
    return restarted or len(later.steps) >= STEPS_OF_A_RUN


def _counts_anew(log: ParsedLog, start: int) -> bool:
    """Whether the steps from that line on begin far below the last one before it."""
    later = log.progress.since(start).steps
    earlier = log.progress.steps[: len(log.progress.steps) - len(later)]
    if len(later) < STEPS_AFTER_A_RESET or not earlier or later[0].count is None:
        return False
    return later[0].count < (earlier[-1].count or 0) / 2


def _was_over(before: list[Entry]) -> bool:
    return any(entry.value("final") or entry.value("stops_job") for entry in before)


def _fails_twice(before: list[Entry], after: list[Entry]) -> bool:
    """Whether a rank that had failed, and whose launcher had given up, fails again."""
    first, second = ({entry.signal.rank for entry in part if not entry.is_("exit.*")} for part in (before, after))
    return _was_over(before) and bool(first & second - {None})


def _waits_at_start(entry: Entry) -> bool:
    """Such is the log of a node that came late to the same run."""
    return entry.is_("store.connect*", "store.wait-timeout", "rendezvous.*")


def _are_other_processes(log: ParsedLog, start: int) -> bool:
    first, second = (
        {(line.node, line.rank) for line in lines if line.rank is not None}
        for lines in (log.lines[:start], log.lines[start:])
    )
    # After a failure only its own rank is labelled, unless the script labels its steps too.
    labelled = any(log.lines[step.index].rank is not None for step in log.progress.steps[-1:])
    return labelled and bool(first and second) and first.isdisjoint(second)


def _is_own_failure(entry: Entry, before: list[Entry]) -> bool:
    """Whether it cannot have followed from the failures `before`, on another node."""
    if entry.is_("torchrun.signalled"):
        return not any(each.is_("exit.srun", "exit.mpirun") for each in before[-50:])
    waits = entry.value("waiting") or _waits_at_start(entry) or entry.is_("watchdog.*")
    return (entry.signal.role == "failure" and not waits) or entry.is_("python.interrupted")
