"""Runs every way of finding secrets on a text, and again on what its quoted strings hold."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ddpdoctor.bundle.redact.secrets import commands, labelled, nearby, patterns
from ddpdoctor.bundle.redact.secrets.formats import Formats
from ddpdoctor.bundle.redact.secrets.labels import STEMS, Label, label_of
from ddpdoctor.bundle.redact.secrets.looks import is_unlike_a_word, may_be_secret
from ddpdoctor.bundle.redact.secrets.text import Span, Text, Unescaped
from ddpdoctor.bundle.redact.secrets.values import ValueReader
from ddpdoctor.read.literals import LiteralSearch

MAX_DEPTH = 5  # of strings in strings
MAX_REFERENCES = 50
LONGEST_NAME = 100
SHORT_GAP = 8  # between a label and its value, which can hold no other label with a value

_STEMS = {stem: re.compile(f"{stem}{following}".encode()) for stem, following in STEMS.items()}
_NAME_CHARACTERS = b"abcdefghijklmnopqrstuvwxyz0123456789_.-"
_NAME_REST = re.compile(rb"(?:[\w.-]{0,%d}\w)?" % LONGEST_NAME)
_WORD_BEFORE = re.compile(r"(?i)\b(?:[a-z]+ |m?s/)$")
_UNSET = re.compile(rb"""["']?[:=] ?(?:null|none)(?:[,)}]\s|\}?\n)""")  # the usual case, which needs no reading
_LOGIN_CALLS = ("login(", "auth(")
_KUBERNETES = ("secret", "stringdata", "opaque")
_KUBERNETES_SECRET = re.compile(r"""\b(?:kind["']?: *["']?Secret\b(?!\w)|type["']?: *["']?Opaque\b|stringData["']?:)""")
_ESCAPED = re.compile(r"""[ =:]{0,4}(?:\\+["']|&(?:quot|#3[49]|#x27);|%(?:22|3[AD]))""")
_RECORD = re.compile(r'(?m)^\{[^\n]{0,300}?"(?i:log|message|msg|text|line)": ?"([^"\\\n]*(?:\\.[^"\\\n]*)*)"')


class Secret(NamedTuple):
    start: int
    end: int
    value: str  # without the escapes that it has in the text


def in_order(secrets: Iterable[Secret]) -> list[Secret]:
    """And with none overlapping another."""
    merged: list[Secret] = []
    for secret in sorted(secrets, key=lambda each: (each.start, -each.end)):
        if not merged or secret.start >= merged[-1].end:
            merged.append(secret)
        elif secret.end > merged[-1].end:
            merged.append(secret._replace(start=merged[-1].end))
    return merged


class SecretFinder:
    def __init__(self, formats: Formats) -> None:
        self._formats = formats
        literals = {*STEMS, *formats, *commands.COMMANDS, *commands.INPUT_LITERALS, *_LOGIN_CALLS, *_KUBERNETES}
        literals.update(*(search.literals for search in patterns.PATTERNS), ["private key", "putty-user"])
        self._literals = LiteralSearch(sorted(literals))

    def find(self, raw: str) -> list[Secret]:
        """None holds the end of a line."""
        return in_order(self._find(Text(raw), 0))

    def _find(self, text: Text, depth: int) -> Iterator[Secret]:
        present = set(self._literals.present_in(text.lowered))
        search = _Search(text, present, is_last=depth == MAX_DEPTH)
        for span in {
            *search.by_syntax(),
            *search.by_pattern(),
            *self._by_format(text, present),
            *search.random.unlabelled(),
        }:
            yield from (
                Secret(*part, text.raw[part[0] : part[1]]) for part in text.split_lines(span) if part[0] < part[1]
            )
        if not search.strings:
            return
        inner = [Unescaped(text, _without_overlaps(search.strings), "\n\0\n")]
        # A collector makes a record of each line, so a label and its value may be in two.
        if not depth and len(records := [found.span(1) for found in _RECORD.finditer(text.plain)]) > 1:
            inner.append(Unescaped(text, records, "\n"))
        for strings in inner:
            for start, end, value in self._find(strings.text, depth + 1):
                if "\0" not in value:
                    yield Secret(strings.origin(start), strings.origin(end), value)

    def _by_format(self, text: Text, present: set[str]) -> Iterator[Span]:
        for start in present.intersection(self._formats):
            end = 0
            for prefix in re.finditer(re.escape(start.encode()), text.lowered):
                at = prefix.start()
                for pattern in self._formats[start] if at >= end else ():
                    if (found := pattern.match(text.raw, at)) and _starts_word(text, at):
                        end = found.end()
                        yield found.span()


