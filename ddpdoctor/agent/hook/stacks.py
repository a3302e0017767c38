"""Stacks of this process's threads, innermost frame first."""

from __future__ import annotations

import gc
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType, TracebackType
    from typing import Any, Callable, Iterable, Iterator, Tuple

    Stack = Tuple[Tuple[str, str, int], ...]  # function, file and line

MAX_FRAMES = 200
_OUTER_FRAMES = 50  # of a deeper stack; they hold the job's loop
_MAX_TEXT = 250
_OURS = os.path.dirname(os.path.dirname(__file__)) + os.sep  # with sitecustomize.py

STARTS_LOADERS, SPAWNS_RANKS = "/torch/utils/data/dataloader.py", "/torch/multiprocessing/spawn.py"
# Functions, with the ends of their files' paths.
LOADER = ("_worker_loop", "/torch/utils/data/_utils/worker.py")
SPAWNED_RANK = ("_wrap", SPAWNS_RANKS)
JOINS = ("init_process_group", "/torch/distributed/distributed_c10d.py")
MAKES_GROUP = ("_new_process_group_helper", "/torch/distributed/distributed_c10d.py")
FORK_SERVER = ("main", "/multiprocessing/forkserver.py")
RUNS_CHILD = ("_bootstrap", "/multiprocessing/process.py")


def outwards(frame: FrameType | None) -> Iterator[FrameType]:
    """In a forked child of `multiprocessing`, without the frames that are its parent's."""
    while frame is not None:
        if not frame.f_code.co_filename.startswith(_OURS):
            yield frame
        frame = None if is_at(frame, RUNS_CHILD) else frame.f_back


def caller() -> FrameType | None:
    """The innermost frame of this thread that is not the hook's."""
    return next(outwards(sys._getframe(1)), None)


def is_at(frame: FrameType | None, place: tuple[str, str]) -> bool:
    return frame is not None and frame.f_code.co_name == place[0] and frame.f_code.co_filename.endswith(place[1])


def find(frame: FrameType | None, place: tuple[str, str]) -> FrameType | None:
    return next((each for each in outwards(frame) if is_at(each, place)), None)


def passes(stack: Stack, place: tuple[str, str]) -> bool:
    return any(function == place[0] and file.endswith(place[1]) for function, file, _ in stack)


def of_frame(frame: FrameType | None) -> Stack:
    return of_frames(outwards(frame))


def of_frames(frames: Iterable[FrameType]) -> Stack:
    return _stack([(each.f_code, each.f_lineno) for each in frames])


def of_traceback(traceback: TracebackType | None) -> Stack:
    """With the frames around the one that caught the exception."""
    places = [(each.f_code, each.f_lineno) for each in outwards(traceback.tb_frame)][:0:-1] if traceback else []
    while traceback is not None:
        places.append((traceback.tb_frame.f_code, traceback.tb_lineno))
        traceback = traceback.tb_next
    return _stack(places[::-1])


def frame_of(thread: int) -> FrameType | None:
    frame: FrameType | None = _without_collector(sys._current_frames).get(thread)
    return frame


def exception_of(thread: int) -> BaseException | None:
    """The one that the thread is handling. Python tells from 3.10."""
    read = getattr(sys, "_current_exceptions", None)
    found = _without_collector(read).get(thread) if read else None
    error: BaseException | None = found[1] if isinstance(found, tuple) else found
    return error


def _without_collector(read: Callable[[], Any]) -> Any:
    """Python 3.10 and 3.11 can deadlock if they collect garbage in these calls, which lock the list of threads.

    `map` makes the three calls with no bytecode between them, so no other thread sees the collector off.
    """
    if not (3, 10) <= sys.version_info < (3, 12) or not gc.isenabled():
        return read()
    try:
        return list(map(type(gc.disable).__call__, (gc.disable, read, gc.enable)))[1]
    except BaseException:
        gc.enable()
        raise


def _stack(places: list[tuple[Any, int]]) -> Stack:
    if len(places) > MAX_FRAMES:
        del places[MAX_FRAMES - _OUTER_FRAMES : -_OUTER_FRAMES]
    return tuple((code.co_name[:_MAX_TEXT], code.co_filename[-_MAX_TEXT:], line or 0) for code, line in places)
