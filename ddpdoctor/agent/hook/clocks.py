"""Two clocks that divide a rank's time at marks. Each gives the finished spans, with what was said at their start."""

from __future__ import annotations

import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterator

MAX_UNFINISHED = 2048


class CpuClock:
    def __init__(self) -> None:
        self._marks: list[tuple[Any, float]] = []

    def __len__(self) -> int:
        return len(self._marks)

    def mark(self, label: Any, ago: float = 0) -> None:
        """It is never put before the last mark."""
        now = time.perf_counter()
        self._marks.append((label, min(max(now - ago, self._marks[-1][1]), now) if ago else now))

    def spans(self) -> Iterator[tuple[Any, float]]:
        marks, self._marks = self._marks, self._marks[-1:]
        return ((label, end - start) for (label, start), (_, end) in zip(marks, marks[1:]))


class GpuClock:
    """The CPU runs ahead of the GPU, so its times say little: a wait for data costs nothing while the GPU has work.

    A mark is a CUDA event, which gets its time when the GPU reaches it. Events are only polled, never waited for.
    """

    def __init__(self, cuda: Any, device: Any) -> None:
        self.cuda, self.device = cuda, device
        self._stream = cuda.current_stream(device)
        self._marks: list[tuple[Any, Any]] = []
        self._spare: list[Any] = []

    def __len__(self) -> int:
        return len(self._marks)

    def mark(self, label: Any, ago: float = 0) -> None:
        # An event must not become part of a CUDA graph, and a query would spoil its capture.
        if len(self._marks) < MAX_UNFINISHED and not self.cuda.is_current_stream_capturing():
            event = self._spare.pop() if self._spare else self.cuda.Event(enable_timing=True)
            event.record(self._stream)
            self._marks.append((label, event))

    def follow_stream(self) -> None:
        """A job may warm up on another stream than it trains on."""
        self._stream = self.cuda.current_stream(self.device)

    def spans(self) -> Iterator[tuple[Any, float]]:
        while self._marks[1:2] and not self.cuda.is_current_stream_capturing() and self._marks[1][1].query():
            label, start = self._marks.pop(0)
            self._spare.append(start)
            yield label, max(start.elapsed_time(self._marks[0][1]), 0) / 1000
