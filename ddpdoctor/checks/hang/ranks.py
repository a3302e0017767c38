"""What each watched process was doing: waiting for the others, stuck in other code, or working."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from ddpdoctor.agent.hang_jobs import Worker
from ddpdoctor.agent.hang_stacks import SourceLine
from ddpdoctor.agent.hang_watch import Watch
from ddpdoctor.model import Quote
from ddpdoctor.model.majority import Vote, vote
from ddpdoctor.model.stacks import Frame, own_frame
from ddpdoctor.model.text import count, name_nodes, name_ranks

BUSY_SHARE = 0.1  # of one core
CALLERS_SHOWN = 3
COLLECTIVE_FILES = ("distributed_c10d.py", "_functional_collectives.py", "torch/distributed/rendezvous.py")
# Innermost frames that wait for a collective made from C++.
WRAPPER_FILES = ("torch/nn/parallel/distributed.py", "torch/distributed/utils.py", "torch/distributed/fsdp/")
# NCCL's calls return at once; the rank then blocks in whichever of these first needs the GPU's result.
GPU_WAITS = ("item", "cpu", "tolist", "synchronize", "numpy", "to", "cuda", "nonzero")


@dataclass(frozen=True)
class Stack:
    frames: tuple[Frame, ...]
    code: tuple[SourceLine | None, ...] = field(compare=False)

    def has(self, function: str) -> bool:
        return any(frame.name == function for frame in self.frames)

    @cached_property
    def shown(self) -> Frame:
        return own_frame(self.frames) or self.frames[0]

    @property
    def where(self) -> str:
        frame = self.shown
        return f"at {frame.place}" if frame.function == "<module>" else f"in {frame.function} at {frame.place}"


@dataclass(eq=False)
class Rank:
    node: str
    pid: int
    number: int | None
    backend: str | None
    states: list[str]  # the kernel's letter in each sample
    blocked_in: list[str]  # and the kernel's function
    stacks: list[Stack]  # one for each sample that gave one
    busy: bool
    in_gil_thread: bool  # the stacks are those of another thread, which kept the GIL
    exchanged: bool = False  # it sent data to other ranks, or received some
    waits_in: str | None = None  # the call in which it waited for the whole time
    helpers: Sequence[int] = ()  # the ids of its child processes
    local_number: int | None = None

    @property
    def on_gpu(self) -> bool:
        return self.backend == "nccl"

    @cached_property
    def stack(self) -> Stack | None:
        return Counter(self.stacks).most_common(1)[0][0] if self.stacks else None

    @cached_property
    def moving(self) -> bool:
        return len(set(self.stacks)) > 1

    @property
    def waits_for_loader(self) -> bool:
        return bool(self.stacks) and all(stack.has("_try_get_data") for stack in self.stacks)

    @property
    def stopped(self) -> bool:
        return self.always("Tt")

    def always(self, states: str) -> bool:
        """Whether every sample has one of these kernel process states."""
        return all(state and state in states for state in self.states)

    @property
    def activity(self) -> str:
        """In words that complete `rank 3 is ...`."""
        stack = self.stack
        if self.waits_in:
            return f"waiting in {self.waits_in} at {stack.shown.place}" if stack else "waiting"
        state = "stopped" if self.stopped else "blocked on I/O" if self.always("D") else "busy" if self.busy else ""
        if stack is None:
            return state or "asleep"
        thread = ", a thread that holds the GIL" if self.in_gil_thread else ""
        return f"{state} {stack.where}{thread}".strip()


RankT = TypeVar("RankT", bound=Rank)


def read_stacks(watch: Watch) -> dict[int | None, Stack]:
    return {
        index: Stack(
            tuple(Frame(frame["function"], frame["file"], frame["line"]) for frame in frames),
            tuple(frame["code"] for frame in frames),
        )
        for index, frames in enumerate(watch["stacks"])
        if frames
    }


def read_rank(node: str, worker: Worker, watch: Watch, stacks: dict[int | None, Stack]) -> Rank:
    samples = watch["looks"][str(worker["pid"])]
    holders = [stacks[sample["holding_gil"]] for sample in samples if sample["holding_gil"] in stacks]
    own = [stacks[sample["stack"]] for sample in samples if sample["stack"] in stacks]
    in_gil_thread = len(holders) == len(samples) and len(set(holders)) == 1 and len(set(own)) == 1
    used = samples[-1]["cpu_seconds"] - samples[0]["cpu_seconds"]
    states, blocked_in = [sample["state"] for sample in samples], [sample["blocked_in"] for sample in samples]
    # One stack cannot show that a rank stands still.
    seen = holders if in_gil_thread else own if len(own) > 1 else []
    names = node, worker["pid"], worker["rank"], worker["backend"]
    busy = is_busy(states, used, watch["seconds"])
    return Rank(
        *names,
        states,
        blocked_in,
        seen,
        busy,
        in_gil_thread,
        helpers=worker["helpers"],
        local_number=worker["local_rank"],
    )


def is_busy(states: Sequence[str], cpu_seconds: float, seconds: float) -> bool:
    return cpu_seconds > BUSY_SHARE * seconds or states.count("R") > len(states) / 2


def mark_waits(ranks: Sequence[Rank]) -> None:
    still = [rank for rank in ranks if not (rank.exchanged or rank.moving or rank.in_gil_thread or rank.always("TtD"))]
    for rank in still:
        if not rank.stack:
            rank.waits_in = _wait_without_stack(rank)
        elif rank.on_gpu or not rank.busy:
            rank.waits_in = blocking_call(rank.stack, on_gpu=rank.on_gpu)
    # A full launch queue stops a rank at any line that starts a kernel, spinning, and stops its peers at the same one.
    spinning = Counter(rank.stack for rank in still if rank.on_gpu and rank.busy and rank.stack and not rank.waits_in)
    for rank in still:
        if not rank.waits_in and rank.busy and rank.stack and spinning[rank.stack] > max(1, len(ranks) / 2):
            rank.waits_in = "a GPU call"


def collective_in(stack: Stack) -> str | None:
    """The function of torch.distributed that was called."""
    return next((frame.name for frame in reversed(stack.frames) if frame.file.endswith(COLLECTIVE_FILES)), None)


def in_backward(stack: Stack) -> bool:
    return "torch/autograd/" in stack.frames[0].file


def blocking_call(stack: Stack, *, on_gpu: bool) -> str | None:
    """The call in which a rank with this stack would be waiting for others."""
    if collective := collective_in(stack):
        return collective
    innermost, code = stack.frames[0], stack.code[0]
    if in_backward(stack):
        return "backward"
    if any(part in innermost.file for part in WRAPPER_FILES):
        return innermost.function
    if innermost.file.endswith("threading.py") or "torch/_inductor/" in innermost.file:
        return None
    calls = [innermost.name] if "/torch/" in innermost.file else code["calls"] if code else []
    return next((f"{call}()" for call in calls if call == "wait" or (on_gpu and call in GPU_WAITS)), None)


def _wait_without_stack(rank: Rank) -> str | None:
    """A rank that waits in Gloo sleeps on a futex, and one that waits in CUDA spins."""
    on_futex = all("futex" in function or not function for function in rank.blocked_in)
    return "a wait" if (rank.on_gpu if rank.busy else on_futex) else None


def vote_on_activity(ranks: Iterable[RankT]) -> Vote[RankT, tuple[Stack | None, str]]:
    return vote((rank, (None if rank.moving else rank.stack, rank.activity)) for rank in ranks)


def group_by_activity(ranks: Iterable[RankT]) -> list[list[RankT]]:
    """Ranks with equal stacks and states, the largest group first."""
    return list(vote_on_activity(ranks).groups.values())


def who(ranks: Sequence[Rank]) -> str:
    numbers = [rank.number for rank in ranks if rank.number is not None]
    if len(numbers) == len(ranks):
        names = name_ranks(numbers)
    elif len(ranks) > 1:
        names = count(len(ranks), "rank")
    elif ranks[0].local_number is None:
        names = f"process {ranks[0].pid}"
    else:
        names = f"local rank {ranks[0].local_number}"
    return f"{names} on {name_nodes((rank.node for rank in ranks), 4)}"


def to_be(ranks: Sequence[Rank], *, past: bool = False) -> str:
    return (("are", "is"), ("were", "was"))[past][len(ranks) == 1]


def describe(ranks: Sequence[Rank], *, past: bool = False) -> str:
    return f"{who(ranks)} {to_be(ranks, past=past)} {ranks[0].activity}"


def count_waiting(groups: Sequence[Sequence[Rank]], *, past: bool = False) -> str:
    total, example = sum(map(len, groups)), groups[0][0]
    subject = f"{count(total, 'rank')} {'waited' if past else 'waits' if total == 1 else 'wait'}"
    return subject + example.activity.removeprefix("waiting") if len(groups) == 1 else subject


def quote_ranks(ranks: Sequence[Rank], *, past: bool = False) -> Quote:
    stack, callers = ranks[0].stack, ""
    if stack:
        above = stack.frames[stack.frames.index(stack.shown) + 1 :]
        places = [frame.place for frame in above if "/torch/" not in frame.file and not frame.file.startswith("<")]
        # A comprehension or a lambda is a frame of its own, on its caller's line.
        places = [place for place in dict.fromkeys(places) if place != stack.shown.place]
        callers = f", called from {' < '.join(places[:CALLERS_SHOWN])}" if places else ""
    source = f"{ranks[0].node}, pid {ranks[0].pid}" if len(ranks) == 1 else "stacks"
    return Quote(source, None, describe(ranks, past=past) + callers)
