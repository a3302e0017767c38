"""A text as the finders of secrets read it, and the text that its quoted strings hold."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property

from ddpdoctor.read.clean import LOOKALIKES

Span = tuple[int, int]

LOOK_BEHIND = 200  # characters of a line, so that a long one costs no more
# An apostrophe in a word neither opens nor closes a string.
STRING = (
    r"""(?<![A-Za-z0-9\\])[bfru]{0,2}(?P<string>"[^"\\\n]*(?:(?:\\.|"")[^"\\\n]*)*"|'[^'\\\n]*(?:\\.[^'\\\n]*)*')"""
    r"(?![A-Za-z0-9])"
)
_STRING = re.compile(STRING)
_LEVEL = r"(?:DEBUG|INFO|WARN(?:ING)?|ERROR)\b"
_BRACKETED = r"\[(?![^\]\n]{0,80}(?i:token|key|pass|secret))[\w/:.,@ -]{1,80}\]"
_TIME = r"(?:\d[\d/-]{7,9}[T ]|[IWEF]\d{4} )?\d\d:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z|[+-][\d:]{4,5})?"
# What mail programs, launchers, loggers and `set -x` put before each line.
_PREFIXES = (
    r" {0,3}>(?= |>|$)(?: (?=>))?",
    r"\++ ",
    r" {0,4}\d{1,5}: ",
    r"[a-z][\w.-]{0,40}\d: (?= |- |\w+: )",  # pdsh
    r"\([\w.]{1,60} pid=\d{1,8}(?:, ip=[\d.]{7,15})?\) ",  # Ray
    rf"(?=\[[^\]\n]{{0,80}}[\dA-Z])(?:{_BRACKETED}){{1,6}}:? ?(?:(?<=[A-Z]\] )- )?",
    rf"{_TIME}(?: [-|] {_LEVEL} {{0,6}}| [-|] [\w.]{{1,80}}(?::[\w<>]{{1,40}}:\d{{1,6}}|:\d{{1,6}})?){{1,4}} [-|] ",
    rf"{_TIME} (?:std(?:out|err) [FP] | {{0,6}}\d{{1,16}} [\w./]{{1,100}}:\d{{1,6}}\] )?",
    rf"{_LEVEL}(?::[\w.]{{1,60}}:|:| [-|])? ?",
)
_MARGIN = re.compile(rf"(?m)^(?:{'|'.join(_PREFIXES)}){{1,8}}")
_SAME_LENGTH = str.maketrans(
    {old: new for old, new in LOOKALIKES.items() if len(new) == 1} | {"\r": "\n", "\uff1a": ":", "\uff1d": "="}
)
_ESCAPE = re.compile(r"""\\u[0-9a-fA-F]{4}|\\[ntr"'/\\]|""|&(?:quot|#34|#39|#x27|amp|lt|gt);|%(?:2[0267C]|3[AD])""")
_URL_ENCODED = re.compile(r"(?i:key|token|password|secret)(?:%22%3A|%3D)")
_UNESCAPED = {"\\n": "\n", "\\t": "\t", "\\r": " ", "&quot;": '"', "&#34;": '"', "&#39;": "'", "&#x27;": "'"}
_UNESCAPED |= {"&amp;": "&", "&lt;": "<", "&gt;": ">"}


class Text:
    """Offsets are the same in `raw`, `lowered` and `plain`."""

    def __init__(self, raw: str) -> None:
        self.raw = raw
        self.lowered = raw.encode("ascii", "replace").lower()
        self._strings: dict[int, list[Span]] = {}

    @cached_property
    def plain(self) -> str:
        """With straight quotes, one kind of line end, and spaces in place of each line's prefix."""
        text = self.raw.replace("\r\n", " \n")
        if "\r" in text or not text.isascii():
            text = text.translate(_SAME_LENGTH)
        return _MARGIN.sub(lambda found: " " * len(found[0]), text)

    @cached_property
    def line_starts(self) -> list[int]:
        """And, last, where one more line would start."""
        return [0, *(found.end() for found in re.finditer(r"\n|\r(?!\n)", self.raw)), len(self.raw) + 1]

    def __getitem__(self, span: Span) -> str:
        return self.plain[span[0] : span[1]]

    def match(self, pattern: str, at: int) -> re.Match[str] | None:
        return re.compile(pattern).match(self.plain, at)

    def skip(self, pattern: str, at: int) -> int:
        found = self.match(pattern, at)
        return found.end() if found else at

    def line(self, at: int) -> Span:
        following = bisect_right(self.line_starts, at)
        return self.line_starts[following - 1], self.line_starts[following] - 1

    def before(self, at: int) -> str:
        return self.plain[max(self.line(at)[0], at - LOOK_BEHIND) : at]

    def lines_with(self, literals: Iterable[str]) -> list[Span]:
        lines = set()
        for literal in map(str.encode, literals):
            end = 0
            while (at := self.lowered.find(literal, end)) >= 0:
                lines.add(line := self.line(at))
                end = line[1] + 1
        return sorted(lines)

    def split_lines(self, span: Span) -> Iterator[Span]:
        """Each line's part of it, without the indentation or a backslash that continues the line."""
        if "\n" not in self[span]:
            yield span
            return
        for part in re.compile(r"\S[^\n]*").finditer(self.plain, *span):
            if length := len(part[0].rstrip().removesuffix("\\").rstrip()):
                yield part.start(), part.start() + length

    def string_around(self, at: int) -> Span | None:
        """The content of the quoted string that `at` is in."""
        start, end = self.line(at)
        if start not in self._strings:
            found = _STRING.finditer(self.plain, start, end)
            self._strings[start] = [(each.start("string") + 1, each.end() - 1) for each in found]
        strings = self._strings[start]
        index = bisect_right(strings, (at, len(self.raw))) - 1
        return strings[index] if index >= 0 and at < strings[index][1] else None


class Unescaped:
    """Parts of a text with their escapes undone, joined by `separator`, and the way back to the text's offsets."""

    def __init__(self, text: Text, parts: Iterable[Span], separator: str) -> None:
        self._pieces: list[str] = []
        self._starts, self._origins = [0], list[int]()
        for start, end in parts:
            is_csv, is_url = text[start - 1, start] == '"', _URL_ENCODED.search(text.plain, start, end)
            for escape in _ESCAPE.finditer(text.plain, start, end):
                if (escape[0] == '""' and not is_csv) or (escape[0][0] == "%" and not is_url):
                    continue
                self._add(text[start, escape.start()], start)
                self._add(_unescaped(escape[0]), escape.start())
                start = escape.end()
            self._add(text[start, end], start)
            self._add(separator.removeprefix("\n") if self._pieces[-1:] == ["\n"] else separator, end)
        self.text = Text("".join(self._pieces))

    def origin(self, at: int) -> int:
        index = bisect_right(self._starts, at, hi=len(self._origins)) - 1
        return self._origins[index] + at - self._starts[index]

    def _add(self, piece: str, origin: int) -> None:
        if piece:
            self._pieces.append(piece)
            self._origins.append(origin)
            self._starts.append(self._starts[-1] + len(piece))


def _unescaped(escape: str) -> str:
    if escape.startswith(("\\u", "%")):
        return chr(int(escape.lstrip("\\u%"), 16))
    return _UNESCAPED.get(escape, escape[-1])
