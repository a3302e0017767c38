"""What watchers say to each other. Decoding a message checks each of its values."""

from __future__ import annotations

from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from ddpdoctor.model.text import printable

MAX_NAME = 255
MAX_ADDRESSES = 16
MAX_TEXT = 1 << 16
MAX_LINE = 16
MAX_LISTED = 256  # entries in one message
MAX_RANKS = 4096  # of one watcher
MAX_COUNT = 1 << 31
MAX_SECONDS = 1e11

Name = Annotated[str, Meta(max_length=MAX_NAME)]
Text = Annotated[str, Meta(max_length=MAX_TEXT)]
Count = Annotated[int, Meta(ge=0, le=MAX_COUNT)]
Seconds = Annotated[float, Meta(ge=-MAX_SECONDS, le=MAX_SECONDS)]
State = Literal["present", "left", "closed", "silent"]


class Speed(Struct, frozen=True, omit_defaults=True):
    """The latest steps of one watcher's ranks, in seconds a step."""

    step: Seconds = 0
    own: tuple[Seconds, Seconds] = (0, 0)  # the least and the most that a rank spends outside collectives
    input: tuple[Seconds, Seconds] = (0, 0)  # and in its data loader
    uneven: Seconds = 0  # by how much they exceed their own usual times, in sum
    doubts: Annotated[tuple[Name, ...], Meta(max_length=8)] = ()  # what else looks slow from there


class Status(Struct, frozen=True, omit_defaults=True):
    """Of one watcher's own processes."""

    ranks: Annotated[tuple[Count, ...], Meta(max_length=MAX_RANKS)] = ()
    world_size: Count | None = None
    still_for: Seconds = 0  # how long its longest-still rank has stood still
    stalled: bool = False  # that is more than its patience
    failures: Count = 0  # attempts in which something failed here
    ended: bool = False
    status: Annotated[int, Meta(ge=-255, le=255)] | None = None
    still_ranks: Count = 0  # how many of its ranks are beyond its patience
    speed: Speed | None = None


class Notice(Struct, frozen=True, omit_defaults=True):
    """From the leader to all, as plain text. `overdue`: the stall has outlasted the leader's --stop-after."""

    kind: Literal["stall", "resumed", "verdict", "overdue", "slow"]
    text: Text
    headline: Text = ""
    node: Name = ""


class Member(Struct, frozen=True):
    """A watcher, as it describes itself."""

    id: Name
    node: Name
    addresses: Annotated[tuple[Name, ...], Meta(max_length=MAX_ADDRESSES)]
    port: Annotated[int, Meta(ge=0, le=65535)]  # 0 if it could not listen
    home: Count  # which of the job's masters its host is; AWAY if none
    rank: Count | None  # the node rank or the task's rank, unless the rendezvous assigns it
    choice: Count  # which of the job's watch ports it has, and so how early it came on its host

    def __post_init__(self) -> None:
        names = "".join((self.id, self.node, *self.addresses))
        if not self.id or printable(names) != names:
            raise ValueError("a name is not printable")

    @property
    def order(self) -> tuple[int, int, int, str, str]:
        """Of two that could lead, the lower does."""
        return self.home, -1 if self.rank is None else self.rank, self.choice, self.node, self.id


AWAY = 9


class Listed(Struct, frozen=True):
    """A watcher, as the sender knows it."""

    member: Member
    address: Name  # empty for the sender itself
    status: Status = Status()
    state: State = "present"
    unheard_for: Seconds = 0
    clock_ahead: Seconds | None = None  # of the sender's


class _Message(Struct, tag=True, frozen=True, omit_defaults=True):
    """The name of the class and the names of the fields go over the wire."""


class Hello(_Message, frozen=True):
    """Begins a call. The answer is Welcome, or for a watcher of another job, the end of the connection."""

    job: Name
    run: Name | None  # tells runs of one job apart: the id of its first leader, once that has had a follower
    member: Member
    time: Seconds


class Welcome(_Message, frozen=True):
    member: Member
    run: Name | None
    leads: bool
    leader: Listed | None  # whom it follows
    time: Seconds


class Beat(_Message, frozen=True):
    """A follower's first makes it one. The leader answers each."""

    time: Seconds
    stamp: Seconds  # the sender's monotonic clock
    echo: Seconds | None = None  # the last stamp that it received, plus how long ago that was
    status: Status | None = None
    interval: Annotated[float, Meta(gt=0, le=300)] | None = None  # that the leader asks for


class Roll(_Message, frozen=True):
    """A part of the sender's roster."""

    listed: Annotated[tuple[Listed, ...], Meta(max_length=MAX_LISTED)]
    line: Annotated[tuple[Name, ...], Meta(max_length=MAX_LINE)] | None = None  # who leads next, in order
    run: Name | None = None


class Ask(_Message, frozen=True):
    """The leader wants a fresh record."""

    number: Count
    inspect: bool = True  # the ranks first, which takes a second or two and holds each one's GIL for a moment


class Packed(_Message, frozen=True):
    """A record: the sender's own, or the last of a watcher that is gone."""

    id: Name
    data: bytes
    answers: Count = 0


class Announce(_Message, frozen=True):
    id: Name
    notice: Notice


class Goodbye(_Message, frozen=True):
    status: Status
    forget: bool = False  # its ranks turned out to be a job of their own


Message = Hello | Welcome | Beat | Roll | Ask | Packed | Announce | Goodbye
_decoder: msgspec.msgpack.Decoder[Message] = msgspec.msgpack.Decoder(Message)


def encode(message: Message) -> bytes:
    return msgspec.msgpack.encode(message)


def decode(body: bytes) -> Message | None:
    try:
        return _decoder.decode(body)
    except (msgspec.DecodeError, ValueError, RecursionError):
        return None


def as_name(text: str) -> str:
    return printable(as_text(text))[:MAX_NAME]


def as_text(text: str) -> str:
    return text.encode(errors="replace").decode()[:MAX_TEXT]


def as_seconds(seconds: float) -> float:
    return max(-MAX_SECONDS, min(seconds, MAX_SECONDS))


def as_sent(status: Status) -> Status:
    """Without what the receiver would refuse, such as a rank of -1 from a variable."""
    ranks = tuple(each for each in status.ranks if 0 <= each <= MAX_COUNT)[:MAX_RANKS]
    size = status.world_size if 0 < (status.world_size or 0) <= MAX_COUNT else None
    return replace(status, ranks=ranks, world_size=size, still_for=as_seconds(status.still_for))
