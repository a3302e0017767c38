"""Collects the names of hosts and users, and replaces every occurrence of them.

A host's stand-in keeps its number and its role, so `gpu[01-04]` still covers `gpu02`, and `x-worker-0` still belongs
to the job `x`. It depends only on the key and the name, so nodes that redact on their own agree.
"""

from __future__ import annotations

import re
from functools import cache

from ddpdoctor.bundle.redact.key import Key
from ddpdoctor.bundle.redact.occurrences import FILE_SUFFIXES, USER_PATTERNS, Kind
from ddpdoctor.bundle.redact.prefilter import any_of
from ddpdoctor.bundle.redact.words import GENERIC, GENERIC_LABELS, PUBLIC_SITES, TECHNICAL
from ddpdoctor.model.addresses import parse_address
from ddpdoctor.model.errors import InputError
from ddpdoctor.model.hostlist import expand_hosts
from ddpdoctor.model.text import node_ranges
from ddpdoctor.read.bundle_layout import HOST_STAND_IN
from ddpdoctor.read.names import CERTAIN_HOST, POSSIBLE_HOST

SHORTEST_USER = 3  # a shorter name is replaced only where it is plainly a user's
SHORTEST_HOST_PREFIX = 3  # `gpu01` makes a host of `gpu07`, but `n1` none of `n4`
KUBEFLOW_NAMESPACE = "kubeflow-user-"  # which tells the diagnosis that the pods have sidecars

_NAME = re.compile(r"(?=.*[a-z])[a-z0-9](?:[a-z0-9_.-]{0,251}[a-z0-9])?")
_FILE = re.compile(r".+\.(?:py|sh|txt|log|out|err|ya?ml|json|cpp|cc|h|so|pt|service|socket|slice|scope|timer|mount)")
_QUANTITY = re.compile(r"[\d.]+(?:e-?\d+|[a-z]{1,3})|0x[0-9a-f]+|\d[\d-]*t\d+")
_RANDOM = "[bcdfghjklmnpqrstvwxz2456789]"  # in what Kubernetes adds to a pod's name
_WITH_ROLE = re.compile(
    r"(.+?)(-(?:master|chief|worker|launcher|node|trainer|head|(?:dataset|model)-initializer)s?(?:-\d{1,5}){0,2}"
    rf"(?:-{_RANDOM}{{5}})?|(?:-\d{{1,4}}|-{_RANDOM}{{8,10}})?-(?!\d{{5}}){_RANDOM}{{5}})"
)
_NUMBERED = re.compile(r"(.*[a-z].*?)(?<!\d)(\d{1,7})")
_MAY_HOLD_RANGE = re.compile(r"\[\d+[,-]\d")
_RANGE = re.compile(r"(?<![\w.-])([A-Za-z][\w.-]{0,62}(?:\[\d[\d,-]{2,4000}\](?:[\w.-]{0,62}\w)?){1,3})")
_HEX_GROUPS = re.compile(r"(?:[0-9a-f]{1,4}:){1,6}:[0-9a-f:]*|(?:[0-9a-f]{1,4}:){4}[0-9a-f:]*")
_DEVICE = re.compile(r"(?:GPU|CPU|NIC)\d+")


