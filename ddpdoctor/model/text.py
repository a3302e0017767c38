"""Makes words from logs and nodes safe to show, and long lists short."""

import os
import re
from collections.abc import Iterable, Sequence
from itertools import groupby

# Controls (so every terminal escape), direction marks, invisible characters, and surrogates, which no encoding takes.
_UNPRINTABLE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u061c\u200b-\u200f\u2028-\u202e\u2060-\u2069\ufeff\ud800-\udfff\ufffe\uffff]"
)
_LAST_NUMBER = re.compile(r"([^\n]*?)([0-9]{1,18})([^0-9]*)")
_LONGEST_HOST_NAME = 255


def printable(text: str) -> str:
    """One line that a terminal shows as it is: a control character becomes its escape, such as `\\x1b`."""
    return _UNPRINTABLE.sub(lambda found: " " if found[0] == "\t" else ascii(found[0])[1:-1], text)


def printable_lines(text: str) -> str:
    """As `printable`, for text whose line breaks and tabs belong to it."""
    lines = text.rstrip("\n").split("\n")
    return "\n".join("\t".join(map(printable, line.split("\t"))) for line in lines)


def unicode_text(name: str) -> str:
    """A path or an argument may hold bytes that JSON cannot."""
    return os.fsencode(name).decode(errors="replace")


def clip(text: str, limit: int) -> str:
    """Cuts the end, between words. For evidence, which must read as it was printed as far as it goes."""
    if len(text) <= limit:
        return text
    head = text[: limit - 3]
    space = head.rfind(" ")
    return f"{head[:space] if space > limit * 0.6 else head[:-1]} ..."


def shorten(text: str, limit: int) -> str:
    """Cuts the middle. For paths, names and values, whose ends tell them apart."""
    if len(text) <= limit:
        return text
    half = (limit - 5) // 2
    head, tail = text[:half], text[len(text) - half :]
    # Half a word, or half a number, would mislead.
    if (space := head.rfind(" ")) > half * 0.7:
        head = head[:space]
    if 0 <= (space := tail.find(" ")) < half * 0.3:
        tail = tail[space + 1 :]
    return f"{head} ... {tail}"


def split_code(text: str) -> list[tuple[str, bool]]:
    """The parts of a rule's text, each with whether it stood in `backticks`."""
    parts = re.split(r"(?<!`)`([^`]+)`(?!`)", text)
    return [(part, index % 2 == 1) for index, part in enumerate(parts) if part]


def paragraphs(text: str) -> list[str]:
    """In a rule's text, a line break starts a paragraph."""
    return [line for line in text.split("\n") if line.strip()]


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if minutes < 2:
        return f"{round(seconds)} s"
    if minutes < 120:
        return f"{minutes} min" + (f" {rest} s" if rest and minutes < 10 else "")
    return f"{minutes // 60} h" if minutes < 48 * 60 else f"{minutes // (24 * 60)} days"


def short_duration(seconds: float) -> str:
    """For the parts of a step."""
    if seconds >= 1:
        return f"{seconds:.2f} s" if seconds < 100 else duration(seconds)
    return f"{seconds * 1000:.{0 if seconds >= 0.00995 or seconds < 0.00005 else 1}f} ms"


def value_text(value: object) -> str:
    """A signal's value as a rule would spell it."""
    if isinstance(value, tuple):
        return ",".join(map(str, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def listing(items: Sequence[str], limit: int | None = None) -> str:
    if limit is None or len(items) <= limit:
        return ", ".join(items)
    return f"{', '.join(items[:limit])} and {len(items) - limit:,} more"


def natural_key(name: str) -> list[tuple[str, int, str]]:
    """Sorts node2 before node10."""
    return [(word, len(digits), digits) for word, digits in re.findall(r"([^0-9]*)([0-9]*)", name)]


def runs(numbers: Iterable[int]) -> list[tuple[int, int]]:
    """The first and last of each run of consecutive numbers."""
    found = []
    for _, run in groupby(enumerate(sorted(set(numbers))), key=lambda pair: pair[1] - pair[0]):
        members = [number for _, number in run]
        found.append((members[0], members[-1]))
    return found


def rank_ranges(ranks: Iterable[int], limit: int | None = None) -> str:
    """`0-499, 512`. Beyond `limit` ranges, the other ranks are counted."""
    spans = runs(ranks)
    shown = ", ".join(_span(first, last) for first, last in spans[:limit])
    hidden = sum(last - first + 1 for first, last in spans[limit:]) if limit else 0
    return f"{shown} and {hidden:,} more" if hidden else shown


def name_ranks(ranks: Sequence[int], limit: int | None = 8) -> str:
    return f"{'rank' if len(set(ranks)) == 1 else 'ranks'} {rank_ranges(ranks, limit)}"


def node_ranges(nodes: Iterable[str]) -> list[str]:
    """Names in the notation of `--hosts`, `node[01-64,70]`. Up to three with one prefix are spelt out."""
    groups: dict[tuple[str, int, str], dict[int, str]] = {}
    parts = {node: _split(node) for node in sorted(set(nodes), key=natural_key)}
    padded = {(prefix, len(digits), suffix) for prefix, digits, suffix in parts.values() if re.match("0.", digits)}
    for node, (prefix, digits, suffix) in parts.items():
        group = (prefix, len(digits), suffix)
        if not digits:
            group = (node, -1, "")
        elif group not in padded:
            group = (prefix, 0, suffix)
        groups.setdefault(group, {})[int(digits or 0)] = node
    names: list[str] = []
    for (prefix, width, suffix), members in groups.items():
        if len(members) <= 3:
            names.extend(members.values())
        else:
            names.append(f"{prefix}[{','.join(_span(*run, width) for run in runs(members))}]{suffix}")
    return names


def nodelist(nodes: Sequence[str]) -> str:
    """One argument for Slurm, whose release 22.05 refuses a range with text after it, as in `gpu[1-9]-ib`."""
    numbered = node_ranges(node for node in nodes if node[-1:].isdigit())
    return ",".join([*numbered, *(node for node in nodes if not node[-1:].isdigit())])


def name_nodes(nodes: Iterable[str], limit: int | None = 8) -> str:
    unique = set(nodes)
    names = node_ranges(unique)
    if limit is not None and (len(names) > limit or sum(name.count(",") for name in names) > 2 * limit):
        return listing(sorted(unique, key=natural_key), limit)
    return ", ".join(names)


def _split(node: str) -> tuple[str, str, str]:
    found = _LAST_NUMBER.fullmatch(node) if len(node) <= _LONGEST_HOST_NAME else None
    return (found[1], found[2], found[3]) if found else (node, "", "")


def _span(first: int, last: int, width: int = 0) -> str:
    return f"{first:0{width}}" if first == last else f"{first:0{width}}-{last:0{width}}"
