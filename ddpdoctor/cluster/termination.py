"""Lets a run end its launcher's processes on SIGTERM and SIGHUP, as it does on Ctrl-C."""

from __future__ import annotations

import asyncio
import contextlib
import signal
import threading
from collections.abc import Iterator


@contextlib.contextmanager
def clean_up_before_termination() -> Iterator[None]:
    """Such a signal cancels the current task, and ends the process once the block is left.

    Otherwise an ssh or srun that waits for a lost node would stay. A caller's own handler is left as it is.
    """
    loop, task = asyncio.get_running_loop(), asyncio.current_task()
    received: list[int] = []

    def cancel(number: int, _: object) -> None:
        if task and not received:
            loop.call_soon_threadsafe(task.cancel)
        received.append(number)

    is_main = threading.current_thread() is threading.main_thread()
    handled = [one for one in (signal.SIGTERM, signal.SIGHUP) if is_main and signal.getsignal(one) == signal.SIG_DFL]
    for number in handled:
        signal.signal(number, cancel)
    try:
        yield
    finally:
        for number in handled:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])
