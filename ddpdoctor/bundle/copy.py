"""Copies inputs into a bundle, without what must never be sent, and has each copy read."""

from __future__ import annotations

from collections.abc import Iterable

from ddpdoctor.bundle.kubernetes_secrets import without_secrets
from ddpdoctor.bundle.write import BundleWriter
from ddpdoctor.read.bundle_manifest import RedactedSource
from ddpdoctor.read.collect import Collector
from ddpdoctor.read.credentials import is_credentials
from ddpdoctor.read.dumps import is_dump
from ddpdoctor.read.encoding import binary_log_gaps, decode, is_binary
from ddpdoctor.read.passed_over import Tally
from ddpdoctor.read.record.files import RecordFile, mark_abandoned, read_file
from ddpdoctor.read.record.names import is_record, is_report
from ddpdoctor.read.sources import unreadable_note
from ddpdoctor.read.stream import READ_ERRORS, Source

# Saved in place of a log that looks binary and so cannot be redacted. That it cannot be read is evidence too.
BINARY_LOG = b"\x01" * 8 + b" left out: binary, or in an unknown encoding\n"


class Copier:
    def __init__(self, writer: BundleWriter, collector: Collector) -> None:
        self._writer, self._collector = writer, collector
        self._records: list[RecordFile] = []
        self.notes: list[str] = []
        self.left_out = Tally()

    def copy(self, source: Source) -> None:
        name, head = source.name, decode(source.head)
        if isinstance(source, RedactedSource) or is_report(name, head):
            return
        if is_credentials(source.path or name, source.head):
            self.left_out.add_credentials(name, source.head)
        elif is_record(name, head):
            self._records.append(read_file(source, self.notes))
        elif is_dump(name, source.head):
            self._add(name, source.blocks(self.notes))
        elif not is_binary(source):
            found: list[str] = []
            self._add(name, without_secrets(source.blocks(self.notes), lambda: found.append(name)))
            self.left_out.add("secret", *found[:1])
        elif binary_log_gaps(source):
            self._add(name, [BINARY_LOG])
            self.notes.append(f"{name}: only its name was saved, since it is binary or in an unknown encoding")
        else:
            self.left_out.add("binary", name)

    def add_records(self) -> None:
        mark_abandoned(self._records)  # which cannot be found out from a copy
        for file in self._records:
            self._add(file.name, file.encoded())

    def _add(self, name: str, content: Iterable[bytes]) -> None:
        self._writer.add(name, content)
        try:
            with self._writer.last_added() as copy:
                self._collector.read(copy)
        except READ_ERRORS as error:  # not for the manifest, as the bundle's reader will meet it again
            self._collector.notes.append(unreadable_note(name, error))
