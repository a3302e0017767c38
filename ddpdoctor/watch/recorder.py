"""Keeps this watcher's record: takes snapshots of the moments that a diagnosis needs, and saves them."""

from __future__ import annotations

import shutil
import signal
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal, NamedTuple

from msgspec.structs import replace

from ddpdoctor.read.record.counts import one_call_behind
from ddpdoctor.read.record.layout import (
    Header,
    Pause,
    Peer,
    Process,
    Received,
    Record,
    Snapshot,
    StackFrame,
    StackId,
    stack_ids,
)
from ddpdoctor.read.record.lines import FILE_NAME, encode
from ddpdoctor.watch.folder import Folder
from ddpdoctor.watch.host import HostHistory, look_at_connections
from ddpdoctor.watch.output import OutputFiles
from ddpdoctor.watch.peers import Speed, Status
from ddpdoctor.watch.processes import Processes
from ddpdoctor.watch.retry import Backoff
from ddpdoctor.watch.rhythm import Rhythm
from ddpdoctor.watch.speed import summarise

SAVE_SECONDS = 3
FRESH_SECONDS = 2  # an inspection that is no older need not be repeated
SUMMARY_SHARE, LONGEST_SUMMARY_SECONDS = 0.02, 10  # of the job's age, between two summaries of its speed
EARLIER_SNAPSHOTS = 4
MAX_PAUSES = MAX_RECEIVED = 50
MAX_DUMP_BYTES = 24 << 20
ENDING_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT)


class Kept(NamedTuple):
    snapshot: Snapshot
    stacks: dict[StackId, tuple[StackFrame, ...]]


