"""The plain text into which exports are converted. Bundles hold it, so every later release must read it.

    # Converted by ddpdoctor from an export
    # host: node1                      or `machine` or `stream`; also `rank`, `local_rank`, `attempt` and `gap`

    the log's lines, as they were printed

    # Line above, line in the export, time
    # 1 77 2026-03-01T10:00:00.000Z    holds up to the next row; after `77+`, the export's lines rise with the log's

The log stands apart from the rest, so that it is redacted and read exactly as a file of its own would be.
"""

from __future__ import annotations

import io
import re
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from ddpdoctor.read.exports import CONVERTED
from ddpdoctor.read.exports.fields import Record, format_time
from ddpdoctor.read.exports.writers import name_of

TABLE = b"\n# Line above, line in the export, time\n"
HEADER_ROW = re.compile(r"^# (\w+): (.*?)\r?$", re.MULTILINE)
ROW = re.compile(rb"^# (\d{1,12}) ", re.MULTILINE)
PLACE = re.compile(rb"(\d{1,12})(\+?)(?: (\d{4}-[\d-]{5}T[\d:.]{12}Z))?")


@dataclass
class Origin:
    """Where in an export a log's lines came from."""

    export: str
    writer: dict[str, str] = field(default_factory=dict)  # the header, without its gaps
    gaps: list[str] = field(default_factory=list)
    table: bytes = b""
    firsts: list[int] = field(default_factory=list)  # each row's first line in the log
    offsets: list[int] = field(default_factory=list)  # and where in `table` the rest of the row is

    @property
    def node(self) -> str | None:
        return name_of(self.writer)

    def of_line(self, number: int) -> tuple[int, str | None]:
        """Its line in the export, and its time."""
        row = bisect_right(self.firsts, number) - 1
        place = PLACE.match(self.table, self.offsets[row]) if row >= 0 else None
        if place is None:
            return number, None
        line = int(place[1]) + (number - self.firsts[row] if place[2] else 0)
        return line, place[3].decode() if place[3] else None


def write(records: Iterable[Record], writer: Mapping[str, str] | None = None, gaps: Sequence[str] = ()) -> bytes:
    header = [*(writer or {}).items(), *(("gap", gap) for gap in gaps)]
    rows = "".join(f"# {key}: {' '.join(value.split())}\n" for key, value in header if value)
    text, table = io.BytesIO(), io.BytesIO()
    text.write(f"{CONVERTED}\n{rows}\n".encode(errors="replace"))
    number, time = 1, ""
    for record in records:
        lines = record.text.replace("\0", "").removesuffix("\n")
        if not record.follows:
            time = f" {format_time(record.time)}" if record.time else ""
        text.write(f"{lines}\n".encode(errors="replace"))
        breaks = lines.count("\n")
        table.write(f"# {number} {record.line}{'+' if breaks and record.spans_lines else ''}{time}\n".encode())
        number += breaks + 1
    text.write(TABLE)
    text.write(table.getbuffer())
    return text.getvalue()


def read(name: str, data: bytes) -> tuple[Origin, bytes]:
    """The origin and the log. `name` is that of the export, a slash, and the log's own."""
    start = data.find(b"\n\n") + 2
    end = data.rfind(TABLE, start - 1)
    end = len(data) if end < 0 else end
    origin = Origin(name.rpartition("/")[0] or name, table=data[end:])
    for key, value in HEADER_ROW.findall(data[:start].decode(errors="replace")):
        if key == "gap":
            origin.gaps.append(f"{origin.export}: {value}.")
        else:
            origin.writer[key] = value
    for row in ROW.finditer(origin.table):
        origin.firsts.append(int(row[1]))
        origin.offsets.append(row.end())
    return origin, data[start:end]
