"""What a node tells its user while it waits. Standard error may be closed or full, which must not cost the job."""

from __future__ import annotations

import contextlib
import sys

from ddpdoctor.model.text import printable


def print_status(text: str) -> None:
    write_error_output(f"ddpdoctor: {printable(text)}\n")


def write_error_output(text: str) -> None:
    if sys.stderr is not None:
        with contextlib.suppress(OSError, ValueError):
            sys.stderr.write(text)
            sys.stderr.flush()