class _Search:
    """One text's search. `strings` collects those of its strings that need a search of their own."""

    def __init__(self, text: Text, present: set[str], *, is_last: bool) -> None:
        self._text, self._present, self._is_last = text, present, is_last
        self._reader = ValueReader(text)
        self.random = nearby.RandomStrings(text)
        self.strings: set[Span] = set()

    def by_syntax(self) -> Iterator[Span]:
        yield from self._labelled()
        yield from self._in_commands()
        reader, text = self._reader, self._text
        for literal in self._present.intersection(_LOGIN_CALLS):
            for call in re.finditer(re.escape(literal.encode()), text.lowered):
                if not self._is_in_string(call.span()):
                    yield from labelled.in_login_call(reader, call.end() - 1)
        for line in text.lines_with(self._present.intersection(_KUBERNETES)):
            for key in _KUBERNETES_SECRET.finditer(text.plain, *line):
                yield from labelled.in_kubernetes_secret(reader, key.start())
        yield from self._referenced()

    def by_pattern(self) -> Iterator[Span]:
        text = self._text
        found = [
            each
            for search in patterns.PATTERNS
            for line in text.lines_with(self._present.intersection(search.literals))
            for each in search.pattern.finditer(text.raw, *line)
        ]
        if any(word in text.raw for word in patterns.OTHER_SCRIPTS):
            found += patterns.AFTER_OTHER_SCRIPT.finditer(text.plain)
        for each in found:
            is_escaped = "\\" in each[0] or text.raw.startswith("\\", each.end())
            if is_escaped and self._is_in_string(each.span("found"), whole=True):
                continue
            if may_be_secret(each["found"], Label.PASSWORD):
                yield each.span("found")
        if not self._present.isdisjoint(["private key", "putty-user"]):
            yield from patterns.in_private_keys(text)

    def _labelled(self) -> Iterator[Span]:
        reader, done = self._reader, 0
        for name, label in self._labels():
            if name[0] < done:
                continue
            spans = list(self.random.near(name, label))
            if label >= Label.SECRET and not _UNSET.match(self._text.lowered, name[1]):
                spans += nearby.around_label(self._text, name, label)
                if not self._is_in_string(name):
                    spans += labelled.LabelledValue(reader, name, label).secrets()
                spans += reader.take_tangled()
            for start, end in spans:
                done = max(done, end) if start - name[1] < SHORT_GAP else done
                yield start, end

    def _labels(self) -> Iterator[tuple[Span, Label]]:
        text, end = self._text, 0
        stems = self._present.intersection(_STEMS)
        for at in sorted(found.start() for stem in stems for found in _STEMS[stem].finditer(text.lowered)):
            if at < end:
                continue
            before = text.lowered[max(end, at - LONGEST_NAME) : at]
            start = at - len(before) + len(before.rstrip(_NAME_CHARACTERS))
            start += start < at and text.raw[start - 1 : start + 1] in ("\\n", "\\t")
            end = _NAME_REST.match(text.lowered, at).end()  # type: ignore[union-attr]
            name = text.raw[start:end]
            if name.lower() in ("key", "keys", "token", "pass"):  # API key, unexpected token, ms/token
                word = _WORD_BEFORE.search(text.raw, max(0, start - 15), start)
                name = f"{word[0]}{name}".lower() if word else name
            if label := label_of(name):
                yield (start, end), label

    def _in_commands(self) -> Iterator[Span]:
        text = self._text
        for program in self._present.intersection(commands.COMMANDS):
            for found in re.finditer(rb"%s(?=[\s,\"'\\])" % program.encode(), text.lowered):
                if _starts_word(text, found.start()) and not self._is_in_string(found.span()):
                    yield from commands.in_command(self._reader, commands.COMMANDS[program], found.end())
        for line in text.lines_with(self._present.intersection(commands.INPUT_LITERALS)):
            for pattern, read in ((commands.ECHO, commands.echoed), (commands.HEREDOC, commands.in_heredoc)):
                for start in pattern.finditer(text.plain, *line):
                    yield from () if self._is_in_string(start.span(), whole=True) else read(self._reader, start)

    def _referenced(self) -> Iterator[Span]:
        """The values of the variables that a labelled one is set from, as in `K=...; export HF_TOKEN=$K`."""
        names = sorted(name for name in self._reader.references if label_of(name) < Label.SECRET)[:MAX_REFERENCES]
        if not names:
            return
        any_name, done = "|".join(map(re.escape, names)), 0
        for found in re.finditer(rf"(?<![\w.-])(?:{any_name})(?:: str)? ?= ?|&(?:{any_name}) +", self._text.plain):
            if found.start() >= done and not self._text.string_around(found.start()):
                done = self._reader.word(found.end())[1]
                spans = self._reader.assigned(found.end(), Label.SECRET, is_code=" " in found[0])
                yield from (span for span in spans if is_unlike_a_word(self._text[span]))

    def _is_in_string(self, span: Span, *, whole: bool = False) -> bool:
        """Whether what follows `span` is left to the search of the string that it is in."""
        text = self._text
        if self._is_last:
            return False
        string = text.string_around(span[0])
        if not string and _ESCAPED.match(text.raw, span[1]):  # a string whose start was cut off
            self.strings.add(text.line(span[0]))
        if string and (string != span or whole):
            self.strings.add(string)
        return bool(string and (span[1] < string[1] or whole))


def _starts_word(text: Text, at: int) -> bool:
    """After `\\n` in a string too."""
    return not text.lowered[max(0, at - 1) : at].isalnum() or text.raw[max(0, at - 2) : at] in ("\\n", "\\t", "\\r")


def _without_overlaps(spans: set[Span]) -> Iterator[Span]:
    end = 0
    for span in sorted(spans, key=lambda each: (each[0], -each[1])):
        if span[0] >= end:
            end = span[1]
            yield span
