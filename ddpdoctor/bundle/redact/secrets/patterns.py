"""Secrets that stand at a fixed place: in URLs, headers, lines of .pgpass and private keys."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ddpdoctor.bundle.redact.prefilter import Search
from ddpdoctor.bundle.redact.secrets.text import Span, Text

_FIELD = r"(?:\*|[A-Za-z_][\w.@-]{0,63})"
PATTERNS = [
    Search(["://"], r"""://[^\s/:"']{0,200}:(?!\d{1,5}/|//)(?P<found>(?:(?!://)[^\s"']){1,500})@(?=[\w\[$])"""),
    Search(["://"], r"://(?P<found>[\w-]{20,500})(?::[\w-]{0,20})?@"),
    Search(["@"], r"(?<![^\s\"'=])(?!mailto:)[\w.-]{1,64}:(?P<found>[^\s:/@\"']{4,100})@[\w-]{1,63}\.\w"),
    Search(["sig", "key=", "code="], r"(?i)[?&;](?:[\w-]{0,20}signature|sig|key|code)=(?P<found>[\w%.~+/=-]{8,})"),
    Search(["bearer "], r"(?i)\bbearer +(?P<found>(?![a-z]+\b)[\w.~+/=-]{8,})"),
    Search(["authorization"], r"(?i)authorization\W{1,6}(?:bearer|basic|token|api-?key) +(?P<found>[\w.~+/=-]{4,})"),
    Search(["hooks.slack.com"], r"hooks\.slack\.com/\w{1,20}/(?P<found>[\w/]{8,})"),
    Search(["hook"], r"(?:/api/webhooks|/webhookb2|/bot/v2/hook)/(?P<found>[\w@/-]{20,})"),
    Search(["/bot"], r"/bot(?P<found>\d{6,12}:[\w-]{30,})"),  # Telegram
    Search(["q~"], r"(?<![\w~.-])(?P<found>[\w~.]{3}\dQ~[\w~.-]{31,34})"),  # Microsoft Entra
    Search(["identified by"], r"""(?i)identified by (["'])(?P<found>.{1,200}?)\1"""),
    Search(["$1$", "$2a$", "$2b$", "$2y$", "$5$", "$6$", "$y$"], r"(?P<found>\$(?:[156y]|2[aby])\$[\w./$=]{20,})"),
    Search(
        [":543", ":6432:", ":6543:", ":*:", "pgpass"],
        rf"""(?<![^\s"'])[\w.*-]{{1,253}}:(?:\d{{4,5}}|\*):{_FIELD}:{_FIELD}:(?P<found>[^\s"']+)""",
    ),
]
# The word for a password, a key or a token in Chinese, Japanese, Korean and Russian. `Text.lowered` holds only ASCII.
OTHER_SCRIPTS = ("密码", "密碼", "密钥", "口令", "令牌", "パスワード", "비밀번호", "ароль")
AFTER_OTHER_SCRIPT = re.compile(
    rf"(?:{'|'.join(OTHER_SCRIPTS)}) ?(?:[:=是为は] ?){{1,2}}(?P<found>[!#-&(-\[\]-~]{{4,}})"
)

_KEY_START = re.compile(r"BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-*|PuTTY-User-Key-File")
_KEY_END = re.compile(r"-+ ?END [A-Z0-9 ]{0,30}PRIVATE KEY")
_KEY_PART = re.compile(r"\\+[nr]|([A-Za-z0-9+/]+=*)")
LONGEST_KEY = 16_000
SHORTEST_KEY_LINE = 40


def in_private_keys(text: Text) -> Iterator[Span]:
    """The lines of each key in PEM form. A piece of a file, or a quote from it, may hold only one of its ends."""
    plain, done = text.plain, 0
    marks = sorted([*_KEY_START.finditer(plain), *_KEY_END.finditer(plain)], key=lambda mark: mark.start())
    for mark, following in zip(marks, [*marks[1:], None], strict=False):
        if mark.re is _KEY_END:
            start, end = max(done, mark.start() - LONGEST_KEY), mark.start()
        elif following and following.re is _KEY_END and following.start() - mark.end() < LONGEST_KEY:
            done = mark.end()
            continue
        else:
            start, end = mark.end(), min(mark.end() + LONGEST_KEY, following.start() if following else len(plain))
        parts = [part.span(1) for part in _KEY_PART.finditer(plain, start, end) if part[1]]
        lines = [part for part in parts if part[1] - part[0] >= SHORTEST_KEY_LINE]
        yield from lines
        if lines and mark.re is _KEY_END:  # the last line is shorter
            yield from [part for part in parts if part > lines[-1] and (text[part].endswith("=") or part == parts[-1])]
        done = max(end, mark.end())
