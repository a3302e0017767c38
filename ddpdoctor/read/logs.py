"""Reads a text input into a Log: its lines, and the messages, exceptions and exits in them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

from msgspec import Struct

from ddpdoctor.model.rule_schema import Rulebook
from ddpdoctor.model.stacks import Frame
from ddpdoctor.read.clean import clean_lines, error_file_text
from ddpdoctor.read.document import Document
from ddpdoctor.read.encoding import CONVERT, read_text
from ddpdoctor.read.exports import CONVERTED, unknown_form_gaps
from ddpdoctor.read.failure_table import FailedWorker, failed_workers
from ddpdoctor.read.large.literals import OWN_LITERALS
from ddpdoctor.read.messages import Match, Recogniser
from ddpdoctor.read.names import document_from_name, is_code
from ddpdoctor.read.notices import without_notices
from ddpdoctor.read.prefixes import parse_prefixes
from ddpdoctor.read.stream import Source
from ddpdoctor.read.tracebacks import ExceptionReport, find_exceptions
from ddpdoctor.read.unwrap import unwrap

# IPython and rich show the source around each frame, with messages that were never printed.
SOURCE_LISTING = re.compile(r"│ [ ❱] +\d{1,6} | {2,}\d{1,6} (?!0x)|-+> +\d{1,6} ")
MAIL_TEXT = re.compile(r"\.(?:eml|mbox/1)/message$")  # the mail's own name may say whose log it holds
WHOLE_BYTES = 1 << 20  # a file up to this size is read line by line


class Log(Struct):
    document: Document
    matches: list[tuple[int, Match]]  # each with the index of its line
    exceptions: list[ExceptionReport]
    failed_workers: list[FailedWorker]
    frames: frozenset[Frame]  # of all its exceptions


class LogReader:
    _latest: ClassVar[LogReader | None] = None

    def __init__(self, rulebook: Rulebook) -> None:
        self._rulebook = rulebook
        self._recogniser = Recogniser(rulebook.signals.values(), OWN_LITERALS)

    @classmethod
    def of(cls, rulebook: Rulebook) -> LogReader:
        """The last reader again if the rules are the same, so that their literals are compiled once for many jobs."""
        if cls._latest is None or cls._latest._rulebook is not rulebook:
            cls._latest = cls(rulebook)
        return cls._latest

    def document(self, source: Source, notes: list[str], structured_bytes: int = 0) -> Document:
        """The cleaned lines of a text. Up to `structured_bytes`, none is dropped or rejoined, as YAML and JSON need."""
        document = replace(document_from_name(MAIL_TEXT.sub("", source.name)), name=source.name)
        if source.head.startswith(CONVERTED.encode()):
            from ddpdoctor.read.exports.reading import open_converted

            document, source = open_converted(source)
        # A script's messages were never printed, so nothing is hidden in it.
        gaps = None if is_code(source.name) else document.gaps
        text = read_text(source, notes, max(structured_bytes, WHOLE_BYTES), gaps)
        if isinstance(text, str):
            lines = clean_lines(error_file_text(text) or text, 1) if text else []
            parsed = parse_prefixes(lines if structured_bytes or is_code(source.name) else unwrap(lines))
            document.lines, document.notices = without_notices(parsed)
        else:
            self._excerpt(document, text, notes)
        if gaps is not None and not structured_bytes and not document.origin:
            gaps += unknown_form_gaps(document)
        garbled = next((line for line in document.lines if "\ufffd" in line.text), None)
        if garbled and gaps == []:
            notes.append(f"{document.name}:{garbled.number}: \ufffd stands for bytes that are not UTF-8. {CONVERT}.")
        return document

    def log(self, document: Document) -> Log:
        return self.logs([document])[0]

    def logs(self, documents: Sequence[Document]) -> list[Log]:
        """A line that several of them have is searched once."""
        found = self._recogniser.recognise(line.message for document in documents for line in document.lines)
        found = {message: each for message, each in found.items() if not SOURCE_LISTING.match(message)}
        return [_log(document, found) for document in documents]

    def _excerpt(self, document: Document, data: Iterator[bytes], notes: list[str]) -> None:
        from ddpdoctor.read.large.excerpt import excerpt

        kept = excerpt(data, self._recogniser)
        if kept.overflowed:
            notes.append(f"{document.name}: its errors are so many that only the first and last of each kind were read")
        document.whole = False
        document.lines, document.notices = without_notices(parse_prefixes(kept.lines))
        document.sampled, document.same_stack = kept.sampled, kept.same_stack


def _log(document: Document, found: Mapping[str, list[Match]]) -> Log:
    lines = document.lines
    matches = [(index, match) for index, line in enumerate(lines) for match in found.get(line.message, ())]
    exceptions = _with_frames(find_exceptions(lines), document)
    frames = frozenset[Frame]().union(*{error.frames for error in exceptions})
    workers = failed_workers(lines)
    if document.origin:
        from ddpdoctor.read.exports.reading import prefer_host_name

        prefer_host_name(document, {line.node for line in lines} | {worker.host for worker in workers})
    return Log(document, matches, exceptions, workers, frames)


def _with_frames(exceptions: list[ExceptionReport], document: Document) -> list[ExceptionReport]:
    """Gives a large log's repeated exceptions the frames that were left out of it."""
    if document.same_stack:
        by_number = {document.lines[error.lines[0]].number: error for error in exceptions}
        for number, model in document.same_stack.items():
            if number in by_number and model in by_number:
                by_number[number].frames = by_number[model].frames
                by_number[number].not_fatal |= by_number[model].not_fatal
    return exceptions
