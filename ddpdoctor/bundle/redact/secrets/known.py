"""The secrets that were found so far, with their stand-ins, to replace them also where nothing marks them."""

from __future__ import annotations

import base64
import binascii
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from urllib.parse import quote, unquote

from ddpdoctor.bundle.redact.prefilter import any_of
from ddpdoctor.bundle.redact.secrets.looks import is_unlike_a_word
from ddpdoctor.read.literals import LiteralSearch

SHORTEST_FOLLOWED = 8  # or 6 with letters and digits; a shorter secret is replaced only after its label
LONGEST_FOLLOWED = 4000
MAX_FOLLOWED = 10_000
MAX_TOLD_APART = 100_000  # a log may hold a signed URL in every line
LITERAL_LENGTH = 16


class KnownSecrets:
    def __init__(self, is_word: Callable[[str], bool]) -> None:
        self._is_word = is_word
        self._numbers: dict[str, int] = {}  # of each spelling
        self._followed: dict[str, list[str]] = defaultdict(list)  # by a literal that each holds
        self._count = 0
        self.met: set[int] = set()  # the numbers of those that were given a stand-in

    def add(self, secret: str) -> None:
        if secret not in self._numbers and self._count < MAX_TOLD_APART:
            self._count += 1
            self._numbers[secret] = self._count
            if self._count <= MAX_FOLLOWED and len(secret) <= LONGEST_FOLLOWED:
                self._follow(secret)

    def stand_in(self, secret: str) -> str:
        self.add(secret)
        number = self._numbers.get(secret, 0)
        self.met.add(number)
        return f"secret-{number}"

    def replace(self, text: str) -> str:
        present = self._search.present_in(text.encode(errors="replace")) if self._followed else []
        if not present:
            return text
        pattern = _pattern(frozenset(spelling for literal in present for spelling in self._followed[literal]))
        return pattern.sub(lambda found: self.stand_in(found[0]), text)

    def _follow(self, secret: str) -> None:
        for spelling in dict.fromkeys(_spellings(secret)):
            literal = max(re.findall("[ -~]+", spelling), key=len, default="")[-LITERAL_LENGTH:].lower()
            is_long = len(spelling) >= SHORTEST_FOLLOWED or is_unlike_a_word(spelling)
            if literal and is_long and not all(map(self._is_word, spelling.lower().strip(".-").split())):
                self._numbers.setdefault(spelling, self._numbers[secret])
                self._followed[literal].append(spelling)
                self.__dict__.pop("_search", None)

    @cached_property
    def _search(self) -> LiteralSearch:
        return LiteralSearch(list(self._followed))


def _spellings(secret: str) -> Iterator[str]:
    """As it is, and as JSON, Python, URLs and Kubernetes write it, or as it was before they did."""
    escaped = json.dumps(secret)[1:-1]
    yield from (secret, escaped, json.dumps(escaped)[1:-1], escaped.replace("/", "\\/"), repr(secret)[1:-1])
    yield from (quote(secret, safe="", errors="replace"), unquote(secret), re.sub(r"\\(.)", r"\1", secret))
    if len(secret) >= SHORTEST_FOLLOWED:
        yield base64.b64encode(secret.encode(errors="replace")).decode()
    try:
        decoded = base64.b64decode(secret, validate=True).decode("ascii").strip()
    except (binascii.Error, ValueError):
        return
    if decoded.isprintable():
        yield from (decoded, decoded.partition(":")[2])


@lru_cache(maxsize=64)
def _pattern(spellings: frozenset[str]) -> re.Pattern[str]:
    """A short one must not be part of a longer word or number."""
    short = [each for each in spellings if len(each) < SHORTEST_FOLLOWED or each.isdigit()]
    return re.compile(rf"{any_of(spellings.difference(short))}|(?<![A-Za-z0-9.]){any_of(short)}(?![A-Za-z0-9])")
