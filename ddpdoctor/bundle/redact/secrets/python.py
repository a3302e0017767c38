"""Reads a Python program with Python's parser. Only its strings and comments are replaced, so it still parses."""

from __future__ import annotations

import ast
import io
import re
import tokenize
import warnings
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from ddpdoctor.bundle.redact.secrets.finder import Secret, in_order
from ddpdoctor.bundle.redact.secrets.labels import Label, label_of
from ddpdoctor.bundle.redact.secrets.looks import is_unlike_a_word, may_be_secret
from ddpdoctor.bundle.redact.secrets.text import Span

_OPENING = re.compile(r"""[A-Za-z]{0,2}(\"\"\"|'''|"|')""")


def in_program(source: str, secrets: list[Secret]) -> list[Secret]:
    """Corrects the `secrets` that were found in it as in any text. If it does not parse, they stand."""
    lines = io.StringIO(source).readlines()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of the program's own escapes
            tree = ast.parse(source)
            tokens = list(tokenize.generate_tokens(iter(lines).__next__))
    except (SyntaxError, ValueError, RecursionError, MemoryError, tokenize.TokenError):
        return secrets
    starts = [0, *accumulate(map(len, lines))]
    code = []
    for value in _labelled_values(tree):
        if value.lineno == value.end_lineno and value.lineno <= len(lines) and len(lines[value.lineno - 1]) < 10_000:
            line = lines[value.lineno - 1].encode(errors="replace")  # the tree's columns count bytes
            start, end = (len(line[:at].decode(errors="ignore")) for at in (value.col_offset, value.end_col_offset))
            code.append((starts[value.lineno - 1] + start, starts[value.lineno - 1] + end))
    found = [*secrets, *(Secret(start, end, source[start:end]) for start, end in code)]
    return in_order(_within(source, _literals(tokens, starts), found))


def _labelled_values(tree: ast.AST) -> Iterator[ast.expr]:
    """Those far from their labels: in `user, password = "me", "value"`, and what `def api_key():` returns."""
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef) and label_of(node.name) >= Label.SECRET:
            returned = (each.value for each in node.body if isinstance(each, ast.Return))
            yield from (value for value in returned if isinstance(value, ast.Constant))
        elif isinstance(node, ast.Assign) and isinstance(node.value, ast.Tuple):
            for target, value in zip(getattr(node.targets[0], "elts", ()), node.value.elts, strict=False):
                if label_of(getattr(target, "id", getattr(target, "attr", ""))) >= Label.SECRET:
                    yield value


def _within(source: str, literals: list[Span], secrets: list[Secret]) -> list[Secret]:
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
            is_one_string = _OPENING.match(secret.value)
            strings = (Secret(start, end, source[start:end]) for start, end in spans)
            kept += [
                each
                for each in strings
                if (may_be_secret(each.value, Label.SECRET) if is_one_string else is_unlike_a_word(each.value))
            ]
    return kept


def _literals(tokens: list[tokenize.TokenInfo], starts: list[int]) -> list[Span]:
    """What each string and comment holds."""
    spans, formatted = [(0, 0)], []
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
