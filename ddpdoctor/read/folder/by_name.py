"""Sorts the files of folders by their names, so that few of them need be opened."""

from __future__ import annotations

import os
import stat
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, filterfalse

from ddpdoctor.read.bundle_layout import INPUTS
from ddpdoctor.read.credentials import has_credentials_name
from ddpdoctor.read.folder import names
from ddpdoctor.read.folder.checked_in import CheckedIn
from ddpdoctor.read.folder.crowds import CROWD, may_be_output, thin_out
from ddpdoctor.read.folder.held import Held
from ddpdoctor.read.folder.listing import Folder, walk
from ddpdoctor.read.folder.names import Kind, Place
from ddpdoctor.read.names import ARCHIVE_SUFFIX
from ddpdoctor.read.passed_over import Reason, Tally
from ddpdoctor.read.record.names import is_temporary
from ddpdoctor.read.sources import File, unreadable_note

NEVER_READ: dict[Kind, Reason] = {"binary": "binary", "source": "code"}
MAY_HAVE_RUN: dict[Kind, Reason] = {"python": "code", "script": "launch", "config": "launch"}
BUNDLED = INPUTS.replace("/", os.sep)
SAMPLED: tuple[Kind, ...] = ("unknown", "table", "page", "config")


class ByName:
    def __init__(self, notes: list[str], passed_over: Tally) -> None:
        self._notes, self._passed_over = notes, passed_over
        self._closed: list[tuple[Folder, Kind, list[str]]] = []
        self.programs: list[Held] = []
        self.aside: list[Held] = []
        self.places: dict[str, Place | None] = {}  # by the folder's name
        self._unopened_programs = 0

    def files_to_open(self, root: str, prefix: str, named: Iterable[File]) -> list[File]:
        """Without those that the user `named`, which are read anyway."""
        real = [os.path.realpath(file.path) for file in named if file.path]
        folders = list(walk(root, prefix, real, self._notes, self._passed_over))
        usual = [folder for folder in folders if folder.place not in ("tests", "docs")]
        thinned = {kind: thin_out(usual, kind) for kind in SAMPLED}
        checked_in = CheckedIn(root)
        files = []
        for folder in folders:
            self.places[folder.name] = folder.place
            is_bundle = BUNDLED in folder.path and not folder.place
            opened = list(chain(*folder.files.values())) if is_bundle else self._sort(folder, thinned)
            for file in self._regular(folder, opened) if opened else ():
                if reason := _why_aside(file, folder.place, checked_in):
                    self.aside.append(Held(file.name, "unknown", reason, str(file.path)))
                else:
                    files.append(file)
        return files

    def last_resort(self, is_fixture: Callable[[str], bool]) -> Iterator[File]:
        """The unopened files that may be output. Slow for a large folder, but the alternative is to say nothing."""
        for folder, kind, files in self._closed:
            is_text = kind in ("unknown", "table") and folder.place in (None, "tests")
            if (kind == "log" or is_text) and not is_fixture(folder.name):
                chosen = {file for file in files if kind == "log" or _may_hold_output(folder.path + file, kind)}
                files[:] = [file for file in files if file not in chosen]
                yield from self._regular(folder, chosen)

    @property
    def unopened(self) -> int:
        return self._unopened_programs + sum(len(files) for _, _, files in self._closed)

    def count_the_rest(self) -> None:
        for folder, kind, files in self._closed:
            reason = NEVER_READ.get(kind) or folder.place or ("docs" if kind == "page" else "data")
            self._passed_over.add_from(reason, folder.name, files)

    def _sort(self, folder: Folder, thinned: dict[Kind, dict[str, list[str]]]) -> list[str]:
        opened: list[str] = []
        for kind, files in folder.files.items():
            if kind == "log" and (not folder.place or (folder.place == "data" and len(files) <= CROWD)):
                opened += files
            elif chosen := kind in thinned and thinned[kind].get(folder.name):
                opened += chosen
                self._leave_closed(folder, kind, list(filterfalse(set(chosen).__contains__, files)))
            elif kind in MAY_HAVE_RUN:
                self._leave_closed(folder, kind, files)
            else:
                self._closed.append((folder, kind, files))
        return opened

    def _leave_closed(self, folder: Folder, kind: Kind, files: list[str]) -> None:
        if kind not in MAY_HAVE_RUN or (folder.place == "data" and len(files) > CROWD):
            self._closed.append((folder, kind, files))
        else:
            self._unopened_programs += len(files)
            for file in sorted(files):
                if kind != "python" and has_credentials_name(file):
                    self._passed_over.add_credentials(folder.name + file, folder.path + file)
                else:
                    self.programs.append(Held(folder.name + file, kind, MAY_HAVE_RUN[kind], folder.path + file))

    def _regular(self, folder: Folder, files: Iterable[str]) -> Iterator[File]:
        for file in sorted(files):
            name, path = folder.name + file, folder.path + file
            if is_temporary(path):
                continue
            if has_credentials_name(name):
                self._passed_over.add_credentials(name, path)
                continue
            try:
                status = os.stat(path)
            except OSError as error:
                if os.path.lexists(path):  # else it is gone, as a running job's files come and go
                    self._notes.append(unreadable_note(name, error))
                continue
            if stat.S_ISREG(status.st_mode):
                yield File(name, path, status.st_size)
            elif stat.S_ISDIR(status.st_mode):
                self._passed_over.add("folder", f"{name}/")
            else:
                self._notes.append(f"{name}: skipped, not a regular file")


def _why_aside(file: File, place: Place | None, checked_in: CheckedIn) -> Reason | None:
    if ARCHIVE_SUFFIX.search(file.name):
        return "data" if place or names.is_data(file.name) else None
    kind = names.kind_of(file.name)
    may_be_log = kind == "log" or (kind == "unknown" and file.name.endswith(".txt"))
    return "repository" if may_be_log and checked_in.has(str(file.path), file.size) else None


def _may_hold_output(path: str, kind: Kind) -> bool:
    return bool(ARCHIVE_SUFFIX.search(path)) or path.endswith(".gz") or may_be_output(path, kind)
