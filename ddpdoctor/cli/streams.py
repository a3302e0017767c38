"""Standard streams that may be closed, full, or a pipe whose reader has gone."""

from __future__ import annotations

import io
import os
import select
import sys
from typing import TYPE_CHECKING, Any, TextIO

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer


class Output(io.RawIOBase):
    """Keeps a write error for later, so that the command still saves its bundle or starts the job."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream  # which closes its file when it is collected
        self._raw: Any = getattr(stream.buffer, "raw", stream.buffer)
        self.error: OSError | None = None

    def write(self, data: ReadableBuffer, /) -> int:
        try:
            while (written := self._raw.write(data)) is None:  # another program has made the shared pipe non-blocking
                select.select([], [self._raw], [])
        except OSError as error:
            self.error = error
            return memoryview(data).nbytes
        return int(written)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._stream.fileno()

    def isatty(self) -> bool:
        return self._stream.isatty()


def guard_streams() -> Output:
    """After this, printing raises no error. Returns standard output, to ask whether all was written."""
    sys.stdin = sys.stdin or _unusable("r")
    sys.stdout, output = _guarded(sys.stdout or _unusable("w"))
    sys.stderr, _ = _guarded(sys.stderr or _unusable("w"))
    return output


def _unusable(mode: str) -> TextIO:
    """Takes a closed stream's descriptor, which the next file or socket would otherwise get, with our messages.

    It is opened in the wrong direction and is not inherited, so that it stays closed to us and to the job.
    """
    descriptor = os.open(os.devnull, os.O_WRONLY if mode == "r" else os.O_RDONLY)
    return io.TextIOWrapper(io.FileIO(descriptor, mode, closefd=False))


def _guarded(stream: TextIO) -> tuple[TextIO, Output]:
    output = Output(stream)
    return io.TextIOWrapper(io.BufferedWriter(output), stream.encoding, "backslashreplace", line_buffering=True), output
