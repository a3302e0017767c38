"""Turns the records of a watched job into signals: all that apply. The rules choose the cause among them."""

from __future__ import annotations

from ddpdoctor.analyze.logs.signals import JOB_FAILED
from ddpdoctor.checks.watch.endings.signals import SIGNALLED
from ddpdoctor.checks.watch.endings.texts import Recorded
from ddpdoctor.checks.watch.endings.verdict import conclude, read_events
from ddpdoctor.checks.watch.facts import job_without_launch
from ddpdoctor.checks.watch.host.judge import analyze_hosts, host_moments
from ddpdoctor.checks.watch.speed.judge import analyze_speed
from ddpdoctor.checks.watch.stalls import analyze_stalls
from ddpdoctor.model import Analysis
from ddpdoctor.model.rule_schema import Rulebook


def analyze_records(recorded: Recorded, told: Analysis, rulebook: Rulebook) -> Analysis:
    """`told` is what the other evidence shows, with the records' own texts. The result replaces it."""
    watched = recorded.watched
    told.job.learn(job_without_launch(watched))
    events = read_events(recorded, told)
    stalls = analyze_stalls(watched, events, told.job, rulebook)
    analysis = conclude(recorded, events, told, stalls, host_moments(watched))
    analysis.extend(analyze_hosts(watched))
    names = {signal.name for signal in analysis.signals}
    # A job that was told to end may have run out of time. Of any other failure, speed would only delay the verdict.
    if JOB_FAILED.name not in names or SIGNALLED.name in names:
        analysis.extend(analyze_speed(watched, analysis.job, has_failed=JOB_FAILED.name in names))
    return analysis
