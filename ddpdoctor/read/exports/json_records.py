"""Finds the records in JSON and JSON lines, in whatever pages and envelopes a platform put them."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from ddpdoctor.read.exports.fields import LOG_MESSAGES, MAX_DEPTH, Record, parse_time, plain_name, record_of, role_of
from ddpdoctor.read.exports.json_walk import JsonWalk

# Loki's ["time", "line"], and Logs Insights' [{"field": ..., "value": ...}, ...].
ROW = re.compile(r'\[\s*(?:"?\d{10}|\{\s*"field")')
MESSAGE_START = re.compile(
    r'"(?:@?message|textPayload|line|log|msg|MESSAGE|stringValue)"(?::\s*"|,\s*"value":\s*")|\[\s*"\d{19}",\s*"'
)
SHARED_LABELS = ("stream", "labels", "resource")  # these precede the records that they hold for
NEXT_PAGE = ("nextToken", "NextToken", "nextPageToken")


def json_records(text: str, gaps: list[str]) -> Iterator[Record]:
    walk = JsonWalk(text)
    shared = Record("")
    columns: list[str] = []  # Azure names them once, before its rows
    has_next_page = False
    for kind, value in walk:
        key = str(walk.path[-1]) if walk.path else ""
        if kind == "open":
            has_next_page &= bool(walk.path)
            if key == "columns" and isinstance(listed := walk.peek(), list):
                columns = [str(column.get("name")) for column in listed if isinstance(column, dict)]
                walk.skip()
                continue
            is_row = bool(columns) and walk.path[-2:-1] == ["rows"]
            if value == "[" and not is_row and not ROW.match(text, walk.start):
                continue
            fields = _as_fields(walk.peek(), columns if is_row else [])
            if fields is None:
                continue
            record = record_of(fields)
            if key in SHARED_LABELS:
                shared = record
                walk.skip()
            elif not _is_envelope(fields, record):
                yield from _completed(record, fields, shared, walk)
        elif kind == "text" or _is_message(walk.path):  # outside any record, or in one that is damaged
            yield Record(value, line=walk.line_at(walk.start), follows=True)
        elif role_of(key) in ("host", "stream"):
            own = record_of({key: value})
            shared = Record("", host=own.host or shared.host, stream=own.stream or shared.stream)
        elif key in NEXT_PAGE:
            has_next_page = value not in ("", "null")
    gaps += walk.gaps("records")
    if has_next_page:
        gaps.append("it ends with the token of a next page, so records may be missing. Export all pages")


def _as_fields(value: Any, columns: list[str]) -> dict[str, Any] | None:
    if not isinstance(value, list):
        return value if isinstance(value, dict) else None
    if columns:
        return dict(zip(columns, value, strict=False))
    if all(isinstance(cell, dict) for cell in value):
        return {str(cell.get("field")): cell.get("value") for cell in value}
    if len(value) > 1 and isinstance(value[1], str) and parse_time(str(value[0])):
        return dict(zip(("timestamp", "line", "labels"), value, strict=False))
    return None


def _is_envelope(fields: dict[str, Any], record: Record, depth: int = 0) -> bool:
    """An envelope may have a time or a message of its own, such as when it was made and how that went."""
    for value in fields.values():
        if isinstance(value, dict):
            if depth < MAX_DEPTH and _is_envelope(value, record, depth + 1):
                return True
        elif isinstance(value, list):
            first = value[0] if value else None
            if not record.has_message and (not record.time or isinstance(first, dict | list)):
                return True
            if isinstance(first, dict) and (inner := record_of(first)).has_message and inner.time:
                return True
    return False


def _completed(record: Record, fields: dict[str, Any], shared: Record, walk: JsonWalk) -> Iterator[Record]:
    start, end = walk.start, walk.skip()
    if not record.has_message:
        if not (record.time or (fields and not walk.path)):
            return
        record.text = without_message(fields)
    message = MESSAGE_START.search(walk.text, start, end)
    record.line = walk.line_at(message.end() if message else start)
    record.host, record.stream = record.host or shared.host, record.stream or shared.stream
    yield record


def without_message(fields: dict[str, Any]) -> str:
    """What a program printed as JSON, such as its metrics. Google leaves out the payload of an empty line."""
    printed = fields.get("jsonPayload") if "insertId" in fields else fields
    return json.dumps(printed, ensure_ascii=False) if printed else ""


def _is_message(path: list[str | int]) -> bool:
    return bool(path) and (plain_name(str(path[-1])) in LOG_MESSAGES or (path[-1] == 1 and "values" in path))
