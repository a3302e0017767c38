"""Says who wrote a log, from the host and the stream that its records have."""

from __future__ import annotations

import re
from collections.abc import Mapping

from ddpdoctor.read.names import document_from_name

NUMBERS = ("rank", "local_rank", "attempt")
# An EC2 instance, a SageMaker host, and a pod in the names of its log files, as the kubelet and Fluent Bit give them.
HOST_IN_STREAM = re.compile(
    r"(?<![a-z0-9])(i-[0-9a-f]{4,17})(?![a-z0-9])|(?:^|/)(algo-\d{1,4})-\d{10}$"
    r"|log[./]containers[./]([a-z0-9.-]{1,253})_|log[./]pods[./][a-z0-9-]{1,63}_([a-z0-9.-]{1,253})_"
)
MACHINE_ID = re.compile(r"i-[0-9a-f]+|\d{12,}|[0-9a-f-]{32,36}")  # of EC2, Compute Engine and Azure
LONGEST_STREAM = 600
LONGEST_NAME = 60


def describe(host: str, stream: str) -> dict[str, str]:
    """A stream's name is read like a file's. It is kept only where no host is known, as one word for redaction."""
    stream = stream[-LONGEST_STREAM:]
    by_name, named = document_from_name(stream), HOST_IN_STREAM.search(stream)
    host = host or (named[named.lastindex or 0] if named else by_name.node or "")
    word = re.sub(r"[\W_]+", "-", stream.removesuffix(".log"))[-LONGEST_NAME:].strip("-")
    numbers = {key: str(number) for key in NUMBERS if (number := getattr(by_name, key)) is not None}
    kind = "machine" if MACHINE_ID.fullmatch(host) else "host" if host else "stream"
    return ({kind: host or word} if host or word else {}) | numbers


def name_of(writer: Mapping[str, str]) -> str | None:
    return writer.get("host") or writer.get("machine") or writer.get("stream")
