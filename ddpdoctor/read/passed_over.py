"""Counts the files that were not read, by reason, and words that for reports and bundles."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from heapq import nsmallest
from typing import Literal

from ddpdoctor.model import PassedOver
from ddpdoctor.model.text import listing

Reason = Literal[
    "other",
    "launch",
    "code",
    "repository",
    "report",
    "docs",
    "tests",
    "data",
    "binary",
    "folder",
    "credentials",
    "secret",
]

# In the order of the report: first what the user is most likely to miss.
WORDING = {
    "other": "not like a job's output",
    "launch": "scripts and configs not tied to this run",
    "code": "code not shown to have run",
    "repository": "checked in with the source",
    "report": "ddpdoctor's own reports",
    "docs": "documentation and notes",
    "tests": "files of tests",
    "data": "data",
    "binary": "binary and not a log",
    "folder": "hidden, linked or installed",
    "credentials": "credentials",
    "secret": "the Kubernetes Secrets in",
}
MAX_NAMES = 20
MAX_CREDENTIAL_FILES = 100
NAMES_IN_A_LINE = 3
LINE_CHARACTERS = 60  # of names, unless the first alone is longer
NOTE_START = "Passed over, "
HOW_TO_READ = "To have one read, name it too: `ddpdoctor explain FOLDER FOLDER/FILE`"


class Tally:
    def __init__(self) -> None:
        self._counts: dict[str, int] = defaultdict(int)
        self._names: dict[str, list[str]] = defaultdict(list)
        self.credentials: list[str | bytes] = []  # each file's path, or else its start

    def add(self, reason: Reason, *names: str) -> None:
        self._add(reason, len(names), names)

    def add_credentials(self, name: str, path_or_start: str | bytes) -> None:
        """Redaction learns their secrets, since a log may show one without a label."""
        self.add("credentials", name)
        if len(self.credentials) < MAX_CREDENTIAL_FILES:
            self.credentials.append(path_or_start)

    def add_from(self, reason: Reason, folder: str, files: list[str]) -> None:
        """Quick for thousands of files, and for thousands of folders."""
        names = self._names[reason]
        self._counts[reason] += len(files)
        if len(names) < MAX_NAMES or folder.count("/") < names[-1].count("/"):
            names += [folder + file for file in nsmallest(MAX_NAMES, files)]

    def merge(self, group: PassedOver) -> None:
        self._add(group.reason, group.count, group.names)

    def groups(self) -> list[PassedOver]:
        """A reason from a later release comes last."""
        reasons = (reason for reason in dict.fromkeys([*WORDING, *self._counts]) if self._counts.get(reason))
        return [PassedOver(reason, self._counts[reason], _first(self._names[reason])) for reason in reasons]

    def _add(self, reason: str, count: int, names: Sequence[str]) -> None:
        self._counts[reason] += count
        self._names[reason] += names


def _first(names: list[str]) -> tuple[str, ...]:
    """Those nearest to the top."""
    return tuple(name for _, name in nsmallest(MAX_NAMES, [(name.count("/"), name) for name in names]))


class SavedGroup(str):
    """A group from a bundle's manifest, on its way among the notes."""

    group: PassedOver

    @classmethod
    def of(cls, group: PassedOver) -> SavedGroup:
        note = cls(describe(group))
        note.group = group
        return note


def take_saved_groups(notes: list[str], tally: Tally) -> None:
    for note in notes:
        if isinstance(note, SavedGroup):
            tally.merge(note.group)
    notes[:] = [note for note in notes if not isinstance(note, SavedGroup)]


def describe(group: PassedOver, most: int = NAMES_IN_A_LINE, characters: int = LINE_CHARACTERS) -> str:
    names = list(group.names[:most])
    while names[1:] and len(listing(names)) > characters:
        names.pop()
    more = f" and {group.count - len(names):,} more" if group.count > len(names) else ""
    return f"{WORDING.get(group.reason, group.reason)}: {listing(names)}{more}"


def passed_over_lines(groups: Sequence[PassedOver]) -> list[str]:
    can_be_read = any(group.reason not in ("binary", "credentials", "secret") for group in groups)
    return [*map(describe, groups), *[HOW_TO_READ] * can_be_read]


def passed_over_notes(groups: Sequence[PassedOver]) -> list[str]:
    """For places without a heading."""
    return [line if line == HOW_TO_READ else NOTE_START + line for line in passed_over_lines(groups)]


def other_notes(notes: Sequence[str]) -> list[str]:
    """For reports that have that heading."""
    return [note for note in notes if not note.startswith(NOTE_START) and note != HOW_TO_READ]
