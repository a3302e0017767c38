"""Means of being in a process without disturbing it."""

from __future__ import annotations

import fcntl
import os
from _functools import partial  # type: ignore[import-not-found]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

MethodType: Any = type((lambda: None).__get__(0))  # as in `types`, which may not be loaded
_HIGH_DESCRIPTOR = 900  # below the usual limit of 1,024
_DEBUG = bool(os.environ.get("DDPDOCTOR_DEBUG"))


def attempt(function: Callable[..., Any], *arguments: Any) -> Any:
    """Its result, or None if it fails."""
    try:
        return function(*arguments)
    except Exception as error:
        if _DEBUG:
            os.write(2, f"ddpdoctor's hook: {function!r}: {error!r}\n".encode(errors="replace"))
        return None


def out_of_the_way(descriptor: int) -> int:
    """Moves it to a high number, which a job that closes all its files is unlikely to get for another."""
    try:
        moved = fcntl.fcntl(descriptor, fcntl.F_DUPFD_CLOEXEC, _HIGH_DESCRIPTOR)
    except OSError:
        return descriptor
    os.close(descriptor)
    return moved


def identity(descriptor: int) -> tuple[int, int] | None:
    try:
        status = os.fstat(descriptor)
    except OSError:
        return None
    return status.st_dev, status.st_ino


class StandIn:
    """Takes a function's place, and looks like it to `inspect` and `pickle`."""

    def __init__(self, function: Any, notice: Callable[..., object]) -> None:
        self.__wrapped__ = function
        self._notice = notice
        self.__module__, self.__doc__ = function.__module__, function.__doc__

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)

    def __reduce__(self) -> str:
        return str(self.__name__)


class Tap(StandIn):
    """Calls `notice()` before each call of the function, and adds no frame to its tracebacks.

    Python looks `__call__` up, which runs the property, and only then calls what it got.
    """

    @property
    def __call__(self) -> Any:
        attempt(self._notice)
        return self.__wrapped__


class MethodTap(StandIn):
    """Calls `notice(instance)` when the method is looked up."""

    def __get__(self, instance: object, owner: object = None) -> Any:
        if instance is None:
            return self.__wrapped__
        attempt(self._notice, instance)
        return MethodType(self.__wrapped__, instance)


class Bracket(StandIn):
    """Calls `notice()` before each call of a Python function, and if that is true, `after()` at its end.

    Like a Tap it adds no frame. It is not for functions written in C: a signal that comes while one of those runs is
    handled in the next Python code, and `__del__` would swallow the handler's exception.
    """

    def __init__(self, function: Any, notice: Callable[[], bool], after: Callable[[], None]) -> None:
        super().__init__(function, notice)
        self._after = after

    def __get__(self, instance: object, owner: object = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    @property
    def __call__(self) -> Any:
        if not attempt(self._notice):
            return self.__wrapped__
        if _Call.interruptions:
            raise _Call.interruptions.pop()
        call = _Call(self.__wrapped__)
        call.after = self._after
        return call


class _Call(partial):  # type: ignore[misc]
    """Python lets go of it as soon as the call has returned or raised."""

    interruptions: list[BaseException] = []  # noqa: RUF012  # shared, so that the next call of any function raises it

    def __del__(self) -> None:
        try:
            attempt(self.after)
        except BaseException as interruption:  # Ctrl-C, or a signal's handler that exits
            self.interruptions.append(interruption)


class ArgumentTap(StandIn):
    """Calls `notice` with the arguments. It adds a frame, so it is for functions that leave no traceback."""

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        attempt(self._notice, *arguments)
        return self.__wrapped__(*arguments, **options)
