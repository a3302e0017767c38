"""The children that a process started with `multiprocessing`, as `mp.spawn` does: in order, the dead included.

For each child the parent keeps the reading end of a pipe, its sentinel, whose other end only that child has.
"""

from __future__ import annotations

import os
from typing import Iterable

from .system import list_folder, read_link, read_text, stat_fields

_FORKED_WITHOUT_EXEC = 0x40


def is_forked(pid: int) -> bool:
    fields = stat_fields(pid)
    return len(fields) > 6 and bool(int(fields[6]) & _FORKED_WITHOUT_EXEC)


def is_spawned(pid: int) -> bool:
    """By any start method. Such a process has its parent's variables, which say nothing of its own rank."""
    return is_forked(pid) or "--multiprocessing-fork" in read_text(f"/proc/{pid}/cmdline").split("\0")


def start_order(parent: int, children: Iterable[int], ranks: list[int]) -> list[int | None]:
    """`ranks`, which are among the `children`, and None for each child that has exited. Empty if that is unknown."""
    # A pool waits on a lock for its results, and hands out its tasks in any order.
    if "futex" in read_text(f"/proc/{parent}/wchan"):
        return []
    written = {pid: set(_pipes(pid, os.O_WRONLY)) for pid in (parent, *children)}
    sentinels = [pipe for pipe in _pipes(parent, os.O_RDONLY | os.O_CLOEXEC) if pipe not in written[parent]]
    holders = [[pid for pid in written if pipe in written[pid]] for pipe in sentinels]
    order = [pids[0] if pids else None for pids in holders if not pids or (len(pids) == 1 and pids[0] in ranks)]
    return order if sorted(filter(None, order)) == sorted(ranks) else []


def _pipes(pid: int, wanted: int) -> list[str]:
    """Those that are open with these flags, lowest descriptor first."""
    pipes = []
    for descriptor in sorted(list_folder(f"/proc/{pid}/fd"), key=int):
        link = read_link(f"/proc/{pid}/fd/{descriptor}")
        if link.startswith("pipe:"):
            octal = read_text(f"/proc/{pid}/fdinfo/{descriptor}").partition("flags:")[2].split()
            if octal and int(octal[0], 8) & (os.O_ACCMODE | wanted) == wanted:
                pipes.append(link)
    return list(dict.fromkeys(pipes))
