"""Logs as platforms export them. Every `explain` asks whether a file is one, so this module imports no reader."""

from __future__ import annotations

import re
from typing import Literal

from ddpdoctor.read.encoding import decode

Form = Literal["json", "csv", "yaml", "stamped", "notebook", "slack", "mbox", "docx", "converted"]

CONVERTED = "Converted by ddpdoctor from an export"  # begins the text that all forms are turned into
HEADER_ROWS = 6  # a CSV's header may follow a title


def is_export(name: str, head: bytes) -> bool:
    """Whether a file that begins with `head`, its first 4 KB, holds logs in a form that this package reads."""
    return form_of(name, head) is not None


def form_of(name: str, head: bytes) -> Form | None:
    if head.startswith(b"PK\x03\x04"):
        return "docx" if name.lower().endswith(".docx") or b"word/document.xml" in head else None
    text = decode(head).replace("\0", "").lstrip()
    if text.startswith(CONVERTED):
        return "converted"
    if text.startswith("From ") and re.match(r"From \S+ .*\d\d:\d\d.*\n[\w-]+:", text):
        return "mbox"
    if text.startswith("---") and re.search(r"\n(?:insertId|logName|textPayload): ", text):
        return "yaml"
    if text.startswith(("{", "[")) and re.match(r'[\[\s]*\{\s*"', text):
        from ddpdoctor.read.exports.recognise import json_form

        return json_form(name, text)
    top = text.lower().split("\n", HEADER_ROWS)[:HEADER_ROWS]
    if any(map(_may_be_header, top)):
        from ddpdoctor.read.exports.recognise import csv_header

        if csv_header(text):
            return "csv"
    if text[:4].isdigit() or text.startswith(("Common labels", "Line limit", "Total bytes", "http")):
        from ddpdoctor.read.exports.recognise import stamped_layout

        if stamped_layout(name, text):
            return "stamped"
    return None


def _may_be_header(line: str) -> bool:
    return (
        ("time" in line or "date" in line or "@message" in line)
        and any(word in line for word in ("message", "msg", "content", "payload", "line", "log", "_raw", "body"))
        and any(separator in line for separator in ",;\t")
    )
