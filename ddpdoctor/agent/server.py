"""The agent's main loop: reads requests, runs operations, and exits when its coordinator is gone."""

from __future__ import annotations

import contextlib
import os
import signal
import sys
import threading
import time
from importlib import import_module
from typing import Callable, Iterator, NoReturn

from . import protocol
from .protocol import Answer, Hello, Program, Request, Settings

_cleanups: list[Callable[[], object]] = []


def at_exit(cleanup: Callable[[], object]) -> None:
    """Registers what must be undone however the agent ends."""
    _cleanups.append(cleanup)


def serve(program: Program, settings: Settings) -> NoReturn:
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGALRM):
        signal.signal(number, lambda *_: _exit())
    server = _Server(program, settings)
    server.send({"id": protocol.HELLO, "value": _hello()})
    try:
        if settings["is_child"]:
            server.serve_in_order()
        else:
            server.serve_in_threads()
    finally:
        _exit()


class _Server:
    def __init__(self, program: Program, settings: Settings) -> None:
        self._program = program
        self._settings = settings
        self._name = os.environ.get(settings["name_variable"] or "", "")
        self._writing = threading.Lock()
        # Libraries must neither write between frames nor eat requests.
        self._output = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)
        self._input, sys.stdin = sys.stdin, open(os.devnull)  # noqa: SIM115

    def send(self, answer: Answer) -> None:
        try:
            frames = protocol.encode_answer(self._name, answer, self._settings["frame_bytes"])
        except (TypeError, ValueError) as error:
            return self.send({"id": answer["id"], "failure": "error", "message": f"the result is not JSON: {error}"})
        try:
            with self._writing:
                for frame in frames:
                    self._output.write(frame)
                    self._output.flush()
        except OSError:
            _exit()
        return None

    def serve_in_threads(self) -> None:
        threading.Thread(target=self._send_signs_of_life, daemon=True).start()
        signal.alarm(protocol.ORPHAN_SECONDS)
        for line in self._input.buffer:
            signal.alarm(protocol.ORPHAN_SECONDS)
            request = protocol.decode_request(line, self._name)
            if request is not None:
                threading.Thread(target=self._answer, args=(request, self._runner(request)), daemon=True).start()

    def serve_in_order(self) -> None:
        """A child runs operations in its main thread, since CUDA's current device belongs to a thread."""
        import queue

        die_with_parent()
        waiting: queue.Queue[Request] = queue.Queue()

        def read() -> None:
            for request in self._requests():
                waiting.put(request)
            _exit()

        threading.Thread(target=read, daemon=True).start()
        while True:
            self._answer(waiting.get(), _run)

    def _send_signs_of_life(self) -> None:
        while True:
            time.sleep(protocol.ALIVE_SECONDS)
            self.send({"id": protocol.ALIVE})

    def _requests(self) -> Iterator[Request]:
        return filter(None, (protocol.decode_request(line, "") for line in self._input.buffer))

    def _runner(self, request: Request) -> Callable[[Request], Answer]:
        if request["child"] is None:
            return _run
        from . import children

        # Started here, in the main thread: the kernel ends a child with the thread that made it.
        try:
            return children.get(request["child"], request["env"], self._program).call
        except OSError as error:
            message = f"could not start a process: {error}"
            return lambda _: {"failure": "error", "message": message}

    def _answer(self, request: Request, run: Callable[[Request], Answer]) -> None:
        answer = run(request)
        answer["id"] = request["id"]
        self.send(answer)


def _run(request: Request) -> Answer:
    try:
        module, _, function = request["operation"].partition(".")
        return {"value": getattr(import_module(f".{module}", __package__), function)(**request["arguments"])}
    except (Exception, SystemExit) as error:
        import traceback

        return {"failure": "error", "message": f"{type(error).__name__}: {error}", "output": traceback.format_exc()}


def _hello() -> Hello:
    return {
        "hostname": os.uname().nodename,
        "python": sys.executable,
        "python_version": "{}.{}.{}".format(*sys.version_info),
        "system": os.uname().sysname,
        "uid": os.getuid(),
    }


def die_with_parent() -> None:
    """A child that is stuck in native code cannot notice the end of its input, so the kernel is asked as well."""
    pr_set_pdeathsig = 1
    with contextlib.suppress(ImportError, OSError, AttributeError):
        import ctypes

        ctypes.CDLL(None).prctl(pr_set_pdeathsig, int(signal.SIGKILL))


def describe_exit(status: int) -> str:
    """`status` is negative for a signal, as in `subprocess`."""
    if status >= 0:
        return f"the process exited with status {status}"
    return f"the process was killed by signal {-status} ({signal.strsignal(-status)})"


def _exit() -> NoReturn:
    for cleanup in reversed(_cleanups):
        with contextlib.suppress(Exception):
            cleanup()
    os._exit(0)  # without waiting for threads that are stuck


def ping() -> None:
    """Shows that the agent is still there. Unlike `echo`, a peer may ask for it."""


def echo(value: object = None, seconds: float = 0) -> object:
    """The simplest operation: answers with its argument after a while."""
    time.sleep(seconds)
    return value
