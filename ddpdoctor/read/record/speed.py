"""What a record holds of the job's speed."""

from __future__ import annotations

from typing import Annotated, Literal

from msgspec import Meta, Struct

from ddpdoctor.agent.hang_stacks import SourceLine
from ddpdoctor.agent.hook.steps import MAX_POINTS
from ddpdoctor.read.record.numbers import Small, Time

MAX_PLACES = 12  # of a rank, and as many of its workers
MAX_FLOWS = 32

Amount = Annotated[int, Meta(ge=0, le=1 << 56)]
Phase = Literal["own", "input", "waiting", "idle"]


class Point(Struct, frozen=True, array_like=True, gc=False):
    """A rank's totals at the end of a step. Times are microseconds since the end of its first step."""

    step: Amount
    total: Amount
    input: Amount  # in its data loader
    waiting: Amount  # in collectives. On a GPU also in each step's last backward pass, which ends with one
    no_core: Amount  # ready to run, while no core was free; it is part of the others
    collections: Amount  # full ones of the garbage collector
    gpu_memory: Amount  # MiB that tensors held then


class Place(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Where some of the latest samples found a rank, or one of its data loader workers."""

    hits: Amount
    phase: Phase
    in_worker: bool = False
    frames: tuple[tuple[str, str, Small], ...] = ()  # a few of the stack, innermost first; none for all other places
    code: SourceLine | None = None  # of the innermost
    blocked_in: str = ""  # a function of the kernel


class RankSteps(Struct, frozen=True, kw_only=True, omit_defaults=True):
    pid: Small
    time: Time  # when its first step ended
    points: Annotated[tuple[Point, ...], Meta(max_length=MAX_POINTS)]  # oldest first
    places: Annotated[tuple[Place, ...], Meta(max_length=4 * MAX_PLACES)] = ()
    stack: str | None = None  # the id of a whole one from within a step, which shows the framework
    is_pipeline: bool = False  # most steps send to or receive from single ranks
    cores: Amount = 0  # on which it may run
    on_gpu: bool = False  # the times are the GPU's
    gpu_peak: Amount = 0  # MiB
    gpu_size: Amount = 0


class Flow(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What the node's ranks sent to one address by TCP."""

    peer: str
    sent: Amount
    busy: Amount  # microseconds for which a connection had data on its way
    round_trip: Amount = 0  # the shortest, in microseconds


class NodeSpeed(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What could slow the node's ranks, as last seen while they trained."""

    steps: Amount = 0  # these two are of the time over which the flows were measured
    microseconds: Amount = 0
    flows: Annotated[tuple[Flow, ...], Meta(max_length=MAX_FLOWS)] = ()
    rdma_ports: tuple[str, ...] = ()  # the active ones, such as mlx5_0:1
    slowed_gpus: dict[str, tuple[str, ...]] = {}  # the driver's reasons, by the PCI address of each GPU of the job
