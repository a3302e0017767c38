"""One srun with a task on each node. All tasks read one input and write one output, which is split up by node here."""

from __future__ import annotations

import asyncio
import contextlib
import re
import signal
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence

from ddpdoctor.agent import protocol
from ddpdoctor.cluster.launchers.process import GRACE_SECONDS, spawn
from ddpdoctor.model.errors import InputError
from ddpdoctor.model.hostlist import expand_hosts
from ddpdoctor.model.text import nodelist

NAME_VARIABLE = "SLURMD_NODENAME"
FRAME_BYTES = 800  # srun cuts lines at 1,024 bytes, and the pieces of different tasks interleave
LATE_ERRORS_SECONDS = 0.3  # a task's errors travel apart from its output, and may come later
KEPT_EARLY_LINES = 100  # of what a task prints before it starts, such as enroot's log

# Each task says when it starts, with which GPUs, that it is alive, and when it ends. It never fails, so that no site's
# setting can end the others for it.
_TASK = (
    f'echo "@ddpdoctor-task ${NAME_VARIABLE} $SLURM_STEP_GPUS"; '
    'while kill -0 $$ && echo "@ddpdoctor-alive $$" && sleep 1 >/dev/null; do :; done 2>/dev/null & '
    'sh -c "$0"; echo "@ddpdoctor-exit $?"; kill $! 2>/dev/null; true'
)
_LABELLED = re.compile(r"\s*([0-9]+): (.*)")
_MARK = re.compile(r"@ddpdoctor-(task|alive|exit) (\S+) ?(\S*)")
_LAUNCH_FAILED = re.compile(r"Task launch for \S+ failed on node ([^\s:]+):")
_TASK_DIED = re.compile(r"srun: error: (?:(\S+): tasks? ([0-9,-]+): |Node failure on (\S+))")
_REFUSED = re.compile(r"srun: error: Unable to (?:allocate resources|create step)")


class Task:
    """The link to one node's agent."""

    def __init__(self, step: Step) -> None:
        self._step = step
        self.lines: asyncio.Queue[bytes] = asyncio.Queue()
        self.last_errors: deque[str] = deque(maxlen=3)
        self.started = False
        self.gpus = 0
        self.has_answered = False
        self.silent_seconds = 0  # of its shell, which says that it is alive however slowly Python starts
        self.end_reason = ""

    def send(self, line: bytes) -> None:
        if not self.end_reason:
            self._step.send(line)

    async def receive(self) -> bytes:
        return await self.lines.get()

    async def close(self) -> str:
        """The agent goes on until the whole step ends, since its input is shared."""
        if self.end_reason:
            await asyncio.sleep(LATE_ERRORS_SECONDS)
        return " / ".join(self.last_errors) or self.end_reason

    async def wait_for_silence(self) -> None:
        self.silent_seconds = 0
        while self.silent_seconds <= protocol.SILENCE_SECONDS:
            await asyncio.sleep(1)
            self.silent_seconds += 1

    def end(self, why: str) -> None:
        self.end_reason = self.end_reason or why
        self.lines.put_nowait(b"")


