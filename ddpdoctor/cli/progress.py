"""Tells standard error of lost nodes and, on a terminal only, what is being waited for."""

from __future__ import annotations

import contextlib
import itertools
import sys
import time
from collections.abc import Collection, Iterator

from ddpdoctor.cluster.peer.status import print_status
from ddpdoctor.cluster.progress import Progress

NAMED_NODES = 3


class _News(Progress):
    def tell(self, news: str) -> None:
        print_status(news)


class _Steps(_News):
    def __init__(self) -> None:
        self._started = time.monotonic()
        self._lines: dict[str, str] = {}

    def waiting(self, step: str, nodes: Collection[str], total: int) -> None:
        names = ", ".join(itertools.islice(nodes, NAMED_NODES)) + (", ..." if len(nodes) > NAMED_NODES else "")
        self._lines[step] = f"{step:<11}{total - len(nodes)}/{total}" + (f"  waiting for {names}" if nodes else "")

    def finished(self, step: str) -> None:
        self._lines.pop(step, None)

    def text(self) -> str:
        return "\n".join([f"Checking, {time.monotonic() - self._started:.0f} s", *list(self._lines.values())])


@contextlib.contextmanager
def live_progress() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield _News()
        return
    from rich.console import Console
    from rich.live import Live
    from rich.spinner import Spinner
    from rich.text import Text

    steps, spinner = _Steps(), Spinner("line")

    def draw() -> Spinner:
        spinner.update(text=Text(steps.text()))
        return spinner

    console = Console(stderr=True)
    with Live(console=console, get_renderable=draw, transient=True, refresh_per_second=8, redirect_stdout=False):
        yield steps
