"""The steps that `probe` and `hang` share: measure, report, save, exit."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NoReturn

import typer

from ddpdoctor import pipeline
from ddpdoctor.agent.protocol import Measurements
from ddpdoctor.cli.options import Format, check_writable, emit
from ddpdoctor.cli.progress import live_progress
from ddpdoctor.cluster.launchers.base import Launcher
from ddpdoctor.cluster.progress import Progress
from ddpdoctor.model.errors import InputError
from ddpdoctor.pipeline import diagnose_nodes
from ddpdoctor.read.evidence import Evidence
from ddpdoctor.rulebook.load import load_rules


def report_on_nodes(
    choose: Callable[[], Launcher],
    measure: Callable[[Launcher, Progress], Measurements],
    *,
    logs: Sequence[Path] = (),
    flags: Sequence[str] = (),
    format: Format | None,
    output: Path | None,
    rules: Sequence[Path],
    save: Path | None,
    redact: bool | None,
    why: bool,
) -> NoReturn:
    check_writable(output, logs)
    if save and output and save.resolve() == output.resolve():
        raise InputError(f"--save and -o both name {save}")
    rulebook = load_rules(rules)
    if save or redact:
        from ddpdoctor.cli import redact_and_save

    with ExitStack() as stack:
        draft = stack.enter_context(redact_and_save.begin_bundle(save, logs, rulebook)) if save else None
        evidence = Evidence() if not logs else draft.collect(logs) if draft else pipeline.collect(logs, rulebook)
        launcher = choose()
        among_peers = launcher.name == "peer"

        def measure_with_progress() -> Measurements:
            with live_progress() as progress:
                return measure(launcher, progress)

        diagnosis = stack.enter_context(
            diagnose_nodes(
                launcher, measure_with_progress, evidence, rulebook, why=why, redact=bool(redact), flags=flags
            )
        )
        if diagnosis.is_shown_here and redact:
            redact_and_save.emit_redacted(diagnosis, rulebook, format, output, among_peers=among_peers)
        elif diagnosis.is_shown_here:
            emit(diagnosis.report, format, output)
        # In a folder that the nodes share, the leader's bundle already holds all that a follower knows.
        if draft and diagnosis.measured and (diagnosis.is_shown_here or not draft.was_saved_by_another):
            redact_and_save.finish_bundle(
                draft, diagnosis, rulebook, redact=redact is not False, among_peers=among_peers
            )
    raise typer.Exit(diagnosis.exit_status)
