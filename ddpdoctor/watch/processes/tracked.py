"""All that is known of one process of the job."""

from __future__ import annotations

import contextlib
import os
import re
import signal
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from msgspec.structs import asdict, replace

from ddpdoctor.agent.hook import crashes
from ddpdoctor.agent.hook.endings import MAX_TEXT
from ddpdoctor.agent.hook.groups import MAX_GROUPS
from ddpdoctor.agent.variables import job_variables
from ddpdoctor.read.record.layout import STACK_FRESH_SECONDS, Call, Exit, Group, Outlived, Process, Raised, Sample
from ddpdoctor.read.record.numbers import MAX_RANKS
from ddpdoctor.watch.processes import kernel, messages
from ddpdoctor.watch.processes.calls import DUMP_PREFIXES, read_calls
from ddpdoctor.watch.processes.faults import read_faults
from ddpdoctor.watch.processes.stacks import Stack, Stacks
from ddpdoctor.watch.processes.steps import StepLog

SAMPLES = 5
MAX_ARGUMENTS, MAX_ARGUMENT_LENGTH = 200, 1000
MAX_VARIABLES = 200
_MIN_SPAN_SECONDS = 1.5  # of three samples
_MAX_FAULT_BYTES = 4 << 20
_RENDEZVOUS = ("get_rendezvous_handler", "_rendezvous")  # the first connects to the store
_TCP_STORE = re.compile(r"tcp://\[?([^]/?]+)\]?:(\d+)")

Role = Literal["rank", "loader", "launcher", "other"]