class NameReplacer:
    def __init__(self, key: Key, vocabulary: frozenset[str], replaced: dict[str, dict[str, str]]) -> None:
        self._key, self._vocabulary, self._replaced = key, vocabulary, replaced
        self.kept: set[str] = set()  # hosts and users whose names are also words
        self._seen: set[tuple[Kind, str]] = set()
        self._hosts: set[str] = set()
        self._host_prefixes: set[str] = set()
        self._users: set[str] = set()
        self._users_in_context: set[str] = set()
        self._text_by_letters: dict[str, str] = {}
        self._pattern: re.Pattern[str] | None = None
        self._host = cache(self._host_stand_in)

    def learn(self, kind: Kind, text: str) -> None:
        if (kind, text) in self._seen:
            return
        self._seen.add((kind, text))
        self._pattern = None
        text = text.lower()
        if kind == "user":
            self._learn_user(text)
        elif kind == "login":
            self._learn_login(*text.rsplit("@", 1))
        else:
            for entry in _expanded(text):
                self._learn_entry(kind, entry)

    def is_host(self, name: str) -> bool:
        numbered = _NUMBERED.fullmatch(name.lower())
        return name.lower() in self._hosts or bool(numbered and numbered[1] in self._host_prefixes)

    def is_word(self, name: str) -> bool:
        words = re.split(r"[-_.]", name)
        is_lettered = len(words) > 1 and min(map(len, words)) == 1  # node-a
        return bool(TECHNICAL.fullmatch(name)) or (self._vocabulary.issuperset(words) and not is_lettered)

    def replace(self, text: str) -> str:
        if self._users_in_context:
            text = USER_PATTERNS.substitute(text, self._replace_user)
        if not (self._hosts or self._users):
            return text
        if not _MAY_HOLD_RANGE.search(text):
            return self._replace_names(text)
        pieces = _RANGE.split(text)
        return "".join(self._replace_range(p) if n % 2 else self._replace_names(p) for n, p in enumerate(pieces))

    def _learn_entry(self, kind: Kind, entry: str) -> None:
        user, _, name = entry.rpartition("@")
        name = name.partition(":")[0].rstrip(".") if name.count(":") < 2 else ""  # a port, or an IPv6 address
        name = re.sub(r"_\d+_\d+$", "", name)  # torchrun adds a process and a count
        if user:
            self._learn_user(user)
        if not _NAME.fullmatch(name) or _FILE.fullmatch(name) or _QUANTITY.fullmatch(name) or parse_address(name):
            return
        if (
            name in GENERIC
            or name.startswith("localhost.")
            or PUBLIC_SITES.fullmatch(name)
            or HOST_STAND_IN.match(name)
        ):
            return
        first, *domain = name.split(".")
        is_numbered = any(map(str.isdigit, first))
        if kind == "possible host" and not (is_numbered or "-" in first):
            return
        if self.is_word(name):
            self.kept.update([name] if kind == "hosts" and "_" not in name else [])
            return
        self._hosts.add(name)
        domains = (domain[start:] for start in range(len(domain) - 1))
        self._hosts.update(".".join(labels) for labels in domains if _is_identifying_domain(labels))
        if domain and (is_numbered or kind == "hosts"):
            self._learn_entry("hosts", first)
        elif role := _WITH_ROLE.fullmatch(name):
            self._learn_entry("domain", role[1])
        elif (numbered := _NUMBERED.fullmatch(name)) and len(numbered[1]) >= SHORTEST_HOST_PREFIX and not domain:
            self._host_prefixes.add(numbered[1])

    def _learn_login(self, user: str, host: str) -> None:
        host = re.sub(rf"{FILE_SUFFIXES}$", "", host)
        if not _FILE.fullmatch(host) and not re.fullmatch(r"if\d+|sha\d+|v?\d+(?:\.\d+){0,2}", host):
            self._learn_user(user)
            self._learn_entry("domain" if "." in host else "hosts", host)

    def _learn_user(self, name: str) -> None:
        if name in GENERIC or name.isdigit() or re.fullmatch(r"(?:user|secret)-(?:[b-z]{6}|\d+)", name):
            return
        if len(name) < SHORTEST_USER or self.is_word(name):
            self._users_in_context.add(name)
        else:
            self._users.add(name)

    def _replace_names(self, text: str) -> str:
        if self._pattern is None:
            names = any_of(self._hosts | self._users)
            numbered = rf"{any_of(self._host_prefixes)}\d{{1,7}}"
            self._pattern = re.compile(rf"(?<![a-z0-9])(?:{names}|{numbered})(?![a-z0-9])", re.IGNORECASE | re.ASCII)
        return self._pattern.sub(self._replace_name, text)

    def _replace_name(self, found: re.Match[str]) -> str:
        name = found[0].lower()
        if len(name) <= 4 and _is_false_match(found):
            return found[0]
        return self._host(name) if self.is_host(name) else self._user(name)

    def _replace_range(self, text: str) -> str:
        """Replaces a range such as `gpu[01-04]`, in the same notation if that still lists the right hosts."""
        hosts = _expanded(text.lower())
        if not any(self.is_host(host.partition(".")[0]) for host in hosts):
            return self._replace_names(text)
        stand_ins = [self._host(host) for host in hosts]
        ranges = text[text.index("[") :]
        same_form = stand_ins[0].rstrip("0123456789") + re.sub(r".*?(\d*)\[.*", r"\1", text) + ranges
        return same_form if _expanded(same_form) == stand_ins else ",".join(node_ranges(stand_ins))

    def _replace_user(self, found: re.Match[str]) -> str:
        name = found["found"].partition("@")[0]
        if name.lower() not in self._users_in_context:
            return found[0]
        start = found.start("found") - found.start()
        return found[0][:start] + self._user(name.lower()) + found[0][start + len(name) :]

    def _user(self, name: str) -> str:
        stand_in = f"user-{self._letters('user ' + name)}"
        self._replaced["user"][name] = stand_in
        return stand_in

    def _host_stand_in(self, name: str) -> str:
        first, *domain = name.split(".")
        labels = [label if label in GENERIC_LABELS else self._label(label) for label in (first, *domain)]
        if domain and domain[-1] not in GENERIC_LABELS and len(domain[-1]) <= 3:
            labels[-1] = "example"  # no stand-in may be a name that someone could own
        if (stand_in := ".".join(labels)) != name:
            self._replaced["host"][name] = stand_in
        return stand_in

    def _label(self, label: str) -> str:
        if label in GENERIC or label in self.kept:
            return label
        if label.startswith(KUBEFLOW_NAMESPACE):
            return KUBEFLOW_NAMESPACE + self._letters(label)
        if role := _WITH_ROLE.fullmatch(label):
            return (role[1] if self.is_word(role[1]) else self._label(role[1])) + role[2]
        if numbered := _NUMBERED.fullmatch(label):
            stem, ending = numbered[1][:-1] if numbered[1].endswith("-") else numbered[1] + "#", f"-{numbered[2]}"
        elif any(map(str.isdigit, label)) or CERTAIN_HOST.fullmatch(label):
            stem, ending = label + ".", "-0"
        else:
            stem, ending = label, ""
        letters = self._letters(stem)
        # A log that is named after the host must be taken for a node's just as surely as before.
        if CERTAIN_HOST.fullmatch(label):
            return f"host-{self._key.number(stem) % 10}{letters[1:]}{ending}"
        return f"{'host' if POSSIBLE_HOST.fullmatch(label) or not ending else 'job'}-{letters}{ending}"

    def _letters(self, text: str) -> str:
        letters = self._key.letters(text)
        while self._text_by_letters.setdefault(letters[1:], text) != text:
            letters = self._key.letters(letters)
        return letters


def _is_false_match(found: re.Match[str]) -> bool:
    """Whether a short name is here a device, a flag as in `srun -n2`, or a part of an IPv6 address."""
    name, before = found[0].lower(), found.string[max(0, found.start() - 40) : found.start()]
    if _DEVICE.fullmatch(found[0]) or (re.fullmatch(r"[a-z]\d+", name) and re.search(r"(?:^|\s)-$", before)):
        return True
    around = before + found.string[found.start() : found.end() + 40]
    return bool(re.fullmatch(r"[0-9a-f]+", name)) and any(name in each for each in _HEX_GROUPS.findall(around))


def _expanded(text: str) -> list[str]:
    try:
        return expand_hosts(text)
    except InputError:
        return []


def _is_identifying_domain(labels: list[str]) -> bool:
    return not GENERIC_LABELS.issuperset(labels[:-1]) and not re.fullmatch(
        r"(?:ac|co|com|edu|gov)\.\w\w", ".".join(labels)
    )
