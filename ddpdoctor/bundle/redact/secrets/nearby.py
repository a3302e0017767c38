"""Secrets that no syntax ties to a label: by their look, and by a telling name or a command near them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from string import ascii_lowercase, digits

from ddpdoctor.bundle.redact.secrets.labels import Label
from ddpdoctor.bundle.redact.secrets.looks import SHORTEST_RANDOM, is_random, is_unlike_a_word, may_be_secret
from ddpdoctor.bundle.redact.secrets.text import Span, Text

AFTER, BEFORE = 60, 120  # characters from the name to the start of the string
RIGHT_AFTER = 6
SHORTEST_UNLABELLED = 30

_CANDIDATE = re.compile(
    rf"(?:(?<![\w+/%\\-])|(?<=\\[ntr])|(?<=%[23][0-9A-F]))[\w+/-]{{{SHORTEST_RANDOM},}}={{0,2}}", re.ASCII
)
_LINE_OF_ITS_OWN = r"""\s{1,60}(?:```\w{0,10}\s{1,60})?["'`]?(?=[\w+/=-]{1,4096}["'`,]? ?(?:\n|$))"""
_PRINTS = re.compile(r"[$#>] (?:echo|cat|printenv|kubectl get) ")
_NAMED_AFTERWARDS = re.compile(
    r"""(?<!\S)["'`]?([^\s"'`]{6,100})["'`]? (?:as|is|for) (?:the|my|our|a|your) (?:\w+ )?$"""
)
# What expect and pexpect type at a prompt.
_ANSWER = re.compile(r"""[^\n]{0,20}?["'][\s;){]{1,40}(?:\w{1,20}\.)?send(?:line)?[( ](?:-- )?["']([^"'\\\n]+)""")
_AS_CLASSES = bytes(ord("a") if chr(byte) in f"{ascii_lowercase}{digits}+/_-" else ord(" ") for byte in range(256))
_LONG_RUN = re.compile(b"a" * SHORTEST_UNLABELLED + b"a*")
_NAMES_A_DIGEST = re.compile(
    r"(?i)(?:commit|revision|rev|sha\d*|md5|hash|digest|checksum|etag|(?<![a-z])u?u?id|(?-i:Id)|version|fingerprint"
    r"|request|trace|root|run|job|pod|container|image|git|branch|model|name)[\W_]{0,6}$|\w[.@]$"
)


def near_label(text: Text, name: Span, label: Label) -> Iterator[Span]:
    """On the name's line, or alone on the next if the name is near the end of its own."""
    line_start, line_end = text.line(name[0])
    if label == Label.WEAK:
        first, last = name[1], min(line_end, name[1] + RIGHT_AFTER)
    else:
        first, last = max(line_start, name[0] - BEFORE), min(line_end, name[1] + AFTER)
        last = text.skip(_LINE_OF_ITS_OWN, last) if last == line_end else last
    for start in _CANDIDATE.finditer(text.plain, first, last + SHORTEST_RANDOM):
        found = _CANDIDATE.match(text.plain, start.start(), start.start() + 4096) or start
        is_in_path_or_call = text.match(r"\.[a-z]|\(", found.end())
        if is_in_path_or_call or found[0].startswith(("GPU-", "MIG-")) or not is_random(found[0][:200].rstrip("=")):
            continue
        is_labelled = label >= Label.SECRET and 0 <= found.start() - name[1] <= 4
        if is_labelled or not _NAMES_A_DIGEST.search(text.before(found.start())[-20:]):
            yield found.end() - len(found[0].lstrip("-")), text.skip(r"[\w+/-]*=*", found.start())


def around_label(text: Text, name: Span, label: Label) -> Iterator[Span]:
    """What `$ echo $DB_PASSWORD` printed, the answer to a prompt, and the value in "use value as the password"."""
    before, line_end = text.before(name[0]), text.line(name[0])[1]
    spans = []
    if _PRINTS.search(before) and (output := text.match(r"\n *(\S{1,4096}) ?(?:\n|$)", line_end)):
        spans.append(output.span(1))
    if answer := _ANSWER.match(text.plain, name[1]):
        spans.append(answer.span(1))
    if label == Label.PASSWORD and (
        value := text.match(r"(?:(?: [a-z]{1,12}){1,4}:| -) +([^\s\"'\\]{6,100})(?!\S)", name[1])
    ):
        spans.append(value.span(1))  # the password is incorrect: value
    if before.endswith(" ") and (value := _NAMED_AFTERWARDS.search(before)):
        spans.append((name[0] - len(before) + value.start(1), name[0] - len(before) + value.end(1)))
    return (span for span in spans if is_unlike_a_word(text[span]) and may_be_secret(text[span], Label.SECRET))


def unlabelled(text: Text) -> Iterator[Span]:
    """A whole string or assigned value that is random in letters of both cases, as no commit or checksum is."""
    for run in _LONG_RUN.finditer(text.lowered.translate(_AS_CLASSES)):
        start, end = run.span()
        value, opening = text.raw[start : min(end, start + 200)], text.raw[max(0, start - 1) : start]
        if opening not in ("=", "'", '"') or value.islower() or value.isupper() or not is_random(value):
            continue
        if not text.match(r"[.(]", end) and not _NAMES_A_DIGEST.search(text.before(start)[-20:]):
            yield start, text.skip("={1,2}", end)
