"""Keeps one rank's step times and samples, within bounds that do not depend on how long the job runs."""

from __future__ import annotations

import contextlib
import os
import time
from collections import Counter, deque
from collections.abc import Iterator
from typing import NamedTuple

from ddpdoctor.agent.hook.profile import BURST
from ddpdoctor.agent.hook.steps import MAX_POINTS, is_kept
from ddpdoctor.read.record.speed import MAX_PLACES, Phase, Place, Point, RankSteps
from ddpdoctor.watch.processes import messages
from ddpdoctor.watch.processes.stacks import Stack, Stacks

WORKER_SAMPLES = 120
STARVED_STEPS, STARVED_SHARE = 8, 0.05
TRAINING_SECONDS = 2.5  # or a few steps, since the last one. After that, workers idle because training pauses


class Hit(NamedTuple):
    phase: Phase
    blocked_in: str
    stack: Stack | None


class StepLog:
    def __init__(self, stacks: Stacks) -> None:
        self.points: list[Point] = []
        self._stacks = stacks
        self._about: messages.Steps | None = None
        self._heard = 0.0
        self._cores = 0
        self._whole_stack: Stack | None = None
        self._own: deque[Hit] = deque(maxlen=BURST)
        self._workers: deque[tuple[int, Hit]] = deque(maxlen=WORKER_SAMPLES)

    def add_steps(self, message: messages.Steps, pid: int, stack: Stack | None) -> None:
        """`stack` is that of the beat before, and so from before the end of these steps."""
        if self.points:
            self._whole_stack = stack
        for point in message.points:
            if not self.points or point.step > self.points[-1].step:
                self.points.append(point)
        self.points = [each for each in self.points if is_kept(each.step, self.points[-1].step)][-MAX_POINTS:]
        self._about, self._heard = message, time.monotonic()
        with contextlib.suppress(OSError):
            self._cores = len(os.sched_getaffinity(pid)) if pid else 0

    def add_samples(self, message: messages.Profile, worker: int | None = None) -> None:
        if worker is None:
            self._own += self._hits(message)
        elif self._is_training():
            self._workers += ((worker, hit) for hit in self._hits(message))

    @property
    def is_newly_starved(self) -> bool:
        """The rank waits for its data loader twice as much as it has so far."""
        if len(self.points) <= STARVED_STEPS or not self._is_training():
            return False
        before, last = self.points[-1 - STARVED_STEPS], self.points[-1]
        share = max(STARVED_SHARE, 2 * last.input / (last.total or 1))
        return last.input - before.input > share * (last.total - before.total)

    def commonest_stacks(self) -> list[Stack]:
        return [hit.stack for hit, _ in Counter(self._own).most_common(MAX_PLACES) if hit.stack]

    def recorded(self, pid: int) -> RankSteps | None:
        about = self._about
        if about is None:
            return None
        # The workers of a loader that is only used for evaluation say nothing about this one.
        busy = {worker for worker, hit in self._workers if hit.phase != "idle"}
        workers = Counter(hit for worker, hit in self._workers if worker in busy)
        return RankSteps(
            pid=pid,
            time=about.began,
            points=tuple(self.points),
            places=(*self._places(Counter(self._own), in_worker=False), *self._places(workers, in_worker=True)),
            stack=self._whole_stack.id if self._whole_stack else None,
            is_pipeline=about.is_pipeline,
            cores=self._cores,
            on_gpu=about.on_gpu,
            gpu_peak=about.gpu_peak,
            gpu_size=about.gpu_size,
        )

    def _is_training(self) -> bool:
        if len(self.points) < 2:
            return False
        last_step = (self.points[-1].total - self.points[-2].total) / 1e6
        return time.monotonic() - self._heard < max(TRAINING_SECONDS, 3 * last_step)

    def _hits(self, message: messages.Profile) -> Iterator[Hit]:
        for phase, blocked_in, frames, hits in message.places:
            yield from [Hit(phase, blocked_in, self._stacks.add(frames))] * hits

    def _places(self, counts: Counter[Hit], *, in_worker: bool) -> Iterator[Place]:
        named = [(hit, hits) for hit, hits in counts.most_common() if hit.stack][:MAX_PLACES]
        rest: Counter[Phase] = Counter()
        for hit, hits in (counts - Counter(dict(named))).items():
            rest[hit.phase] += hits
        for (phase, blocked_in, stack), hits in named:
            frames = self._stacks.recorded(stack) if stack else ()
            places = tuple((each.function, each.file, each.line) for each in frames)
            yield Place(
                hits=hits, phase=phase, in_worker=in_worker, frames=places, code=frames[0].code, blocked_in=blocked_in
            )
        yield from (Place(hits=hits, phase=phase, in_worker=in_worker) for phase, hits in rest.items())
