"""Secrets that programs take without a label: `sshpass -p`, `curl -u`, `wandb login`, or on standard input."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, takewhile

from ddpdoctor.bundle.redact.secrets.labels import Label
from ddpdoctor.bundle.redact.secrets.looks import is_unlike_a_word
from ddpdoctor.bundle.redact.secrets.text import Span
from ddpdoctor.bundle.redact.secrets.values import ValueReader

MAX_ARGUMENTS = 60
LONGEST_HEREDOC = 8000


@dataclass(frozen=True)
class Command:
    flags: str = "(?!)"  # whose value is the secret
    after: str = ""  # the mark in that value after which the secret starts, as in `user:password`
    words: str = ""  # that must come before the flag
    position: int = 0  # of the secret among the words that are no flags
    is_attached: bool = False  # whether a value must follow its flag without a space
    runs_another: bool = False  # whose flags follow its own


_LOGIN = Command("-p", words="login")
_ATTACHED = Command("-p", is_attached=True)
COMMANDS = {
    **dict.fromkeys(("docker", "podman", "buildah", "skopeo", "nerdctl", "helm", "oras", "crane", "az", "oc"), _LOGIN),
    **dict.fromkeys(("singularity", "apptainer"), _LOGIN),
    **dict.fromkeys(("mysql", "mysqldump", "mysqladmin", "mariadb"), _ATTACHED),
    **dict.fromkeys(("twine", "mongo", "mongosh"), Command("-p")),
    "sshpass": Command("-p", runs_another=True),
    **dict.fromkeys(("ipmitool", "zip", "unzip"), Command("-P")),
    **dict.fromkeys(("7z", "unrar"), _ATTACHED),
    "redis-cli": Command("-a"),
    "curl": Command("-[A-Za-z]{0,6}[uU]|--user|--proxy-user", after=":"),
    "lftp": Command("-u", after=","),
    "smbclient": Command("-U|--user", after="%"),
    "openssl": Command("-pass(?:in|out)?", after="pass:"),
    "kubectl": Command("--from-literal", after="=", words="secret"),
    "gh": Command("-b|--body", words="secret"),
    "wandb": Command(words="login", position=1),
    "swanlab": Command("-k", words="login"),
    "vault": Command(words="login", position=1),
    "mc": Command(words="alias", position=4),
    "htpasswd": Command(position=2),
}
_STARTS_ANOTHER = COMMANDS.keys() - {"wandb", "mysql"}  # those two are also the names of things
_GAP = re.compile(r"""(?P<list>["']?[ \t]*,\s*)|(?P<item>["']?[ \t]*\n\s*- +)|["']?(?:[ \t]|\\ ?\n)+""")
_NEXT_LINE = re.compile(r" ?\n +(\S+) ?(?=\n|$)")
_BARE_ITEM = {"list": re.compile(r"[^,\])\n]*[^,\])\s]"), "item": re.compile(r"(?:(?! +#)[^\n])*[^\s#]")}
_OPERATOR = re.compile(r"[|;<>#]|&&|&\s|\d>")

# What takes a secret on standard input, or is a file of them.
INPUT_LITERALS = ("<<", "echo ", "printf ")
_TAKES_SECRET = re.compile(
    r"(?i)-stdin\b|--with-token|chpasswd|sudo -S|\bkinit\b|\blogin\b"
    r"|(?:>|\btee )[^|;&<\n]{0,100}?(?:token|secret|passw|[._/-]key|\.pem)(?!i[sz]|s[_.])"
)
_READS_SECRET = re.compile(r"(?i)(?:key|token|secret|password)\w{0,40}(?:=| <<)")
_LINE = re.compile(r"\n[ \t]*([^\n]*)")
ECHO = re.compile(r"""\b(?:echo|printf)(?: -[ne]+| ["']?%s(?:\\n)?["']?)? +|<<< *""")
HEREDOC = re.compile(r"""(?<!<)<<-? *\\?["']?([A-Za-z_]\w{0,40})""")


def arguments(reader: ValueReader, at: int) -> Iterator[Span]:
    """Those after the word that ends at `at`: in a shell, or as the items of a list in Python, JSON or YAML."""
    plain = reader.text.plain
    for _ in range(MAX_ARGUMENTS):
        gap = _GAP.match(plain, at)
        # `kubectl describe` indents each argument on a line of its own.
        if (line := _NEXT_LINE.match(plain, at)) and re.fullmatch(r" +\S+", reader.text.before(at)):
            yield line.span(1)
            at = line.end()
            continue
        if not gap or (not gap.lastgroup and _OPERATOR.match(plain, gap.end())):
            return
        if gap.lastgroup and not reader.quoted(gap.end()):
            item = _BARE_ITEM[gap.lastgroup].match(plain, gap.end(), gap.end() + 4096)
            is_variable = gap.lastgroup == "list" and gap[0][0] in "\"'" and item and not is_unlike_a_word(item[0])
            if not item or (gap.lastgroup == "list" and not reader.structure.group_around(at)):
                return
            at = item.end()
            span = (at, at) if is_variable else item.span()
        else:
            span, end = reader.word(gap.end())
            if end == gap.end() or (gap.lastgroup == "list" and plain.startswith(":", end)):  # the next key
                return
            at = span[1] if end == span[1] + 1 else end  # the next gap tells by the quote what kind of list this is
        yield span


def in_command(reader: ValueReader, command: Command, at: int) -> Iterator[Span]:
    text = reader.text
    spans = list(takewhile(lambda span: text[span] not in _STARTS_ANOTHER, arguments(reader, at)))
    if command.words and command.words not in [text[span] for span in spans[:6]]:
        return
    for start, end in islice(_values_of_flags(reader, command, spans), 1 if command.runs_another else None):
        if command.after in text[start, end]:
            start += text[start, end].index(command.after) + len(command.after)
            yield from reader.literal((start, end), Label.PASSWORD)
    if command.position:
        for span in [span for span in spans if not text[span].startswith("-")][command.position :][:2]:
            if "://" not in text[span] and (is_unlike_a_word(text[span]) or text[span].startswith("$")):
                yield from reader.literal(span, Label.SECRET)


def _values_of_flags(reader: ValueReader, command: Command, spans: list[Span]) -> Iterator[Span]:
    for index, (start, end) in enumerate(spans):
        flag = re.match(f"(?:{command.flags})(=?)", reader.text[start, end])
        if flag and flag.end() == end - start:
            yield from () if command.is_attached else spans[index + 1 : index + 2]
        elif flag and (flag[1] or not flag[0].startswith("--")):
            quoted = reader.quoted(start + flag.end())
            yield quoted[0] if quoted else (start + flag.end(), end)


def echoed(reader: ValueReader, echo: re.Match[str]) -> Iterator[Span]:
    """What `echo` or `<<<` gives to a program that logs in, or writes to a file that is named for a secret."""
    text = reader.text
    (start, end), word_end = reader.word(echo.end())
    pipe = text.match(r" *'?[|>](?:(?!&&)[^;\n]){0,200}", word_end)
    receiver = text.before(echo.start()) if echo[0].startswith("<") else pipe[0] if pipe else ""
    has_own_labels = re.search(r"^(?:export )?[A-Z_]{1,100}=[^=]|\w ?[:=] | password ", text[start, end])
    if _TAKES_SECRET.search(receiver) and not has_own_labels:
        start = text.skip(r"[\w.-]+:", start) if "chpasswd" in receiver else start
        yield from reader.literal((start, end), Label.PASSWORD)


def in_heredoc(reader: ValueReader, heredoc: re.Match[str]) -> Iterator[Span]:
    """The same for its lines of one word. The others have labels of their own."""
    text = reader.text
    line_end = text.line(heredoc.start())[1]
    command = text.before(heredoc.start()) + text[heredoc.start(), min(line_end, heredoc.end() + 200)]
    if _TAKES_SECRET.search(command) or _READS_SECRET.search(command):
        for line in _LINE.finditer(text.plain, line_end, line_end + LONGEST_HEREDOC):
            content = line[1].rstrip()
            if content == heredoc[1] or "<<" in content:
                return
            if re.fullmatch(r"[^\s=\[][^\s=]*=*", content):
                yield from reader.literal((line.start(1), line.start(1) + len(content)), Label.PASSWORD)
