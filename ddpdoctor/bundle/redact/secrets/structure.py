"""The nesting of a text: by brackets as in Python and JSON, and by indentation as in YAML.

A parser gives up on a ticket with a manifest in its prose, or on a log line with half a dictionary.
These take any text.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

from ddpdoctor.bundle.redact.secrets.text import STRING, Span, Text

_LEXEME = re.compile(rf"{STRING}|[()\[\]{{}},]")
_OPENING = {")": "(", "]": "[", "}": "{"}
_ITEM = re.compile(r"""\s*(?:#[^\n]*\n\s*)*(?:(["']?)(?P<key>[\w./-]{1,253})\1[ \t]*(?::|=(?!=))\s*)?""")
_ROW = re.compile(r"""([ \t]*)((?:-(?: +|$))*)(?:(["']?)([\w./-]{1,253})\3 *:(?:[ \t]+|$))?""", re.MULTILINE)


@dataclass
class Group:
    """What a pair of brackets holds."""

    text: str = field(repr=False)
    bounds: list[int]  # the opening bracket, each comma, and the closing bracket
    is_closed: bool = False

    @cached_property
    def items(self) -> list[tuple[str, Span]]:
        """Each item's key, if it has one, and its value."""
        found = (_ITEM.match(self.text, start + 1, end) for start, end in pairwise(self.bounds))
        return [(item["key"] or "", (item.end(), item.endpos)) for item in found if item and item.end() < item.endpos]

    @cached_property
    def values(self) -> dict[str, int]:
        return {key.lower(): span[0] for key, span in self.items}


@dataclass
class Row:
    """A line that is neither empty nor a comment."""

    start: int  # of its content, after any dashes
    end: int
    key: str
    value: int
    siblings: dict[str, int]  # where the values of its mapping start
    index: int
    following: int = 0  # the index of the first row that is not nested in it


class Structure:
    def __init__(self, text: Text) -> None:
        self._text = text

    def group_at(self, at: int) -> Group | None:
        """The one that opens there."""
        group = self.group_around(at + 1)
        return group if group and group.bounds[0] == at else None

    def group_around(self, at: int) -> Group | None:
        changes, groups = self._groups
        return groups[bisect_right(changes, at) - 1]

    def row(self, at: int) -> Row | None:
        return self._row_by_line.get(self._text.line(at)[0])

    def nested_rows(self, row: Row) -> Iterator[Row]:
        return (self._rows[index] for index in range(row.index + 1, row.following))

    def siblings(self, key_start: int) -> dict[str, int]:
        """Where the values start in the mapping that has a key at `key_start`, by their keys in lower case."""
        before = self._text[max(0, key_start - 200), key_start].rstrip("\"'").rstrip()
        if before.endswith(("{", "(", ",")) and (group := self.group_around(key_start)):
            return group.values
        row = self.row(key_start)
        return row.siblings if row else {}

    @cached_property
    def _groups(self) -> tuple[list[int], list[Group | None]]:
        """The offsets at which the innermost group changes, and that group."""
        text = self._text.plain
        changes: list[int] = [0]
        groups: list[Group | None] = [None]
        stack: list[Group] = []
        for found in _LEXEME.finditer(text):
            mark, at = found[0], found.start()
            if mark in "([{":
                stack.append(Group(text, [at]))
            elif stack and mark in _OPENING and text[stack[-1].bounds[0]] == _OPENING[mark]:
                stack[-1].bounds.append(at)
                stack.pop().is_closed = True
            else:
                if stack and mark == ",":
                    stack[-1].bounds.append(at)
                continue
            changes.append(at + 1)
            groups.append(stack[-1] if stack else None)
        for group in stack:  # cut short, as long lines are in logs
            group.bounds.append(self._text.line(group.bounds[-1])[1])
        return changes, groups

    @cached_property
    def _row_by_line(self) -> dict[int, Row]:
        return {self._text.line(row.start)[0]: row for row in self._rows}

    @cached_property
    def _rows(self) -> list[Row]:
        text = self._text.plain
        rows: list[Row] = []
        stack: list[tuple[int, Row]] = []  # each with its column
        for start, following in pairwise(self._text.line_starts):
            found = _ROW.match(text, start, following - 1)
            first = text[found.end(1) : found.end(1) + 1] if found else ""
            opens_scalar = stack and text.startswith(("|", ">"), stack[-1][1].value)
            if not found or first in ("", "\n") or (first == "#" and not opens_scalar):
                continue
            column, is_item, key = found.end(2) - start, bool(found[2]), found[4] or ""
            siblings: dict[str, int] = {}
            # A list may be indented no further than its key.
            while stack and stack[-1][0] >= (len(found[1]) + 1 if is_item else column):
                closed_column, closed = stack.pop()
                closed.following = len(rows)
                if closed_column == column and not is_item and key and key.lower() not in closed.siblings:
                    siblings = closed.siblings
            if key:
                siblings[key.lower()] = found.end()
            rows.append(Row(found.end(2), following - 1, key, found.end(), siblings, len(rows)))
            stack.append((column, rows[-1]))
        for _, row in stack:
            row.following = len(rows)
        return rows
