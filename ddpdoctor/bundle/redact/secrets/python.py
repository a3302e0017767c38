"""Keeps what is replaced in a Python program inside its strings and comments, so that it is still the same program."""

from __future__ import annotations

import ast
import io
import re
import tokenize
import warnings
from bisect import bisect_right
from itertools import accumulate

from ddpdoctor.bundle.redact.secrets.finder import Secret
from ddpdoctor.bundle.redact.secrets.looks import is_unlike_a_word
from ddpdoctor.bundle.redact.secrets.text import Span

_OPENING = re.compile(r"""[A-Za-z]{0,2}(\"\"\"|'''|"|')""")


def within_literals(source: str, secrets: list[Secret]) -> list[Secret]:
    """`secrets` as they are, if the source does not parse."""
    literals = _literals(source) if secrets else None
    if literals is None:
        return secrets
    kept = []
    for secret in secrets:
        end = literals[bisect_right(literals, (secret.start, len(source))) - 1][1]
        if secret.start < end:
            kept.append(secret._replace(end=min(secret.end, end)))
        elif secret.value.isalnum() and (secret.value.isdigit() or is_unlike_a_word(secret.value)):  # quotes forgotten
            kept.append(secret)
        else:  # code, of which only the strings are replaced
            inside = literals[bisect_right(literals, (secret.start, 0)) : bisect_right(literals, (secret.end, 0))]
            spans = ((start, min(end, secret.end)) for start, end in inside)
            kept += [
                Secret(start, end, source[start:end]) for start, end in spans if is_unlike_a_word(source[start:end])
            ]
    return kept


def _literals(source: str) -> list[Span] | None:
    """What each string and comment holds."""
    lines = io.StringIO(source).readlines()
    starts = [0, *accumulate(map(len, lines))]
    spans, formatted = [(0, 0)], []
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of the program's own escapes
            ast.parse(source)
            tokens = list(tokenize.generate_tokens(iter(lines).__next__))
    except (SyntaxError, ValueError, RecursionError, MemoryError, tokenize.TokenError):
        return None
    for token in tokens:
        kind = tokenize.tok_name[token.type]
        if not kind.endswith(("COMMENT", "STRING", "STRING_START", "STRING_END")):
            continue
        start, end = (starts[line - 1] + column for line, column in (token.start, token.end))
        if kind.endswith("START"):  # since Python 3.12, an f-string is several tokens
            formatted.append(end)
        elif kind.endswith("END"):
            start, end = formatted.pop(), start
        elif kind == "STRING" and (opening := _OPENING.match(token.string)):
            start, end = start + opening.end(), end - len(opening[1])
        if not formatted:
            spans.append((start, end))
    return spans
