"""Decides on texts whose names say nothing. Those whose names differ only in their numbers share one fate."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

from ddpdoctor.read.folder.content import Text
from ddpdoctor.read.folder.crowds import NUMBERS, SMALL_FAMILY
from ddpdoctor.read.folder.held import Held
from ddpdoctor.read.folder.names import HINT
from ddpdoctor.read.logs import LogReader

Outcome = Literal["output", "ticket", "data", "other"]

MAX_WAITING = 5000  # beyond them, only texts that look like output are kept
CLOSER_LOOKS = 200
SMALLEST_CORPUS = 4


class _Member(NamedTuple):
    held: Held
    is_output: bool
    is_prose: bool
    is_ticket: bool


class Siblings:
    def __init__(self, reader: LogReader) -> None:
        self._reader = reader
        self._families: dict[tuple[str, str], list[_Member]] = defaultdict(list)
        self._waiting = 0
        self._looks = CLOSER_LOOKS

    @property
    def is_full(self) -> bool:
        return self._waiting >= MAX_WAITING

    def add(self, held: Held, text: Text) -> None:
        is_ticket = held.kind == "ticket" or text.is_letter or (text.is_account and not text.is_advice)
        member = _Member(held, text.is_output and not text.is_advice, text.is_prose, is_ticket)
        self._families[held.name.rpartition("/")[0], held.base_name.translate(NUMBERS)].append(member)
        self._waiting += 1

    def decide(self) -> Iterator[tuple[Held, Outcome]]:
        families = sorted(self._families.values(), key=lambda each: not HINT.search(each[0].held.base_name.lower()))
        self._families.clear()
        for family in families:
            yield from self._decide(family)

    def _decide(self, family: list[_Member]) -> Iterator[tuple[Held, Outcome]]:
        is_many = len(family) >= SMALLEST_CORPUS
        if is_many and 2 * sum(each.is_prose and not each.is_output for each in family) > len(family):
            yield from ((each.held, "data") for each in family)
            return
        has_output = any(each.is_output for each in family) or any(map(self._is_known, family[:SMALL_FAMILY]))
        for each in family:
            if has_output and (each.is_output or len(family) == 1 or not each.is_prose):  # a quiet node's log too
                yield each.held, "output"
            else:
                yield each.held, "ticket" if each.is_ticket else "data" if is_many else "other"

    def _is_known(self, member: _Member) -> bool:
        if member.held.reason != "other" or not self._looks:
            return False
        self._looks -= 1
        return Text(member.held.ends).has_known_lines(self._reader)
