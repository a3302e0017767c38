"""Reads the value that follows a label, in whichever syntax it is: a string, a shell's word, an expression or YAML."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from ddpdoctor.bundle.redact.secrets.labels import ABOUT, Label, label_of
from ddpdoctor.bundle.redact.secrets.looks import is_prose, is_random, is_unlike_a_word, may_be_secret
from ddpdoctor.bundle.redact.secrets.structure import Group, Row, Structure
from ddpdoctor.bundle.redact.secrets.text import Span, Text

MAX_NESTING = 8
LONG_WORD, MAX_READINGS = 200, 20
QUOTES = ("'", '"')

PROGRAMS = (
    r"(?:export|unset|echo|cd|env|exec|source|sudo|srun|sbatch|torchrun|deepspeed|accelerate|mpirun|python[\d.]*|bash|sh"
    r"|pip3?|uv|conda|docker|kubectl|git|aws|curl|wget|psql|pg_\w+|mysql|wandb|hf|ssh|sshpass|make|then|fi|do|done|run)\b"
)
_QUOTED = re.compile(
    r"""[bfru$]{0,2}(?:\"\"\"(?P<a>(?s:.){0,8000}?)\"\"\"|'''(?P<b>(?s:.){0,8000}?)'''"""
    r"""|"(?P<c>[^"\\\n]*(?:(?:\\.|\\? ?\n *(?=[^\s"]+(?:"|\\? ?\n)))[^"\\\n]*)*)\""""
    r"""|'(?P<d>[^'\\\n]*(?:(?:\\.|''| ?\n *(?=[^\s']+(?:'| ?\n)))[^'\\\n]*)*)'|`(?P<e>[^`\s]+)`)(?![\w"'\\$])"""
)
# A password may hold any of the shell's marks, so a word ends at one only if a name or a program follows.
_WORD_END = rf"[,;&](?:amp;)?[A-Za-z_][A-Za-z_.-]{{0,30}}\d?=[^\s=]|(?:;|&&|\|\|?){PROGRAMS}|,[\"']|</|<br"
_WORD = re.compile(
    rf"""(?:\w+|(?!{_WORD_END})(?:'[^'\n]*'|"[^"\n]*"|\$\([^()\n]*\)|\$\{{\{{?[^{{}}\n]*\}}|\\ ?\n|\\.|[^\s\0]))"""
    r"{1,20000}"
)
_QUOTED_PART = re.compile(r"""'[^']*'|"[^"]*"|\\.""")
_DEFAULT = re.compile(r"\$\{(?:\w+:?[-=]|(?:oc\.)?env:\w+, ?)(.*)\}")
_CALLEE = re.compile(r"(?:await )?[A-Za-z_][\w.]{0,100}(?=[(\[])")
_WRAPPER = re.compile(r"(?i)secret|^field$|^str$|^bytes$|decode$|^b64")
_KNOWN_CALLEE = re.compile(
    r"(?i)[a-z_ ]*(?:64)?[._][\w.]*|b64decode|\w*secret\w*|get\w*|env\w*|input|str|bytes|field|open|config|cfg|args"
    r"|optional|union|annotated"
)
_NAME = re.compile(r"[A-Za-z_][\w.]{0,100}")
_ATTRIBUTE = re.compile(
    r"(?:self|cls|args|opts?|os|cfg|conf|config|settings|constants|\w+_(?:args|config))\.[A-Za-z_].*"
)
_ALTERNATIVE = re.compile(
    r"(?:\.\w+\(\))?(?:\s+or\s+|[ \t]+\+[ \t]*|[ \t]+if [^\n]{1,100}? else |[ \t]*\\ ?\n\s*(?=[\"']))"
)
_YAML_PROPERTIES = re.compile(r"(?:(?:!!?[a-z]+|&[\w-]+(?= +\S))(?: +|$)){0,2}", re.MULTILINE)
_BLOCK_START = re.compile(r"(?P<scalar>[|>][-+\d]{0,2})?[ \t]*(?:(?<=\s)#.*)?$", re.MULTILINE)
# Up to a comment, the next key, or the next column of a table.
_NEXT_FIELD = r"""#|["']?[\w-]{1,40}["']?(?:: |=\S| \.\.\.)|[|\u2502](?!\S)"""
_REST_OF_LINE = rf"[^\s\0]*(?:[^\S\n]+(?!{_NEXT_FIELD})[^\s\0]+){{0,100}}"
_SCHEME = re.compile(r"(?i)(?:bearer|basic|token|api-?key|negotiate|key) +(?=\S)")
_SPACE = re.compile(r"\s*")


