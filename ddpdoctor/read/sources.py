"""Turns files and standard input into named streams of bytes, with those that archives hold."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import BinaryIO, NamedTuple

from ddpdoctor.model.errors import InputError
from ddpdoctor.read.archives import unpack
from ddpdoctor.read.bundle_layout import INPUTS
from ddpdoctor.read.bundle_manifest import BundledSource
from ddpdoctor.read.stream import READ_ERRORS, ExpansionLimit, Source

STDIN = "-"
MAIL_PART = re.compile(r"\.(?:eml|mbox)/(?:\d+/)?[^/]*$", re.IGNORECASE)

Progress = Callable[[int, int], None]  # bytes read, bytes in all
Visit = Callable[[Source], None]


class File(NamedTuple):
    name: str  # as reports show it
    path: str | None  # None for standard input
    size: int


def named_file(given: str | Path, base: Path | None = None) -> File:
    """A file is named as it was given, or from `base` if there is one."""
    if str(given) == STDIN:
        return File("stdin", None, 0)
    try:
        size = os.stat(given).st_size
    except (OSError, ValueError) as error:
        raise InputError(f"{given}: {getattr(error, 'strerror', error)}") from None
    return File(str(Path(given).relative_to(base) if base else given), str(given), size)


def visit_sources(paths: Iterable[str | Path], visit: Visit, notes: list[str]) -> None:
    """Calls `visit` on each of the files, and for an archive on all that it holds."""
    for path in paths:
        visit_file(named_file(path), visit, notes)


def visit_file(file: File, visit: Visit, notes: list[str], on_read: Callable[[int], None] = lambda _: None) -> None:
    """What cannot be read is named in `notes`, and the rest still read."""
    try:
        with _open(file.path) as stream:
            unpack(Source(file.name, stream, on_read=on_read), visit, notes, ExpansionLimit(file.size))
    except READ_ERRORS as error:
        notes.append(unreadable_note(file.name, error))


def is_sent(source: Source) -> bool:
    """Whether somebody has chosen it already: it is in a bundle, also an unzipped one, or is part of an e-mail."""
    where = os.path.abspath(source.path).replace(os.sep, "/") if source.path else source.name
    return isinstance(source, BundledSource) or INPUTS in where or bool(MAIL_PART.search(source.name))


def unreadable_note(name: str, error: BaseException) -> str:
    return f"{name}: could not be read: {getattr(error, 'strerror', None) or error}"


def _open(path: str | None) -> BinaryIO:
    return os.fdopen(os.dup(sys.stdin.fileno()), "rb") if path is None else open(path, "rb")
