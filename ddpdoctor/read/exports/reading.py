"""Opens a converted log as a document, with the node and rank that the export gave it."""

from __future__ import annotations

import io
import re

from ddpdoctor.read.document import Document
from ddpdoctor.read.exports import converted
from ddpdoctor.read.exports.writers import NUMBERS
from ddpdoctor.read.names import document_from_name
from ddpdoctor.read.stream import MAX_IN_MEMORY_BYTES, Source, Unreadable

MAX_BYTES = 3 * MAX_IN_MEMORY_BYTES  # more than any export becomes
EXPORT_SUFFIX = re.compile(r"\.(?:csv|tsv|ndjson|ya?ml|ipynb|docx)$", re.IGNORECASE)


def open_converted(source: Source) -> tuple[Document, Source]:
    """A document that has no lines yet, and the log from which to read them."""
    data = source.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise Unreadable(f"a converted export may be {MAX_BYTES >> 20} MB at most")
    origin, log = converted.read(source.name, data)
    document = Document(source.name) if origin.node else document_from_name(EXPORT_SUFFIX.sub("", origin.export))
    document.name, document.origin, document.gaps = source.name, origin, origin.gaps
    document.node = origin.writer.get("host") or origin.writer.get("machine") or document.node
    for key in NUMBERS:
        if re.fullmatch(r"[0-9]{1,7}", origin.writer.get(key, "")):
            setattr(document, key, int(origin.writer[key]))
    return document, Source(source.name, io.BytesIO(log))


def prefer_host_name(document: Document, named_in_log: set[str | None]) -> None:
    """No scheduler or ssh knows a machine by its id in the cloud, so the one name that its log gives is better."""
    names = named_in_log - {None, "", "localhost"}
    if document.origin and "machine" in document.origin.writer and len(names) == 1:
        document.node = names.pop()
