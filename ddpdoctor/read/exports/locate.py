"""Points a finished report at the user's exports, and not at the logs into which they were converted.

Not sooner, because the analysis goes by line numbers, and an export's may fall, or be the same for all its records.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace

from ddpdoctor.model import ExportedQuote, Finding, Quote, Report
from ddpdoctor.read.exports.converted import Origin


def locate(report: Report, origins: Mapping[str, Origin]) -> None:
    """`origins` are by the names of the converted logs."""
    exports = "|".join(map(re.escape, sorted({origin.export for origin in origins.values()}, key=len, reverse=True)))
    mention = re.compile(rf"(?:(?<=ine )(\d+) of )?((?:{exports})/[\w.-]*\w)(?::(\d+))?")

    def in_export(found: re.Match[str]) -> str:
        before, name, after = found.groups()
        if name not in origins:
            return found[0]
        origin = origins[name]
        if before:
            return f"{origin.of_line(int(before))[0]} of {origin.export}"
        return f"{origin.export}:{origin.of_line(int(after))[0]}" if after else origin.export

    def text(words: str) -> str:
        return mention.sub(in_export, words)

    def quote(old: Quote) -> Quote:
        origin = origins.get(old.source)
        if origin is None:
            return replace(old, source=text(old.source))
        line, time = origin.of_line(old.line) if old.line else (None, None)
        return ExportedQuote(origin.export, line, old.text, old.before, old.after, origin.node, time)

    def finding(old: Finding) -> Finding:
        return replace(
            old,
            title=text(old.title),
            explanation=text(old.explanation),
            evidence=tuple(map(quote, old.evidence)),
            fixes=tuple(replace(fix, text=text(fix.text)) for fix in old.fixes),
            remarks=tuple(map(text, old.remarks)),
        )

    details = report.details
    report.findings = list(map(finding, report.findings))
    details.timeline = [replace(event, where=text(event.where)) for event in details.timeline]
    for sentences in (details.covered, details.gaps, details.notes):
        sentences[:] = dict.fromkeys(map(text, sentences))
