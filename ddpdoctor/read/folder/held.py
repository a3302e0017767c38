"""Files that wait until it is known whether the job needs them."""

from __future__ import annotations

import io
import os
from dataclasses import dataclass, field
from functools import cached_property

from ddpdoctor.read.encoding import decode
from ddpdoctor.read.folder.content import END_BYTES, plain_text
from ddpdoctor.read.folder.names import Kind
from ddpdoctor.read.logs import WHOLE_BYTES
from ddpdoctor.read.passed_over import Reason, Tally
from ddpdoctor.read.sources import File, Unpacker, Visit, unreadable_note
from ddpdoctor.read.stream import READ_ERRORS, Source

# Of an archive's files, which wait in memory.
MAX_FILE_BYTES = 32 << 20
MAX_TOTAL_BYTES = 128 << 20


@dataclass(eq=False)
class Held:
    name: str
    kind: Kind
    reason: Reason  # if it is never read
    content: str | bytes  # its path; or from an archive, which cannot be opened again, its bytes
    folders: list[str] = field(default_factory=list)  # below the job's own; known once all files are

    @cached_property
    def base_name(self) -> str:
        return self.name.rpartition("/")[2]

    @cached_property
    def start(self) -> bytes:
        """All of a script or config of any usual size. Nothing if it cannot be read."""
        if isinstance(self.content, bytes):
            return self.content[:WHOLE_BYTES]
        try:
            if os.path.isfile(self.content):
                with open(self.content, "rb") as file:
                    return file.read(WHOLE_BYTES)
        except OSError:
            pass
        return b""

    @cached_property
    def text(self) -> str:
        return decode(self.start)

    @property
    def ends(self) -> str:
        found: list[str] = []
        self.visit(lambda source: found.append(ends_of(source)), Unpacker([]))
        return "".join(found[:1])

    def visit(self, visit: Visit, unpacker: Unpacker) -> None:
        try:
            if isinstance(self.content, bytes):
                visit(Source(self.name, io.BytesIO(self.content)))
            elif os.path.isfile(self.content):
                unpacker.files_in(File(self.name, self.content, os.path.getsize(self.content)), visit)
        except READ_ERRORS as error:
            unpacker.notes.append(unreadable_note(self.name, error))


class Holder:
    def __init__(self, passed_over: Tally) -> None:
        self._passed_over = passed_over
        self._room = MAX_TOTAL_BYTES

    def hold(self, source: Source, kind: Kind, reason: Reason, otherwise: Visit | None = None) -> list[Held]:
        """Empty if there is no room for it. Then it goes to `otherwise` at once, or is passed over."""
        if path := source.path:
            return [Held(source.name, kind, reason, path)]
        limit = min(self._room, MAX_FILE_BYTES)
        if len(source.look_ahead(limit + 1)) <= limit:
            content = source.read()
            self._room -= len(content)
            return [Held(source.name, kind, reason, content)]
        if otherwise:
            otherwise(source)
        else:
            self._passed_over.add(reason, source.name)
        return []


def ends_of(source: Source) -> str:
    """The start and the end of a text, which is then still unread. In an archive, its end is at MAX_FILE_BYTES."""
    if path := source.path:
        with open(path, "rb") as file:
            start = file.read(END_BYTES)
            file.seek(max(len(start), os.fstat(file.fileno()).st_size - END_BYTES))
            return plain_text(start, file.read(END_BYTES))
    content = source.look_ahead(MAX_FILE_BYTES)
    return plain_text(content[:END_BYTES], content[max(END_BYTES, len(content) - END_BYTES) :])
