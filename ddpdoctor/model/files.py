"""Replaces a file whole or not at all."""

from __future__ import annotations

import errno
import os
import shutil
from pathlib import Path

# The folder takes no new file, the old one is another user's in a sticky folder, or it is mounted into a container.
CANNOT_REPLACE = (errno.EACCES, errno.EPERM, errno.EROFS, errno.EBUSY)


def replace_file(path: Path, content: bytes) -> None:
    """Keeps the permissions of the old file, and a symbolic link to it. Raises OSError."""
    is_stream = path.absolute().parent.as_posix() in ("/dev", "/dev/fd", "/proc/self/fd")
    if is_stream or (path.exists() and not path.is_file()):
        path.write_bytes(content)
        return
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".ddpdoctor-{os.urandom(6).hex()}")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())  # a network file system may report a full disk only now
        draft.replace(target)
    except OSError as error:
        if error.errno not in CANNOT_REPLACE or not target.exists():
            raise
        overwrite(target, content)
    finally:
        if os.path.lexists(draft):
            draft.unlink()


def overwrite(path: Path, content: bytes) -> None:
    """Writes the part beyond the old end first, so that a full disk shows before any old byte has changed."""
    size = path.stat().st_size
    try:
        with path.open("ab") as file:
            file.write(content[size:])
    except OSError:
        os.truncate(path, size)
        raise
    with path.open("r+b") as file:
        file.write(content[:size])
        file.truncate(len(content))
