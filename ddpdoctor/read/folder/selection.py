"""Chooses the files of folders and archives: first the job's output, then what that shows to have run."""

from __future__ import annotations

import os
import stat
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from ddpdoctor.read.bundle_layout import INPUTS, own_file_kind
from ddpdoctor.read.credentials import has_credentials_name, is_credentials
from ddpdoctor.read.encoding import decode, is_binary
from ddpdoctor.read.evidence import Evidence
from ddpdoctor.read.exports import JOB_OUTPUT, is_export
from ddpdoctor.read.folder import names
from ddpdoctor.read.folder.checked_in import CheckedIn
from ddpdoctor.read.folder.content import (
    OWN_REPORT,
    Text,
    is_json,
    is_log_export,
    is_structured_output,
    is_unknown_export,
)
from ddpdoctor.read.folder.crowds import CROWD, may_be_output, thin_out
from ddpdoctor.read.folder.held import Held, Holder, ends_of
from ddpdoctor.read.folder.listing import Folder, walk
from ddpdoctor.read.folder.names import Kind, Place
from ddpdoctor.read.folder.roots import Roots
from ddpdoctor.read.folder.texts import Texts
from ddpdoctor.read.logs import LogReader
from ddpdoctor.read.names import ARCHIVE_SUFFIX, is_code
from ddpdoctor.read.passed_over import Reason, Tally
from ddpdoctor.read.record.names import is_report, is_temporary, split_name
from ddpdoctor.read.sources import File, Unpacker, Visit, is_bundled, unreadable_note
from ddpdoctor.read.stream import Source

NEVER_READ: dict[Kind, Reason] = {"credentials": "credentials", "binary": "binary", "source": "code"}
MAY_HAVE_RUN: dict[Kind, Reason] = {"python": "code", "script": "launch", "config": "launch"}
SAMPLED: tuple[Kind, ...] = ("unknown", "table", "page", "config")
DATA_ARCHIVE_BYTES = 256 << 20  # a larger archive in a folder is given up ...
DATA_ARCHIVE_MEMBERS = 1000  # ... if so many of its first files give nothing


class _OnlyData(Exception):
    pass


