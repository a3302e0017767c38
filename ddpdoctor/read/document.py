"""A text input, cleaned and split into lines."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from msgspec import Struct

from ddpdoctor.model import Quote
from ddpdoctor.model.text import clip

if TYPE_CHECKING:
    from ddpdoctor.read.exports.converted import Origin

CONTEXT_LINES = 3
QUOTE_CHARACTERS = 600
LEAD_IN = 80  # what is kept before a message that stands far into its line


class Line(Struct):
    """`text` is the line as a terminal would show it; `message` is what is left without the prefixes of launchers."""

    number: int
    text: str
    message: str
    node: str | None = None
    rank: int | None = None
    local_rank: int | None = None
    stream: str = ""  # tells apart the processes that write to one file, where a prefix gives no rank


@dataclass
class Document:
    name: str
    lines: list[Line] = field(default_factory=list)
    node: str | None = None  # by the file's name
    rank: int | None = None
    local_rank: int | None = None
    attempt: int | None = None
    shared: bool = False  # several nodes may have written to it, whichever of them it names
    # What a watcher's record adds, as `Times` counts: when each node began to join, and when some lines were printed.
    began: dict[str | None, float] = field(default_factory=dict)
    printed_at: dict[int, float] = field(default_factory=dict)
    notices: list[list[Line]] = field(default_factory=list)  # what `ddpdoctor watch` printed into it
    whole: bool = True  # False for a large file, of which only the parts around known messages are kept
    sampled: set[str] = field(default_factory=set)  # the signals of which a large file has more lines than were kept
    same_stack: dict[int, int] = field(default_factory=dict)  # by line number: where an exception's frames were kept
    origin: Origin | None = None  # if it was converted from an export
    gaps: list[str] = field(default_factory=list)  # damage that may hide a failure

    def quote(self, index: int, column: int = 0) -> Quote:
        """A quote of `lines[index]` with its context. A long line is cut to the part from about `column` on."""
        line = self.lines[index]
        in_view = column < QUOTE_CHARACTERS // 2 or len(line.text) <= QUOTE_CHARACTERS
        start = 0 if in_view else len(line.text) - len(line.message) + column - LEAD_IN
        first, last = line.number - CONTEXT_LINES, line.number + CONTEXT_LINES
        before = [_cut(near.text) for near in self.lines[max(0, index - CONTEXT_LINES) : index] if near.number >= first]
        after = [_cut(near.text) for near in self.lines[index + 1 : index + 1 + CONTEXT_LINES] if near.number <= last]
        return Quote(self.name, line.number, _cut(line.text, max(0, start)).strip(), tuple(before), tuple(after))


def _cut(text: str, start: int = 0) -> str:
    """Between words, since half a word or half a number would mislead."""
    if not start and len(text) <= QUOTE_CHARACTERS:  # nearly always, and a large log has many quotes
        return text
    if start:
        start = text.find(" ", start, start + LEAD_IN // 2) + 1 or start
    return ("... " if start else "") + clip(text[start : start + QUOTE_CHARACTERS + 1], QUOTE_CHARACTERS)
