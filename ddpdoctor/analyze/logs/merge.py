"""Merges logs into one job, and tells the culprit from its victims."""

from __future__ import annotations

from functools import cache
from typing import cast

from ddpdoctor.analyze.logs import signals
from ddpdoctor.analyze.logs.abnormal import abnormal_signals, are_beside_the_end
from ddpdoctor.analyze.logs.aftermath import drop_aftermath, failed_after_finishing
from ddpdoctor.analyze.logs.attempts import drop_recovered_failures
from ddpdoctor.analyze.logs.components import weigh_catch_alls
from ddpdoctor.analyze.logs.ending import read_ending, stopped_sentence
from ddpdoctor.analyze.logs.exceptions import mark_spread
from ddpdoctor.analyze.logs.exits import exit_signals
from ddpdoctor.analyze.logs.idle import mark_idle
from ddpdoctor.analyze.logs.messages import add_messages, drop_quoted_messages
from ddpdoctor.analyze.logs.nccl.fabric import fabric_signals
from ddpdoctor.analyze.logs.nccl.warnings import weigh_warnings
from ddpdoctor.analyze.logs.parsed_log import FAILING, Entry, ParsedLog, entries, failures
from ddpdoctor.analyze.logs.ranks.compare import STARTUP_HANGS, compare_ranks, place_ranks
from ddpdoctor.analyze.logs.runs import keep_last_runs, runs_note
from ddpdoctor.analyze.logs.signals import Message, Values
from ddpdoctor.analyze.logs.stacks import stack_signals
from ddpdoctor.analyze.logs.timeline import timeline
from ddpdoctor.analyze.positions import Positions
from ddpdoctor.model import Analysis, Details, Job, Signal
from ddpdoctor.model.rule_schema import Rulebook
from ddpdoctor.read.clock import use_export_times
from ddpdoctor.read.document import Document
from ddpdoctor.read.logs import Log

HARMLESS_SHOWN = 5
STARTUP_MESSAGES: tuple[Message, ...] = ("store.*", "rendezvous.*", "gloo.connect*")


def analyze_logs(sources: list[Log], scripts: list[Document], known: Job, rulebook: Rulebook) -> Analysis:
    """`known` is what launch files and probes say of the job."""
    if any(source.document.origin for source in sources):
        use_export_times([source.document for source in sources])
    logs = [ParsedLog(source) for source in sources]
    job = Job()
    job.learn(known)
    for log in logs:
        add_messages(log)
    drop_quoted_messages(logs)
    positions = Positions(rulebook)
    _add_framework_calls(logs, positions)
    earlier = keep_last_runs(logs)
    place_ranks(logs, job)
    recovered = drop_recovered_failures(logs, [entry for runs in earlier for entry in runs.failures])
    drop_aftermath(logs)
    weigh_catch_alls(logs)
    mark_spread(logs, job)
    mark_idle(logs)
    weigh_warnings(logs)
    trained = any(log.progress.steps for log in logs)
    for entry in entries(logs):
        entry.values["trained"] = trained

    found = [entry.signal for entry in entries(logs)]
    found += exit_signals(logs, job) + fabric_signals(logs, job)
    compared = compare_ranks(logs, job, found)
    found += compared.signals
    found += stack_signals(logs, scripts, job, found, positions)
    found += abnormal_signals(logs, job_failed=_failed(found))
    details = Details(timeline=timeline(found, logs, rulebook))
    details.extend(compared.details)
    details.notes += map(runs_note, earlier)
    if not _failed(found):
        found += _state_ending(logs, found, details)
    elif any(map(failed_after_finishing, logs)):
        details.notes.append(
            "Training had finished before the failure, so the checkpoints that it had saved by then should be usable."
        )
        found.append(signals.AFTER_TRAINING())
    found += _harmless(found, rulebook) + _progress_signals(found, logs, trained=trained) + recovered
    return Analysis(found, job, details)


def _add_framework_calls(logs: list[ParsedLog], positions: Positions) -> None:
    call_of = cache(positions.calls.outermost)
    for entry in entries(logs):
        if entry.exception and (call := call_of(entry.exception.frames)):
            entry.values.update({"framework_call": call.call, "activity": call.activity, "doing": call.doing})


def _failed(found: list[Signal]) -> bool:
    return any(signal.role in FAILING for signal in found)


def _state_ending(logs: list[ParsedLog], found: list[Signal], details: Details) -> list[Signal]:
    """Adds the gap that keeps a job from being healthy, unless its logs show that it trained or ended well."""
    unknown = next((signal for signal in found if signal.name == signals.UNKNOWN_ERRORS.name), None)
    if not _is_job_log(found, logs):
        return []
    ending = read_ending(logs)
    if unknown and not (ending.state == "finished" and are_beside_the_end(unknown, logs)):
        printer = f" from {unknown.values['component']}" if "component" in unknown.values else ""
        fact = f"The log ends with errors{printer} that no rule knows, and does not show whether the job failed."
        details.gaps.append(signals.UNKNOWN_ERRORS.note(fact))
    if ending.stopped:
        details.gaps.append(signals.STOPPED.note(stopped_sentence(ending.stopped), cast(Values, ending.stopped.values)))
        return [ending.stopped]
    return [signals.ENDED()] if ending.state == "finished" else []


def _is_job_log(found: list[Signal], logs: list[ParsedLog]) -> bool:
    return any(signal.role != "hint" for signal in found) or any(
        log.progress.steps or log.progress.finishes for log in logs
    )


def _is_at_start(entry: Entry) -> bool:
    return not entry.is_("torchrun.*", "exit.*") and (
        entry.is_(*STARTUP_MESSAGES) or entry.phase in ("launcher", "init")
    )


def _progress_signals(found: list[Signal], logs: list[ParsedLog], *, trained: bool) -> list[Signal]:
    """How far the job got, and whether it failed."""
    failed = [signal for signal in found if signal.role in FAILING]
    facts = {
        signals.HAS_LOG: _is_job_log(found, logs),
        signals.TRAINED: trained,
        signals.JOB_FAILED: bool(failed),
        signals.ONLY_FALLOUT: bool(failed) and all(signal.role == "fallout" for signal in failed),
    }
    progress = [fact() for fact, holds in facts.items() if holds]
    at_start = [entry.signal for entry in failures(*logs) if _is_at_start(entry)]
    at_start += [signal for signal in failed if signal.name in STARTUP_HANGS]
    if at_start and not trained:
        first = min(at_start, key=lambda signal: signal.role != "failure")
        progress.append(signals.STUCK_STARTING(first.quotes[:1]))
    return progress


def _harmless(found: list[Signal], rulebook: Rulebook) -> list[Signal]:
    """When nothing failed, the user is asking about lines that look as if it had."""
    first = {signal.name: signal for signal in reversed(found) if signal.role == "harmless"}
    shown = list(reversed(first.values()))[:HARMLESS_SHOWN]
    if not shown or _failed(found):
        return []
    reasons = "\n".join(
        f"Line {s.quotes[0].line} of {s.quotes[0].source}: {rulebook.signals[s.name].about}." for s in shown
    )
    return [signals.HARMLESS([signal.quotes[0] for signal in shown], {"reasons": reasons})]
