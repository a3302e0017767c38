"""What one watcher records. Every later release must read it: fields may be added, and none changes its meaning.

Times are seconds since 1970 by the clock of the watcher's own node. Exit statuses are negative for a signal.
"""

from __future__ import annotations

from typing import Literal

from msgspec import Struct

from ddpdoctor.agent.hang_sockets import Traffic
from ddpdoctor.agent.hang_stacks import SourceLine
from ddpdoctor.read.record.host import HostEvent, HostSample
from ddpdoctor.read.record.numbers import Count, Offset, Rank, Seconds, Skew, Small, Time
from ddpdoctor.read.record.speed import NodeSpeed, RankSteps

FORMAT = 1
STACK_FRESH_SECONDS = 1.6  # for which samples repeat the stack that a hook last sent; it sends one every second

StackId = str  # a digest of the frames, and so the same on every node


class Part(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A later field needs a default, so that earlier records still fit."""


class StackFrame(Part, frozen=True, kw_only=True):
    function: str
    file: str
    line: Small
    code: SourceLine | None = None  # outside torch, once the process has been inspected


class Sample(Part, frozen=True, kw_only=True):
    """A process's main thread at one moment."""

    time: Time
    state: str  # the kernel's letter
    cpu_seconds: Seconds
    blocked_in: str = ""  # a function of the kernel
    stack: StackId | None = None  # None if the hook did not answer: the process is stopped, or the GIL is held
    holding_gil: StackId | None = None  # of the thread that kept the hook from answering, which may be the main one


class Group(Part, frozen=True, kw_only=True):
    """A process group, as one of its ranks last counted it."""

    name: str  # the same on all its ranks; a second backend is a group of its own, such as `0/gloo`
    backend: str
    members: tuple[tuple[Rank, Small, Small], ...]  # its global ranks in order, as arguments of `range`
    calls: Count | None = None  # torch's sequence number, which on Gloo counts sends and receives too
    enqueued: Count | None = None  # these two are the flight recorder's
    completed: Count | None = None
    timeout: Seconds | None = None
    description: str = ""


class Call(Part, frozen=True, kw_only=True):
    """An entry of the flight recorder."""

    time: Time
    group: str
    sequence: Count
    kind: str  # all_reduce, send, ...
    outcome: Literal["pending", "done", "ended"]  # `ended` may be a success or a failure: Gloo does not say which
    inputs: Count = 0  # counts of elements
    outputs: Count = 0
    dtype: str = ""
    peer: Rank | None = None  # of a send or receive, as a rank within the group
    stack: StackId | None = None


class Raised(Part, frozen=True, kw_only=True):
    """The exception that ended a process."""

    time: Time
    text: str  # as Python prints it
    stack: StackId | None = None


class Outlived(Raised, frozen=True, kw_only=True):
    """An exception that was printed or logged, and did not end its process."""

    in_thread: bool = False  # not in the main one


class Exit(Part, frozen=True, kw_only=True):
    time: Time
    status: Small | None = None  # where it could be seen: the watcher is not the parent of the ranks
    orderly: bool = False  # the interpreter began to shut down, as after a return, `sys.exit` or an exception
    signal: Small | None = None  # a fatal one that the hook saw arrive
    stack: StackId | None = None  # where it was then


class Process(Part, frozen=True, kw_only=True):
    """A Python process of the job that the hook entered."""

    pid: Small
    parent: Small
    role: Literal["rank", "loader", "launcher", "other"]  # `loader` is a data loader worker of `parent`
    started: Time
    program: str = ""  # its script or module
    arguments: tuple[str, ...] = ()  # a launcher's command line
    rank: Rank | None = None  # from its process group, and until it has one, from its variables
    local_rank: Rank | None = None
    world_size: Rank | None = None
    attempt: Small = 0  # how often the launcher has restarted the ranks
    variables: dict[str, str] = {}  # those of an allow-list, as they were when it began to join its group
    given: dict[str, str] = {}  # what those of them that it has changed were at its start
    versions: dict[str, str] = {}  # python, torch, nccl, cuda
    joining: Time | None = None  # when it called `init_process_group`, or a launcher was first seen in its rendezvous
    init_method: str = ""  # these two are arguments of that call
    join_timeout: Seconds | None = None
    joined: Time | None = None  # when its default process group came to exist
    left: Time | None = None  # when that was destroyed; `groups` then keeps its last counts
    moved: Time | None = None  # when a count of its groups last changed
    heard: Time | None = None  # when its hook last answered: `groups` is of that moment
    groups: tuple[Group, ...] = ()
    calls: tuple[Call, ...] = ()  # the last few and those around the first unfinished one, oldest first
    samples: tuple[Sample, ...] = ()  # the last few, a second or so apart, after the last one with a stack
    handling: Raised | None = None  # in an `except` or `finally` block, when it was inspected or left its group
    outlived: Outlived | None = None  # the last one
    raised: Raised | None = None
    exiting: Time | None = None  # when it had run all of its code and exit handlers; its hook is silent from then on
    exit: Exit | None = None


class Snapshot(Part, frozen=True, kw_only=True):
    """The watcher's processes at one moment.

    `stall` is from the last time that they stood still, before anything failed. `failure` is from the first failure or
    signal of an attempt. `latest` is from when the record was written.
    """

    time: Time
    reason: Literal["stall", "failure", "latest"]
    processes: tuple[Process, ...] = ()
    patience: Seconds = 0  # for how many seconds this job may stand still before that is a stall
    traffic: tuple[Traffic, ...] | None = None  # over the last second or so; None if it was not measured
    ras: tuple[str, ...] = ()  # two of NCCL's reports, a moment apart


class Pause(Part, frozen=True, kw_only=True):
    """A time that the job stood still for longer than its patience, and then went on."""

    start: Time
    end: Time
    waited_for: str = ""  # what was said of it then


class Received(Part, frozen=True, kw_only=True):
    """A signal that the watcher got."""

    time: Time
    number: Small
    from_terminal: bool = False


class Peer(Part, frozen=True, kw_only=True):
    """Another watcher of the job, as this one last knew it."""

    id: str
    node: str
    heard: Time
    ranks: tuple[Rank, ...] = ()
    addresses: tuple[str, ...] = ()
    clock_ahead: Skew | None = None  # by how many seconds its clock is ahead of this node's
    # `left`: it said goodbye. `closed`: its connection ended without that. `silent`: nothing comes any more.
    state: Literal["present", "left", "closed", "silent"] = "present"


class Output(Part, frozen=True, kw_only=True):
    """The end of what the job wrote to a file. Output to a terminal or a pipe is never read."""

    name: str
    text: str
    inode: int = 0  # with the name, it shows that watchers on several nodes read one file
    size: int = 0  # of the file then


class Header(Part, frozen=True, kw_only=True):
    id: str  # of this watcher
    version: str
    node: str
    started: Time
    written: Time
    utc_offset: Offset | None = None  # by how much the node's local time, in which logs are stamped, is ahead of UTC
    task: Rank | None = None  # its number on the node, where each rank has a watcher of its own
    addresses: tuple[str, ...] = ()
    command: tuple[str, ...] = ()
    folder: str = ""  # the working folder
    variables: dict[str, str] = {}  # those of an allow-list
    received: tuple[Received, ...] = ()
    stopped: Time | None = None  # when --stop-after began to end the job
    ended: Time | None = None
    status: Small | None = None


class Record(Struct, kw_only=True):
    header: Header
    snapshots: list[Snapshot] = []  # oldest first
    stacks: dict[StackId, tuple[StackFrame, ...]] = {}  # innermost frame first
    pauses: list[Pause] = []
    peers: list[Peer] = []
    host: list[HostSample] = []
    host_events: list[HostEvent] = []
    output: list[Output] = []
    steps: list[RankSteps] = []
    speed: NodeSpeed | None = None
    source: str = ""  # the file that it was read from
    damage: str | None = None  # what could not be read of that
    # It has no end, and nobody was writing it any more when it was read. None until a reader has looked.
    abandoned: bool | None = None


def stack_ids(process: Process) -> set[StackId]:
    holders: tuple[Sample | Call | Raised | Exit | None, ...] = (
        *process.samples,
        *process.calls,
        process.handling,
        process.outlived,
        process.raised,
        process.exit,
    )
    named = [each.stack for each in holders if each] + [sample.holding_gil for sample in process.samples]
    return {each for each in named if each}
