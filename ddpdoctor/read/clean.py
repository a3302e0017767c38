"""Removes what terminals, log collectors, forums and mail programs add to a log."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

NumberedLine = tuple[int, str]

ESCAPES = re.compile(
    r"(?:\x1b|\^\[|\\x1b|\\u001b|\\033|#033|\u241b|\ufffd)\[[0-9;?]{0,30}[A-Za-z]"  # also as viewers and JSON show them
    r"|\x1b\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|\x1b\(B|[\x08\u200b\ufeff]"
)
ESCAPE_STARTS = (*"\x1b\x08\u200b\ufeff\u241b\ufffd", "^[", "\\x1b", "\\u001b", "\\033[", "#033[")
LOOKALIKES = {
    **dict.fromkeys("\u201c\u201d\u201e", '"'),
    **dict.fromkeys("\u2018\u2019", "'"),
    **dict.fromkeys("\u00a0\u202f\u2007", " "),
    "\u2026": "...",
}
LOOKALIKE = re.compile(f"[{''.join(LOOKALIKES)}]")
TYPOGRAPHIC_DASHES = re.compile(r"[\u2013\u2014](?<!\S.)(?=[a-z])")  # what editors make of a flag's two hyphens
ENTITIES = {"&quot;": '"', "&#39;": "'", "&#x27;": "'", "&lt;": "<", "&gt;": ">", "&amp;": "&"}
ENTITY = re.compile("|".join(ENTITIES))
MAIL_QUOTE = re.compile(r"(?: {0,3}>(?!>> ))+ ?")
CRI = re.compile(r"(\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-][\d:]+)) std(?:out|err) ([FP]) ?")


def clean_lines(text: str, first_number: int) -> list[NumberedLine]:
    """Lines without colours, mail quoting and collectors' formats. Parts of one line of the file share its number."""
    text = _normalise(text)
    if "\n" not in text:
        text = text.replace("\r", "\n")
    lines: list[NumberedLine] = []
    continues = False
    for number, line in enumerate(text.removesuffix("\n").split("\n"), first_number):
        if line[:1] in (">", " ") and (quote := MAIL_QUOTE.match(line)):
            line = line[quote.end() :]
        if cri := CRI.match(line):
            if continues:
                number, start = lines.pop()
                line = start + line[cri.end() :]
            else:
                line = f"{cri[1]} {line[cri.end() :]}"
        continues = cri is not None and cri[2] == "P" and len(line) < 1 << 20
        if line.startswith('{"') and (unpacked := list(_json_record(line))):
            lines += [(number, part) for part in unpacked]
        elif "\r" in line:
            lines += [(number, part) for part in [part for part in line.split("\r") if part] or [""]]
        else:
            lines.append((number, line))
    return lines


def needs_cleaning(text: str) -> bool:
    """Whether a program's output has colours, redrawn lines or a collector's format, judged quickly."""
    return "\r" in text or "\x1b" in text or text.startswith(('{"', ">")) or CRI.match(text) is not None


def error_file_text(text: str) -> str | None:
    """The traceback in torchrun's error.json, if `text` is one."""
    if not text.lstrip().startswith("{") or '"extraInfo"' not in text:
        return None
    try:
        error = json.loads(text)["message"]
        callstack = error["extraInfo"].get("py_callstack")
        return str(callstack or error["message"])
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return None


def _normalise(text: str) -> str:
    if any(start in text for start in ESCAPE_STARTS):
        text = ESCAPES.sub("", text)
    text = text.replace("\r\n", "\n")
    if not text.isascii():
        text = TYPOGRAPHIC_DASHES.sub("--", LOOKALIKE.sub(lambda found: LOOKALIKES[found[0]], text))
    return ENTITY.sub(lambda found: ENTITIES[found[0]], text) if "&" in text else text


def _json_record(line: str) -> Iterator[str]:
    """The lines in a structured log record, with its time, host and rank as the usual prefixes."""
    from ddpdoctor.read.exports.fields import format_time, record_in

    if error := error_file_text(line):
        yield from error.splitlines()
    elif (record := record_in(line)) and record.text:
        prefix = f"{format_time(record.time)} " if record.time else ""
        prefix += f"[host/{record.host}] " if record.host else ""
        yield from (prefix + part for part in re.split(r"[\r\n]+", _normalise(record.text).rstrip("\n")))
