"""What `watch` costs, and how soon it speaks: `python benchmarks/watch.py [PART]...`.

The parts are start, step, longer_step, memory, record and notice.
Every job is real DDP on Gloo, on this machine. This file is also the job, when its first argument is `rank`.
"""

import contextlib
import json
import math
import os
import re
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PYTHON = sys.executable
WATCH = (str(Path(PYTHON).with_name("ddpdoctor")), "watch", "--")
TORCHRUN = (PYTHON, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1")
ENV = {**os.environ, "OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": "lo"}
FAULTY_JOB = Path(__file__).parents[1] / "tests/lab/scripts/faulty_job.py"
RANKS = 8
START_ROUNDS = 9
JOB_ROUNDS = 3
STEP_ROUNDS, TURNS, TURN_SECONDS = 8, 20, 1
SAMPLING_SECONDS = 9  # at a job's start, in which its stacks are sampled fast
MEMORY_SECONDS = 15
RECORD_SECONDS = int(os.environ.get("RECORD_SECONDS", "600"))
MB = 1e6


def rank(seconds: float, idle: float) -> None:
    """Trains for `seconds` or until a file `end` comes, sleeping `idle` in each step. Writes its figures, and stays."""
    import torch
    import torch.distributed as dist

    model = torch.nn.Sequential(*(torch.nn.Linear(256, 256) for _ in range(4)))
    dist.init_process_group("gloo")
    parallel = torch.nn.parallel.DistributedDataParallel(model)

    optimizer = torch.optim.SGD(model.parameters(), lr=1e-4)

    class Batches(torch.utils.data.IterableDataset):
        def __iter__(self) -> Iterator[Any]:
            while True:
                yield torch.randn(64, 256)

    batches = iter(torch.utils.data.DataLoader(Batches(), batch_size=None))

    def step(over: bool) -> bool:
        parallel(next(batches)).square().mean().backward()
        optimizer.step()
        optimizer.zero_grad()
        time.sleep(idle)
        dist.all_reduce(flag := torch.tensor(float(over)))
        return bool(flag)

    def hook_seconds() -> float:
        threads = sys._current_frames().keys() - {threading.get_ident()}  # torch's own threads run no Python
        return sum(time.clock_gettime(time.pthread_getcpuclockid(each)) for each in threads)

    step(False)
    first, ends, hook = time.time(), [time.monotonic()], hook_seconds()
    Path(f"training.{os.getpid()}").touch()
    while not step(ends[-1] >= ends[0] + seconds or Path("end").exists()):
        ends.append(time.monotonic())
    ends.append(time.monotonic())
    figures = {"pid": os.getpid(), "first": first, "ends": ends, "hook": hook_seconds() - hook}
    Path(f"new-{os.getpid()}").write_text(json.dumps(figures))
    Path(f"new-{os.getpid()}").rename(f"rank-{dist.get_rank()}.json")
    while not step(Path("end").exists()):
        pass
    dist.destroy_process_group()
    os._exit(0)  # Gloo's threads can abort a process whose interpreter shuts down just after a collective


class Job:
    def __init__(self, folder: Path, size: int, processes: list[subprocess.Popen[bytes]]) -> None:
        self.folder, self._size, self.processes = folder, size, processes

    def wait_for(self, pattern: str, count: int = 1) -> list[Path]:
        while len(found := list(self.folder.glob(pattern))) < count:
            assert not any(each.poll() for each in self.processes), (self.folder / "log").read_text()
            time.sleep(0.2)
        return found

    def figures(self) -> list[dict[str, Any]]:
        return [json.loads(path.read_text()) for path in self.wait_for("rank-*.json", self._size)]


def children(pid: int) -> list[int]:
    listed = subprocess.run(["ps", "-o", "pid=", "--ppid", str(pid)], capture_output=True).stdout
    return [int(word) for word in listed.split()]


@contextlib.contextmanager
def job(watched: bool, size: int, seconds: float, idle: float = 0, *, tasks: bool = False) -> Iterator[Job]:
    """Under one torchrun, or with `tasks` as srun starts it: each rank a command of its own."""
    before, script = WATCH * watched, (os.path.abspath(__file__), "rank", str(seconds), str(idle))
    commands = [((*before, *TORCHRUN, f"--nproc-per-node={size}", *script), ENV)]
    if tasks:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        shared = {**ENV, "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port), "WORLD_SIZE": str(size)}
        commands = [
            ((*before, PYTHON, *script), {**shared, "RANK": str(number), "LOCAL_RANK": str(number)})
            for number in range(size)
        ]
    with tempfile.TemporaryDirectory() as folder, open(f"{folder}/log", "ab") as log:
        processes = [subprocess.Popen(argv, cwd=folder, env=env, stdout=log, stderr=log) for argv, env in commands]
        try:
            yield Job(Path(folder), size, processes)
        finally:
            Path(folder, "end").touch()
            statuses = [each.wait() for each in processes]
        assert not any(statuses), Path(folder, "log").read_text()


def start() -> None:
    def seconds_to_first_line(*before: str) -> float:
        with tempfile.TemporaryDirectory() as folder:
            began = time.time()
            argv = (*before, PYTHON, "-c", "import time; print(time.time())")
            return float(subprocess.run(argv, cwd=folder, capture_output=True, check=True).stdout) - began

    def seconds_to_first_step(watched: bool) -> float:
        began = time.time()
        with job(watched, 2, 0) as running:
            return max(each["first"] for each in running.figures()) - began

    seconds_to_first_line(*WATCH)  # fills the caches
    added = [seconds_to_first_line(*WATCH) - seconds_to_first_line() for _ in range(START_ROUNDS)]
    print(
        f"start: {statistics.median(added):.2f} s added to a script's first line, at worst {max(added):.2f} (target 1)"
    )
    rounds = [(seconds_to_first_step(False), seconds_to_first_step(True)) for _ in range(JOB_ROUNDS)]
    bare, watched = map(min, zip(*rounds, strict=True))
    print(f"  torchrun's first step: {bare:.2f} s bare, {watched:.2f} s watched")


def take_turns(jobs: list[Job]) -> list[list[tuple[float, float]]]:
    """Lets one job's ranks run at a time. Gives the start and end of each job's turns."""

    def send(number: int, pids: list[int]) -> None:
        for pid in pids:
            os.kill(pid, number)

    ranks = [[int(path.suffix[1:]) for path in each.wait_for("training.*", 2)] for each in jobs]
    everyone = [pid for pids in ranks for pid in pids]
    turns: list[list[tuple[float, float]]] = [[] for _ in jobs]
    send(signal.SIGSTOP, everyone)
    try:
        for _ in range(TURNS):
            for pids, spans in zip(ranks, turns, strict=True):
                began = time.monotonic()
                send(signal.SIGCONT, pids)
                time.sleep(TURN_SECONDS)
                send(signal.SIGSTOP, pids)
                spans.append((began, time.monotonic()))
    finally:
        send(signal.SIGCONT, everyone)
    return turns


def step(idle: float = 0) -> None:
    """The machine's speed drifts by far more than 1%, so a bare and a watched job take short turns on it.

    The watcher runs in the turns of both, since a signal gives it work. So its processor time is given apart.
    """

    def processor_seconds(pid: int) -> float:
        """With that of the programs that it has run, such as nvidia-smi."""
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")

    def step_seconds(ends: list[float], spans: list[tuple[float, float]]) -> float:
        steps = sum(began <= end < ended for began, ended in spans for end in ends)
        return sum(ended - began for began, ended in spans) / steps

    steps, hooks, watchers = [], [], []
    for _ in range(STEP_ROUNDS):
        with job(False, 2, math.inf, idle) as bare, job(True, 2, math.inf, idle) as watched:
            for each in (bare, watched):
                each.wait_for("training.*", 2)
            time.sleep(SAMPLING_SECONDS)
            used = processor_seconds(watched.processes[0].pid)
            turns = take_turns([bare, watched])
            watchers.append((processor_seconds(watched.processes[0].pid) - used) / (2 * TURNS * TURN_SECONDS))
            for each in (bare, watched):
                (each.folder / "end").touch()
            steps.append([step_seconds(each.figures()[0]["ends"], turns[n]) for n, each in enumerate((bare, watched))])
            hooks.append(max(each["hook"] for each in watched.figures()) / (TURNS * TURN_SECONDS))
    added = [with_watch / without - 1 for without, with_watch in steps]
    error = statistics.stdev(added) / math.sqrt(STEP_ROUNDS)
    print(f"step: {statistics.mean(added):+.1%} (target 1%), with a standard error of {error:.1%}")
    print(f"  {statistics.mean(each[0] for each in steps) * 1e3:.1f} ms bare; pairs:", *(f"{n:+.1%}" for n in added))
    print(
        f"  share of one core: {statistics.mean(hooks):.2%} a rank's hook, {statistics.mean(watchers):.2%} the watcher"
    )


def longer_step() -> None:
    """The same work, and 20 ms in which a GPU would compute."""
    step(0.02)


def memory() -> None:
    def size(pid: float, field: str) -> float:
        rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
        return int(re.findall(rf"^{field}:\s*(\d+)", rollup, re.MULTILINE)[0]) * 1024 / MB

    def is_sentinel(pid: int) -> bool:
        return b"signal-sentinel" in Path(f"/proc/{pid}/cmdline").read_bytes()

    for tasks in (False, True):
        job_sizes = []
        for watched in (False, True):
            with job(watched, RANKS, MEMORY_SECONDS * watched, 0.2, tasks=tasks) as running:
                theirs = {each["pid"] for each in running.figures()}
                ours = [each.pid for each in running.processes if watched]
                below = [child for pid in ours for child in children(pid)]
                sentinels = [pid for pid in below if is_sentinel(pid)]
                theirs |= set(below) - set(sentinels) if watched else {each.pid for each in running.processes}
                job_sizes.append(sum(size(pid, "Pss_Anon") for pid in theirs))  # the hook maps no files of its own
                watchers, shells = (sum(size(pid, "Pss") for pid in pids) for pids in (ours, sentinels))
        hooks = job_sizes[1] - job_sizes[0]
        print(
            f"memory, {RANKS} ranks and {len(ours)} watcher{'s' * tasks}: {watchers + shells + hooks:.0f} MB"
            f" (target 80): watchers {watchers:.0f}, sentinels {shells:.1f}, hooks {hooks:.0f}"
        )


def record() -> None:
    sizes = []
    with job(True, RANKS, 0, 0.5) as running:
        running.figures()
        for _ in range(10):
            time.sleep(RECORD_SECONDS / 10)
            sizes.append(sum(path.stat().st_size for path in running.folder.glob("ddpdoctor-watch/*/[!.]*")))
    listed = " ".join(f"{each / 1e3:.0f}" for each in sizes)
    print(f"record of {RANKS} ranks, every {RECORD_SECONDS / 10:g} s: {listed} kB (target 50 MB)")


def notice() -> None:
    argv = (*WATCH[:-1], "--stop-after=0", *TORCHRUN, "--nproc-per-node=2", FAULTY_JOB, "sleep", "1")
    delays = []
    for _ in range(JOB_ROUNDS):
        with (
            tempfile.TemporaryDirectory() as folder,
            subprocess.Popen(argv, cwd=folder, env=ENV, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as running,
        ):
            lines = [(line, time.time()) for line in running.stdout]
        [fault], [told] = ([at for line, at in lines if line.startswith(text)] for text in (b"fault at", b"STALLED"))
        delays.append(told - fault)
    print(f"notice: {min(delays):.1f} to {max(delays):.1f} s after the fault (target 20)")


def main() -> None:
    parts = {part.__name__: part for part in (start, step, longer_step, memory, record, notice)}
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    for name in sys.argv[1:] or parts:
        parts[name]()


if __name__ == "__main__":
    if sys.argv[1:2] == ["rank"]:
        rank(*map(float, sys.argv[2:]))
    else:
        main()
