"""What a hook sends. Any process of the job's user can send anything, so each field has its bounds."""

from __future__ import annotations

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from ddpdoctor.agent.hook import profile
from ddpdoctor.agent.hook.groups import MAX_RUNS
from ddpdoctor.agent.hook.reporter import STACK_SLOTS
from ddpdoctor.agent.hook.stacks import MAX_FRAMES
from ddpdoctor.agent.hook.steps import MAX_POINTS
from ddpdoctor.read.record.numbers import MAX_RANKS, Count, Seconds, Small, Time
from ddpdoctor.read.record.speed import Amount, Phase, Point

Text = Annotated[str, Meta(max_length=1024)]
Rank = Annotated[int, Meta(ge=0, le=MAX_RANKS)]
Frames = Annotated[tuple[tuple[Text, Text, Small], ...], Meta(max_length=MAX_FRAMES)]  # innermost first
ShortStack = Annotated[tuple[tuple[Text, Text, Small], ...], Meta(max_length=profile.MAX_FRAMES)]
Hits = Annotated[int, Meta(ge=1, le=1000)]
Backend = Literal["nccl", "gloo"]


class Tagged(msgspec.Struct, tag_field="kind", tag=str.lower):
    pass


class Hello(Tagged):
    """The first message. The ids are those of the process's own namespace."""

    time: Time
    name: Annotated[str, Meta(pattern=r"\A[0-9a-f-]{1,40}\Z")]  # of its files in the private folder
    pid: Small
    parent: Small
    main: int  # Python's id of the main thread
    program: Text = ""


class About(Tagged):
    """Holds only what has changed."""

    variables: dict[str, str] | None = None
    versions: Annotated[dict[Text, Text], Meta(max_length=16)] | None = None
    thread: Small | None = None  # the kernel's id of the hook's thread
    threads: dict[int, Small] | None = None  # the kernel's ids, by Python's
    has_stack_signal: bool | None = None
    spawned_as: Rank | None = None
    is_loader: bool | None = None


class Joining(Tagged):
    time: Time
    rank: Rank | None = None
    world_size: Rank | None = None
    init_method: Text = ""
    timeout: Seconds | None = None


class Joined(Tagged):
    time: Time
    rank: Rank
    world_size: Rank


class Left(Tagged):
    time: Time


class NewGroup(Tagged):
    name: Text
    backend: Text
    members: Annotated[tuple[tuple[Rank, Small, Small], ...], Meta(max_length=MAX_RUNS)]
    timeout: Seconds | None = None
    description: Text = ""


class Counts(Tagged):
    time: Time
    counts: dict[str, tuple[Count | None, Count | None, Count | None]]  # calls, enqueued and completed, where changed
    gone: tuple[str, ...] = ()


class Beat(Tagged):
    """The main thread's stack. It follows the `Counts` of the same moment."""

    time: Time
    slot: Annotated[int, Meta(ge=0, lt=STACK_SLOTS)]
    frames: Frames | None = None  # None if they are those last sent for this slot


class Steps(Tagged):
    """The steps that have ended since the last such message. The fields are those of `RankSteps` in a record."""

    began: Time
    points: Annotated[tuple[Point, ...], Meta(min_length=1, max_length=MAX_POINTS)]
    on_gpu: bool = False
    is_pipeline: bool = False
    gpu_peak: Amount = 0
    gpu_size: Amount = 0


class Profile(Tagged):
    """The samples since the last such message. The text is the kernel's function in which the thread slept."""

    places: Annotated[tuple[tuple[Phase, Text, ShortStack, Hits], ...], Meta(max_length=profile.MAX_PLACES)]


class Raised(Tagged):
    time: Time
    text: str
    frames: Frames = ()


class Outlived(Tagged):
    exception: Raised
    in_thread: bool = False


class Handling(Tagged):
    exception: Raised | None = None


class Dumped(Tagged):
    backends: tuple[Backend, ...]


class Exiting(Tagged):
    time: Time
    orderly: bool
    status: Small | None = None  # what it asked for
    frames: Frames = ()


class Reaped(Tagged):
    """The process has waited for a child."""

    pid: Small
    status: Small


Message = (
    Hello
    | About
    | Joining
    | Joined
    | Left
    | NewGroup
    | Counts
    | Beat
    | Steps
    | Profile
    | Raised
    | Outlived
    | Handling
    | Dumped
    | Exiting
    | Reaped
)
_DECODER: msgspec.json.Decoder[Message] = msgspec.json.Decoder(Message)


def decode(packet: bytes) -> Message | None:
    try:
        return _DECODER.decode(packet)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None