class ValueReader:
    """Its methods give the spans of the secrets in a value, and none if that is a reference or the like."""

    def __init__(self, text: Text) -> None:
        self.text, self.structure = text, Structure(text)
        self.references: set[str] = set()  # the variables and anchors that labelled values are taken from
        self._read_groups: set[int] = set()
        self._long_word, self._readings = (0, 0), 0

    def take_tangled(self) -> list[Span]:
        """A long word that label after label in it led back to. Replacing it whole keeps the time linear."""
        if self._readings < MAX_READINGS:
            return []
        self._readings = 0
        return [self._long_word]

    def quoted(self, at: int) -> tuple[Span, int] | None:
        """The content of the string that starts there, and where the string ends."""
        found = _QUOTED.match(self.text.plain, at)
        return (found.span(found.lastgroup or 0), found.end()) if found else None

    def word(self, at: int) -> tuple[Span, int]:
        """The same for a shell's word, less the marks that close what is around it."""
        if quoted := self.quoted(at):
            return quoted
        found = _WORD.match(self.text.plain, at)
        word = found[0] if found else ""
        if len(word) > LONG_WORD:
            self._readings = self._readings + 1 if self._long_word[0] <= at < self._long_word[1] else 0
            self._long_word = at, at + len(word)
        length = len(word.rstrip(",;&|\\"))
        bare = _QUOTED_PART.sub("", word)
        surplus = {closing: bare.count(closing) - bare.count(opening) for opening, closing in ("()", "[]", "{}")}
        surplus |= {quote: bare.count(quote) % 2 for quote in "\"'`"}
        while length and (surplus.get(word[length - 1], 0) > 0 or word[length - 1] in ",;"):
            length -= 1
            surplus[word[length]] = surplus.get(word[length], 0) - 1
        is_cut_short = length > 1 and surplus.get(word[0], 0) > 0 and word[0] in "\"'"
        return (at + is_cut_short, at + length), at + length

    def literal(self, span: Span, label: Label, depth: int = 0) -> Iterator[Span]:
        start, end = span
        value, quote = self.text[span], self.text[max(0, start - 1), start]
        if (default := _DEFAULT.fullmatch(value)) and depth < MAX_NESTING:
            is_quoted = len(default[1]) > 1 and default[1][0] == default[1][-1] in "\"'"
            yield from self.literal((start + default.start(1) + is_quoted, end - 1 - is_quoted), label, depth + 1)
        elif (scheme := _SCHEME.match(value)) and label < Label.PASSWORD and depth < MAX_NESTING:
            yield from self.literal((start + scheme.end(), end), label, depth + 1)
        elif value.startswith("$(") and value.endswith(")"):
            if echo := re.match(r"\$\((?:echo|printf)(?: -n| '?%s'?)? +", value):
                yield from self.literal(self.word(start + echo.end())[0], label, depth + 1) if not depth else ()
        elif may_be_secret(value, label, expands=quote != "'"):
            yield span
        if reference := re.fullmatch(r"\$\{?(\w+)\}?|\{(\w+)\}", value):
            self.references.add(reference[1] or reference[2])

    def argument(self, at: int, label: Label) -> Iterator[Span]:
        """A word that only a space parts from its label, and that may thus be prose."""
        span, end = self.word(at)
        if span[1] < end or not is_prose(self.text[span]):
            yield from self.literal(span, label)

    def assigned(self, at: int, label: Label, *, is_code: bool, to_line_end: bool = False) -> Iterator[Span]:
        """A value after `=` or `:`. With `is_code`, the syntax around it is that of Python or a config."""
        if self._is_expression(at, label, is_code):
            yield from self.expression(at, label)
            return
        span, end = self.word(at)
        if span[1] == end and to_line_end:
            span = self._rest_of_line(at)
        elif span[1] == end and (scheme := _SCHEME.match(self.text.plain, at)):
            span = self.word(scheme.end())[0]
        elif is_code and span[1] == end and self.text[span].isidentifier():  # a variable, for all that can be told
            self.references.add(self.text[span])
        yield from self.literal(span, label)

    def yaml(self, at: int, label: Label, *, is_all_secret: bool = False) -> Iterator[Span]:
        """The value of a key that starts its line, with the lines that are nested in it."""
        plain = self.text.plain
        at = properties.end() if (properties := _YAML_PROPERTIES.match(plain, at)) else at
        if block := _BLOCK_START.match(plain, at):
            if row := self.structure.row(at):
                yield from self._block(row, label, is_scalar=bool(block["scalar"]), is_all_secret=is_all_secret)
            if block[0].startswith("#") and is_unlike_a_word(block[0].rstrip()[1:]):  # printed, and not YAML
                yield self.word(at)[0]
        elif plain[at] == "*" and (alias := _NAME.fullmatch(self.text[self._rest_of_line(at)][1:].replace("-", "_"))):
            self.references.add(self.text[at + 1, at + 1 + len(alias[0])])
        elif is_all_secret and (group := self.structure.group_at(at)):
            for _, (start, _) in group.items:
                yield from self.literal(self.word(start)[0], label)
        elif folded := self._folded(at):
            yield from self.literal(folded, label)
        else:
            yield from self.assigned(at, label, is_code=False, to_line_end=True)

    def expression(self, at: int, label: Label, depth: int = 0) -> Iterator[Span]:
        """The strings that an expression may evaluate to."""
        plain = self.text.plain
        for _ in range(100 if depth < MAX_NESTING else 0):
            callee = _CALLEE.match(plain, at)
            if quoted := self.quoted(at):
                yield from self.literal(quoted[0], label)
                at = quoted[1]
            elif group := self.structure.group_at(callee.end() if callee else at):
                yield from self._group(group, callee[0] if callee else "", label, depth + 1)
                at = group.bounds[-1] + 1
            elif name := _NAME.match(plain, at):
                self.references.add(name[0])
                at = name.end()
            following = _ALTERNATIVE.match(plain, at) or (_SPACE.match(plain, at) if depth and quoted else None)
            if not following or following.end() == at:
                return
            at = following.end()

    def _is_expression(self, at: int, label: Label, is_code: bool) -> bool:
        plain = self.text.plain
        if quoted := self.quoted(at):
            return is_code and bool(_ALTERNATIVE.match(plain, quoted[1]))
        if callee := _CALLEE.match(plain, at):
            is_known = _KNOWN_CALLEE.fullmatch(callee[0]) or (label < Label.PASSWORD and callee[0].isalpha())
            return bool(is_known) and self._is_group(callee.end())
        if plain.startswith(("(", "[", "{"), at):
            return self._is_group(at) and not re.fullmatch(
                r"[({][\w!@#$%^&*]*[\d!@#$%^&][\w!@#$%^&*]*[)}]", self.text[self.word(at)[0]]
            )
        name = _NAME.match(plain, at)
        if not name or is_unlike_a_word(name[0]) or not self.text.match(r"[\s,;)\]}\0]|$", name.end()):
            return False
        return bool(_ATTRIBUTE.fullmatch(name[0])) or (is_code and self._is_variable(name, label))

    def _is_group(self, bracket: int) -> bool:
        """Whether the bracket opens code or a collection, and is no part of a password."""
        group = self.structure.group_at(bracket)
        if group and group.is_closed:
            return bool(self.text.match(r"[\s,;:)\]}\0(\[]|\.[a-z_]+\b|$", group.bounds[-1] + 1))
        return bool(self.text.match(r"""["'\n]|[a-z_.]{0,100}[,(]|$""", bracket + 1))  # a traceback shows one line

    def _is_variable(self, name: re.Match[str], label: Label) -> bool:
        if _ALTERNATIVE.match(self.text.plain, name.end()):
            return True
        if not re.fullmatch(r"[a-z_.]+|[A-Z_]+", name[0]):
            return False
        if not re.search("[_.]", name[0]):
            return label_of(name[0]) >= Label.TELLING and len(name[0]) <= len("password")
        is_argument = self.text.plain.startswith((",", ")"), name.end())
        return is_argument or label < Label.PASSWORD or label_of(name[0]) >= Label.TELLING

    def _group(self, group: Group, callee: str, label: Label, depth: int) -> Iterator[Span]:
        bracket = self.text.plain[group.bounds[0]]
        if group.bounds[0] in self._read_groups or (callee and bracket == "["):
            return
        self._read_groups.add(group.bounds[0])
        for index, (key, (start, end)) in enumerate(group.items):
            is_bare = bracket != "(" and not self.quoted(start) and not self._is_expression(start, label, False)
            inner = self.word(start)[0] if is_bare else None
            found = self.literal((start, min(end, inner[1])), label) if inner else self.expression(start, label, depth)
            if key:
                yield from (span for span in found if self._is_secret_member(key, span, label))
            elif callee and not _WRAPPER.search(callee) and not (index and re.search("(?i)get|env|default", callee)):
                yield from (span for span in found if is_random(self.text[span]))  # the name of a file or a variable
            elif not inner or bracket == "[":
                yield from found

    def _block(self, row: Row, label: Label, *, is_scalar: bool, is_all_secret: bool) -> Iterator[Span]:
        scalar_until = row.following if is_scalar else 0
        for nested in self.structure.nested_rows(row):
            block = _BLOCK_START.match(self.text.plain, nested.value)
            if nested.index < scalar_until:
                span = nested.start, nested.start + len(self.text[nested.start, nested.end].rstrip())
                yield from self.literal(span, Label.PASSWORD)
            elif block:
                is_secret = is_all_secret or nested.key.lower() in ("", "value", "default")
                scalar_until = nested.following if block["scalar"] and is_secret else 0
            else:
                for span in self.assigned(nested.value, label, is_code=False, to_line_end=True):
                    if is_all_secret or (
                        self._is_secret_member(nested.key, span, label) if nested.key else self._is_item(span)
                    ):
                        yield span

    def _folded(self, at: int) -> Span | None:
        """A scalar that goes on in the lines below, as `yaml.dump` writes a long one."""
        row = self.structure.row(at)
        below = list(islice(self.structure.nested_rows(row), 100)) if row else []
        if not below or self.text.plain[at] in "[{(":
            return None
        value = self.text[at, below[-1].end].rstrip()
        if value.startswith(QUOTES):
            return (at + 1, at + len(value) - 1) if value.endswith(value[0]) and not self.quoted(at) else None
        return None if re.search(r"""[:#"]\s|[(=]\W""", value.rstrip("=")) else (at, at + len(value))

    def _is_item(self, span: Span) -> bool:
        """Whether a line below a label is its value, and not the output that follows a prompt for one."""
        return bool(re.fullmatch(r"[^\s]+|[\w -]{1,60}", self.text[span]))

    def _is_secret_member(self, key: str, span: Span, label: Label) -> bool:
        """In a mapping or call that a label names, other keys say whose secret it is or where it is kept."""
        last_word = re.split(r"[_-]|(?<=[a-z])(?=[A-Z])", key)[-1].lower()
        stands_out = is_unlike_a_word(self.text[span]) or (label == Label.PASSWORD and last_word != "key")
        return last_word in ("value", "default") or (last_word not in ABOUT and stands_out)

    def _rest_of_line(self, at: int) -> Span:
        value = self.text[at, self.text.skip(_REST_OF_LINE, at)]
        if value.endswith((",", "}", ")")) and " " not in value:
            return self.word(at)[0]
        return at, at + len(value)
