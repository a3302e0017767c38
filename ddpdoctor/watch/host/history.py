"""Samples the host in the background. Each part has a thread of its own, so that one that hangs stops no other."""

from __future__ import annotations

import contextlib
import os
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec.structs import replace

from ddpdoctor.read.record.host import SHM, HostEvent, HostSample
from ddpdoctor.read.record.speed import NodeSpeed
from ddpdoctor.watch.host.disks import Disks
from ddpdoctor.watch.host.flows import Flows
from ddpdoctor.watch.host.gpus import Cards, Driver, Xids
from ddpdoctor.watch.host.journal import Journal
from ddpdoctor.watch.host.links import Interfaces, RdmaPorts
from ddpdoctor.watch.host.memory import Memory

SAMPLE_SECONDS = 1.0
LOOK_SECONDS = 1.0
DRIVER_SECONDS = 3.0

_Sample = Callable[[float, bool], None]  # takes the time, and whether to be thorough


class HostHistory:
    """All methods are safe from any thread."""

    def __init__(self, folders: Sequence[Path]) -> None:
        """`folders` are those that the job writes to. Its temporary folder and /dev/shm are added."""
        self._journal = Journal()
        self._pids: Sequence[int] = ()
        self._ranks: Sequence[int] = ()
        self._step = 0
        self._flows, self._ports = Flows(), RdmaPorts(self._journal)
        self._driver: Driver | None = None
        temporary = next(filter(None, map(os.environ.get, ("TMPDIR", "TEMP", "TMP"))), "/tmp")
        self._disks = Disks(self._journal, [SHM, *_absolute([*map(str, folders), temporary])])
        self._parts = [_Part(self._disk_sampler), _Part(self._memory_sampler), _Part(self._link_sampler)]
        self._slow_parts = []
        if (cards := Cards()).present:
            self._parts.append(_Part(lambda: self._xid_sampler(cards)))
            self._slow_parts.append(_Part(lambda: self._driver_sampler(cards)))

    def follow(self, pids: Sequence[int]) -> None:
        """The job's live processes, the ranks first."""
        self._pids = tuple(pids)

    def follow_training(self, ranks: Sequence[int], step: int) -> None:
        """The process ids of the ranks that make steps, and how many they have made."""
        self._ranks, self._step = tuple(ranks), step

    def ask_driver(self) -> None:
        """Waits a moment for nvidia-smi, unless it has just been run."""
        for part in self._slow_parts:
            part.request().wait(DRIVER_SECONDS)

    def speed(self) -> NodeSpeed:
        slowed = self._driver.slowed if self._driver else {}
        return replace(self._flows.measured, rdma_ports=self._ports.active(), slowed_gpus=slowed)

    def look(self) -> None:
        """One more sample now. What nvidia-smi says may arrive some seconds later."""
        deadline = time.monotonic() + LOOK_SECONDS
        for part in self._slow_parts:
            part.request()
        for done in [part.request() for part in self._parts]:
            done.wait(max(deadline - time.monotonic(), 0))

    def history(self) -> tuple[list[HostSample], list[HostEvent]]:
        samples, events = self._journal.read()
        if samples:
            disks = self._disks
            samples[-1] = replace(samples[-1], space=disks.space(), shm_of_container=disks.shm_is_of_container())
        return samples, events

    def close(self) -> None:
        """Ends the threads. A process that is about to exit need not call it."""
        for part in (*self._parts, *self._slow_parts):
            part.stop()
        if self._parts[0].ended(LOOK_SECONDS):
            self._disks.close()

    def _disk_sampler(self) -> _Sample:
        return lambda now, thorough: self._disks.sample(self._pids, now, thorough=thorough)

    def _memory_sampler(self) -> _Sample:
        memory = Memory(self._journal)
        return lambda now, _: self._journal.add_sample(
            replace(memory.sample(self._pids, now), space=self._disks.space())
        )

    def _link_sampler(self) -> _Sample:
        interfaces = Interfaces(self._journal, time.time())

        def sample(now: float, thorough: bool) -> None:
            interfaces.sample(self._pids, now)
            self._ports.sample(self._pids, now, thorough=thorough)
            if self._ranks:
                self._flows.sample(self._ranks, self._step, now)

        return sample

    def _xid_sampler(self, cards: Cards) -> _Sample:
        xids, followed = Xids(self._journal, cards, time.time()), 0

        def sample(now: float, thorough: bool) -> None:
            nonlocal followed
            followed, pids = followed + 1, self._pids
            cards.follow(pids[followed % len(pids) :][:1] if pids else ())
            xids.sample(now)

        return sample

    def _driver_sampler(self, cards: Cards) -> _Sample:
        self._driver = driver = Driver(self._journal, cards, time.time())
        return lambda now, thorough: driver.sample(now, thorough=thorough)


class _Part:
    """Calls a sampler each second, and on request."""

    def __init__(self, make: Callable[[], _Sample]) -> None:
        self._wake = threading.Event()
        self._lock = threading.Lock()
        self._requested: threading.Event | None = None
        self._stopped = False
        self._thread = threading.Thread(target=self._run, args=(make,), name="host", daemon=True)
        self._thread.start()

    def request(self) -> threading.Event:
        """The event is set after a sample that began later than this call."""
        with self._lock:
            self._requested = self._requested or threading.Event()
            self._wake.set()
            return self._requested

    def stop(self) -> None:
        self._stopped = True
        self._wake.set()

    def ended(self, seconds: float) -> bool:
        self._thread.join(seconds)
        return not self._thread.is_alive()

    def _run(self, make: Callable[[], _Sample]) -> None:
        sample = None
        while not self._stopped:
            with self._lock:
                requested, self._requested = self._requested, None
                self._wake.clear()
            try:
                sample = sample or make()
                sample(time.time(), requested is not None)
            except Exception:  # no fault of ours may reach the job's output
                if os.environ.get("DDPDOCTOR_DEBUG"):
                    traceback.print_exc()
            if requested:
                requested.set()
            if not self._stopped:
                self._wake.wait(SAMPLE_SECONDS)


def _absolute(folders: Sequence[str]) -> list[str]:
    found = []
    for folder in folders:
        with contextlib.suppress(OSError):  # the working folder was deleted
            found.append(os.path.abspath(folder))
    return found
