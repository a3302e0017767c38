"""Python stacks of a job's processes, read by py-spy without pausing them."""

from __future__ import annotations

import ast
import json
import os
import re
import shutil
import subprocess
import sys
import threading
import time
from typing import Any, Literal, NamedTuple, Tuple, TypedDict

from .system import environment, read_link, read_text, stat_fields

PY_SPY_VARIABLE = "DDPDOCTOR_PY_SPY"
MAX_FRAMES = 200
_MAX_SOURCE_BYTES = 1 << 20
_PY_SPY_SECONDS = 10
_PARSING = threading.Lock()  # Python 3.11 can raise SystemError if two threads parse at once
_VARYING = re.compile(
    r"(?i)rank|(?<![a-z_])main|[a-z]_main|master|primary|chief|zero|process|best|loss|nan|finite|rand|time|exists|improv"
)

Obstacle = Literal["no-py-spy", "no-ptrace", "failed"]
Stack = Tuple[Tuple[str, str, int], ...]  # function, file and line, innermost first


class _Span(TypedDict):
    kind: Literal["loop", "branch"]
    first: int
    last: int


class Block(_Span, total=False):
    uniform: bool  # of a branch: its condition seems to name neither the rank nor a result of the rank's own


class SourceLine(TypedDict):
    """The shape of the code at a line. None of its text leaves the node."""

    calls: list[str]  # names of the methods that it calls
    blocks: list[Block]  # around it in its function, outermost first


class Threads(NamedTuple):
    main: Stack
    holding_gil: Stack | None  # another thread's


class NoStack(Exception):
    def __init__(self, obstacle: Obstacle, message: str) -> None:
        super().__init__(message)
        self.obstacle = obstacle


def find_py_spy(job_pid: int) -> str | None:
    """It is one self-contained program, so any copy reads any Python."""
    folders = [os.path.dirname(sys.executable), *os.get_exec_path(), os.path.expanduser("~/.local/bin")]
    # A program of another user's choosing is never run: this may be root.
    if read_text(f"/proc/{job_pid}/status").partition("Uid:")[2].split()[:1] == [str(os.getuid())]:
        python = read_text(f"/proc/{job_pid}/cmdline").partition("\0")[0]
        folders += [os.path.dirname(python), os.path.dirname(read_link(f"/proc/{job_pid}/exe"))]
        folders += environment(job_pid).get("PATH", "").split(":")
    named = os.environ.get(PY_SPY_VARIABLE)
    path = ":".join(folder for folder in folders if os.path.isabs(folder))
    return (shutil.which(named) if named else None) or shutil.which("py-spy", path=path)


def read_threads(py_spy: str | None, pid: int) -> Threads:
    if py_spy is None:
        raise NoStack("no-py-spy", "py-spy was not found")
    argv = [py_spy, "dump", "--nonblocking", "--json", "--pid", str(pid)]
    try:
        done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PY_SPY_SECONDS)
        if done.returncode == 0:
            return _threads(json.loads(done.stdout), pid)
    except (OSError, ValueError, LookupError, TypeError, subprocess.TimeoutExpired) as error:
        raise NoStack("failed", f"py-spy failed: {type(error).__name__}") from None
    printed = (done.stderr or done.stdout).decode(errors="replace").strip()
    if not _may_trace(pid) or "ermission" in printed or "not permitted" in printed:
        raise NoStack("no-ptrace", "this user may not trace the process")
    raise NoStack("failed", f"py-spy failed: {printed.partition(chr(10))[0][:200]}")


def _may_trace(pid: int) -> bool:
    try:
        os.close(os.open(f"/proc/{pid}/mem", os.O_RDONLY))
    except OSError as error:
        return not isinstance(error, PermissionError)
    return True


def _threads(threads: list[dict[str, Any]], pid: int) -> Threads:
    def stack(thread: dict[str, Any]) -> Stack:
        return tuple((frame["name"], frame["filename"], frame["line"]) for frame in thread["frames"][:MAX_FRAMES])

    named = [each for each in threads if each.get("thread_name") == "MainThread" or each.get("os_thread_id") == pid]
    main = named[0] if named else threads[-1]
    holders = [stack(thread) for thread in threads if thread.get("owns_gil") and thread is not main]
    return Threads(stack(main), holders[0] if holders else None)


def describe_lines(pid: int, file: str, lines: list[int]) -> dict[int, SourceLine]:
    """Nothing for a file that was edited after the process started."""
    path = f"/proc/{pid}/root{file}" if os.path.isabs(file) else f"/proc/{pid}/cwd/{file}"
    try:
        started = time.time() - float(read_text("/proc/uptime").split()[0])
        started += int(stat_fields(pid)[19]) / os.sysconf("SC_CLK_TCK")
        if (
            not os.path.isfile(path)
            or os.path.getsize(path) > _MAX_SOURCE_BYTES
            or os.path.getmtime(path) > started + 2
        ):
            return {}
        with open(path, "rb") as source:
            text = source.read()
        with _PARSING:
            tree = ast.parse(text)
    except (OSError, ValueError, IndexError, SyntaxError, RecursionError, MemoryError, SystemError):
        return {}
    return {line: describe_line(tree, line) for line in lines}


def describe_line(tree: ast.AST, line: int) -> SourceLine:
    calls: list[str] = []
    blocks: list[Block] = []
    for node in ast.walk(tree):  # outer nodes first
        first, last = getattr(node, "lineno", 0), getattr(node, "end_lineno", None) or 0
        if not first <= line <= last:
            continue
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            blocks.clear()
        elif isinstance(node, (ast.For, ast.While)):
            blocks.append(Block(kind="loop", first=first, last=last))
        elif isinstance(node, ast.If):
            for body in (node.body, node.orelse):
                if body and body[0].lineno <= line <= (body[-1].end_lineno or 0):
                    first, last = body[0].lineno, body[-1].end_lineno or 0
                    blocks.append(Block(kind="branch", first=first, last=last, uniform=_is_uniform(node.test)))
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            calls.append(node.func.attr)
    return SourceLine(calls=calls, blocks=blocks)


def _is_uniform(condition: ast.AST) -> bool:
    names = (getattr(node, "id", None) or getattr(node, "attr", "") for node in ast.walk(condition))
    return not any(map(_VARYING.search, names))