class Step:
    def __init__(self, process: asyncio.subprocess.Process, nodes: Sequence[str]) -> None:
        self.tasks = {node: Task(self) for node in nodes}
        self.failed_to_launch: dict[str, str] = {}
        self.errors: deque[str] = deque(maxlen=2)  # srun's own
        self.refusal = ""  # Slurm's words, if it made no allocation or no step
        self.was_queued = False
        self._process = process
        self._agents_run = False
        self._early_output: dict[str, deque[str]] = defaultdict(lambda: deque(maxlen=KEPT_EARLY_LINES))  # by label
        self._labels_of_dead: dict[str, str] = {}
        self._by_label: dict[str, Task] = {}
        self._settled = asyncio.Event()
        self._reader = asyncio.create_task(self._read())

    @classmethod
    async def start(cls, nodes: Sequence[str], shell: str, flags: Sequence[str], env: Mapping[str, str]) -> Step:
        count = len(nodes)
        argv = ["srun", "--job-name=ddpdoctor", *flags, f"--nodelist={nodelist(nodes)}", f"--nodes={count}"]
        argv += [f"--ntasks={count}", "--ntasks-per-node=1", "--cpu-bind=none", "--mpi=none"]
        argv += ["--kill-on-bad-exit=0", "--wait=0", "--no-kill", "--label", "--input=all", "--output=all"]
        argv += ["--error=all", "/bin/sh", "-c", _TASK, shell]
        return cls(await spawn(argv, env), nodes)

    async def missing_after(self, seconds: float) -> list[str]:
        """Waits until every task has started, or srun has given up, and returns the nodes without a task."""
        with contextlib.suppress(asyncio.TimeoutError):
            await asyncio.wait_for(self._settled.wait(), seconds)
        if self._labels_of_dead:
            await asyncio.sleep(LATE_ERRORS_SECONDS)
        return [node for node, task in self.tasks.items() if not task.started]

    @property
    def can_go_on(self) -> bool:
        """A step outlives a task that was launched and died, as one does whose container cannot be started."""
        started = {node for node, task in self.tasks.items() if task.started}
        return bool(started) and not self.failed_to_launch and self.tasks.keys() <= {*started, *self._labels_of_dead}

    def output_before_start(self, node: str) -> list[str]:
        return list(self._early_output.get(self._labels_of_dead.get(node, ""), ()))

    def start_agents(self, startup_input: bytes, seconds: float) -> None:
        """Starts the agents, and gives up on those that have not answered in time."""

        def give_up() -> None:
            for task in self.tasks.values():
                if not task.has_answered:
                    task.end(f"its task started, but Python gave no answer in {seconds:g} s")

        self._agents_run = True
        self.send(startup_input)
        asyncio.get_running_loop().call_later(seconds, give_up)

    def send(self, line: bytes) -> None:
        assert self._process.stdin is not None
        if not self._process.stdin.is_closing():
            self._process.stdin.write(line)

    async def close(self, seconds_to_leave: float = GRACE_SECONDS) -> None:
        """The agents leave at the end of their input. SIGTERM makes srun end its own step, and no other."""
        assert self._process.stdin is not None
        self._process.stdin.close()
        have_all_run = self._agents_run and all(task.has_answered or task.end_reason for task in self.tasks.values())
        try:
            await asyncio.wait([self._reader], timeout=seconds_to_leave if have_all_run else GRACE_SECONDS)
        finally:
            self._signal(signal.SIGTERM)
        try:
            await asyncio.wait([self._reader], timeout=GRACE_SECONDS)
        finally:
            self._signal(signal.SIGKILL)
        await asyncio.wait([self._reader], timeout=GRACE_SECONDS)
        self._reader.cancel()

    def _signal(self, number: int) -> None:
        if self._process.returncode is None:
            with contextlib.suppress(OSError):
                self._process.send_signal(number)

    async def _read(self) -> None:
        await asyncio.gather(self._read_stream(self._process.stdout), self._read_stream(self._process.stderr))
        status = await self._process.wait()
        for task in self.tasks.values():
            task.end(" / ".join(self.errors) or f"srun ended with exit status {status}")
        self._settled.set()

    async def _read_stream(self, stream: asyncio.StreamReader | None) -> None:
        assert stream is not None
        while not stream.at_eof():
            with contextlib.suppress(ValueError):  # longer than any frame, so it is noise
                line = await stream.readline()
                if (sender := protocol.frame_sender(line)) in self.tasks:
                    self.tasks[sender].has_answered = True
                    self.tasks[sender].lines.put_nowait(line)
                elif text := line.decode(errors="replace").rstrip():
                    if labelled := _LABELLED.fullmatch(text):
                        self._read_task_line(labelled[1], labelled[2])
                    else:
                        self._read_srun_line(text)

    def _read_task_line(self, label: str, text: str) -> None:
        mark = _MARK.search(text)
        if mark and mark[1] == "task" and mark[2] in self.tasks:
            self._by_label[label] = self.tasks[mark[2]]
            self._by_label[label].started = True
            self._by_label[label].gpus = len(mark[3].split(",")) if mark[3] else 0
            self._settle()
        elif label not in self._by_label:
            self._early_output[label].append(text[:500])
            self.errors.append(text[:500])
        elif mark and mark[1] == "alive":
            self._by_label[label].silent_seconds = 0
        elif mark:
            self._by_label[label].end(f"exit status {mark[2]}")
        elif text.strip():
            self._by_label[label].last_errors.append(text.strip()[:500])

    def _read_srun_line(self, text: str) -> None:
        if failed := _LAUNCH_FAILED.search(text):
            self.failed_to_launch[failed[1]] = text
        elif died := _TASK_DIED.match(text):
            with contextlib.suppress(InputError):
                nodes = expand_hosts(died[1] or died[3])
                if died[2]:
                    self._labels_of_dead.update(zip(nodes, expand_hosts(f"[{died[2]}]"), strict=False))
                for node in self.tasks.keys() & nodes:
                    self.tasks[node].end(text)
            self._settle()
        elif "queued and waiting" in text:
            self.was_queued = True
        elif _REFUSED.match(text):
            # A site's policy gives its reason on the line before.
            errors = [line for line in (*self.errors, text) if line.startswith("srun: error: ")]
            self.refusal = " / ".join(line.removeprefix("srun: error: ").strip()[:500] for line in errors)
        else:
            self.errors.append(text[:500])

    def _settle(self) -> None:
        if all(task.started or task.end_reason for task in self.tasks.values()):
            self._settled.set()