class Selection:
    """Calls `visit` on the files that it chooses, and counts the others in `passed_over`."""

    def __init__(self, visit: Visit, reader: LogReader, unpacker: Unpacker, passed_over: Tally) -> None:
        self._visit, self._reader, self._unpacker, self._passed_over = visit, reader, unpacker, passed_over
        self._notes = unpacker.notes
        self._holder = Holder(passed_over)
        self._texts = Texts(reader)
        self._roots = Roots()
        self._programs: list[Held] = []  # code, scripts and configs
        self._aside: list[Held] = []  # where jobs seldom write
        self._writings: list[Held] = []  # notes and other texts that may be all that there is of a ticket
        self._unopened: list[tuple[Folder, Kind, list[str]]] = []
        self._places: dict[str, Place | None] = {}  # of the listed folders
        self._installed: set[str] = set()
        self._output: list[str] = []
        self._files = self._taken = 0
        self._is_project = self._reads_aside = False

    def list_folder(self, root: str, prefix: str, named: Iterable[File]) -> list[File]:
        """The files to offer. The others are settled by their names."""
        real = [os.path.realpath(file.path) for file in named if file.path]
        folders = list(walk(root, prefix, real, self._notes, self._passed_over))
        usual = [folder for folder in folders if folder.place not in ("tests", "docs")]
        thinned = {kind: thin_out(usual, kind) for kind in SAMPLED}
        files, checked_in = [], CheckedIn(root)
        for file in (file for folder in folders for file in self._sort(folder, thinned)):
            kind = names.kind_of(file.name)
            may_be_log = kind == "log" or (kind == "unknown" and file.name.endswith(".txt"))
            if may_be_log and file.path and checked_in.has(file.path, file.size):
                self._aside.append(Held(file.name, "log", "repository", file.path))
            else:
                files.append(file)
        return files

    def offer_file(self, file: File, on_read: Callable[[int], None]) -> None:
        taken, members = self._taken, 0

        def wants(member: str) -> bool:
            nonlocal members
            members += 1
            if members > DATA_ARCHIVE_MEMBERS and file.size > DATA_ARCHIVE_BYTES and self._taken == taken:
                raise _OnlyData
            return self.wants(member, file.name)

        try:
            self._unpacker.files_in(file, partial(self.offer, container=file.name), on_read, wants)
        except _OnlyData:
            self._passed_over.add("data", file.name)

    def wants(self, name: str, container: str) -> bool:
        """False if its name settles that a file is passed over. `container` names the file that was opened for it."""
        self._roots.add(name, container)
        inner = self._roots.inner(name)
        kind = names.kind_of(inner)
        if INPUTS in inner and not self._place(name):
            return True
        if installed := names.installed_folder(inner):
            folder = name.removesuffix(inner) + installed
            self._passed_over.add("folder", *{folder} - self._installed)
            self._installed.add(folder)
        elif kind in NEVER_READ:
            self._passed_over.add(NEVER_READ[kind], name)
        elif names.ENVIRONMENT_LINK.search(inner):
            self._passed_over.add("folder", name)
        elif ARCHIVE_SUFFIX.search(inner) and (place := self._place(name)) in ("tests", "docs"):
            self._passed_over.add(place or "data", name)
        else:
            return True
        self._files += 1
        return False

    def offer(self, source: Source, container: str) -> None:
        name = source.name
        if is_bundled(source) and not self._place(name):
            self._take(source, is_output=not is_code(name))
            return
        if not self.wants(name, container):
            return
        self._files += 1
        self._is_project |= bool(names.PROJECT_FILE.fullmatch(names.base_name(name)))
        inner = self._roots.inner(name)
        kind = names.kind_of(inner)
        if is_credentials(inner, source.head):
            self._passed_over.add("credentials", name)
        elif kind in ("python", "script"):
            self._programs += self._holder.hold(source, kind, MAY_HAVE_RUN[kind])
        elif (place := self._place(name)) and kind != "config" and not (place == "data" and kind == "log"):
            self._put_aside(source, kind, place)
        else:
            self._offer_by_content(source, kind)

    def finish_output(self, *, has_output: bool) -> None:
        """Decides on the oddly named texts, and if no output has shown up, looks in less likely places."""
        self._take_texts()
        with_output = {split_name(name)[0] for name in self._output}
        aside, self._aside, self._reads_aside = self._aside, [], True
        has_output |= bool(self._output)
        for held in aside:
            is_beside = split_name(held.name)[0] in with_output and held.reason != "repository"
            is_beside &= not names.is_data(held.name)
            if is_beside or not (has_output or self._is_fixture(held.name)):
                held.visit(partial(self.offer, container=held.name), self._unpacker)
            else:
                self._aside.append(held)
        if not (has_output or self._output):
            self._open_the_rest()
        self._take_texts()
        if not (has_output or self._output):
            self._take_writings()

    def finish(self, evidence: Evidence, *, has_output: bool) -> None:
        if self._programs:
            from ddpdoctor.read.folder.shown import Shown
            from ddpdoctor.read.folder.used import used_programs

            for held in self._programs:
                held.folders = self._roots.folders(held.name)
            shown = Shown(evidence, self._roots.folders, has_output=has_output or bool(self._output))
            used = used_programs(self._programs, shown, self._reader)
            for held in used:
                held.visit(self._take_program, self._unpacker)
            self._programs = [held for held in self._programs if held not in used]
        left: dict[Reason, list[str]] = {}
        for held in (*self._programs, *self._aside, *self._writings):
            left.setdefault(held.reason, []).append(held.name)
        for folder, kind, files in self._unopened:
            reason: Reason = folder.place or ("docs" if kind == "page" else "data")
            self._passed_over.add_from(reason, folder.name, files)
        for why, own in left.items():
            self._passed_over.add_many(why, own)

    def _sort(self, folder: Folder, thinned: dict[Kind, dict[str, list[str]]]) -> Iterator[File]:
        self._places[folder.name] = folder.place
        is_bundle = INPUTS in folder.path.replace(os.sep, "/") and not folder.place
        opened: list[str] = []
        for kind, files in folder.files.items():
            if is_bundle:
                opened += files
            elif kind in NEVER_READ:
                self._files += len(files)
                self._passed_over.add_from(NEVER_READ[kind], folder.name, files)
            elif kind == "log" and not (folder.place and (folder.place != "data" or len(files) > CROWD)):
                opened += files
            else:
                chosen = thinned[kind].get(folder.name, []) if kind in thinned else []
                opened += chosen
                self._leave_closed(folder, kind, list(set(files).difference(chosen)) if chosen else files)
        for file in sorted(opened):
            yield from self._to_open(folder.name + file, folder.path + file, folder.place)

    def _leave_closed(self, folder: Folder, kind: Kind, files: list[str]) -> None:
        self._files += len(files)
        if kind not in MAY_HAVE_RUN or (kind == "config" and folder.place == "data" and len(files) > CROWD):
            self._unopened += [(folder, kind, files)] * bool(files)
            return
        self._is_project |= "setup.py" in files
        for file in sorted(files):
            if kind != "python" and has_credentials_name(file):
                self._passed_over.add("credentials", folder.name + file)
            else:
                self._programs.append(Held(folder.name + file, kind, MAY_HAVE_RUN[kind], folder.path + file))

    def _to_open(self, name: str, path: str, place: Place | None) -> Iterator[File]:
        if is_temporary(path.replace(os.sep, "/")):
            return
        if has_credentials_name(name):
            self._passed_over.add("credentials", name)
            return
        try:
            status = os.stat(path)
        except OSError as error:
            if os.path.lexists(path):  # else it is gone, as a running job's files come and go
                self._notes.append(unreadable_note(name, error))
            return
        if stat.S_ISDIR(status.st_mode):
            self._passed_over.add("folder", f"{name}/")
        elif not stat.S_ISREG(status.st_mode):
            self._notes.append(f"{name}: skipped, not a regular file")
        elif ARCHIVE_SUFFIX.search(name) and not self._reads_aside and (place or names.is_data(name)):
            self._aside.append(Held(name, "unknown", "data", path))
        else:
            yield File(name, path, status.st_size)

    def _place(self, name: str) -> Place | None:
        if self._reads_aside:
            return None
        folder = name[: name.rfind("/") + 1]
        return self._places[folder] if folder in self._places else names.place_of_file(self._roots.inner(name))

    def _is_fixture(self, name: str) -> bool:
        return self._is_project and bool(names.FIXTURES.search(self._roots.inner(name).lower()))

    def _put_aside(self, source: Source, kind: Kind, place: Place) -> None:
        is_of_a_job = kind in ("log", "ticket") or (place != "docs" and kind in ("unknown", "table"))
        if is_of_a_job and (kind in ("log", "ticket") or self._shows_output(source)):
            self._aside += self._holder.hold(source, kind, place, otherwise=self._take)
        else:
            self._passed_over.add(place, source.name)

    def _shows_output(self, source: Source) -> bool:
        if _is_output_by_form(source):
            return True
        return not is_binary(source) and not is_json(decode(source.head)) and Text(ends_of(source)).is_output

    def _offer_by_content(self, source: Source, kind: Kind) -> None:
        name, head = source.name, decode(source.head)
        is_data = names.is_data(name) and not self._reads_aside
        if kind in ("manual", "notes"):
            self._writings += self._holder.hold(source, kind, "docs")
        elif kind != "log" and OWN_REPORT.match(head) and not is_report(name, head):
            self._writings += self._holder.hold(source, "manual", "report")
        elif own_file_kind(source.head) or (not is_data and _is_output_by_form(source)):
            self._take(source)
        elif kind == "config":
            self._programs += self._holder.hold(source, kind, "launch")
        elif is_binary(source) and not is_export(name, source.head):
            self._offer_binary(source, kind)
        elif kind == "log":
            self._offer_log(source)
        elif kind == "ticket" and not any(map(str.isdigit, names.base_name(name))):
            self._take(source, is_output=Text(ends_of(source)).is_output)
        elif names.base_name(name).startswith("."):
            self._passed_over.add("folder", name)
        elif is_data and kind != "page":
            self._put_aside(source, "unknown", "data")
        elif kind == "page" or not (is_json(head) or name.lower().endswith((".csv", ".tsv", ".xml"))):
            self._offer_text(source, kind)
        elif is_unknown_export(head):  # its reader says that it is not understood
            self._take(source)
        elif JOB_OUTPUT.search(head):
            self._writings += self._holder.hold(source, kind, "other")
        else:
            self._passed_over.add("data", name)

    def _offer_binary(self, source: Source, kind: Kind) -> None:
        """A log in an unknown encoding looks binary, and its reader says so."""
        if kind in ("log", "ticket") or (kind == "unknown" and names.HINT.search(names.base_name(source.name))):
            self._take(source, is_output=False)
        else:
            self._passed_over.add("binary", source.name)

    def _offer_log(self, source: Source) -> None:
        """A name such as `experiment_log.txt` or `data/node1.txt` is less sure than `.log`."""
        if source.name.lower().endswith(".txt"):
            text = Text(ends_of(source))
            if text.is_advice or (self._place(source.name) and not text.is_output):
                self._writings += self._holder.hold(source, "notes", self._place(source.name) or "docs")
                return
        self._take(source, is_output=bool(source.head.strip()))

    def _offer_text(self, source: Source, kind: Kind) -> None:
        text = Text(ends_of(source))
        if kind == "page":
            if text.is_letter or (text.begins_as_output and text.is_output):
                self._take(source, is_output=text.is_output)
            else:
                self._writings += self._holder.hold(source, kind, "docs")
        elif not text.is_surely_output and (program := text.kind_of_program):
            self._programs += self._holder.hold(source, program, MAY_HAVE_RUN[program])
        elif self._texts.is_full and not text.is_output:
            self._passed_over.add("data", source.name)
        else:
            reason: Reason = "data" if kind == "table" else "docs" if text.is_advice else "other"
            for held in self._holder.hold(source, kind, reason, otherwise=self._take if text.is_output else None):
                self._texts.add(held, text)

    def _take_texts(self) -> None:
        for held, verdict in self._texts.decide():
            if verdict == "data":
                self._passed_over.add("data", held.name)
            elif verdict == "other":
                self._writings.append(held)
            else:
                held.visit(self._take if verdict == "output" else self._take_program, self._unpacker)

    def _open_the_rest(self) -> None:
        """Slow for a large folder, but the alternative is to say nothing."""
        for folder, kind, files in self._unopened:
            if self._is_fixture(folder.name):
                continue
            if kind == "log" or (kind in ("unknown", "table") and folder.place in (None, "tests")):
                quick = files[:] if kind == "log" else [file for file in files if _may_be_output(folder, file)]
                files[:] = set(files).difference(quick)
                for file in sorted(quick):
                    for each in self._to_open(folder.name + file, folder.path + file, None):
                        self.offer_file(each, lambda _: None)

    def _take_writings(self) -> None:
        """In a project's tree only those that show a job's output. A manual only if there is nothing else at all."""
        writings, self._writings = self._writings, []
        for held in writings:
            if held.kind == "manual" or held.reason == "data":
                is_read = self._files == 1
            else:
                text = Text(held.ends)
                is_few = len(writings) <= CROWD // 5 and not self._is_project
                is_read = self._files == 1 or (not text.is_advice and (text.is_surely_output or is_few))
            if is_read:
                held.visit(self._take if Text(held.ends).is_output else self._take_program, self._unpacker)
            else:
                self._writings.append(held)

    def _take(self, source: Source, *, is_output: bool = True) -> None:
        self._taken += 1
        self._output += [source.name] * is_output
        self._visit(source)

    def _take_program(self, source: Source) -> None:
        if is_credentials(source.name, source.head):
            self._passed_over.add("credentials", source.name)
        else:
            self._take(source, is_output=False)


def _is_output_by_form(source: Source) -> bool:
    return is_structured_output(source.name, source.head) or is_log_export(source.name, source.head)


def _may_be_output(folder: Folder, file: str) -> bool:
    return bool(ARCHIVE_SUFFIX.search(file)) or file.endswith(".gz") or may_be_output(folder.path + file)
