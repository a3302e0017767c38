"""Reads the files of one job into Evidence, and judges none of it."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ddpdoctor.model.errors import InputError
from ddpdoctor.model.rule_schema import Rulebook
from ddpdoctor.model.text import listing
from ddpdoctor.read import pods
from ddpdoctor.read.bundle_manifest import RedactedSource
from ddpdoctor.read.document import Document
from ddpdoctor.read.encoding import binary_log_gaps, decode, is_binary
from ddpdoctor.read.evidence import Evidence, merge_with_redacted
from ddpdoctor.read.launch import read_launches
from ddpdoctor.read.logs import LogReader
from ddpdoctor.read.names import infer_nodes_from_siblings, is_code
from ddpdoctor.read.pasted import split_pasted
from ddpdoctor.read.record.names import is_record, is_report
from ddpdoctor.read.sources import Progress, visit_sources
from ddpdoctor.read.stream import Source, Unreadable

if TYPE_CHECKING:
    from ddpdoctor.read.record.gathering import Gathering

MAX_MEASUREMENTS_BYTES = 256 << 20


def collect(
    paths: Sequence[str | Path], rulebook: Rulebook, progress: Progress | None = None, *, base: Path | None = None
) -> Evidence:
    """Reads the inputs of one job. Raises InputError if none of them can be read."""
    plain, redacted = Evidence(), Evidence()
    reader = LogReader.of(rulebook)
    skipped: list[str] = []
    reports: list[str] = []
    watched: dict[bool, Gathering] = {}  # by whether they are redacted

    def read(source: Source) -> None:
        evidence = redacted if isinstance(source, RedactedSource) else plain
        head = decode(source.head)
        if '"ddpdoctor"' in head[:64] and '"measurements"' in head[:64]:
            _read_measurements(source, evidence)
        elif is_record(source.name, head):
            from ddpdoctor.read.record.gathering import Gathering

            watched.setdefault(evidence is redacted, Gathering(evidence)).add(source)
        elif is_report(source.name, head):
            reports.append(source.name)
        elif _is_dump(source, head):
            from ddpdoctor.read.dumps import read_dump

            if not any(gathering.put_off(source) for gathering in watched.values()):
                evidence.dumps.append(read_dump(source.name, source))  # type: ignore[arg-type]
        elif is_binary(source):
            skipped.append(source.name)
            evidence.gaps += binary_log_gaps(source)
        else:
            document = reader.document(source, evidence.notes, pods.MAX_BYTES if pods.is_kubectl_output(head) else 0)
            evidence.gaps += document.gaps
            evidence.texts_read += any(line.text.strip() for line in document.lines)
            pasted = document if document.whole else _without_ranks_lines(document)
            evidence.launches += read_launches(pasted)
            if not document.name.endswith((".py", ".sh")):
                evidence.pods += pods.read_pods(pasted)
            if is_code(document.name):
                evidence.scripts.append(document)
            else:
                evidence.logs += map(reader.log, split_pasted(document))

    visit_sources(paths, read, plain.notes, progress, base)
    for gathering in watched.values():
        gathering.finish()
    evidence = merge_with_redacted(plain, redacted)
    infer_nodes_from_siblings(log.document for log in evidence.logs)
    if skipped:
        evidence.notes.append(f"{listing(skipped, 20)}: skipped, binary and not a log")
    if reports and not watched:
        evidence.notes.append(f"{listing(reports, 20)}: skipped, ddpdoctor's own report")
    if not (evidence.texts_read or evidence.dumps or evidence.measurements or evidence.records):
        named = listing(["standard input" if str(path) == "-" else str(path) for path in paths], 3)
        raise InputError("nothing to read: " + (listing(evidence.gaps + evidence.notes, 3) or f"{named} is empty"))
    return evidence


def _without_ranks_lines(document: Document) -> Document:
    """Most of what is kept of a large log is the ranks' own lines, in which there is no launch command or pod."""
    lines = [line for line in document.lines if "[rank" not in line.text and " NCCL INFO " not in line.message]
    return replace(document, lines=lines)


def _is_dump(source: Source, head: str) -> bool:
    """Only JSON, a pickle or an emptied file can be one, so that plain logs need not load the reader of dumps."""
    if head.lstrip()[:1] not in ("", "{", "\0") and not source.head.startswith(b"\x80"):
        return False
    from ddpdoctor.read.dumps import is_dump

    return is_dump(source.name, source.head)


def _read_measurements(source: Source, evidence: Evidence) -> None:
    from ddpdoctor.read.measurements import load_measurements

    content = source.read(MAX_MEASUREMENTS_BYTES + 1)
    if len(content) > MAX_MEASUREMENTS_BYTES:
        raise Unreadable(f"measurements may be {MAX_MEASUREMENTS_BYTES >> 20} MB at most")
    try:
        data = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"not valid JSON: {error}") from None
    evidence.measurements.append(load_measurements(data, source.name))
    evidence.measurement_files.append(source.name)
