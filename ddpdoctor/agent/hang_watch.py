"""Samples a job's processes for a while. Nothing is signalled, paused or written."""

from __future__ import annotations

import os
import random
import time
from concurrent.futures import ThreadPoolExecutor
from typing import TypedDict

from .hang_jobs import ProcessTree, chosen_trees, own_addresses
from .hang_processes import Processes, is_python
from .hang_profile import Profile, profile
from .hang_ras import ras_address, ras_report
from .hang_sockets import Traffic, socket_owners, tcp_sockets, traffic
from .hang_stacks import NoStack, Obstacle, SourceLine, Stack, describe_lines, find_py_spy, read_threads
from .operations import Pid, Seconds
from .system import read_text, stat_fields, within

MIN_SAMPLES, MAX_SAMPLES = 3, 20
MIN_PAUSE_SECONDS = 0.4
MAX_HELPERS = 16
MAX_PROFILES, PROFILED_HELPERS = 32, 2  # of a node, and of a rank
ENDED_STATES = ("", "Z", "X")
SOURCE_SECONDS = 2  # the job's files may be on the file system that hangs


class SampledFrame(TypedDict):
    function: str
    file: str
    line: int
    code: SourceLine | None


class Sample(TypedDict):
    """A process's main thread at one moment. Stacks are indices into `Watch.stacks`."""

    state: str  # the kernel's letter; empty once it is gone
    cpu_seconds: float
    blocked_in: str  # a function of the kernel
    stack: int | None
    holding_gil: int | None


class _WatchExtras(TypedDict, total=False):
    has_new_workers: bool  # at the end, in the same trees
    profiles: dict[str, Profile]  # by pid


class Watch(_WatchExtras):
    seconds: float
    families: list[ProcessTree]
    looks: dict[str, list[Sample]]  # by pid
    stacks: list[list[SampledFrame]]
    obstacle: Obstacle | None  # to reading stacks
    obstacle_message: str
    addresses: list[str]
    traffic: list[Traffic] | None
    ras: list[str]  # the reports at the start and the end


def watch(pids: list[Pid], seconds: Seconds, ask_ras: bool) -> Watch:
    """`pids` choose among the trees that `find` gives, so that no other process can be sampled."""
    trees = chosen_trees(pids)
    workers = [worker for tree in trees for worker in tree["workers"]]
    watched = [worker["pid"] for worker in workers] + [tree["pid"] for tree in trees if not tree["workers"]]
    all_pids = list(dict.fromkeys([*watched, *(tree["pid"] for tree in trees)]))
    py_spy = find_py_spy(watched[0]) if watched else None
    sampler = _Sampler(py_spy)

    before = tcp_sockets()
    address = ras_address(before, socket_owners(watched), watched[0]) if ask_ras and before and workers else None
    reports = [ras_report(address)] if address else []
    profiled = [each["pid"] for each in workers] + [
        pid for each in workers for pid in each["helpers"][:PROFILED_HELPERS]
    ]
    with ThreadPoolExecutor(MAX_PROFILES) as pool:
        profiles = {pid: pool.submit(profile, py_spy, pid, seconds) for pid in profiled[:MAX_PROFILES] if py_spy}
        elapsed = sampler.sample_repeatedly(watched, seconds, all_pids)
        after, owners = tcp_sockets(), socket_owners(all_pids)
    if address and reports[0] and after and ras_address(after, owners, watched[0]) == address:
        reports.append(ras_report(address))
    sampler.sample(
        [pid for each in workers if sampler.awaits_batch(each["pid"]) for pid in each["helpers"]][:MAX_HELPERS]
    )

    now = Processes(read_memory=False)
    store_ports = [port for tree in trees for port in tree["ports"]]
    return Watch(
        seconds=round(elapsed, 2),
        families=trees,
        looks={str(pid): samples for pid, samples in sampler.samples.items()},
        stacks=sampler.described_stacks(),
        obstacle=sampler.failure.obstacle if sampler.failure else None,
        obstacle_message=str(sampler.failure or ""),
        addresses=own_addresses(),
        traffic=traffic(before, after, owners, store_ports) if before and after and owners.keys() & after else None,
        ras=[report for report in reports if report],
        has_new_workers=any(now.root(pid) in pids for pid in (now.ranks | now.wrappers).difference(watched)),
        profiles={str(pid): found for pid, each in profiles.items() if (found := each.result())},
    )


