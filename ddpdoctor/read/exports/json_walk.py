"""Walks through JSON that may be cut, damaged, concatenated or mixed with plain lines, and knows where it is.

`json.loads` gives no line numbers, and nothing at all of a download that broke off.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Literal

from ddpdoctor.read.stream import Unreadable

Kind = Literal["open", "value", "text"]

MAX_DEPTH = 100
MAX_PEEK_DEPTH = 16  # each level may decode the same text again
MAX_PEEK_CHARACTERS = 4 << 20  # decoded JSON takes ten times the memory of its text
FIRST_WINDOW = 2048

BETWEEN_VALUES = re.compile(r"(?:[\s,\]}]{0,200}\n)?")
VALUE_START = re.compile(r'[ \t,]{0,200}(?:\[\s{0,200}){0,8}(?:\{\s{0,200}(?:["}]|\Z)|\]|(?<=\[)\s{0,200}"\d{19}")')
TOKEN = re.compile(r'[\s,]*(?:(["\[\]{}])|(-?\d[\d.eE+-]*|true|false|null|NaN|-?Infinity)(?![^\s,\]}])|)')
COLON = re.compile(r"\s*:")
RESUME = re.compile(r'\n|\{"|\Z')
_decode = json.JSONDecoder(strict=False).raw_decode


class JsonWalk:
    """Yields each opening bracket, each string or other value (as it is spelt), and each line that is not JSON."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.path: list[str | int] = []  # the keys and indexes that lead to what was yielded
        self.start = 0  # of what was yielded
        self._damaged_line: int | None = None  # the first
        self._at = self._counted = self._peeked = 0
        self._line = 1

    def line_at(self, position: int) -> int:
        """Counts from the position that was last asked for."""
        low, high = sorted((position, self._counted))
        self._line += self.text.count("\n", low, high) * (1 if position > self._counted else -1)
        self._counted = position
        return self._line

    def gaps(self, content: str) -> list[str]:
        """Once the walk is over. `content` names what the file holds."""
        line = self._damaged_line
        return [f"its JSON is cut or damaged at line {line}, so {content} may be missing"] if line else []

    def peek(self) -> Any:
        """The array or object that has just opened. None if it is large or damaged."""
        if len(self.path) > MAX_PEEK_DEPTH:
            return None
        value, self._peeked = self._decoded(MAX_PEEK_CHARACTERS)
        return value

    def skip(self) -> int:
        """Passes over what `peek` returned, and returns its end."""
        self._at = self._peeked
        return self._at

    def __iter__(self) -> Iterator[tuple[Kind, str]]:
        text, path = self.text, self.path
        while self._at < len(text):
            if not path:
                self._at = self.start = _match(BETWEEN_VALUES, text, self._at).end()
                if not VALUE_START.match(text, self._at):
                    self._at = text.find("\n", self._at) + 1 or len(text)
                    if (line := text[self.start : self._at]).strip(" \t\r\n,]}"):
                        yield "text", line
                    continue
            token = _match(TOKEN, text, self._at)
            self._at, self.start = token.end(), token.start(token.lastindex) if token.lastindex else token.end()
            if token[1] in ("]", "}"):
                del path[-1:]
                continue
            if path and isinstance(path[-1], int):
                path[-1] += 1
            if token[1] in ("[", "{"):
                yield "open", token[1]
                if self._at == token.end():
                    path.append(-1 if token[1] == "[" else "")
                if len(path) > MAX_DEPTH:
                    raise Unreadable(f"its JSON nests over {MAX_DEPTH} deep")
            elif token[2]:
                yield "value", token[2]
            else:
                yield from self._string() if token[1] else self._damage()
        if path:
            self._damaged_line = self._damaged_line or self.line_at(len(text.rstrip()))

    def _string(self) -> Iterator[tuple[Kind, str]]:
        value, end = self._decoded(len(self.text))
        if value is None or self.text.find("\n", self.start, end) >= 0:
            yield from self._damage()
        elif self.path and (colon := COLON.match(self.text, end)):
            self.path[-1], self._at = value, colon.end()
        else:
            self._at = end
            yield "value", value

    def _damage(self) -> Iterator[tuple[Kind, str]]:
        """Saves what there is of a cut string, and goes on with the next line or object."""
        resume = _match(RESUME, self.text, self.start, search=True)
        piece = self.text[self.start : resume.start()].rstrip("\r")
        self._damaged_line = self._damaged_line or self.line_at(min(self.start, len(self.text) - 1))
        self._at = resume.end() if resume[0] == "\n" else resume.start()
        if piece.startswith('"'):
            for cut in range(6):  # it may end within an escape
                with suppress(ValueError):
                    piece = _decode(piece[: len(piece) - cut] + '"')[0]
                    break
            yield "value", piece
        elif piece:
            yield "text", piece
        if resume[0] != "\n":
            del self.path[-1:]
        elif not self.text.startswith((" ", "\t"), self._at):
            self.path.clear()

    def _decoded(self, most: int) -> tuple[Any, int]:
        """In a growing window, since an error's message counts the lines of all that the decoder was given."""
        size = FIRST_WINDOW
        while True:
            window = self.text[self.start : self.start + size]
            try:
                value, end = _decode(window)
                return value, self.start + end
            except json.JSONDecodeError as error:
                is_cut = error.msg.startswith("Unterminated") or error.pos > size - 16
                if not is_cut or len(window) < size or size >= most:
                    return None, self.start
            except (RecursionError, ValueError):  # the last for a number of thousands of digits
                return None, self.start
            size *= 8


def _match(pattern: re.Pattern[str], text: str, at: int, *, search: bool = False) -> re.Match[str]:
    found = pattern.search(text, at) if search else pattern.match(text, at)
    assert found is not None  # each of these patterns also matches nothing
    return found
