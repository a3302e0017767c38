"""Chooses the files of folders and archives: first the job's output, then what that shows to have run."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from functools import partial

from ddpdoctor.read.bundle_layout import INPUTS
from ddpdoctor.read.credentials import is_credentials
from ddpdoctor.read.evidence import Evidence
from ddpdoctor.read.folder import names
from ddpdoctor.read.folder.by_name import NEVER_READ, ByName
from ddpdoctor.read.folder.content import Text
from ddpdoctor.read.folder.held import Held, Holder
from ddpdoctor.read.folder.names import Place
from ddpdoctor.read.folder.roots import Roots
from ddpdoctor.read.folder.siblings import Siblings
from ddpdoctor.read.folder.verdict import judge
from ddpdoctor.read.logs import LogReader
from ddpdoctor.read.names import ARCHIVE_SUFFIX, is_code
from ddpdoctor.read.passed_over import Reason, Tally
from ddpdoctor.read.record.names import split_name
from ddpdoctor.read.sources import File, Unpacker, Visit, is_bundled
from ddpdoctor.read.stream import Source

DATA_ARCHIVE_BYTES = 256 << 20  # a larger archive in a folder is given up ...
DATA_ARCHIVE_MEMBERS = 1000  # ... if so many of its first files give nothing
FEW_WRITINGS = 20  # as many as a ticket may have


class _OnlyData(Exception):
    pass


class Selection:
    """Calls `visit` on the files that it chooses, and counts the others in `passed_over`."""

    def __init__(self, visit: Visit, reader: LogReader, unpacker: Unpacker, passed_over: Tally) -> None:
        self._visit, self._reader, self._unpacker, self._passed_over = visit, reader, unpacker, passed_over
        self.by_name = ByName(unpacker.notes, passed_over)
        self._holder, self._roots, self._siblings = Holder(passed_over), Roots(), Siblings(reader)
        self._programs, self._aside = self.by_name.programs, self.by_name.aside
        self._writings: list[Held] = []
        self._installed: set[str] = set()
        self._folders_with_output: set[str] = set()
        self._seen = self._taken = 0
        self._is_project = self._is_last_resort = False
        self.has_output = False

    def offer_file(self, file: File, on_read: Callable[[int], None] = lambda _: None) -> None:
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
        if INPUTS in inner and not self._place(name):
            return True
        if installed := names.installed_folder(inner):
            folder = name.removesuffix(inner) + installed
            self._passed_over.add("folder", *{folder} - self._installed)
            self._installed.add(folder)
        elif reason := NEVER_READ.get(names.kind_of(inner)):
            self._passed_over.add(reason, name)
        elif names.ENVIRONMENT_LINK.search(inner):
            self._passed_over.add("folder", name)
        elif ARCHIVE_SUFFIX.search(inner) and (place := self._place(name)) and place in ("tests", "docs"):
            self._passed_over.add(place, name)
        else:
            return True
        self._seen += 1
        return False

    def offer(self, source: Source, container: str) -> None:
        name = source.name
        if is_bundled(source) and not self._place(name):
            self._take(source, is_output=not is_code(name))
        elif self.wants(name, container):
            self._seen += 1
            self._is_project |= bool(names.PROJECT_FILE.fullmatch(names.base_name(name)))
            self._sort(source, self._roots.inner(name))

    def finish_output(self) -> None:
        """Decides on the oddly named texts, and if no output has shown up, looks in less likely places."""
        self._take_siblings()
        self._is_project |= any(held.base_name == "setup.py" for held in self._programs)
        self._is_last_resort = True
        wanted = [held for held in self._aside if self._is_wanted_after_all(held)]
        self._aside[:] = set(self._aside).difference(wanted)
        for held in wanted:
            held.visit(partial(self.offer, container=held.name), self._unpacker)
        self._take_siblings()
        for file in () if self.has_output else self.by_name.last_resort(self._is_fixture):
            self.offer_file(file)
        self._take_siblings()
        if not self.has_output:
            self._take_writings()

    def finish(self, evidence: Evidence) -> None:
        """Takes the programs that `evidence` shows to have been used."""
        used: dict[Held, None] = {}
        if self._programs:
            from ddpdoctor.read.folder.shown import Shown
            from ddpdoctor.read.folder.used import used_programs

            for held in self._programs:
                held.folders = self._roots.folders(held.name)
            shown = Shown(evidence, self._roots.folders, has_output=self.has_output)
            used = used_programs(self._programs, shown, self._reader)
        for held in used:
            held.visit(self._take_unless_credentials, self._unpacker)
        left: dict[Reason, list[str]] = defaultdict(list)
        for held in (*self._programs, *self._aside, *self._writings):
            left[held.reason] += [] if held in used else [held.name]
        for reason, files in left.items():
            self._passed_over.add(reason, *files)
        self.by_name.count_the_rest()

    def _sort(self, source: Source, inner: str) -> None:
        fate, reason, kind, text = judge(source, inner, self._place(source.name), is_last_resort=self._is_last_resort)
        hold = partial(self._holder.hold, source, kind or names.kind_of(inner), reason)
        if fate in ("output", "read"):
            self._take(source, is_output=fate == "output")
        elif fate == "program":
            self._programs += hold()
        elif fate == "aside":
            self._aside += hold(otherwise=self._take)
        elif fate == "writing":
            self._writings += hold()
        elif reason == "credentials":
            self._passed_over.add_credentials(source.name, source.head)
        elif text and (text.is_output or not self._siblings.is_full):
            for held in hold(otherwise=self._take if text.is_output else None):
                self._siblings.add(held, text)
        else:
            self._passed_over.add("data" if text else reason, source.name)

    def _place(self, name: str) -> Place | None:
        folder, listed = name[: name.rfind("/") + 1], self.by_name.places
        place = listed[folder] if folder in listed else names.place_of_file(self._roots.inner(name))
        return None if self._is_last_resort else place

    def _is_fixture(self, name: str) -> bool:
        return self._is_project and bool(names.FIXTURES.search(self._roots.inner(name).lower()))

    def _is_wanted_after_all(self, held: Held) -> bool:
        if not self.has_output:
            return not self._is_fixture(held.name)
        is_beside_output = split_name(held.name)[0] in self._folders_with_output
        return is_beside_output and held.reason != "repository" and not names.is_data(held.name)

    def _take_siblings(self) -> None:
        for held, verdict in self._siblings.decide():
            if verdict == "data":
                self._passed_over.add("data", held.name)
            elif verdict == "other":
                self._writings.append(held)
            else:
                held.visit(partial(self._take, is_output=verdict == "output"), self._unpacker)

    def _take_writings(self) -> None:
        """In a project's tree only those that show a job's output. A manual only if there is nothing else at all."""
        writings, self._writings = self._writings, []
        is_alone = self._seen + self.by_name.unopened == 1
        are_few = len(writings) <= FEW_WRITINGS and not self._is_project
        for held in writings:
            text = Text(held.ends) if is_alone or not (held.kind == "manual" or held.reason == "data") else None
            if text and (is_alone or (not text.is_advice and (text.is_surely_output or are_few))):
                held.visit(partial(self._take, is_output=text.is_output), self._unpacker)
            else:
                self._writings.append(held)

    def _take_unless_credentials(self, source: Source) -> None:
        if is_credentials(self._roots.inner(source.name), source.head):
            self._passed_over.add_credentials(source.name, source.head)
        else:
            self._take(source, is_output=False)

    def _take(self, source: Source, *, is_output: bool = True) -> None:
        self._taken += 1
        if is_output:
            self.has_output = True
            self._folders_with_output.add(split_name(source.name)[0])
        self._visit(source)
