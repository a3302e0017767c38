"""Finds the records in tables, in the text of `aws` and the YAML of `gcloud`, and in lines that begin with a time."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator
from itertools import chain, pairwise

from ddpdoctor.read.exports.fields import Record, record_of, role_of
from ddpdoctor.read.exports.json_records import without_message
from ddpdoctor.read.exports.recognise import PREAMBLE, CsvHeader

LINE = re.compile(r"[^\n]*\n|[^\n]+")
LINE_WITH_ANY_END = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
COLOUR = re.compile(r"\x1b\[[\d;]{0,30}m")
YAML_DOCUMENT = re.compile(r"^---\r?\n", re.MULTILINE)
YAML_MESSAGE = re.compile(r"^ {0,8}(?:textPayload|message):", re.MULTILINE)
MAX_YAML_DEPTH = 40
# `aws logs --output text` sorts the fields by name: eventId, ingestionTime, logStreamName, message, timestamp.
EVENT_START = re.compile(r"^EVENTS\t(?:(?P<id>\d+)\t\d{13}\t(?P<logstream>[^\t\n]*)|\d{13})\t", re.MULTILINE)
EVENT_END = re.compile(r"\t(\d{13})\r?$", re.MULTILINE)


def csv_records(text: str, header: CsvHeader, gaps: list[str]) -> Iterator[Record]:
    limit = csv.field_size_limit(max(len(text), csv.field_size_limit()))  # one cell may hold a whole log
    try:
        yield from _csv_records(text, header, gaps)
    finally:
        csv.field_size_limit(limit)


def _csv_records(text: str, header: CsvHeader, gaps: list[str]) -> Iterator[Record]:
    names: list[str] = []
    known: list[int] = []
    damaged = message = 0
    is_drawn = header.separator == "|"
    for line, cells in _drawn_rows(text) if is_drawn else _rows(text, header.separator):
        if not any(map(str.strip, cells)) or cells in (names, ["```"]):
            continue
        if line < header.line:  # a title, or what the sender wrote
            yield Record(header.separator.join(cells), line=line, follows=True)
            continue
        if not names:
            names = cells
            known = [index for index, name in enumerate(names) if role_of(name.strip())]
            message = next((index for index in known if role_of(names[index].strip()) == "message"), 0)
            continue
        while len(cells) > len(names) and not cells[-1]:
            cells.pop()
        if (surplus := len(cells) - len(names)) > 0 and (is_drawn or message == len(names) - 1):  # it was not quoted
            cells[message : message + surplus + 1] = [header.separator.join(cells[message : message + surplus + 1])]
        if is_drawn:
            cells = [cell.removeprefix(" ").rstrip() for cell in cells]
        record = record_of({names[index].strip(): cells[index] for index in known if index < len(cells)})
        if len(cells) != len(names):
            damaged = damaged or line
            if not (record.has_message and record.time) or len(cells) > len(names):
                record = Record(header.separator.join(cells), follows=True)
        record.line, record.spans_lines = line, True
        yield record
    if not damaged and header.is_quoted and text.count('"') % 2:
        damaged = text.rstrip().count("\n") + 1
    if damaged:
        gaps.append(f"its CSV is cut or damaged at line {damaged}, so records may be missing")


def _rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each with the number of its first line."""
    number = 1
    breaks = "\n" if "\n" in text else "\r"  # else a carriage return only redraws a progress bar

    def lines() -> Iterator[str]:
        nonlocal number
        for found in LINE_WITH_ANY_END.finditer(text):
            number += found[0].endswith(breaks)
            yield found[0]

    # Where a space follows the separator only to be read more easily, a quote after it still opens a cell.
    is_spaced = f'"{separator} "' in text[: text.find("\n")]
    first = 1
    for cells in csv.reader(lines(), delimiter=separator, skipinitialspace=is_spaced):
        yield first, cells
        first = number


def _drawn_rows(text: str) -> Iterator[tuple[int, list[str]]]:
    """Those of a table in Markdown or ASCII, as CloudWatch's console copies them."""
    for number, found in enumerate(LINE.finditer(text), 1):
        if found[0].strip("|-: \r\n"):
            yield number, found[0].rstrip().removeprefix("|").removesuffix("|").split("|")


def event_records(text: str, gaps: list[str]) -> Iterator[Record]:
    line, counted, damaged = 1, 0, 0
    for start, following in pairwise(chain(EVENT_START.finditer(text), [None])):
        assert start is not None
        line, counted = line + text.count("\n", counted, start.start()), start.start()
        limit = following.start() if following else len(text)
        end = EVENT_END.search(text, start.end(), limit)
        message = text[start.end() : end.start() if end else limit]
        record = record_of({**start.groupdict(), "message": message, "time": end and end[1]})
        record.line, record.spans_lines = line, True
        damaged = damaged or (0 if end else line)
        yield record
    if damaged:
        gaps.append(f"it is cut or damaged at line {damaged}, so records may be missing")


def stamped_records(text: str, layout: str) -> Iterator[Record]:
    """A line without a time goes on with the message above it."""
    start = re.compile(layout)
    has_begun = False
    for number, found in enumerate(LINE.finditer(text), 1):
        line = COLOUR.sub("", found[0]).removesuffix("\n").removesuffix("\r")
        if stamp := start.match(line):
            has_begun = True
            record = record_of({**stamp.groupdict(), "line": line[stamp.end() :]})
            record.line = number
            yield record
        elif has_begun or (line.strip() and not re.match(PREAMBLE, line)):
            yield Record(line, line=number, follows=True)


def yaml_records(text: str, gaps: list[str]) -> Iterator[Record]:
    import yaml

    from ddpdoctor.read.safe_yaml import is_too_complex

    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # which leaves times as they are, with their nanoseconds
    line, damaged = 0, 0
    for document in YAML_DOCUMENT.split(text):
        try:
            fields = None if is_too_complex(document, MAX_YAML_DEPTH) else yaml.load(document, loader)
        except (yaml.YAMLError, UnicodeError):
            fields = None
        record = record_of(fields) if isinstance(fields, dict) else Record(document, follows=True, spans_lines=True)
        if document.strip():
            if record.time and isinstance(fields, dict) and not record.has_message:
                record.text = without_message(fields)
            damaged = damaged or (0 if record.time else line + 1)
            message = None if record.follows else YAML_MESSAGE.search(document)
            record.line = line + 1 + (document.count("\n", 0, message.start()) if message else 0)
            yield record
        line += document.count("\n") + 1
    if damaged:
        gaps.append(f"its YAML is cut or damaged at line {damaged}, so records may be missing")
