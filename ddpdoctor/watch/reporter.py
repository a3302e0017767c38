"""Judges the gathered records, saves the reports, and hands a problem to --on-problem."""

from __future__ import annotations

import gzip
import io
import subprocess
import threading
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from ddpdoctor.model.text import printable
from ddpdoctor.read.record.layout import Record
from ddpdoctor.read.record.lines import encode
from ddpdoctor.watch.console import PREFIX, STANDARD_ERROR, Console
from ddpdoctor.watch.folder import Folder
from ddpdoctor.watch.options import WatchOptions

if TYPE_CHECKING:
    from ddpdoctor.model import Report
    from ddpdoctor.model.rule_schema import Rulebook
    from ddpdoctor.report.outline import FindingGroup

HTML, JSON, PEERS = "report.html", "report.json", "peers.jsonl.gz"
MAX_PEERS_BYTES = 20 << 20
SAVE_SECONDS = 5
SAMPLED_RECORDS = 64


class Reporter:
    """The rules and the views are loaded at the first problem, which most jobs never have."""

    def __init__(self, options: WatchOptions, node: str, folder: Folder, console: Console) -> None:
        self._options, self._node, self._folder, self._console = options, node, folder, console
        self._handlers: list[threading.Thread] = []
        self._handed_over: object = None

    @cached_property
    def _rulebook(self) -> Rulebook:
        from ddpdoctor.rulebook.load import load_rules

        return load_rules(self._options.rules)

    def judge(self, records: Sequence[Record]) -> Report:
        from ddpdoctor import pipeline
        from ddpdoctor.read.evidence import Evidence

        return pipeline.judge(Evidence(records=list(records)), self._rulebook, why=self._options.why)

    def publish(self, report: Report, opening: str, label: str) -> str:
        """Saves the report, and returns the text for the log, whose last line has the path of the whole one."""
        from ddpdoctor.report.terminal_view import render_brief

        return self._publish(report, opening, render_brief(report, label, width=self._console.width))

    def publish_warnings(self, report: Report, warnings: Sequence[FindingGroup], opening: str) -> str:
        """The same for a job that is only slow."""
        from ddpdoctor.report.terminal_view import render_warnings

        return self._publish(report, opening, render_warnings(report, warnings, width=self._console.width))

    def _publish(self, report: Report, opening: str, brief: str) -> str:
        from ddpdoctor.report import render

        self._folder.save(JSON, render(report, "json").encode(errors="replace"))
        self._folder.save(HTML, render(report, "html").encode(errors="replace"))
        text = f"\n{PREFIX}{printable(opening)}\n{brief}"
        if path := self._folder.saved(HTML, SAVE_SECONDS):
            return f"{text}\n{PREFIX}the whole report is on {printable(f'{self._node}, in {path}')}\n"
        return f"{text}\n{PREFIX}the whole report could not be saved\n"

    def save_peers(self, records: Sequence[Record]) -> None:
        """So that this node's folder alone gives the whole verdict, where the nodes share no file system."""
        self._folder.save(PEERS, _compressed(records) if records else None)

    def withdraw(self) -> None:
        """Removes what was saved of a stall that has ended."""
        self._handed_over = None
        for name in (HTML, JSON, PEERS):
            self._folder.save(name, None)

    def hand_over(self, report: Report) -> None:
        """Once for each problem: not again when a stall ends the job as was foreseen."""
        problem = [(best.cause, best.ranks) for best in report.findings[:1]]
        if (command := self._options.on_problem) and problem != self._handed_over:
            self._handed_over = problem
            from ddpdoctor.report import render

            content = render(report, "json").encode(errors="replace")
            self._handlers.append(self._console.in_background(lambda: self._run(command, content)))

    def wait_for_handlers(self, seconds: float) -> None:
        for handler in self._handlers[-2:]:
            handler.join(seconds)

    def _run(self, command: str, report: bytes) -> None:
        # Standard output is the job's.
        if status := subprocess.run(command, shell=True, input=report, stdout=STANDARD_ERROR).returncode:
            self._console.say(f"the command of --on-problem ended with status {status}")


def _compressed(records: Sequence[Record]) -> bytes | None:
    """None if they are too large, which the first of them show: the verdict waits for this."""
    packed = io.BytesIO()
    with gzip.GzipFile(fileobj=packed, mode="wb", compresslevel=3) as file:
        for done, record in enumerate(records, 1):
            file.write(encode(record))
            if packed.tell() * (len(records) / done if done >= SAMPLED_RECORDS else 1) > MAX_PEERS_BYTES:
                return None
    return packed.getvalue()
