"""Tells the logs that came with a repository, such as its published results, from those that a job has just written."""

from __future__ import annotations

import os

MAX_INDEX_BYTES = 32 << 20
MAX_SEARCHED_BYTES = 1 << 30
SIZE_BEFORE_PATH = 26  # in an entry of git's index, the size is followed by a SHA-1 and two bytes of flags


class CheckedIn:
    """Searches git's index, since git itself may run a program that the folder's config names."""

    def __init__(self, root: str) -> None:
        self._root = os.path.join(os.path.realpath(root), "")
        self._index = b""
        self._searched = 0
        path = os.path.join(root, ".git", "index")
        try:
            if os.path.isfile(path):
                with open(path, "rb") as file:
                    self._index = file.read(MAX_INDEX_BYTES)
        except OSError:
            pass  # then no file counts as checked in

    def has(self, path: str, size: int) -> bool:
        """Whether git has that file, with that size. A job may have written over the one that was checked in."""
        self._searched += len(self._index)
        if not self._index or self._searched > MAX_SEARCHED_BYTES:
            return False
        name = os.fsencode(path.removeprefix(self._root).replace(os.sep, "/"))
        at = self._index.find(len(name).to_bytes(2, "big") + name + b"\0") + 2 - SIZE_BEFORE_PATH
        return at >= 0 and self._index[at : at + 4] == (size % (1 << 32)).to_bytes(4, "big")
