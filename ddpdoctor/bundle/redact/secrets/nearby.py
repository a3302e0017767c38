"""Random strings near a telling name, whatever the words or the syntax between them."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ddpdoctor.bundle.redact.secrets.labels import Label
from ddpdoctor.bundle.redact.secrets.looks import SHORTEST_RANDOM, is_random
from ddpdoctor.bundle.redact.secrets.text import Span, Text

AFTER, BEFORE = 60, 120  # characters from the name to the start of the string
RIGHT_AFTER = 6

_CANDIDATE = re.compile(rf"(?:(?<![\w+/\\-])|(?<=\\[ntr]))[\w+/-]{{{SHORTEST_RANDOM},}}={{0,2}}", re.ASCII)
_LINE_OF_ITS_OWN = r"""\s{1,60}(?:```\w{0,10}\s{1,60})?["'`]?(?=[\w+/=-]{1,4096}["'`,]? ?(?:\n|$))"""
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
