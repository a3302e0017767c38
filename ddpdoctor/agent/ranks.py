"""This node's ranks of one trial of real collectives. Runs where torch is imported; each rank is a fork."""

from __future__ import annotations

import functools
import itertools
import re
import time
from datetime import timedelta
from typing import Any, Callable, Literal, TypedDict

from . import connect_guard, forks, nccl_log, store
from .operations import Address, Bytes, Count, Port, RankCount, Seconds, Word, in_child

KEPT_LINES = 60
FIRST_BYTES = 1 << 18
LONG_ENOUGH_SECONDS = 0.03
REPEATS = 3
WRONG_VALUES = "gave wrong values"
OPENING = "opening GPU"
# New output counts as progress for at most this many times the patience: NCCL also prints while it retries for ever.
OUTPUT_EXTENDS = 3

# The probe reads NCCL's choices from its log, and must write no file and take no port of a job's.
_OWN_SETTINGS: dict[str, str | None] = {
    **nccl_log.SETTINGS,
    "NCCL_RAS_ENABLE": "0",
    "NCCL_TOPO_DUMP_FILE_RANK": "-1",
    "NCCL_GRAPH_DUMP_FILE_RANK": "-1",
    "NCCL_GRAPH_DUMP_FILE": None,
    "TORCH_NCCL_DUMP_ON_TIMEOUT": "0",
    "TORCH_FR_DUMP_ON_TIMEOUT": "0",
    "TORCH_NCCL_DEBUG_INFO_PIPE_FILE": None,
}
_TELLS_CHOICE = re.compile(" Using |NCCL version|NVLS multicast support|MNNVL 1")
_CONNECTED = re.compile(r"NCCL INFO Connected (?:all|NVLS|binomial)")


class Group(TypedDict):
    name: Word  # keeps its keys apart from those of other trials
    backend: Literal["gloo", "nccl"]
    address: Address
    port: Port
    size: Count
    seconds: Seconds
    most_bytes: Bytes
    purpose: Word


class Setting(TypedDict):
    """A variable that a trial changes. A peer takes no free text, so the value comes as its list of words."""

    name: Literal[
        "NCCL_NVLS_ENABLE",
        "NCCL_MNNVL_ENABLE",
        "NCCL_CUMEM_HOST_ENABLE",
        "NCCL_CUMEM_ENABLE",
        "NCCL_P2P_DISABLE",
        "NCCL_SHM_DISABLE",
        "NCCL_DMABUF_ENABLE",
        "NCCL_NET_GDR_LEVEL",
        "NCCL_CROSS_NIC",
        "NCCL_IB_GID_INDEX",
        "NCCL_IB_HCA",
        "NCCL_SOCKET_IFNAME",
        "NCCL_NET",
        "NCCL_IB_DISABLE",
    ]
    exact: bool  # the list begins with `=`
    words: list[Word]


class Start(TypedDict, total=False):
    """How far NCCL's start got. Earlier releases did not save this."""

    connected: bool  # every rank has made its connections
    unopened: list[int]  # the local ranks that have not opened their GPU
    quiet_seconds: float  # since any rank made progress


class Part(nccl_log.Choices, Start):
    """The result of one node's ranks."""

    done: bool
    error: str | None
    step: str  # where the rank that failed, or else the one furthest behind, had got to
    microseconds: dict[str, float]  # for each collective, on a few bytes
    bytes: int  # of the largest all-reduce
    bus_bytes_per_second: float
    output: str


_ranks: list[forks.Fork] = []


@in_child("torch")
def start(
    group: Group,
    first_rank: Count,
    count: RankCount,
    settings: list[Setting],
    only_to: list[Address] = [],  # noqa: B006  # never changed
) -> None:
    """In peer mode the node itself sets `only_to`: if there are any, the ranks connect to no other address."""
    stop()
    connect_guard.confine(only_to)
    changed = {setting["name"]: "=" * setting["exact"] + ",".join(setting["words"]) for setting in settings}
    for local in range(count):
        work = functools.partial(_run_rank, group, first_rank + local, local)
        _ranks.append(forks.Fork(work, dict([*_OWN_SETTINGS.items(), *changed.items()])))


@in_child("torch")
def poll(seconds: Seconds, patience: Seconds) -> str:
    """`running`, `passed`, `failed` as soon as one rank has, or `stalled` after `patience` seconds without progress."""
    forks.wait(_ranks, seconds)
    if any("error" in rank.status for rank in _ranks):
        return "failed"
    if all(rank.done for rank in _ranks):
        return "passed"
    in_step = time.monotonic() - max(rank.last_update for rank in _ranks)
    return "stalled" if _quiet_seconds() > patience or in_step > OUTPUT_EXTENDS * patience else "running"


@in_child("torch")
def report() -> Part:
    forks.wait(_ranks, 0)
    if connect_guard.refused:
        raise PermissionError(
            f"this node kept its ranks from connecting to {connect_guard.refused[0]}, which it does not know as a node "
            "of this job; if it is one, set DDPDOCTOR_SECRET on all nodes"
        )
    worst = min(_ranks, key=lambda rank: ("error" not in rank.status, rank.done, rank.status.get("steps", 0)))
    printed = "".join(rank.output for rank in _ranks)
    passed = worst.done and "error" not in worst.status
    return Part(
        done=worst.done,
        error=worst.status.get("error"),
        step=worst.status.get("step", "starting"),
        microseconds=worst.status.get("microseconds", {}),
        bytes=worst.status.get("bytes", 0),
        bus_bytes_per_second=worst.status.get("bus_bytes_per_second", 0.0),
        **nccl_log.read_choices(printed),
        connected=all(rank.status.get("connected") or _CONNECTED.search(rank.output) for rank in _ranks),
        unopened=[local for local, rank in enumerate(_ranks) if rank.status.get("step", "").startswith(OPENING)],
        quiet_seconds=round(_quiet_seconds(), 1),
        output="" if passed else _output_excerpt(worst.output, printed),
    )


