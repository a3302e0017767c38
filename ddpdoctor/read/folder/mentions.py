"""Finds the files that a text names, and matches those names with the files at hand."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import takewhile
from operator import eq

from ddpdoctor.model.stacks import Frame, is_library
from ddpdoctor.read.folder.held import Held
from ddpdoctor.read.folder.names import NOT_IN_USE, folders_of

SUFFIXES = (".py", ".sh", ".bash", ".sbatch", ".slurm", ".pbs", ".yaml", ".yml", "hostfile")
WORD = re.compile(r"[\w./\\~@+-]+")
# A logger's `utils.py:12]` may be any package's file. A stack's frames are quoted or in parentheses.
LOGGERS_PLACE = re.compile(r":\d+(?!\d|\)| in )")
MODULE = re.compile(r"(?<!\S)(?:-m|--module) +([A-Za-z_][\w.]{0,200})")
LONGEST_LINE = 4000


def files_named(lines: Iterable[str]) -> Iterator[str]:
    for line in lines:
        line = line[:LONGEST_LINE]
        if any(suffix in line for suffix in SUFFIXES):
            for word in WORD.finditer(line):
                path = word[0].rstrip(".")
                if path.endswith(SUFFIXES) and ("/" in path or not LOGGERS_PLACE.match(line, word.end())):
                    yield path
        for module in MODULE.findall(line) if "-m" in line else ():
            yield from module_files(module)


def module_files(module: str) -> tuple[str, str]:
    path = module.replace(".", "/")
    return f"{path}.py", f"{path}/__main__.py"


def code_lines(text: str) -> list[str]:
    """Those of a script that do something."""
    return [line for line in text.splitlines() if not line.lstrip().startswith(("#", "echo "))]


def base_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def shared_length(first: list[str], second: list[str]) -> int:
    """How many folders they begin with in common."""
    return sum(1 for _ in takewhile(bool, map(eq, first, second)))


class Index:
    def __init__(self, files: Iterable[Held]) -> None:
        self._by_name: dict[str, list[Held]] = defaultdict(list)
        for file in files:
            self._by_name[file.base_name].append(file)

    def find(self, paths: Iterable[str], near: Held | None = None) -> list[Held]:
        """For each path the file whose own path agrees with it best. The job's folder may have been moved."""
        found = (self._best(path, near) for path in dict.fromkeys(paths) if base_name(path) in self._by_name)
        return list(dict.fromkeys(file for file in found if file))

    def _best(self, path: str, near: Held | None) -> Held | None:
        folders = folders_of(path)
        is_installed = is_library(Frame("", path.replace("\\", "/"), 0))

        def shared(file: Held) -> int:
            return shared_length(file.folders[::-1], folders[::-1])

        def may_be(file: Held) -> bool:
            extra = file.folders[: len(file.folders) - shared(file)]
            if is_installed or file.base_name.startswith("__"):  # such names are in every package
                return shared(file) > is_installed or (shared(file) > 0 and not extra)
            extra = [folder for folder in extra if not (near and folder in near.folders)]
            return not NOT_IN_USE.search("/".join(extra).lower()) or all(map(set(folders).__contains__, extra))

        def rank(file: Held) -> tuple[int, bool, int]:
            return -shared(file), near is None or file.folders != near.folders, len(file.folders)

        return min(filter(may_be, self._by_name[base_name(path)]), key=rank, default=None)
