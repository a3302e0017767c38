"""An input stream that is read once, and the limits on how far archives may expand."""

from __future__ import annotations

import io
import os
import zlib
from collections.abc import Callable, Iterator
from typing import IO, Any

HEAD_BYTES = 4096
BLOCK_BYTES = 1 << 20
MIN_EXPANSION_BYTES = 256 << 20
MAX_EXPANSION_RATIO = 500
MAX_MEMBERS = 100_000
MAX_IN_MEMORY_BYTES = 128 << 20  # for what cannot be streamed: an export, an e-mail, a zip inside another archive


class Unreadable(Exception):
    """An input is damaged or beyond a limit. The message says how."""


READ_ERRORS = (Unreadable, OSError, EOFError, zlib.error)


class ExpansionLimit:
    """How much one file may expand to, over all the archives inside it."""

    def __init__(self, file_size: int) -> None:
        self._allowed = max(MIN_EXPANSION_BYTES, file_size * MAX_EXPANSION_RATIO)
        self._expanded = 0
        self._members = 0

    @property
    def exceeded(self) -> bool:
        return self._expanded > self._allowed or self._members > MAX_MEMBERS

    def expand(self, count: int) -> None:
        self._expanded += count
        if self.exceeded:
            raise Unreadable(f"it expands to over {self._allowed >> 20} MB; unpack it yourself to have it all read")

    def add_member(self) -> None:
        self._members += 1
        if self.exceeded:
            raise Unreadable(f"it holds over {MAX_MEMBERS:,} files")


class Source(io.BufferedIOBase):
    """A named input. `head` is its first bytes, which `read` returns too. Data before any damage is still returned."""

    damage_message = "{}"

    def __init__(
        self,
        name: str,
        stream: IO[bytes] | io.BufferedIOBase,
        *,
        on_read: Callable[[int], None] = lambda _: None,
        errors: tuple[type[Exception], ...] = (),
    ) -> None:
        self.name = name
        self.stream = stream
        self._on_read = on_read
        self._errors = READ_ERRORS + errors
        self._damage: Exception | None = None
        self.head = self._ahead = self._pull(HEAD_BYTES)

    @property
    def path(self) -> str | None:
        """Where it can be opened again: not if it comes from a pipe or an archive."""
        on_disk = isinstance(self.stream, io.BufferedReader) and type(self.stream.raw) is io.FileIO
        path = getattr(self.stream, "name", None) if on_disk else None
        return path if isinstance(path, str) and os.path.isfile(path) else None

    def readable(self) -> bool:
        return True

    def read(self, size: int | None = -1, /) -> bytes:
        if size is None or size < 0:
            return b"".join(iter(lambda: self.read(BLOCK_BYTES), b""))
        data, self._ahead = self._ahead[:size], self._ahead[size:]
        return data + self._pull(size - len(data), have_some=bool(data))

    def read1(self, size: int = -1, /) -> bytes:
        return self.read(size)

    def look_ahead(self, size: int) -> bytes:
        """Up to `size` of the bytes that `read` will return next."""
        self._ahead += self._pull(size - len(self._ahead), have_some=True)
        return self._ahead[:size]

    def blocks(self, notes: list[str]) -> Iterator[bytes]:
        """The rest of the input. Damage ends it early, and is added to `notes`."""
        try:
            yield from iter(lambda: self.read(BLOCK_BYTES), b"")
        except READ_ERRORS as error:
            notes.append(f"{self.name}: read only in part: {error}")

    def _pull(self, size: int, *, have_some: bool = False) -> bytes:
        pieces = []
        read: Any = getattr(self.stream, "read1", self.stream.read)
        while size > 0 and self._damage is None:
            try:
                piece = read(size)
                self._on_read(len(piece))
            except self._errors as error:
                self._damage = error
                break
            if not piece:
                break
            pieces.append(piece)
            size -= len(piece)
        if self._damage and not pieces and not have_some:
            if isinstance(self._damage, Unreadable):
                raise self._damage
            raise Unreadable(self.damage_message.format(getattr(self._damage, "strerror", None) or self._damage))
        return b"".join(pieces)