@in_child("torch")
def stop() -> None:
    forks.stop(*_ranks)
    _ranks.clear()
    connect_guard.refused.clear()


def _quiet_seconds() -> float:
    return time.monotonic() - max(max(rank.last_update, rank.last_output) for rank in _ranks)


def _output_excerpt(own: str, everything: str) -> str:
    """The end of one rank's output, after what NCCL chose and any rank's warnings."""
    last = own.splitlines()[-KEPT_LINES:]
    choices = [line for line in own.splitlines() if _TELLS_CHOICE.search(line)]
    warnings = [line for line in everything.splitlines() if "NCCL WARN" in line]
    earlier = [line for line in dict.fromkeys(choices + warnings) if line not in last][:KEPT_LINES]
    return "".join(line[:2000] + "\n" for line in earlier + last)


def _run_rank(group: Group, rank: int, local: int, send: forks.Update) -> None:
    import torch
    import torch.distributed as dist

    steps = itertools.count(1)

    def update(**status: object) -> None:
        send(steps=next(steps), **status)

    torch.set_num_threads(1)
    device, seconds = torch.device("cpu"), group["seconds"]
    if group["backend"] == "nccl":
        update(step=f"{OPENING} {local}")
        device = torch.device("cuda", local)
        torch.cuda.set_device(device)
        torch.zeros(1, device=device).item()
        # The coordinator ends a stalled trial. torch's own timeouts would only blame the ranks that wait.
        seconds *= 2 * OUTPUT_EXTENDS
    update(step="connecting to the store")
    keys = dist.PrefixStore(group["name"], store.connect(group["address"], group["port"], seconds))
    update(step="making the process group")
    timeout = timedelta(seconds=seconds)
    dist.init_process_group(group["backend"], store=keys, rank=rank, world_size=group["size"], timeout=timeout)
    _Collectives(device, rank, group["size"], update).run(group["most_bytes"])


class _Collectives:
    """Values are small whole numbers, whose sums are exact in any order."""

    def __init__(self, device: Any, rank: int, size: int, update: forks.Update) -> None:
        import torch

        self._torch, self._dist = torch, torch.distributed
        self._device, self._rank, self._size, self._update = device, rank, size, update

    def run(self, most_bytes: int) -> None:
        microseconds = {}
        small = {"all-reduce": self._all_reduce, "broadcast": self._broadcast, "all-gather": self._all_gather}
        for name, collective in small.items():
            self._update(step=name)
            microseconds[name] = round(1e6 * min(collective(8) for _ in range(REPEATS + 1)), 1)
        self._update(step="a large all-reduce", microseconds=microseconds)
        size = FIRST_BYTES
        while (seconds := self._best_all_reduce(size)) < LONG_ENOUGH_SECONDS and size * 4 <= most_bytes:
            size *= 4
        # As nccl-tests defines it: what each link carries in a ring, whatever the number of ranks.
        self._update(bytes=size, bus_bytes_per_second=round(size / seconds * 2 * (self._size - 1) / self._size))

    def _best_all_reduce(self, size: int) -> float:
        """The first of a new size says little: NCCL connects each algorithm when it first uses it."""
        return min(self._slowest(self._all_reduce(size // 4)) for _ in range(REPEATS))

    def _all_reduce(self, length: int) -> float:
        values = self._values(length, self._rank % 7)
        seconds = self._timed(lambda: self._dist.all_reduce(values))
        expected = self._values(length, 0).mul_(self._size).add_(sum(rank % 7 for rank in range(self._size)))
        self._compare("all-reduce", values, expected)
        self._update(connected=True)  # counts as progress, so that a slow link is not taken for a hang
        return seconds

    def _broadcast(self, length: int) -> float:
        values = self._values(length, self._rank)
        seconds = self._timed(lambda: self._dist.broadcast(values, self._size - 1))
        self._compare("broadcast", values, self._values(length, self._size - 1))
        return self._slowest(seconds)  # the sender alone returns before anything has arrived

    def _all_gather(self, length: int) -> float:
        own = self._values(length, self._rank)
        gathered = [self._torch.zeros_like(own) for _ in range(self._size)]
        seconds = self._timed(lambda: self._dist.all_gather(gathered, own))
        ranks = self._torch.arange(self._size, device=self._device).unsqueeze(1)
        self._compare("all-gather", self._torch.stack(gathered), self._values(length, 0) + ranks)
        return seconds

    def _values(self, length: int, offset: int) -> Any:
        pattern = self._torch.arange(1, 252, dtype=self._torch.float32, device=self._device) + offset
        return pattern.repeat(length // len(pattern) + 1)[:length]

    def _compare(self, name: str, values: Any, expected: Any) -> None:
        if not self._torch.equal(values, expected):
            wrong = int((values != expected).sum())
            raise ValueError(f"{name} {WRONG_VALUES} on rank {self._rank}: {wrong} of {expected.numel()}")

    def _slowest(self, seconds: float) -> float:
        """The same on every rank, so that all go on alike."""
        shared = self._torch.tensor([seconds], device=self._device)
        self._dist.all_reduce(shared, self._dist.ReduceOp.MAX)
        return float(shared.item())

    def _timed(self, collective: Callable[[], object]) -> float:
        self._slowest(0.0)  # ranks start together, with nothing queued on the GPU
        started = time.perf_counter()
        collective()
        if self._device.type == "cuda":
            self._torch.cuda.synchronize(self._device)
        return time.perf_counter() - started