class Recorder:
    def __init__(
        self,
        header: Header,
        rhythm: Rhythm,
        processes: Processes,
        host: HostHistory,
        output: OutputFiles,
        folder: Folder,
        wake: Callable[[], None],
    ) -> None:
        self.header = header
        self.rhythm = rhythm
        self.view: list[Process] = []
        self.pauses: deque[Pause] = deque(maxlen=MAX_PAUSES)
        self.received: deque[Received] = deque(maxlen=MAX_RECEIVED)
        self.peers: Callable[[], list[Peer]] = list
        self._processes, self._host, self._output, self._folder = processes, host, output, folder
        self._wake = wake
        self._lock = threading.RLock()  # the peers and `hang` ask for the record from threads of their own
        self._earlier: deque[Kept] = deque(maxlen=EARLIER_SNAPSHOTS)
        self._stall: Kept | None = None
        self._failure: Kept | None = None
        self._inspected: Kept | None = None
        self._refresh = Backoff()
        self._last_trouble = 0.0
        self._failures = 0
        self._dumps: list[str] = []
        self._speed: Speed | None = None
        self._summary_due = 0.0

    def update(self) -> Status:
        """Call it every second, and when something has happened."""
        with self._lock:
            self.view = self._processes.view()
            self.rhythm.observe(self.view)
            live = sorted((each for each in self.view if not each.exit), key=lambda each: each.role != "rank")
            self._host.follow([each.pid for each in live])
            self._host.follow_training(*self._processes.progress())
            self._sum_up_speed()
            self._keep_failure()
            if not self._failure and not self.header.ended:
                self._keep_stall()
            return self._status()

    def note_signal(self, received: Received) -> None:
        if received.number == signal.SIGCONT:
            self.rhythm.resume(received.time)
        if received.number not in (signal.SIGCONT, signal.SIGTSTP):
            self.received.append(received)
            self._wake()

    def keep_saving(self) -> None:
        """SIGKILL gives no warning. Run it in a thread of its own."""
        while not self.header.ended:
            self.save()
            time.sleep(SAVE_SECONDS)

    @property
    def has_stall(self) -> bool:
        return self._stall is not None

    @property
    def has_failure(self) -> bool:
        """One from which the job has not recovered."""
        return self._failure is not None

    @property
    def may_hide_failure(self) -> bool:
        """For a command that ended with status 0: its script may have caught every rank's exception."""
        return any(each.outlived for each in self.view) or bool(one_call_behind(self.view))

    def has_moved_since(self, moment: float) -> bool:
        return any((each.moved or 0) > moment for each in self.view if not each.exit)

    def is_moving(self, seconds: float) -> bool:
        """Whether no process has stood still for that long. Not so where none is watched."""
        return time.time() - min(self.rhythm.still_since, default=0) < seconds

    def mark(self, **fields: Any) -> None:
        with self._lock:
            self.header = replace(self.header, **fields)

    def end(self, time: float, status: int) -> None:
        with self._lock:
            self.mark(ended=time, status=status)
            self._processes.settle()
            self._host.look()
            self._summary_due = 0
            self.update()
            self.save()

    def current_record(self, inspect: bool) -> Record:
        """Without an inspection, which the ranks would feel, it has all that their speed is judged by."""
        if inspect:
            return self.inspected_record()
        if not self.header.ended:
            self._processes.refresh()
            record = self.record()  # before the wait, so that it is of the same steps on every node
            self._host.ask_driver()
            return replace(record, speed=self._host.speed())
        return self.record()

    def inspected_record(self) -> Record:
        with self._lock:
            if self.header.ended:
                return self.record()
            if not self._inspected or time.time() > self._inspected.snapshot.time + FRESH_SECONDS:
                self._inspect("latest")
            return self.record(self._inspected)

    def record(self, inspected: Kept | None = None) -> Record:
        with self._lock:
            latest = self._snapshot("latest")
            if inspected:
                seen = inspected.snapshot
                latest = latest._replace(snapshot=replace(latest.snapshot, traffic=seen.traffic, ras=seen.ras))
            kept = [each for each in (*self._earlier, self._stall, self._failure, latest) if each]
            samples, events = self._host.history()
            steps = self._processes.steps()
            stacks = self._processes.stacks(each.stack for each in steps if each.stack)
            return Record(
                header=replace(self.header, written=time.time(), received=tuple(self.received)),
                snapshots=[each.snapshot for each in kept],
                stacks=stacks | {name: stack for each in kept for name, stack in each.stacks.items()},
                pauses=list(self.pauses),
                peers=self.peers(),
                host=samples,
                host_events=events,
                output=self._output.read() if self._wants_output() else [],
                steps=steps,
                speed=self._host.speed() if steps else None,
            )

    def _wants_output(self) -> bool:
        has_ended_oddly = self.header.status or (self.header.ended and self.may_hide_failure)
        return bool(self._failures or self._stall or has_ended_oddly)

    def save(self) -> None:
        with self._lock:
            self._folder.save(FILE_NAME, encode(self.record()))

    def _sum_up_speed(self) -> None:
        if (now := time.time()) >= self._summary_due:
            ranks = self._processes.steps()
            self._speed = summarise(ranks, self._host.speed(), self._host.history()[0]) if ranks else None
            age = now - ranks[0].time if ranks else 0
            self._summary_due = now + min(SUMMARY_SHARE * age, LONGEST_SUMMARY_SECONDS)

    def _keep_failure(self) -> None:
        """Keeps the first failure and what led to it, until the job has moved on: later ones only follow from it."""
        if self._failure and min(self.rhythm.still_since, default=0) > self._last_trouble and self._has_live_ranks():
            self._earlier += filter(None, (self._stall, self._failure))
            self._stall = self._failure = None
        times = [failed for each in self.view if (failed := _failed_at(each))]
        times += [each.time for each in tuple(self.received) if each.number in ENDING_SIGNALS]
        trouble = max([*times, self.header.stopped or 0])
        if trouble <= self._last_trouble:
            return
        self._last_trouble = trouble
        if not self._failure:
            self._failures += 1
            self._failure = self._snapshot("failure")
            self.save()  # SIGKILL may come before the inspection ends
            self._failure = self._inspect("failure", dumps=not (self._stall and self._dumps))
        self.save()

    def _keep_stall(self) -> None:
        """Starts at half the patience, so that there is a snapshot from before a short timeout too."""
        now, patience = time.time(), self.rhythm.patience
        still = [since for since in self.rhythm.still_since if now - since > patience / 2]
        if not still:
            if self._stall:
                self._stall = None
                self._refresh.reset()
                self._replace_dumps({})
        elif self._refresh.is_due(len(still), patience / 2):
            inspected = self._inspect("stall", dumps=True)
            # If something failed meanwhile, this no longer shows how the job stood.
            if not self._stall or not any(map(self._is_new_failure, inspected.snapshot.processes)):
                self._stall = inspected
            self.save()

    def _is_new_failure(self, process: Process) -> bool:
        return (_failed_at(process) or 0) > self._last_trouble

    def _has_live_ranks(self) -> bool:
        return any(each.role == "rank" and not each.exit for each in self.view)

    def _inspect(self, reason: Literal["stall", "failure", "latest"], *, dumps: bool = False) -> Kept:
        live = [each for each in self.view if each.role in ("rank", "launcher") and not each.exit]
        ports = {int(port) for each in live if (port := each.variables.get("MASTER_PORT", "")).isdecimal()}
        local_dumps = self._processes.folder / "taken"
        with ThreadPoolExecutor(1) as pool:
            ask_ras = any(each.rank in (0, (each.world_size or 0) - 1) for each in live)  # one report covers the job
            pids = [each.pid for each in live]
            # After a failure the connections show only its aftermath, and the verdict would have to wait for them.
            wanted = pids and reason != "failure"
            connections = pool.submit(look_at_connections, pids, sorted(ports), ask_ras) if wanted else None
            self._processes.inspect(local_dumps if dumps else None)
            self._host.look()
            kept = self._snapshot(reason)
            traffic, ras = connections.result() if connections else (None, ())
        if dumps and local_dumps.is_dir():
            files = sorted(local_dumps.iterdir())
            self._replace_dumps(
                {each.name: each.read_bytes() for each in files if each.stat().st_size * len(files) <= MAX_DUMP_BYTES}
            )
            shutil.rmtree(local_dumps)
        self._inspected = kept._replace(snapshot=replace(kept.snapshot, traffic=traffic, ras=ras))
        return self._inspected

    def _replace_dumps(self, dumps: dict[str, bytes]) -> None:
        for name in dict.fromkeys([*self._dumps, *dumps]):
            self._folder.save(f"dumps/{name}", dumps.get(name))
        self._dumps = list(dumps)

    def _snapshot(self, reason: Literal["stall", "failure", "latest"]) -> Kept:
        processes = tuple(self._processes.view())
        snapshot = Snapshot(time=time.time(), reason=reason, processes=processes, patience=self.rhythm.patience)
        return Kept(snapshot, self._processes.stacks({name for each in processes for name in stack_ids(each)}))

    def _status(self) -> Status:
        now = time.time()
        still = [] if self.header.ended else [now - since for since in self.rhythm.still_since]
        stalled = sum(seconds > self.rhythm.patience for seconds in still)
        attempt = max((each.attempt for each in self.view if each.role == "rank"), default=0)
        ranks = [each for each in self.view if each.role == "rank" and each.attempt == attempt]
        return Status(
            ranks=tuple(sorted({each.rank for each in ranks if each.rank is not None})),
            world_size=max((each.world_size or 0 for each in ranks), default=0) or None,
            still_for=max(still, default=0),
            stalled=bool(stalled),
            still_ranks=stalled,
            failures=self._failures,
            ended=self.header.ended is not None,
            status=self.header.status,
            speed=self._speed,
        )


def _failed_at(process: Process) -> float | None:
    """Data loader workers and helper programs are killed in good runs too."""
    if process.role not in ("rank", "launcher"):
        return None
    if process.raised:
        return process.raised.time
    end = process.exit
    return end.time if end and (end.status or (end.status is None and not end.orderly)) else None