class Tracked:
    def __init__(self, hello: messages.Hello, pid: int, parent_pid: int, folder: Path, stacks: Stacks) -> None:
        self.pid, self.parent_pid = pid, parent_pid
        self.own_pid, self.main = hello.pid, hello.main
        self.started, self.program = hello.time, hello.program
        self.ancestor: Tracked | None = None  # the nearest that has a hook
        self.arguments: tuple[str, ...] = ()
        self.given: dict[str, str] | None = None  # the variables at its start
        self.variables: dict[str, str] = {}
        self.versions: dict[str, str] = {}
        self.hook_thread: int | None = None
        self.threads: dict[int, int] = {}
        self.has_stack_signal = self.is_loader = False
        self.spawned_as: int | None = None

        self.role: Role = "other"  # these are set by roles.py
        self.rank: int | None = None
        self.local_rank: int | None = None
        self.world_size: int | None = None
        self.attempt: int | None = None

        self.joining: messages.Joining | None = None
        self.joined: messages.Joined | None = None
        self.left: float | None = None
        self.in_rendezvous: float | None = None
        self.spawns_ranks = False
        self.groups: dict[str, Group] = {}
        self.moved: float | None = None
        self.heard: float | None = None
        self.beats = self.dumps = 0  # how many have come
        self.stack: Stack | None = None
        self.holding_gil: Stack | None = None
        self.steps = StepLog(stacks)
        self.dumped: dict[str, Path] = {}  # by backend, the recorders that hold calls
        self.exiting: messages.Exiting | None = None
        self.ended: float | None = None
        self.status: int | None = None  # as the kernel or its parent told it
        self.handle: int | None = None

        self._files, self._stacks = folder / hello.name, stacks
        self._born: int | None = None
        self._slots: dict[int, Stack | None] = {}
        self._samples: deque[tuple[Sample, Stack | None]] = deque(maxlen=SAMPLES)
        self._last_answer: tuple[Sample, Stack | None] | None = None
        self._sampled_beats = 0
        self._last_heard = time.monotonic()
        self._calls: list[tuple[Call, Stack | None]] = []
        self._raised: tuple[Raised, Stack | None] | None = None
        self._handling: tuple[Raised, Stack | None] | None = None
        self._outlived: tuple[Outlived, Stack | None] | None = None
        self._signal: int | None = None
        self._signal_stack: Stack | None = None
        self._exit_stack: Stack | None = None

    def take(self, message: messages.Message) -> None:
        match message:
            case messages.About():
                self._learn(message)
            case messages.Joining():
                self.joining, self.joined, self.left = message, None, None
                self.groups, self._calls, self.moved = {}, [], None
                if store := _TCP_STORE.match(message.init_method):  # which takes the place of the variables
                    self.variables = {**self.variables, "MASTER_ADDR": store[1], "MASTER_PORT": store[2]}
            case messages.Joined():
                if self.joined:  # again, by some other way than `init_process_group`
                    self.joining, self.groups, self._calls = None, {}, []
                self.joined, self.left = message, None
            case messages.Left():
                self.left = message.time
            case messages.NewGroup() if len(self.groups) < 2 * MAX_GROUPS and _are_ranges(message.members):
                self.groups[message.name] = Group(
                    name=message.name,
                    backend=message.backend,
                    members=message.members,
                    timeout=message.timeout,
                    description=message.description,
                )
            case messages.Counts():
                self._count(message)
            case messages.Beat():
                self._beat(message)
            case messages.Steps():
                self.steps.add_steps(message, self.pid, self.stack)
            case messages.Profile() if not self.is_loader:
                self.steps.add_samples(message)
            case messages.Profile() if rank := self.rank_above:
                rank.steps.add_samples(message, worker=self.pid)
            case messages.Handling():
                self._handling = self._exception(message.exception) if message.exception else None
            case messages.Outlived():
                error, stack = self._exception(message.exception)
                self._outlived = Outlived(**asdict(error), in_thread=message.in_thread), stack
            case messages.Raised():
                self._raised, handling = self._exception(message), self._handling
                # A `finally` block that destroys the group makes the other ranks fail before this is printed.
                if handling and _last_line(handling[0].text) == _last_line(self._raised[0].text):
                    self._raised = replace(self._raised[0], time=handling[0].time), self._raised[1]
                self._handling = None
            case messages.Dumped():
                self._read_dumps(message.backends)
            case messages.Exiting():
                self.exiting, self._exit_stack = message, self._stacks.add(message.frames)

    def ancestors(self) -> Iterator[Tracked]:
        above = self.ancestor
        while above:
            yield above
            above = above.ancestor

    @property
    def rank_above(self) -> Tracked | None:
        return next((above for above in self.ancestors() if above.role == "rank"), None)

    @property
    def is_visible(self) -> bool:
        """Whether /proc has ever shown it."""
        return self._born is not None

    @property
    def raised(self) -> Raised | None:
        return self._raised[0] if self._raised else None

    @property
    def has_failed(self) -> bool:
        return bool(self._raised or (self.ended and self._exit_status()))

    @property
    def answers(self) -> bool:
        """Whether its hook has a thread that should answer."""
        return bool(self.hook_thread) and not self.exiting and not self.ended

    @property
    def silent_for(self) -> float:
        return time.monotonic() - self._last_heard

    def look(self) -> kernel.Status | None:
        """What the kernel says of it; None once it is ending or gone. Notes its exit status where that shows."""
        status = kernel.status_of(self.pid)
        if status and self._born is None:
            self._born = status.born
        if status and status.born != self._born:
            status = None
        if status and not status.is_ending:
            return status
        if self.status is None:
            self.status = status.exit_status if status else None
        if self.status is None and self.handle is not None:
            self.status = kernel.reaped_status(self.handle)
        return None

    def sample(self, status: kernel.Status) -> None:
        is_fresh = self.beats != self._sampled_beats or self.silent_for < STACK_FRESH_SECONDS
        stack = self.stack if is_fresh and status.state not in "Tt" and not self.exiting else None
        sample = Sample(
            time=time.time(),
            state=status.state,
            cpu_seconds=status.cpu_seconds,
            blocked_in=kernel.blocked_in(self.pid),
            stack=_id(stack),
            holding_gil=_id(self.holding_gil),
        )
        self._sampled_beats = self.beats
        if len(self._samples) > 1 and sample.time - self._samples[-2][0].time < _MIN_SPAN_SECONDS:
            self._samples.pop()  # inspections must not crowd out the older ones
        self._samples.append((sample, stack or self.holding_gil))
        if stack:
            self._last_answer = self._samples[-1]

    def end(self) -> None:
        self.ended = self.ended or time.time()
        if self.stack and self.beats != self._sampled_beats and not self.exiting and self.heard:
            cpu_seconds = self._samples[-1][0].cpu_seconds if self._samples else 0
            sample = Sample(time=self.heard, state="", cpu_seconds=cpu_seconds, stack=self.stack.id)
            self._samples.append((sample, self.stack))
        for fault in read_faults(self.read_fault_file()):
            if fault.signal:
                # A native thread, such as Gloo's or NCCL's watchdog, has no stack.
                frames = fault.threads.get(self.main if fault.current is None else fault.current, [])
                self._signal = int(fault.signal)
                self._signal_stack = self._stacks.add(each for each in frames if "/_ddpdoctor_hook/" not in each.file)
        self._slots.clear()

    def read_fault_file(self) -> str:
        try:
            with open(f"{self._files}{crashes.SUFFIX}", "rb") as file:
                return file.read(_MAX_FAULT_BYTES).decode("ascii", errors="replace")
        except OSError:
            return ""

    def empty_fault_file(self) -> None:
        with contextlib.suppress(OSError):
            os.truncate(f"{self._files}{crashes.SUFFIX}", 0)

    def close_handle(self) -> None:
        if self.handle is not None:
            os.close(self.handle)
            self.handle = None

    def forget(self) -> None:
        self.close_handle()
        for suffix in (crashes.SUFFIX, *(f".{backend}{part}" for backend in DUMP_PREFIXES for part in ("", ".part"))):
            with contextlib.suppress(OSError):
                os.unlink(f"{self._files}{suffix}")

    def recorded(self, attempt: int) -> Process:
        samples = [sample for sample, _ in self._samples]
        if self._last_answer and not any(sample.stack for sample in samples):
            samples.insert(0, self._last_answer[0])
        joining, is_told = self.joining, self.role in ("rank", "launcher")
        given = (self.given or {}) if is_told else {}
        owner = self.rank_above if self.is_loader else None  # a fork server may stand between them
        return Process(
            pid=self.pid,
            parent=owner.pid if owner else self.parent_pid,
            role=self.role,
            started=self.started,
            program=self.program,
            arguments=self.arguments if self.role == "launcher" else (),
            rank=self.rank,
            local_rank=self.local_rank,
            world_size=self.world_size,
            attempt=attempt,
            variables=self.variables if is_told else {},
            given={name: value for name, value in given.items() if self.variables.get(name) != value},
            versions=self.versions if is_told else {},
            joining=joining.time if joining else self.in_rendezvous,
            init_method=joining.init_method if joining else "",
            join_timeout=joining.timeout if joining else None,
            joined=self.joined.time if self.joined else None,
            left=self.left,
            moved=self.moved,
            heard=self.heard,
            groups=tuple(self.groups.values()),
            calls=tuple(call for call, _ in self._calls),
            samples=tuple(samples),
            handling=self._handling[0] if self._handling else None,
            outlived=self._outlived[0] if self._outlived else None,
            raised=self.raised,
            exiting=self.exiting.time if self.exiting else None,
            exit=self._exit(self.ended) if self.ended else None,
        )

    def _learn(self, about: messages.About) -> None:
        if about.variables is not None:
            self.variables = dict(sorted(job_variables(about.variables).items())[:MAX_VARIABLES])
            self.given = self.variables if self.given is None else self.given
        self.versions = about.versions or self.versions
        self.hook_thread = about.thread or self.hook_thread
        self.threads = about.threads or self.threads
        self.is_loader = self.is_loader or bool(about.is_loader)
        if about.has_stack_signal is not None:
            self.has_stack_signal = about.has_stack_signal
        if about.spawned_as is not None:
            self.spawned_as = about.spawned_as
        if about.thread and not self.is_loader and not self.ended:
            words = kernel.arguments_of(self.pid)[:MAX_ARGUMENTS]
            self.arguments = tuple(word[:MAX_ARGUMENT_LENGTH] for word in words)

    def _count(self, message: messages.Counts) -> None:
        for name in message.gone:
            if name not in message.counts:
                self.groups.pop(name, None)
        for name, (calls, enqueued, completed) in message.counts.items():
            if group := self.groups.get(name):
                # The recorder's numbers may become known long after the calls that they count.
                pairs = (group.calls or 0, calls), (group.enqueued, enqueued), (group.completed, completed)
                if any(old is not None and new is not None and old != new for old, new in pairs):
                    self.moved = message.time
                self.groups[name] = replace(group, calls=calls, enqueued=enqueued, completed=completed)

    def _beat(self, beat: messages.Beat) -> None:
        if beat.frames is not None:
            self._slots[beat.slot] = self._stacks.add(beat.frames)
        self.stack, self.holding_gil = self._slots.get(beat.slot), None
        self.heard, self._last_heard = beat.time, time.monotonic()
        self.beats += 1
        if self.stack and not self.joining:
            self.spawns_ranks = self.spawns_ranks or self.stack.passes("/torch/multiprocessing/spawn.py", "join")
            if any(self.stack.passes("/torch/distributed/elastic/", function) for function in _RENDEZVOUS):
                self.in_rendezvous = self.in_rendezvous or beat.time

    def _exception(self, message: messages.Raised) -> tuple[Raised, Stack | None]:
        stack = self._stacks.add(message.frames)
        return Raised(time=message.time, text=message.text[-2 * MAX_TEXT :], stack=_id(stack)), stack

    def _read_dumps(self, backends: tuple[str, ...]) -> None:
        self.dumps += 1
        began = self.joining or self.joined
        calls = {
            backend: read_calls(Path(f"{self._files}.{backend}"), began.time if began else 0, self.groups, self._stacks)
            for backend in set(backends)
        }
        if any(calls.values()):
            self.dumped = {backend: Path(f"{self._files}.{backend}") for backend in calls if calls[backend]}
            self._calls = sorted((each for found in calls.values() for each in found), key=lambda each: each[0].time)

    def _exit_status(self) -> int | None:
        if self.status is not None:
            return self.status
        if self._signal:
            return -self._signal
        if self.exiting and self.exiting.status is None and self._raised:
            return -signal.SIGINT.value if _last_line(self._raised[0].text) == "KeyboardInterrupt" else 1
        return self.exiting.status if self.exiting else None

    def _exit(self, ended: float) -> Exit:
        status, exiting = self._exit_status(), self.exiting
        # A process may outlive a signal, and may catch the exception of `sys.exit`.
        number = self._signal if self._signal and status == -self._signal else None
        stack = self._signal_stack if number else self._exit_stack if exiting and exiting.status == status else None
        return Exit(
            time=ended, status=status, orderly=bool(exiting and exiting.orderly), signal=number, stack=_id(stack)
        )


def _id(stack: Stack | None) -> str | None:
    return stack.id if stack else None


def _last_line(text: str) -> str:
    return text.rstrip().rpartition("\n")[2]


def _are_ranges(members: tuple[tuple[int, int, int], ...]) -> bool:
    return all(step for _, _, step in members) and sum(len(range(*run)) for run in members) <= MAX_RANKS
