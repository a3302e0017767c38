"""Secrets that no syntax ties to a label: by their look, and by a telling name or a command near them."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from string import ascii_lowercase, digits

from ddpdoctor.bundle.redact.secrets.labels import Label
from ddpdoctor.bundle.redact.secrets.looks import SHORTEST_RANDOM, is_random, is_unlike_a_word, may_be_secret
from ddpdoctor.bundle.redact.secrets.text import Span, Text

AFTER, BEFORE = 60, 120  # characters from the name to the start of the string
RIGHT_AFTER = 6
SHORTEST_UNLABELLED = 30

_LINE_OF_ITS_OWN = r"""\s{1,60}(?:```\w{0,10}\s{1,60})?["'`]?(?=[\w+/=-]{1,4096}["'`,]? ?(?:\n|$))"""
_PRINTS = re.compile(r"[$#>] (?:echo|cat|printenv|kubectl get) ")
_NAMED_AFTERWARDS = re.compile(
    r"""(?<!\S)["'`]?([^\s"'`]{6,100})["'`]? (?:as|is|for) (?:the|my|our|a|your) (?:\w+ )?$"""
)
# What expect and pexpect type at a prompt.
_ANSWER = re.compile(r"""[^\n]{0,20}?["'][\s;){]{1,40}(?:\w{1,20}\.)?send(?:line)?[( ](?:-- )?["']([^"'\\\n]+)""")
_AS_CLASSES = bytes(ord("a") if chr(byte) in f"{ascii_lowercase}{digits}+/_-" else ord(" ") for byte in range(256))
_LONG_RUN = re.compile(b"a" * SHORTEST_RANDOM + b"a*")
# A run may start with the end of an escape, or with the dash of `${A:-...}`.
_ESCAPE = re.compile(r"(?:(?<=\\)(?:[ntrbf/]|u[0-9a-fA-F]{4})|(?<=%)[23][0-9A-F])?-*")
_PADDING = re.compile(r"={1,2}(?![\w\"'])|={1,2}(?=[\"'](?!\w))")
_IN_PATH_OR_CALL = re.compile(r"\.[a-z]|\(")
_NAMES_A_DIGEST = re.compile(
    r"(?i)(?:commit|revision|rev|sha\d*|md5|hash|digest|checksum|etag|(?<![a-z])u?u?id|(?-i:Id)|version|fingerprint"
    r"|request|trace|root|run|job|pod|container|image|git|branch|model|name)[\W_]{0,6}$|\w[.@]$"
)


class RandomStrings:
    def __init__(self, text: Text) -> None:
        self._text = text
        runs = _LONG_RUN.finditer(text.lowered.translate(_AS_CLASSES))
        self._spans: list[Span] = []
        for run in runs:
            escape = _ESCAPE.match(text.raw, run.start())
            start, end = escape.end() if escape else run.start(), run.end()
            if _is_random(text.raw[start : min(end, start + 200)]) and not _IN_PATH_OR_CALL.match(text.raw, end):
                padding = _PADDING.match(text.raw, end)
                self._spans.append((start, padding.end() if padding else end))

    def near(self, name: Span, label: Label) -> Iterator[Span]:
        """On the name's line, or alone on the next if the name is near the end of its own."""
        text = self._text
        if not self._between(name[0] - BEFORE, name[1] + 3 * AFTER):
            return
        line_start, line_end = text.line(name[0])
        if label == Label.WEAK:
            first, last = name[1], min(line_end, name[1] + RIGHT_AFTER)
        else:
            first, last = max(line_start, name[0] - BEFORE), min(line_end, name[1] + AFTER)
            last = text.skip(_LINE_OF_ITS_OWN, last) if last == line_end else last
        for span in self._between(first, last):
            if (label >= Label.SECRET and 0 <= span[0] - name[1] <= 4) or not self._is_digest(span):
                yield span

    def unlabelled(self) -> Iterator[Span]:
        """Whole strings and assigned values with letters of both cases, which no commit or checksum has."""
        for start, end in self._spans:
            value, opening = self._text.raw[start:end], self._text.raw[max(0, start - 1) : start]
            is_mixed = len(value) >= SHORTEST_UNLABELLED and not (value.islower() or value.isupper())
            if is_mixed and opening in ("=", "'", '"') and not self._is_digest((start, end)):
                yield start, end

    def _between(self, first: int, last: int) -> list[Span]:
        return self._spans[bisect_left(self._spans, (first, 0)) : bisect_left(self._spans, (last + 1, 0))]

    def _is_digest(self, span: Span) -> bool:
        return bool(_NAMES_A_DIGEST.search(self._text.before(span[0])[-20:]))


@lru_cache(maxsize=4096)  # a log repeats its long names
def _is_random(run: str) -> bool:
    return not run.startswith(("GPU-", "MIG-")) and is_random(run)


def around_label(text: Text, name: Span, label: Label) -> Iterator[Span]:
    """What `$ echo $DB_PASSWORD` printed, the answer to a prompt, and the value in "use value as the password"."""
    before, line_end = text.before(name[0]), text.line(name[0])[1]
    spans = []
    if _PRINTS.search(before) and (output := text.match(r"\n *(?!\{)(\S{1,4096}) ?(?:\n|$)", line_end)):
        spans.append(output.span(1))
    if answer := _ANSWER.match(text.plain, name[1]):
        spans.append(answer.span(1))
    if label == Label.PASSWORD and (
        value := text.match(r"(?:(?: [a-z]{1,12}){1,4}:| -) +([^\s\"'\\]{6,100})(?!\S)", name[1])
    ):
        spans.append(value.span(1))  # the password is incorrect: value
    if before.endswith(" ") and (value := _NAMED_AFTERWARDS.search(before)):
        spans.append((name[0] - len(before) + value.start(1), name[0] - len(before) + value.end(1)))
    return (span for span in spans if is_unlike_a_word(text[span]) and may_be_secret(text[span], Label.SECRET))
