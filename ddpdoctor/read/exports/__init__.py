"""Logs as platforms export them. Every `explain` asks whether a file is one, so this module imports no reader."""

from __future__ import annotations

import re
from typing import Literal

from ddpdoctor.read.document import Document
from ddpdoctor.read.encoding import decode

Form = Literal["json", "csv", "yaml", "stamped", "events", "notebook", "slack", "mail", "mbox", "docx", "converted"]

CONVERTED = "# Converted by ddpdoctor from an export"  # begins the text that all forms are turned into
HEADER_ROWS = 16  # a CSV's header may follow a title
JOB_OUTPUT = re.compile(r"Traceback \(most recent|\[rank\d+\]|NCCL (?:INFO|WARN)|[EW]\d{4} \d\d:\d\d:|[a-z]Error: ")
PASTED_ABOVE = re.compile(r"(?:(?:```|// |# |\S{0,100}\$ ).*\n\s*){0,3}")  # a code fence, a comment, or the command
MAIL_START = re.compile(
    r"(?:[\w-]{1,80}:.*\n(?:[ \t].*\n)*)*?(?:MIME-Version: ?1|Received: (?:from|by) )", re.IGNORECASE
)


def is_export(name: str, head: bytes) -> bool:
    """Whether a file that begins with `head`, its first 4 KB, holds logs in a form that this package reads."""
    return form_of(name, head) is not None


def form_of(name: str, head: bytes) -> Form | None:
    if head.startswith(b"PK\x03\x04"):
        return "docx" if name.lower().endswith(".docx") or re.search(rb"word/(?:document|_rels/)", head) else None
    text = decode(head).replace("\0", "").lstrip()
    if head.startswith(CONVERTED.encode()):
        return "converted"
    if text.startswith("From ") and re.match(r"From \S+ .*\d\d:\d\d.*\n[\w-]+:", text):
        return "mbox"
    if name.lower().endswith(".eml") or MAIL_START.match(text):
        return "mail"
    if "EVENTS\t" in text[:400] and re.search(r"^EVENTS\t(?:\d+\t)?\d{13}\t", text[:500], re.MULTILINE):
        return "events"
    if text.startswith("---") and re.search(r"\n(?:insertId|logName|textPayload): ", text):
        return "yaml"
    data = PASTED_ABOVE.sub("", text, 1)
    if re.match(r'[\[\s]*\{\s*"', data):
        from ddpdoctor.read.exports.recognise import json_form

        return json_form(name, data)
    top = [line for line in text[:2000].lower().splitlines() if line.strip(" ,;\t")][:HEADER_ROWS]
    if any(map(_may_be_header, top)):
        from ddpdoctor.read.exports.recognise import csv_header

        if csv_header(text):
            return "csv"
    if text[:4].isdigit() or text.startswith(("Common labels", "Line limit", "Total bytes", "http")):
        from ddpdoctor.read.exports.recognise import stamped_layout

        if stamped_layout(name, text):
            return "stamped"
    return None


def unknown_form_gaps(document: Document) -> list[str]:
    """Says so if a job's output is wrapped in a form that was not recognised, where its errors would go unseen."""
    first = PASTED_ABOVE.sub("", "\n".join(line.text[:200] for line in document.lines[:HEADER_ROWS]).lstrip(), 1)
    lines = iter(document.lines)
    if re.match(r'[\[{][\[{\s]*"', first):
        lines = (line for line in lines if line.text.lstrip(" \t[").startswith(("{", '"')))
    elif not (document.name.lower().endswith((".csv", ".tsv")) or first.startswith(("<?xml", "{\\rtf"))):
        return []
    if not any(JOB_OUTPUT.search(line.text) for line in lines):
        return []
    return [f"{document.name}: it holds a log in a form that is not understood. Save the log as plain text."]


def _may_be_header(line: str) -> bool:
    return (
        ("time" in line or "date" in line or "@message" in line)
        and any(word in line for word in ("message", "msg", "content", "payload", "line", "log", "_raw", "body"))
        and any(separator in line for separator in ",;\t|")
    )