def _state(pid: int) -> str:
    return next(iter(stat_fields(pid)), "")


class _Sampler:
    def __init__(self, py_spy: str | None) -> None:
        self.samples: dict[int, list[Sample]] = {}
        self.failure: NoStack | None = None
        self._py_spy = py_spy
        self._stacks: dict[Stack, int] = {}
        self._process_of: dict[str, int] = {}  # for each file, a process that has it in its mount namespace

    def sample_repeatedly(self, pids: list[int], seconds: float, job: list[int]) -> float:
        """Ends early once none of the `job`'s processes is left."""
        started, rounds = time.monotonic(), 0
        while True:
            self.sample(pids)
            rounds += 1
            left = started + seconds - time.monotonic()
            is_over = all(map(self._has_ended, pids)) and all(_state(pid) in ENDED_STATES for pid in job)
            if is_over or (left <= 0 and rounds >= MIN_SAMPLES):
                return time.monotonic() - started
            # Uneven pauses, so that a job's steps cannot keep time with them and seem to stand still.
            pause = max(seconds / MAX_SAMPLES, MIN_PAUSE_SECONDS) * random.uniform(0.6, 1.4)
            time.sleep(max(min(pause, left), 0))

    def sample(self, pids: list[int]) -> None:
        with ThreadPoolExecutor(4) as pool:
            for pid, (main, holding_gil) in zip(pids, pool.map(self._read, pids)):
                fields = [] if self._has_ended(pid) else stat_fields(f"{pid}/task/{pid}")
                sample = Sample(
                    state=fields[0] if fields else "",
                    cpu_seconds=(int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK") if fields else 0.0,
                    blocked_in=read_text(f"/proc/{pid}/wchan").lstrip("0"),
                    stack=self._index(main, pid),
                    holding_gil=self._index(holding_gil, pid),
                )
                self.samples.setdefault(pid, []).append(sample)

    def awaits_batch(self, pid: int) -> bool:
        index = self.samples[pid][-1]["stack"]
        return index is not None and any(frame[1].endswith("/dataloader.py") for frame in list(self._stacks)[index])

    def described_stacks(self) -> list[list[SampledFrame]]:
        lines: dict[str, set[int]] = {}
        for stack in self._stacks:
            for _, file, line in stack:
                if "/torch/" not in file:
                    lines.setdefault(file, set()).add(line)
        code = within(
            SOURCE_SECONDS, lambda file: describe_lines(self._process_of[file], file, list(lines[file])), lines
        )
        return [
            [
                SampledFrame(function=name, file=file, line=line, code=code.get(file, {}).get(line))
                for name, file, line in stack
            ]
            for stack in self._stacks
        ]

    def _has_ended(self, pid: int) -> bool:
        """Its id may then be given to another process."""
        return pid in self.samples and self.samples[pid][-1]["state"] in ENDED_STATES

    def _read(self, pid: int) -> tuple[Stack | None, Stack | None]:
        if self._has_ended(pid):
            return None, None
        try:
            return read_threads(self._py_spy, pid)
        except NoStack as failure:
            # A process that has just exited, or a shell script, has no stack to read.
            if (is_python(pid) or failure.obstacle != "failed") and (
                self.failure is None or self.failure.obstacle == "failed"
            ):
                self.failure = failure
            return None, None

    def _index(self, stack: Stack | None, pid: int) -> int | None:
        if not stack:
            return None
        for _, file, _ in stack:
            self._process_of.setdefault(file, pid)
        return self._stacks.setdefault(stack, len(self._stacks))
