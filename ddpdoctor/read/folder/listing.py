"""Lists a folder by the names alone, since a call for each of 50,000 files would take longer than the diagnosis."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from ddpdoctor.read.bundle_layout import DRAFT_PREFIX
from ddpdoctor.read.folder.names import INSTALLED, KIND_OF_SUFFIX, Kind, Place, is_hidden, place_of
from ddpdoctor.read.passed_over import Tally
from ddpdoctor.read.sources import unreadable_note

ENVIRONMENT_FOLDERS = frozenset(("bin", "lib", "lib64", "include", "share", "etc", "man", "Lib", "Scripts"))


class Folder(NamedTuple):
    name: str  # as reports show it, with a final slash unless it is empty
    path: str  # with a final separator
    top: str  # the first folder of its name, below the one that was given
    place: Place | None
    files: dict[Kind, list[str]]  # by what their suffixes say


def walk(root: str, prefix: str, named: Collection[str], notes: list[str], passed_over: Tally) -> Iterator[Folder]:
    """Each folder before those inside it. `named` are real paths to leave out, because they are read anyway."""
    pending: list[tuple[str, str, Place | None]] = [(prefix, os.path.join(os.path.realpath(root), ""), None)]
    named_in: dict[str, set[str]] = defaultdict(set)
    for folder, file in map(os.path.split, named):
        named_in[os.path.join(folder, "")].add(file)
    while pending:
        name, path, place = pending.pop()
        try:
            folders, files = _entries(path)
        except OSError as error:
            notes.append(unreadable_note(name.rstrip("/") or root, error))
            continue
        is_environment = "conda-meta" in folders or "pyvenv.cfg" in files
        if is_environment and name != prefix:
            passed_over.add("folder", name)
            continue
        if name != prefix and name.endswith("test/") and any(file.startswith("test_") for file in files):
            place = place or "tests"  # else `test` may be the name of a run
        for folder in sorted(folders, reverse=True):
            if folder.startswith(DRAFT_PREFIX) or folder == "__pycache__":
                continue
            if is_hidden(folder) or folder in INSTALLED or (is_environment and folder in ENVIRONMENT_FOLDERS):
                passed_over.add("folder", f"{name}{folder}/")
            else:
                inner = place if place in ("tests", "docs") else place_of(folder) or place
                pending.append((f"{name}{folder}/", f"{path}{folder}{os.sep}", inner))
        if path in named_in:
            files = [file for file in files if file not in named_in[path]]
        if files:
            yield Folder(name, path, name[len(prefix) :].partition("/")[0], place, _by_kind(files))


def _entries(path: str) -> tuple[list[str], list[str]]:
    """A link counts as a file, whatever it leads to."""
    folders: list[str] = []
    files: list[str] = []
    with os.scandir(path) as entries:
        for entry in entries:
            (folders if entry.is_dir(follow_symlinks=False) else files).append(entry.name)
    return folders, files


def _by_kind(files: list[str]) -> dict[Kind, list[str]]:
    by_kind: dict[Kind, list[str]] = defaultdict(list)
    for file in files:
        by_kind[_KINDS[file[file.rfind(".") :]]].append(file)
    return by_kind


class _Kinds(dict[str, Kind]):
    """By the suffix with its dot, in any case."""

    def __missing__(self, suffix: str) -> Kind:
        return KIND_OF_SUFFIX.get(suffix[1:].lower(), "unknown")


_KINDS = _Kinds({f".{suffix}": kind for suffix, kind in KIND_OF_SUFFIX.items()})
