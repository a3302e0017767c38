"""Times the training steps of the main thread: how long each took, and waited for data and for the other ranks.

A step ends with the first call of an optimizer after a backward pass. Where none is seen, as when it is compiled, it
ends with each pass whose gradients DDP reduces.
"""

from __future__ import annotations

import gc
import os
import sys
import time
from _collections import deque  # type: ignore[import-not-found]
from _thread import get_ident, get_native_id
from _weakref import ref

from . import stacks
from .care import attempt, out_of_the_way
from .clocks import CpuClock, GpuClock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .link import Link

OWN, INPUT, BACKWARD, WAITING = "own", "input", "backward", "waiting"
# On a GPU: the start of a backward pass, and the time from its end to the optimizer, in which gradients may be reduced.
_NEW_BACKWARD, _AFTER_BACKWARD = "new-backward", "after-backward"

RECENT_STEPS, MAX_PERIODS, POINTS_AN_OCTAVE = 96, 48, 4
MAX_POINTS = 320
_MAX_GPU_COLLECTIVES = 16  # that are timed in one step
_MAX_MARKS = 256  # after which they are added up, though the step goes on
_MAX_PASSES = 16  # of DDP's without an optimizer, after which each is a step
# With cold caches each of these takes some 30 µs, so a job with short steps does not do them in every one.
_COUNTERS_SECONDS, _ADDING_SECONDS, _GPU_SECONDS = 0.05, 0.2, 1
_LONGER = 1.15  # than usual: such a step has its own counters, which may explain it


def is_kept(step: int, latest: int) -> bool:
    """Every rank keeps the totals at the same steps: the last ones, ever fewer before those, and some evenly spread."""
    age = latest - step
    return age <= RECENT_STEPS or age <= 2 * POINTS_AN_OCTAVE * (step & -step) or step % period(latest) == 0


