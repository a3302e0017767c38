"""Opens a converted log as a document, and names its node by what the export said of it."""

from __future__ import annotations

import io
import re

from ddpdoctor.read.document import Document
from ddpdoctor.read.exports import converted
from ddpdoctor.read.names import document_from_name
from ddpdoctor.read.stream import MAX_IN_MEMORY_BYTES, Source, Unreadable

MAX_BYTES = 3 * MAX_IN_MEMORY_BYTES  # more than any export becomes
# An EC2 instance, a SageMaker host, and a pod in the names of its log files, as the kubelet and Fluent Bit give them.
HOST_IN_STREAM = re.compile(
    r"(?<![a-z0-9])(i-[0-9a-f]{4,17})(?![a-z0-9])|(?:^|/)(algo-\d{1,4})-\d{10}$"
    r"|log[./]containers[./]([a-z0-9.-]{1,253})_|log[./]pods[./][a-z0-9-]{1,63}_([a-z0-9.-]{1,253})_"
)
MACHINE_ID = re.compile(r"i-[0-9a-f]+|\d{12,}|[0-9a-f-]{32,36}")  # of EC2, Compute Engine and Azure
EXPORT_SUFFIX = re.compile(r"\.(?:csv|tsv|ndjson|ya?ml|ipynb|docx)$", re.IGNORECASE)


def open_converted(source: Source) -> tuple[Document, Source]:
    """A document that has no lines yet, and the log from which to read them."""
    data = source.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise Unreadable(f"a converted export may be {MAX_BYTES >> 20} MB at most")
    origin, log = converted.read(source.name, data)
    by_export, by_stream = document_from_name(EXPORT_SUFFIX.sub("", origin.export)), document_from_name(origin.stream)
    document = by_stream if origin.stream else by_export
    named = HOST_IN_STREAM.search(origin.stream)
    origin.host = origin.host or (named and named[named.lastindex or 0]) or by_stream.node or ""
    document.name, document.origin, document.gaps = source.name, origin, origin.gaps
    document.node = origin.host or (None if origin.stream else by_export.node)
    return document, Source(source.name, io.BytesIO(log))


def prefer_host_name(document: Document, named_in_log: set[str | None]) -> None:
    """No scheduler or ssh knows a machine by its id in the cloud, so the one name that its log gives is better."""
    names = named_in_log - {None, "", "localhost"}
    if document.node and MACHINE_ID.fullmatch(document.node) and len(names) == 1:
        document.node = names.pop()
