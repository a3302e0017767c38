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
HURRY = b"hurry"  # a request to a worker whose rank has begun to wait for it
MAX_PLACES, MAX_FRAMES = 64, 3
_SAMPLES_A_STEP = 5
_SHORTEST_PAUSE, _USUAL_PAUSE, _LONGEST_PAUSE = 0.03, 0.5, 1.0
# Each sample takes the GIL from the job. So they come fast only when it starts or gets slower, and only this many in a
# row. One more is allowed for each usual pause.
BURST = 240
_SLOWER = 1.08
_LONG_STEP = 4  # times the usual one. What takes longer is an evaluation, a checkpoint or the end of training
_WORKER_PAUSE, _WORKER_HURRY_SECONDS = 0.1, 10
_GOLDEN_RATIO = 1.618034
_FETCHES = ("fetch", "/torch/utils/data/_utils/fetch.py")


class Profile:
    """Make it in the main thread, and use it in the hook's."""

    def __init__(self, main: int) -> None:
        self.due = 0.0  # by `time.monotonic`
        self._main, self._sampled = main, time.monotonic()
        self._hurries_until = self._sampled + _WORKER_HURRY_SECONDS
        self._credit, self._settled_step = float(BURST), 0.0
        self._path, self._wchan = f"/proc/self/task/{get_native_id()}/wchan", -1
        self._counts: dict[tuple[str, str, Stack], int] = {}
        self._jitter = 0.0

    def sample_rank(self, steps: Steps | None) -> None:
        usual = steps.usual_seconds if steps else 0
        if not steps or not usual or time.monotonic() - steps.last_end > _LONG_STEP * usual + _SHORTEST_PAUSE:
            self._pause(_USUAL_PAUSE)
            return
        least = _SHORTEST_PAUSE if self._may_hurry(usual) else _USUAL_PAUSE
        self._pause(min(max(usual / _SAMPLES_A_STEP, least), _LONGEST_PAUSE))
        phase = steps.phases[-1]
        frame = None if phase == WAITING else stacks.frame_of(steps.main)
        if frame is None or (phase == BACKWARD and "/torch/autograd/" in frame.f_code.co_filename):
            self._count(WAITING, None)
        else:
            self._count(INPUT if phase == INPUT else OWN, frame)

    def sample_worker(self) -> None:
        self._pause(_WORKER_PAUSE if time.monotonic() < self._hurries_until else _LONGEST_PAUSE)
        frame = stacks.frame_of(self._main)
        if stacks.find(frame, _FETCHES):
            self._count(INPUT, frame)
        else:
            self._count(IDLE, None)

    def hurry(self) -> None:
        self._hurries_until = time.monotonic() + _WORKER_HURRY_SECONDS

    def send(self, link: Link) -> None:
        counts, self._counts = self._counts, {}
        if counts:
            link.send("profile", places=[(*place, hits) for place, hits in list(counts.items())[:MAX_PLACES]])

    def _may_hurry(self, step: float) -> bool:
        now = time.monotonic()
        self._credit, self._sampled = min(self._credit + (now - self._sampled) / _USUAL_PAUSE, BURST), now
        self._settled_step += (step - self._settled_step) / BURST
        if self._credit < 1:
            self._settled_step = max(self._settled_step, step)  # so that the next burst is saved for the next change
        if step < _SLOWER * self._settled_step:
            return False
        self._credit -= 1
        return True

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
