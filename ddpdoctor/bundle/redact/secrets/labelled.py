"""Goes from a label to its value, by the syntax that joins the two."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator

from ddpdoctor.bundle.redact.secrets.commands import arguments
from ddpdoctor.bundle.redact.secrets.labels import Label, label_of, may_name_a_constant
from ddpdoctor.bundle.redact.secrets.looks import is_prose, is_unlike_a_word
from ddpdoctor.bundle.redact.secrets.text import Span
from ddpdoctor.bundle.redact.secrets.values import PROGRAMS, QUOTES, ValueReader

_TYPE = r"(?:[A-Za-z_][\w.]{0,40}(?:\[[^\n]{1,120}?\])?(?: ?\| ?\w{1,20}){0,3} += +|str=)"
_JOIN = re.compile(
    r"""(?:(?P<quote>["'])\]?|[`\]]|\*\*|__)?(?: \([^()\n]{1,40}\))?(?: \[[^\[\]\n]{1,40}\](?=:))?"""
    rf"""(?:(?P<equals>: *{_TYPE}|[ \t]{{0,80}}(?:=>|<<<|[=!]= ?(?=["'])|[:?+]?=(?!= )|->)[ \t]{{0,80}})"""
    r"|(?P<colon> {0,80}:(?!:|//)(?:\*\*(?= ))?[ \t]{0,200})"
    r"|(?P<table> \.{3,200} +|[ \t]{0,80}[|\u2502][ \t]{1,80}))(?:\\ ?\n[ \t]*)?"
)
_ASSIGNS_STRING = re.compile(r""" = ["']""")  # to PowerShell's or Perl's `$password`
_STARTS_LINE = re.compile(r"""[ \t]*(?:[-*] +)*["']?""")
_NAME_OF_PAIR = re.compile(r"""(?i)(?<![\w-])(?:parameter)?(?:name|key)["']?[ \t]*[:=][ \t]*["']?$""")
_SETS = re.compile(r"\b(?:ENV|ARG|setenv|pushenv|setx|set|config|define|SetEnv)(?: +-[\w-]+)* +$")
_IN_NETRC = re.compile(r"\b(?:login|machine) +\S+ +$")
_IS = re.compile(r"""["'`]?(?: (?:for|of|on|to|I|we) [\w@. -]{1,40}?)? (?:is|was|(?:is )?set to|to)(?: now)?:? +""")
_MORE_WORDS = re.compile(rf"(?! {PROGRAMS})(?: [^\s=/|&;<>\\#$\"'`(-][^\s=/\"'`]{{0,40}}){{1,6}}(?= ?$)", re.MULTILINE)
_IN_PATH = re.compile(r"(?:/\S*/|(?<!\w)/|\w:)$")  # a file that an error is about, or a part of a URN
_VARIABLE = re.compile(r"[A-Z]+(?:_[A-Z]+)+")
_KEY_IN_PROSE = re.compile(r"[A-Za-z](?=[\w-]*\d)[A-Za-z\d-]{7,}\.?")
_GETS_OR_SETS = re.compile(r"(?:env|get|setdefault|setattr|pop|_string)$")


class LabelledValue:
    """One occurrence of a name that says its value is a secret."""

    def __init__(self, reader: ValueReader, name: Span, label: Label) -> None:
        self._reader, self._text, self._label = reader, reader.text, label
        self._start, self._end = name
        self._name, self._before = self._text[name], self._text.before(self._start)
        self._starts_line = bool(_STARTS_LINE.fullmatch(self._before))

    def secrets(self) -> Iterator[Span]:
        before, plain = self._before, self._text.plain
        is_quoted = before.endswith(QUOTES) and plain.startswith(before[-1], self._end)
        if before.endswith(("$", "${")) and not _ASSIGNS_STRING.match(plain, self._end):
            return self._default_of_variable()
        if join := _JOIN.match(plain, self._end):
            if join["equals"]:
                return self._after_equals(join)
            return self._after_colon(join) if join["colon"] else self._in_table(join)
        if self._name.startswith("-"):
            return self._after_flag()
        if pair := _NAME_OF_PAIR.search(before):
            return self._value_of_pair(self._start - len(pair[0]))
        if is_quoted and plain.startswith((",", ")"), self._end + 1):
            return self._next_argument()
        if before.endswith("<"):
            return self._in_element()
        return self._in_sentence(verb) if (verb := _IS.match(plain, self._end)) else self._after_space()

    def _default_of_variable(self) -> Iterator[Span]:
        """${HF_TOKEN:-value}"""
        if self._before.endswith("{") and (default := self._text.match(r"\w+:?[-=][^{}\n]+\}", self._start)):
            yield from self._reader.literal((self._start - 2, default.end()), self._label)

    def _after_equals(self, join: re.Match[str]) -> Iterator[Span]:
        reader, at = self._reader, join.end()
        is_spaced = join[0][0] != "="
        if not is_spaced and join["equals"][-1] in " \t":  # the value may be empty, and this the next word
            yield from (span for span in reader.argument(at, self._label) if _stands_out(self._text[span]))
            return
        if join[0].startswith("] "):  # cache[token] = ...
            return
        is_argument = self._before.endswith(("(", ", ")) or self._text.plain.startswith((",", ")"), reader.word(at)[1])
        may_have_spaces = self._starts_line and self._label == Label.PASSWORD
        for start, end in reader.assigned(
            at, self._label, is_code=is_spaced or is_argument, to_line_end=is_spaced and may_have_spaces
        ):
            if is_spaced and may_name_a_constant(self._name) and not is_unlike_a_word(self._text[start, end]):
                continue
            more = _MORE_WORDS.match(self._text.plain, end) if may_have_spaces else None  # as `env` prints them
            yield start, more.end() if more else end

    def _after_colon(self, join: re.Match[str]) -> Iterator[Span]:
        reader, text, at, label = self._reader, self._text, join.end(), self._label
        is_spaced = join["colon"][-1] != ":" or text.plain.startswith("\n", at)
        if self._name.lower().endswith("cookie") and not reader.quoted(at):
            yield from reader.literal((at, text.skip(r"""[^\n"']*[^\s"']""", at)), label)
        elif join["quote"] and (not self._starts_line or text.match(r"""[\w.]{1,100},|\s*[{\["']""", at)):
            value = text.skip(r"""\s*(?=[{\["']|\d+\s*[,}])""", at)
            yield from reader.assigned(value, label, is_code=True)
        elif self._starts_line and is_spaced:
            if not _is_sentence(text[at, min(at + 100, text.line(at)[1])], label):
                yield from reader.yaml(at, label)
        elif not _IN_PATH.search(self._before):
            span, end = reader.word(at)
            in_sentence = label < Label.PASSWORD and text.match(r"[a-z]+(?:-[a-z]+)? [a-z`]", at)
            is_line_number = not is_spaced and text[span].isdigit() and len(text[span]) < 5
            if span[1] < end or not (is_prose(text[span]) or in_sentence or is_line_number):
                is_code = self._before.endswith(("(", ", ")) and label < Label.PASSWORD
                yield from reader.assigned(at, label, is_code=is_code)

    def _in_table(self, join: re.Match[str]) -> Iterator[Span]:
        """Between bars, or after Megatron's row of dots."""
        if "." in join["table"] or self._starts_line or self._before.rstrip().endswith(("|", "\u2502")):
            yield from self._reader.assigned(join.end(), self._label, is_code=False, to_line_end=True)

    def _after_flag(self) -> Iterator[Span]:
        text = self._text
        value = next(arguments(self._reader, self._end), None)
        if value and not re.fullmatch(r"--[\w-]+(?:=.*)?|-\w", text[value]):
            is_word = text.plain[value[0] - 1] == " " and is_prose(text[value])
            yield from () if is_word else self._reader.literal(value, self._label)
        yield from self._default_argument()

    def _value_of_pair(self, key_start: int) -> Iterator[Span]:
        """The `value` beside a `name`, as Kubernetes and the clouds list variables."""
        reader = self._reader
        if attribute := self._text.match(r"""["']? +(?i:value)[=:]""", self._end):
            yield from reader.assigned(attribute.end(), self._label, is_code=False)
            return
        siblings = reader.structure.siblings(key_start)
        for at in filter(None, [siblings.pop(key, 0) for key in ("value", "val", "parametervalue", "default")]):
            row = reader.structure.row(at)
            is_yaml = row and row.value == at
            yield from reader.yaml(at, self._label) if is_yaml else reader.assigned(at, self._label, is_code=False)

    def _default_argument(self) -> Iterator[Span]:
        """add_argument("--token", default="value")"""
        group = self._reader.structure.group_around(self._start) if self._before.endswith(QUOTES) else None
        if group and "default" in group.values:
            yield from self._reader.expression(group.values.pop("default"), self._label)

    def _next_argument(self) -> Iterator[Span]:
        """getenv("HF_TOKEN", "value"), getenv("HF_TOKEN") or "value", and ("HF_TOKEN", "value")"""
        reader, text = self._reader, self._text
        if fallback := text.match(r"""["'](?:, *(?:None|""|''))?\)\s+or\s+""", self._end):
            yield from reader.expression(fallback.end(), self._label)
            return
        yield from self._default_argument()
        group = reader.structure.group_around(self._start)
        items = group.items if group and group.is_closed else []
        index = bisect_left(items, self._start, key=lambda item: item[1][0]) - 1
        if not group or not 0 <= index < len(items) - 1 or items[index + 1][0]:
            return
        bracket = group.bounds[0]
        is_default = _GETS_OR_SETS.search(text[max(0, bracket - 10), bracket])
        may_be_pair = index + 2 == len(items) and (
            text.plain[bracket] == "(" or not self._name.isalpha()
        )  # not columns
        for span in reader.expression(items[index + 1][1][0], self._label):
            is_name = _VARIABLE.fullmatch(text[span]) or is_prose(text[span]) or label_of(text[span]) > Label.WEAK
            if is_default or (may_be_pair and (is_unlike_a_word(text[span]) or not is_name)):
                yield span

    def _in_element(self) -> Iterator[Span]:
        """<password>value</password>"""
        if element := self._text.match(r"[^<>\n]{0,100}>\s{0,100}([^<\s][^<\n]*)\s{0,100}</", self._end):
            yield from self._reader.literal(element.span(1), self._label)

    def _in_sentence(self, verb: re.Match[str]) -> Iterator[Span]:
        """My password for the cluster is value."""
        span, end = self._reader.word(verb.end())
        is_quoted = span[1] < end
        value = self._text[span] if is_quoted else self._text[span].rstrip(".")
        is_stated = not verb[0].endswith(" to ") or "set to" in verb[0]
        is_odd_word = self._label == Label.PASSWORD and not is_prose(value) and not value.endswith(("ed", "ing", "ly"))
        if is_unlike_a_word(value) or (is_stated and (is_quoted or is_odd_word)):
            yield from self._reader.literal((span[0], span[0] + len(value)), self._label)

    def _after_space(self) -> Iterator[Span]:
        """ENV HF_TOKEN value, `aws configure set`, a line of .netrc, or a row of two columns."""
        reader, text, name, before = self._reader, self._text, self._name, self._before
        gap = text.match(r"""["']?(?:(?:[ \t]|\\ ?\n)+|(?P<list>,\s*))""", self._end)
        if not gap:
            return
        span, end = reader.word(gap.end())
        is_last = bool(text.match(r" {0,20}(?:\n|$)", end))
        is_variable = name.isupper() or bool(re.search("[_.-]", name))
        is_netrc = name == "password" and bool(_IN_NETRC.search(before))
        is_row = (
            self._starts_line and is_last and (len(gap[0]) > 1 or gap[0] == "\t" or is_variable or name == "password")
        )
        if gap["list"]:
            if self._starts_line and is_last and is_variable and _stands_out(text[span]):  # CSV
                yield from reader.literal(span, self._label)
        elif _SETS.search(before) and (is_variable or is_last) and not is_prose(text[span]):
            yield from reader.assigned(gap.end(), self._label, is_code=False, to_line_end=before.endswith("ENV "))
        elif is_netrc or is_row:
            yield from reader.argument(gap.end(), self._label)
        elif _KEY_IN_PROSE.fullmatch(text[span]) or (
            (self._label == Label.PASSWORD or "_" in name) and (_stands_out(text[span]) or span[1] == end - 1)
        ):
            yield from reader.literal((span[0], span[1] - text[span].endswith(".")), self._label)


def in_login_call(reader: ValueReader, bracket: int) -> Iterator[Span]:
    """The last positional argument, or the `key`, of `login(...)` or `HTTPBasicAuth(...)`."""
    if group := reader.structure.group_at(bracket):
        positional = [span[0] for key, span in group.items if not key]
        for at in filter(None, [*positional[-1:], group.values.get("key")]):
            yield from reader.expression(at, Label.SECRET)


def in_kubernetes_secret(reader: ValueReader, key_start: int) -> Iterator[Span]:
    """All values under `data` and `stringData` in the mapping that has the key at `key_start`."""
    siblings = reader.structure.siblings(key_start)
    for at in filter(None, [siblings.pop(key, 0) for key in ("data", "stringdata")]):
        yield from reader.yaml(at, Label.PASSWORD, is_all_secret=True)


def _stands_out(value: str) -> bool:
    return is_unlike_a_word(value) and not re.match(r"-|\w+=[^=]", value)


def _is_sentence(value: str, label: Label) -> bool:
    """As after `token:` in a docstring or a message."""
    words = value.partition(" #")[0].split()
    return len(words) > 1 and is_prose(words[0]) and (label < Label.PASSWORD or sum(map(is_prose, words)) > 1)