def period(latest: int) -> int:
    return 1 << (latest // MAX_PERIODS).bit_length()


class Steps:
    def __init__(self) -> None:
        self.phases = [OWN]  # innermost last
        self.last_end = self.usual_seconds = 0.0  # by `time.monotonic`
        self.is_on = True
        self.main = get_ident()
        self._clock: CpuClock | GpuClock | None = None  # chosen at the first step, which shows where the model is
        self._has_gradients = self._has_sent = False
        self._collectives = self._passes = 0
        self._device: Any = None  # of the model
        self._reducer: tuple[Any, float] | None = None
        self._step = self._steps_with_sends = 0
        self._total = self._input = self._waiting = self._last_backward = 0.0
        self._began = self._counters_due = self._adding_due = self._gpu_due = 0.0
        self._counters = (0, 0)
        self._gpu_memory = self._gpu_peak = self._gpu_size = 0
        self._points: deque[tuple[int, ...]] = deque(maxlen=4096)
        self._schedstat = attempt(_open_schedstat)

    def enter(self, phase: str) -> bool:
        """Returns whether `leave` must follow."""
        if not self.is_on or get_ident() != self.main or self.phases[-1] == WAITING:
            return False
        on_gpu = isinstance(self._clock, GpuClock)
        if phase == WAITING and on_gpu:
            self._collectives += 1
            if self._collectives > _MAX_GPU_COLLECTIVES:
                return False
        self.phases.append(phase)
        self._mark(_NEW_BACKWARD if phase == BACKWARD and on_gpu else phase)
        return True

    def leave(self) -> None:
        is_end_of_pass = self.phases.pop() == BACKWARD and BACKWARD not in self.phases
        is_reduced = is_end_of_pass and self._end_backward()
        self._mark(self.phases[-1])
        self._passes += is_reduced
        if is_reduced and self._passes >= _MAX_PASSES:
            self._end_step()

    def note_reducer(self, reducer: Any) -> None:
        """DDP has ended a forward pass whose gradients it will reduce."""
        self._reducer = ref(reducer), time.perf_counter()
        if self._passes == _MAX_PASSES - 1 and (frame := stacks.caller()):
            self._device = frame.f_locals["self"].device

    def note_send(self, _: object) -> None:
        """Or a receive."""
        self._has_sent = True

    def begin_optimizer(self) -> None:
        if self.phases == [_AFTER_BACKWARD] and get_ident() == self.main:
            self.phases[0] = OWN
            self._mark(OWN)

    def end_optimizer(self, optimizer: Any) -> None:
        if self._has_gradients and self._passes < _MAX_PASSES and get_ident() == self.main:
            self._passes = 0
            self._device = self._device or next(p for group in optimizer.param_groups for p in group["params"]).device
            self._end_step()

    def send(self, link: Link) -> None:
        if get_ident() == self.main and isinstance(self._clock, CpuClock):  # at the exit
            self._add_up(self._clock)
        points = [self._points.popleft() for _ in range(len(self._points))]
        if points:
            link.send(
                "steps",
                began=self._began,
                points=[each for each in points if is_kept(each[0], points[-1][0])],
                on_gpu=isinstance(self._clock, GpuClock),
                is_pipeline=2 * self._steps_with_sends > self._step,
                gpu_peak=self._gpu_peak,
                gpu_size=self._gpu_size,
            )

    def _end_backward(self) -> bool:
        """Returns whether DDP reduced its gradients."""
        self._has_gradients = True
        noted, self._reducer = self._reducer, None
        reducer = noted and noted[0]()
        if isinstance(self._clock, GpuClock):
            self.phases[0] = OWN if reducer else _AFTER_BACKWARD
        elif noted and reducer and self._clock is not None:
            # DDP notes when each gradient was ready. From the last one on, the pass has only waited.
            ready = noted[1] + max(attempt(reducer.get_backward_stats) or [0]) / 1e9
            self._clock.mark(WAITING, ago=time.perf_counter() - ready)
        return bool(reducer)

    def _end_step(self) -> None:
        if self.is_on and len(self.phases) == 1:
            self._has_gradients, self._collectives, self.phases[0] = False, 0, OWN
            try:
                self._mark_step()
            except Exception:
                self.is_on = False
                raise

    def _mark_step(self) -> None:
        now = time.monotonic()
        seconds = now - self.last_end
        if now >= self._counters_due or seconds > _LONGER * self.usual_seconds:
            self._counters_due = now + _COUNTERS_SECONDS
            self._counters = self._run_delay(), gc.get_stats()[-1]["collections"]
        if self._clock is None:
            self._clock, self._began = _choose_clock(self._device), time.time()
        else:
            self.usual_seconds += (seconds - self.usual_seconds) / (8 if self.usual_seconds else 1)
        self.last_end = now
        self._steps_with_sends, self._has_sent = self._steps_with_sends + self._has_sent, False
        if isinstance(self._clock, GpuClock) and now >= self._gpu_due:
            self._gpu_due = now + _GPU_SECONDS
            self._clock.follow_stream()
            attempt(self._read_gpu_memory, self._clock)
        self._clock.mark((*self._counters, self._gpu_memory))
        if now >= self._adding_due:
            self._adding_due = now + _ADDING_SECONDS
            self._add_up(self._clock)

    def _mark(self, phase: str) -> None:
        if self._clock is not None and self.is_on:
            try:
                self._clock.mark(phase)
                if len(self._clock) > _MAX_MARKS:
                    self._add_up(self._clock)
            except Exception:  # as after a CUDA error, which the job will meet by itself
                self.is_on = False

    def _add_up(self, clock: CpuClock | GpuClock) -> None:
        """On a GPU the wait cannot be told from the work of the pass that it ends, so all of that counts as waiting."""
        for label, seconds in clock.spans():
            if isinstance(label, tuple):  # the end of a step
                self._step += 1
                self._waiting, self._last_backward = self._waiting + self._last_backward, 0.0
                times = (round(each * 1e6) for each in (self._total, self._input, self._waiting))
                self._points.append((self._step, *times, *label))
            self._total += seconds
            if label == INPUT:
                self._input += seconds
            elif label == WAITING:
                self._waiting += seconds
            elif label == _NEW_BACKWARD:
                self._last_backward = seconds
            elif label in (BACKWARD, _AFTER_BACKWARD) and isinstance(clock, GpuClock):
                self._last_backward += seconds

    def _run_delay(self) -> int:
        """For how many microseconds this thread has been ready to run, and had no core."""
        try:
            return int(os.pread(self._schedstat, 100, 0).split()[1]) // 1000
        except (OSError, TypeError, ValueError, IndexError):  # there is no such file, or the job has closed it
            return 0

    def _read_gpu_memory(self, clock: GpuClock) -> None:
        allocated = clock.cuda.memory_stats_as_nested_dict(clock.device)["allocated_bytes"]["all"]
        self._gpu_memory, self._gpu_peak = allocated["current"] >> 20, allocated["peak"] >> 20
        self._gpu_size = self._gpu_size or clock.cuda.get_device_properties(clock.device).total_memory >> 20


def _open_schedstat() -> int:
    return out_of_the_way(os.open(f"/proc/self/task/{get_native_id()}/schedstat", os.O_RDONLY))


def _choose_clock(device: Any) -> CpuClock | GpuClock:
    """Only a GPU that the job already uses is touched: on any other, an event would take memory for a context."""
    torch = sys.modules["torch"]
    if device.type == "cuda":
        return GpuClock(torch.cuda, device)
    if device.type != "cpu":
        raise LookupError(f"there is no clock for {device.type}")
    # DeepSpeed and FSDP can keep the optimizer's parameters on the CPU.
    if torch.cuda.is_initialized() and "nccl" in str(torch.distributed.get_backend()):
        return GpuClock(torch.cuda, torch.cuda.current_device())
    return CpuClock()
