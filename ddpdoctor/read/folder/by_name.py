"""Sorts the files of folders by their names, so that few of them need be opened."""

from __future__ import annotations

import os
import stat
from collections.abc import Callable, Iterable, Iterator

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

NEVER_READ: dict[Kind, Reason] = {"credentials": "credentials", "binary": "binary", "source": "code"}
MAY_HAVE_RUN: dict[Kind, Reason] = {"python": "code", "script": "launch", "config": "launch"}
SAMPLED: tuple[Kind, ...] = ("unknown", "table", "page", "config")


class ByName:
    def __init__(self, notes: list[str], passed_over: Tally) -> None:
        self._notes, self._passed_over = notes, passed_over
        self._closed: list[tuple[Folder, Kind, list[str]]] = []
        self.programs: list[Held] = []
        self.aside: list[Held] = []
        self.places: dict[str, Place | None] = {}  # by the folder's name
        self.unopened = 0

    def files_to_open(self, root: str, prefix: str, named: Iterable[File]) -> list[File]:
        """Without those that the user `named`, which are read anyway."""
        real = [os.path.realpath(file.path) for file in named if file.path]
        folders = list(walk(root, prefix, real, self._notes, self._passed_over))
        usual = [folder for folder in folders if folder.place not in ("tests", "docs")]
        thinned = {kind: thin_out(usual, kind) for kind in SAMPLED}
        checked_in = CheckedIn(root)
        files = []
        for folder in folders:
            for file in self._regular(folder, self._sort(folder, thinned)):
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
                chosen = {file for file in files if kind == "log" or _may_hold_output(folder.path + file)}
                files[:] = [file for file in files if file not in chosen]
                yield from self._regular(folder, chosen)

    def count_the_rest(self) -> None:
        for folder, kind, files in self._closed:
            self._passed_over.add_from(folder.place or ("docs" if kind == "page" else "data"), folder.name, files)

    def _sort(self, folder: Folder, thinned: dict[Kind, dict[str, list[str]]]) -> list[str]:
        self.places[folder.name] = folder.place
        is_bundle = not folder.place and INPUTS in folder.path.replace(os.sep, "/")
        opened: list[str] = []
        for kind, files in folder.files.items():
            is_usual_place = not folder.place or (folder.place == "data" and len(files) <= CROWD)
            if is_bundle or (kind == "log" and is_usual_place):
                opened += files
            else:
                chosen = thinned[kind].get(folder.name, []) if kind in thinned else []
                opened += chosen
                if len(chosen) < len(files):
                    self._leave_closed(folder, kind, list(set(files).difference(chosen)) if chosen else files)
        return opened

    def _leave_closed(self, folder: Folder, kind: Kind, files: list[str]) -> None:
        self.unopened += len(files)
        if kind in NEVER_READ:
            self._passed_over.add_from(NEVER_READ[kind], folder.name, files)
        elif kind not in MAY_HAVE_RUN or (folder.place == "data" and len(files) > CROWD):
            self._closed.append((folder, kind, files))
        else:
            for file in sorted(files):
                if kind != "python" and has_credentials_name(file):
                    self._passed_over.add("credentials", folder.name + file)
                else:
                    self.programs.append(Held(folder.name + file, kind, MAY_HAVE_RUN[kind], folder.path + file))

    def _regular(self, folder: Folder, files: Iterable[str]) -> Iterator[File]:
        for file in sorted(files):
            name, path = folder.name + file, folder.path + file
            if is_temporary(path):
                continue
            if has_credentials_name(name):
                self._passed_over.add("credentials", name)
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


def _may_hold_output(path: str) -> bool:
    return bool(ARCHIVE_SUFFIX.search(path)) or path.endswith(".gz") or may_be_output(path)
