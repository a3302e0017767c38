"""Samples where the main thread of a rank or a data loader worker is, to name the function that makes it slow."""

from __future__ import annotations

import os
import time
from _thread import get_native_id

from . import stacks
from .care import attempt, out_of_the_way
from .steps import BACKWARD, INPUT, OWN, WAITING, Steps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

    from .link import Link
    from .stacks import Stack

IDLE = "idle"
MAX_PLACES, MAX_FRAMES = 64, 3
_SAMPLES_A_STEP = 5
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.03, 1.0
_LONG_STEP = 4  # times the usual one. What takes longer is an evaluation, a checkpoint or the end of training
_WORKER_PAUSE, _WORKER_START_SECONDS = 0.1, 10  # later, the longest pause will do
_GOLDEN_RATIO = 1.618034
_FETCHES = ("fetch", "/torch/utils/data/_utils/fetch.py")


class Profile:
    """Make it in the main thread, and use it in the hook's."""

    def __init__(self, main: int) -> None:
        self.due = 0.0  # by `time.monotonic`
        self._main, self._started = main, time.monotonic()
        self._path, self._wchan = f"/proc/self/task/{get_native_id()}/wchan", -1
        self._counts: dict[tuple[str, str, Stack], int] = {}
        self._jitter = 0.0

    def sample_rank(self, steps: Steps | None) -> None:
        usual = steps.usual_seconds if steps else 0
        if not steps or not usual or time.monotonic() - steps.last_end > _LONG_STEP * usual + _SHORTEST_PAUSE:
            self._pause(_LONGEST_PAUSE / 2)
            return
        self._pause(min(max(usual / _SAMPLES_A_STEP, _SHORTEST_PAUSE), _LONGEST_PAUSE))
        phase = steps.phases[-1]
        frame = None if phase == WAITING else stacks.frame_of(steps.main)
        if frame is None or (phase == BACKWARD and "/torch/autograd/" in frame.f_code.co_filename):
            self._count(WAITING, None)
        else:
            self._count(INPUT if phase == INPUT else OWN, frame)

    def sample_worker(self) -> None:
        self._pause(_WORKER_PAUSE if time.monotonic() < self._started + _WORKER_START_SECONDS else _LONGEST_PAUSE)
        frame = stacks.frame_of(self._main)
        if stacks.find(frame, _FETCHES):
            self._count(INPUT, frame)
        else:
            self._count(IDLE, None)

    def send(self, link: Link) -> None:
        counts, self._counts = self._counts, {}
        if counts:
            link.send("profile", places=[(*place, hits) for place, hits in list(counts.items())[:MAX_PLACES]])

    def _pause(self, seconds: float) -> None:
        """Unevenly, so that the steps cannot keep time with the samples."""
        self._jitter = (self._jitter + _GOLDEN_RATIO) % 1
        self.due = time.monotonic() + seconds * (0.5 + self._jitter)

    def _count(self, phase: str, frame: FrameType | None) -> None:
        stack = _short_stack(frame)
        place = phase, (attempt(self._blocked_in) or "") if stack else "", stack
        self._counts[place] = self._counts.get(place, 0) + 1

    def _blocked_in(self) -> str:
        """The kernel's function in which the thread sleeps. A wait for a file has no other sign."""
        if self._wchan < 0:
            self._wchan = out_of_the_way(os.open(self._path, os.O_RDONLY))
        name = os.pread(self._wchan, 64, 0).decode("ascii")
        return name if name.replace(".", "_").isidentifier() else ""


def _short_stack(frame: FrameType | None) -> Stack:
    """The innermost frame, the innermost outside torch and Python's library, and the innermost of the job's own."""
    kept, reached = [], -1
    for each in stacks.outwards(frame):
        file = each.f_code.co_filename
        is_installed = "-packages/" in file
        is_basic = "/torch/" in file or file.startswith("<") or ("/python3" in file and not is_installed)
        level = 0 if is_basic else 1 if is_installed else 2
        if level > reached:
            kept.append(each)
            reached = level
        if level == 2:
            break
    return stacks.of_frames(kept)
