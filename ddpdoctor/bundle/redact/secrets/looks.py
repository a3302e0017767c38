"""What a value looks like: a random key, or a reference, placeholder, path or word, which is no secret."""

from __future__ import annotations

import re

from ddpdoctor.bundle.redact.secrets.labels import Label, label_of
from ddpdoctor.bundle.redact.words import ORDINARY

SHORTEST_RANDOM = 16
SHORTEST_NUMBER = 7  # digits; a shorter number after `token` is its place in a vocabulary
LONGEST_WORDLIKE_RUN = 3.2  # the mean length of a run of one kind of character: 2 in base64, over 4 in names

_UUID = re.compile(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_RUN = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_PATH_WORD = re.compile(r"(?:^|/)[a-z_-]{3,}(?=/|$)")
_NO_VALUE = re.compile(
    r"(?i)none|null|nil|true|false|yes|no|on|off|n/a|[01~]|str|string|bytes|bool|int|any|unset|not set|undefined"
    r"|secret-\d+|\W{0,3}|[*x.\u2022#]+|\W?(?:redacted|hidden|masked|withheld|filtered)\W?|-----(?:BEGIN|END)[A-Z ]*-*"
    r"|(?:bearer|basic|token) ?|%s|%\(\w+\)s|%[a-z_]+%|(?-i:\[[A-Z]{3,5}\])|\$?\{\{[^{}]*\}\}|\$\([^()]*\)"
)
_PLACEHOLDER = re.compile(r"<(?:[A-Za-z_ |/.-]*\d?\|?|[a-z]+ [^<>]*)>|\{[A-Za-z_.]*(?:\[[^\]]*\]|\([\w.]*\)|![rs])?\}")
_VARIABLE = r"(?:[A-Z]+\d?(?:_[A-Z\d]+)*|[a-z]+(?:_[a-z\d]+)*|\d)"
_REFERENCES = re.compile(rf"(?:[:_-]?(?:\${_VARIABLE}|\$\{{[^{{}}]*\}}))+")
_PATH = re.compile(
    r"(?:~|\.\.?|\$\w+|\$\{\w+\}|/[\w.-]+|[A-Z]:|[a-z]{2,5}:/)[/\\][\w./\\${}-]*|/(?:tmp|root|app|secrets?|workspace|data)"
    r"|[\w./-]+\.(?:py|sh|json|ya?ml|txt|pem|key|crt|env|cfg|conf|ini|toml)"
)
# Words that follow a label in messages and prose.
_PROSE = ORDINARY | frozenset(
    """it its this that these those was were are be been has have had does did do can cannot could must should would if
    when but so then than there here you your my our their we i please see use set get got still now also only just
    same different correct incorrect wrong right valid invalid bad good fine ok okay empty blank missing required
    expected needed provided given found denied expired revoked rejected accepted stored saved unable unknown too very
    being permission successful success passed optional enabled disabled read write fine-grained finegrained
    authentication login prompt manager reset changed already always never definitely probably available""".split()  # noqa: SIM905
)


def is_random(value: str) -> bool:
    if _UUID.fullmatch(value):
        return True
    parts = re.findall(r"[A-Za-z0-9]+", value)
    longest = max(parts, key=len, default="")
    if len(value) < SHORTEST_RANDOM or len(longest) < 10 or value.startswith("_Z"):  # C++'s mangled names
        return False
    if "/" in value and (len(_PATH_WORD.findall(value)) > 1 or value.islower()):
        return False
    if longest.islower() or longest.isupper():
        return len(longest) >= SHORTEST_RANDOM and len(re.findall(r"\d+", longest)) > 1
    letters = "".join(parts)
    return len(letters) < LONGEST_WORDLIKE_RUN * len(_RUN.findall(letters))


def is_prose(word: str) -> bool:
    return word.lower().rstrip(".,:;!?") in _PROSE


def is_unlike_a_word(value: str) -> bool:
    """Whether it can be told from prose with no help from the syntax."""
    mixed = re.search(r"[A-Za-z]", value) and re.search(r"[\d!@#$%^&*+]", value)
    return bool(mixed and len(value) >= 6 and " " not in value) or is_random(value)


def may_be_secret(value: str, label: Label, *, expands: bool = True) -> bool:
    """`expands` is false between single quotes, where a dollar sign is no reference."""
    value = value.strip()
    bare = value.rstrip("`.:)")  # at the end of a sentence, or of a signature
    if _NO_VALUE.fullmatch(value) or _NO_VALUE.fullmatch(bare) or _PLACEHOLDER.fullmatch(bare):
        return False
    if re.fullmatch(r"-?\d+(?:\.\d+)?(?:e-?\d+)?", value):
        return label == Label.PASSWORD or (value.isdigit() and len(value) >= SHORTEST_NUMBER)
    if is_random(value.strip("${}<>")) and not value.startswith("${"):
        return True
    is_name = re.fullmatch(r"\$?[A-Z_]+", value) and label_of(value) >= Label.TELLING  # --token HF_TOKEN
    # Where nothing is expanded, as in JSON, a password may start with a dollar sign.
    may_be_word = label == Label.PASSWORD and re.fullmatch(r"\$[a-z]{6,}", value) and label_of(value) < Label.TELLING
    is_reference = _REFERENCES.fullmatch(value) and (expands or value.startswith("${")) and not may_be_word
    return not (is_name or is_reference or _PATH.fullmatch(value))
