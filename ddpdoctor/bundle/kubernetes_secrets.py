"""Takes Kubernetes Secrets out of a text, and keeps its line numbers.

It goes by lines and brackets and uses no parser, since a Secret may stand in a template, a script's here-document,
an e-mail or a file that was cut.
"""

from __future__ import annotations

import codecs
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from ddpdoctor.read.stream import BLOCK_BYTES

# Kubernetes limits a Secret to 1 MiB, which base64 and kubectl's annotation make nearly three.
CONTEXT_BLOCKS = (3 << 20) // BLOCK_BYTES
MAX_BLOCKS = (32 << 20) // BLOCK_BYTES
MAX_COLUMN = 64  # of its keys, which bounds how often a line is looked at
CODECS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}

KIND = re.compile(r"""\bkind["']?\s{0,20}:\s{0,20}["']?Secret(?:List)?(?![\w-])""")
KEY = re.compile(r"""(?P<margin>[\s>]*)(?P<dash>- +)?["']?(?P<key>\w*)["']?(?P<colon> *:)?""")
OWN_KEYS = ("apiVersion", "kind", "metadata", "data", "stringData", "type", "immutable", "items")
CONTENT = re.compile(r"""\b(?:data|stringData|items|metadata)["']?\s*:""")  # a mere reference to a Secret has none
BEFORE_A_KEY = re.compile(r"""[{,]\s*["']$|{\s*$|, *\Z""")
TOKEN = re.compile(r'"(?:[^"\\\n]|\\.)*"?|[{}]')


def without_secrets(blocks: Iterable[bytes], on_removal: Callable[[], None]) -> Iterator[bytes]:
    """Every other byte stays as it is."""
    blocks = iter(blocks)
    first = next(blocks, b"")
    codec = CODECS.get(first[:2], "latin-1")
    mark = first[:3] if first.startswith(codecs.BOM_UTF8) else first[:2] * (first[:2] in CODECS)
    yield mark
    waiting: list[bytes] = []
    since_kind = None  # blocks
    for block in chain([first[len(mark) :]], blocks, [None]):
        if block is not None:
            seen = (waiting[-1][-128:] if waiting else b"") + block
            waiting.append(block)
            has_kind = "Secret".encode(codec) in seen and KIND.search(seen.decode(codec, "replace").replace("\0", ""))
            since_kind = 0 if has_kind else None if since_kind is None else since_kind + 1
        if since_kind is None:
            while len(waiting) > (0 if block is None else CONTEXT_BLOCKS):
                yield waiting.pop(0)
        elif block is None or since_kind == CONTEXT_BLOCKS or len(waiting) >= MAX_BLOCKS:
            data = b"".join(waiting)
            text = data.decode(codec, "replace")
            kept = remove_secrets(text)
            if kept != text:
                on_removal()
            yield data if kept == text else kept.encode(codec)
            waiting, since_kind = [], None


def remove_secrets(text: str) -> str:
    return _without_bracketed(_without_indented(text))


def _without_indented(text: str) -> str:
    lines = text.split("\n")
    for index, line in enumerate(lines):
        kind = KIND.search(line) if "Secret" in line else None
        if kind is None or kind.start() > min(_key(line)[0] + 1, MAX_COLUMN):
            continue
        before = lines[index - 1][-200:] if index else ""
        span = range(0) if _is_in_braces(before + line[: kind.start()], line[kind.end() :]) else _mapping(lines, index)
        if any(CONTENT.search(lines[at]) for at in span):
            lines[span.start : span.stop] = ["\r" * each.endswith("\r") for each in lines[span.start : span.stop]]
    return "\n".join(lines)


def _without_bracketed(text: str) -> str:
    """For JSON, and YAML in braces. One that is cut off reaches to the end of the text."""
    found = [kind.span() for kind in KIND.finditer(text)]
    kinds = [at for at, end in reversed(found) if _is_in_braces(text[max(0, at - 200) : at], text[end : end + 200])]
    opened: list[int] = []
    spans: list[tuple[int, int]] = []
    depth = None  # of the Secret that is open
    for token in TOKEN.finditer(text) if kinds else ():
        while kinds and kinds[-1] < token.end() - (token[0] in "{}"):
            at = kinds.pop()
            is_in_string = token.start() + 1 < at
            depth = len(opened) if depth is None and opened and not is_in_string else depth
        if token[0] == "{":
            opened.append(token.start())
        elif token[0] == "}" and opened:
            start = opened.pop()
            if depth is not None and len(opened) < depth:
                spans, depth = [*_before(spans, start), (start, token.end())], None
    if depth is not None:
        spans = [*_before(spans, opened[depth - 1]), (opened[depth - 1], len(text))]
    pieces, copied = [], 0
    for start, end in spans:
        if CONTENT.search(text, start, end):
            pieces += [text[copied:start], "{}", "\n" * text.count("\n", start, end)]
            copied = end
    return "".join([*pieces, text[copied:]])


def _is_in_braces(before: str, after: str) -> bool:
    """By the text on both sides of a key and its value."""
    return bool(BEFORE_A_KEY.search(before[-200:])) or after.lstrip("\"' ").startswith((",", "}"))


def _before(spans: list[tuple[int, int]], start: int) -> list[tuple[int, int]]:
    while spans and spans[-1][0] > start:
        spans.pop()
    return spans


def _key(line: str) -> tuple[int, str | None, bool]:
    """The column of the line's content, its key if it has one, and whether it begins an item of a list."""
    found = KEY.match(line)
    assert found is not None
    return (
        len(found["margin"]) + len(found["dash"] or ""),
        found["key"] if found["colon"] else None,
        bool(found["dash"]),
    )


def _mapping(lines: list[str], index: int) -> range:
    column, _, begins_item = _key(lines[index])
    keys = {"kind"}

    def reach(indexes: range) -> int:
        """The farthest line that is part of it. Going up, only the line of a key can be."""
        last, is_under_own_key = index, indexes.step > 0
        for at in indexes:
            content = lines[at].strip("> \t\r")
            own, key, is_item = _key(lines[at])
            if not content or content.startswith(("#", "{{")):
                continue
            if own > column:
                last = at if is_under_own_key else last
                continue
            if own < column or not key or key in keys or (is_item and indexes.step > 0):
                break
            keys.add(key)
            last = at if key in OWN_KEYS or is_item else last  # another key may be the first word of a log's line
            is_under_own_key = key in OWN_KEYS and indexes.step > 0
            if is_item:
                break
        return last

    first = index if begins_item else reach(range(index - 1, -1, -1))
    return range(first, reach(range(index + 1, len(lines))) + 1)
