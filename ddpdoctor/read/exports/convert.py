"""Turns an export into plain files, as if it were an archive of them: one for each host or stream."""

from __future__ import annotations

import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from ddpdoctor.read.encoding import decode, encoding_fault
from ddpdoctor.read.exports import Form, converted
from ddpdoctor.read.exports.fields import Record, record_in
from ddpdoctor.read.exports.json_records import json_records
from ddpdoctor.read.exports.order import Writer, logs_of, trend
from ddpdoctor.read.exports.recognise import csv_header, stamped_layout
from ddpdoctor.read.exports.text_records import csv_records, event_records, stamped_records, yaml_records
from ddpdoctor.read.exports.writers import describe, name_of
from ddpdoctor.read.stream import MAX_IN_MEMORY_BYTES, READ_ERRORS, ExpansionLimit, Source, Unreadable

MAX_RECORDS = 3_000_000
MAX_VALUES = 15_000_000  # lines and values together, which can be counted before anything is parsed
MAX_LOGS = 20_000
MAX_PLAIN_BYTES = 16 << 20  # of what the reader of plain logs unpacks too, far faster but without its times
# Datadog, Logs Insights, gcloud and Loki.
NEWEST_FIRST = re.compile(r'Date"?,.*Content|"type": ?"log"|@message|insertId|"resultType"|"line": ?"|tsNs')
LOG = "log"  # the name of one that has no host or stream
SHORTER = "Export a shorter time, around the failure"
AS_TEXT = "Save the log as plain text"


def convert(source: Source, form: Form, limit: ExpansionLimit) -> Iterator[Source]:
    """What keeps an export from being read whole is written into a file's header, and so reaches a bundle too."""
    kind = type(source)  # what is in a redacted bundle stays redacted
    gaps: list[str] = []
    has_lines = form == "stamped" or (form == "json" and re.match(rb"\{.*\}\r?\n", source.head))
    is_plain = has_lines and _reads_as_plain_log(source)
    most = MAX_PLAIN_BYTES if is_plain else MAX_IN_MEMORY_BYTES
    data = _content(source, gaps, most)
    files: Iterable[tuple[str, bytes]] = [(LOG, b"")]
    try:
        if len(data) <= most:
            files = _files(source, form, data, gaps, limit)
        elif has_lines:
            yield kind(source.name, _Resumed(data, source))  # the reader of plain logs takes any size
            gap = f"it is over {MAX_IN_MEMORY_BYTES >> 20} MB, so it was only searched as plain text. {SHORTER}"
            files = [] if is_plain else [(LOG, converted.write([], gaps=[gap]))]
        else:
            raise Unreadable(f"it is over {MAX_IN_MEMORY_BYTES >> 20} MB. {SHORTER}")
    except Unreadable as error:
        files = [(LOG, converted.write([], gaps=[f"could not be read: {error}"]))]
    del data
    for name, content in files:
        yield kind(f"{source.name}/{name}", io.BytesIO(content))


def _content(source: Source, gaps: list[str], most: int) -> bytes:
    """Stops soon after `most` bytes."""
    content = io.BytesIO()
    try:
        while content.tell() <= most and content.write(source.read(1 << 20)):
            pass
    except READ_ERRORS as error:
        gaps.append(f"read only in part: {error}")
    return content.getvalue()


def _files(
    source: Source, form: Form, data: bytes, gaps: list[str], limit: ExpansionLimit
) -> Iterable[tuple[str, bytes]]:
    if form == "docx":
        from ddpdoctor.read.exports.docx import docx_text

        text = docx_text(data, gaps, limit)
        return [("text", converted.write([Record(text, line=1, spans_lines=True)], gaps=gaps))]
    most = MAX_RECORDS if form in ("notebook", "slack") else MAX_VALUES
    if sum(map(data.count, (b"\n", b"\\n", b",", b"{", b"["))) > most:
        raise Unreadable(f"it has over {most:,} lines and values. {SHORTER}")
    gaps += filter(None, [encoding_fault(data)])
    text = decode(data).replace("\0", "")
    if form == "notebook":
        from ddpdoctor.read.exports.notebook import notebook_files

        files = notebook_files(text, gaps)
        return [(name, converted.write(records, gaps=gaps)) for name, records in files.items()]
    if form == "slack":
        from ddpdoctor.read.exports.slack import slack_records

        records = slack_records(text, gaps)
        return [("messages", converted.write(records, gaps=gaps))]
    logs = logs_of(
        _limited(_records(source, form, text, gaps)), usually_newest_first=bool(NEWEST_FIRST.search(text, 0, 4096))
    )
    if len(logs) > MAX_LOGS:
        raise Unreadable(f"it has over {MAX_LOGS:,} hosts or streams. Export those of one job")
    if not any(record.text for record in chain(*logs.values())):
        raise Unreadable(f"it looks like an export of logs, but no message was found in it. {AS_TEXT}")
    if not any(record.time for record in chain(*logs.values())) and _has_times(source, form):
        gaps.append("its times are in no known format, so its order is a guess. Use it as it was downloaded")
    return _converted(logs, gaps)


def _converted(logs: dict[Writer, list[Record]], gaps: list[str]) -> Iterator[tuple[str, bytes]]:
    taken: Counter[str] = Counter()
    for host, stream in list(logs):
        writer = describe(host, stream)
        name = name_of(writer)
        name = f"{name}.log" if name else LOG
        taken[name] += 1
        name += f".{taken[name]}" if taken[name] > 1 else ""
        yield name, converted.write(logs.pop((host, stream)), writer, gaps)


def _records(source: Source, form: Form, text: str, gaps: list[str]) -> Iterator[Record]:
    head = decode(source.head).replace("\0", "")
    if form == "csv" and (header := csv_header(head)):
        return csv_records(text, header, gaps)
    if form == "stamped" and (layout := stamped_layout(source.name, head.lstrip())):
        return stamped_records(text, layout)
    if form == "events":
        return event_records(text, gaps)
    return yaml_records(text, gaps) if form == "yaml" else json_records(text, gaps)


def _limited(records: Iterator[Record]) -> Iterator[Record]:
    yield from islice(records, MAX_RECORDS)
    if next(records, None):
        raise Unreadable(f"it has over {MAX_RECORDS:,} records. {SHORTER}")


def _has_times(source: Source, form: Form) -> bool:
    """A spreadsheet rewrites them, as 3/1/2026 10:00 or 1.77236E+12."""
    return form == "csv" and re.search("time|date", decode(source.head[:1000]).lower()) is not None


def _reads_as_plain_log(source: Source) -> bool:
    """Whether its lines are records that the reader of plain logs unpacks: of one writer, with the oldest first."""
    records = list(filter(None, map(record_in, decode(source.head).split("\n"))))
    if any(record.host or record.stream for record in records):
        return False
    times = [record.time for record in records if record.time]
    return len(times) > 1 and trend(times) >= 0


class _Resumed(io.BufferedIOBase):
    """What was read of a source, and then its rest."""

    def __init__(self, start: bytes, rest: Source) -> None:
        self._start, self._rest = io.BytesIO(start), rest

    def read1(self, size: int = -1, /) -> bytes:
        return self._start.read(size) or self._rest.read(size)
