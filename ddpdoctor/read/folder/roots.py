"""Keeps the place of an archive apart from the places in it: `~/old/tests/run.zip` holds no tests."""

from __future__ import annotations

from collections import defaultdict

from ddpdoctor.read.folder.names import folders_of


class Roots:
    def __init__(self) -> None:
        self._root_of: dict[str, str] = {}
        self._tops: dict[str, set[str]] = defaultdict(set)  # the folders at the top of each archive; "" for a file

    def add(self, name: str, container: str) -> None:
        """`container` is the file that `name` came from, whose own name may have lost a suffix of compression."""
        *outer, inner = name.split("/", container.count("/") + 1)
        if len(outer) > container.count("/"):
            root = self._root_of[name] = "/".join(outer) + "/"
            self._tops[root].add(inner.partition("/")[0] if "/" in inner else "")

    def inner(self, name: str) -> str:
        return name.removeprefix(self._root_of.get(name, ""))

    def folders(self, name: str) -> list[str]:
        """Also without the one folder that holds all of its archive."""
        folders = folders_of(self.inner(name))
        return folders[1:] if len(self._tops.get(self._root_of.get(name, ""), ())) == 1 else folders
