"""Readers of files, processes and programs that many operations share."""

from __future__ import annotations

import os
import threading
import time
from typing import Callable, Iterable, TypeVar

T = TypeVar("T")

# An ordinary user's PATH often lacks these.
_ADMIN_FOLDERS = "/usr/local/sbin:/usr/sbin:/sbin"
_HEAD_START_SECONDS = 0.05


def read_text(path: str) -> str:
    """The file's text without white space around it; empty if it cannot be read."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read().decode(errors="replace").replace("\r\n", "\n").strip()
    except OSError:
        return ""


def read_number(path: str) -> int | None:
    try:
        return int(read_text(path))
    except ValueError:
        return None


def list_folder(path: str) -> list[str]:
    try:
        return sorted(os.listdir(path))
    except OSError:
        return []


def read_link(path: str) -> str:
    try:
        return os.readlink(path)
    except OSError:
        return ""


def process_ids() -> list[int]:
    return sorted(int(name) for name in list_folder("/proc") if name.isdecimal())


def stat_fields(pid: int | str) -> list[str]:
    """The fields after the name in /proc/PID/stat: the state first, then the parent."""
    return read_text(f"/proc/{pid}/stat").rpartition(")")[2].split()


def ancestors(pid: int) -> list[int]:
    """The parent first."""
    found: list[int] = []
    while (fields := stat_fields(pid)) and (pid := int(fields[1])) and pid not in found:
        found.append(pid)
    return found


def environment(pid: int) -> dict[str, str]:
    return dict(entry.partition("=")[::2] for entry in read_text(f"/proc/{pid}/environ").split("\0") if entry)


def open_files(pid: int) -> list[str]:
    """By their descriptors, and so as a rule the oldest first."""
    return [read_link(f"/proc/{pid}/fd/{each}") for each in sorted(list_folder(f"/proc/{pid}/fd"), key=int)]


def thread_names(pid: int) -> set[str]:
    return {read_text(f"/proc/{pid}/task/{thread}/comm") for thread in list_folder(f"/proc/{pid}/task")}


def has_thread(pid: int, prefix: str) -> bool:
    return any(name.startswith(prefix) for name in thread_names(pid))


def find_program(name: str) -> str | None:
    import shutil

    return shutil.which(name) or shutil.which(name, path=_ADMIN_FOLDERS)


def output_of(argv: list[str], timeout: float) -> str | None:
    """What a program prints; None if it is missing, fails or is late."""
    import subprocess

    program = find_program(argv[0])
    if program is None:
        return None
    try:
        done = subprocess.run([program, *argv[1:]], stdin=subprocess.DEVNULL, capture_output=True, timeout=timeout)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return done.stdout.decode(errors="replace") if done.returncode == 0 else None


def within(seconds: float, function: Callable[[str], T], items: Iterable[str], threads: int = 8) -> dict[str, T]:
    """`function` of each item, for calls that have no timeout of their own. Those that are late are left out."""
    pending = list(dict.fromkeys(items))[::-1]
    results: dict[str, T] = {}

    def work() -> None:
        while True:
            try:
                item = pending.pop()
            except IndexError:
                return
            results[item] = function(item)

    deadline = time.monotonic() + seconds
    workers: list[threading.Thread] = []
    while pending and len(workers) < threads:
        workers.append(threading.Thread(target=work, daemon=True))
        workers[-1].start()
        workers[-1].join(_HEAD_START_SECONDS)  # most often one thread does it all, which is cheaper
    for worker in workers:
        worker.join(max(0.0, deadline - time.monotonic()))
    pending.clear()
    return dict(results)
