"""What the nodes of peer mode tell each other about themselves, and the record that each saves of the rendezvous."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, TypedDict

from ddpdoctor.agent.hostnames import Lookup
from ddpdoctor.model.addresses import address_kind
from ddpdoctor.model.text import count, name_nodes, name_ranks
from ddpdoctor.network.attempts import Attempt, AttemptRecord, outcome_of

if TYPE_CHECKING:
    from ddpdoctor.read.launch.items import Launch

# What ranks and sizes count: nodes, or the processes that torchrun or mpirun started on them.
Unit = Literal["node", "process"]
RENDEZVOUS_ID = "--rdzv-id"
MAX_SIZE = 65536


class Command(TypedDict):
    """A launcher's command, without the script's arguments, which may hold secrets."""

    argv: list[str]
    env: dict[str, str]  # the PET_ variables
    config_file: str | None
    config: list[str]  # the lines of that file which give the node's rank, the job's size and the master


class Member(TypedDict):
    name: str
    rank: int | None  # None where the rendezvous hands out ranks
    least: int  # the job's smallest size
    most: int  # and its largest
    unit: Unit
    checked: bool  # False for all but one of a node's processes
    master_addr: str
    master_port: int
    host_names: list[str]
    addresses: list[str]
    command: Command | None


class Stray(TypedDict):
    """A node that the leader took for one of another job."""

    address: str
    differs_in: str  # such as `Slurm job`
    why: str


class _LaterRecordFields(TypedDict, total=False):
    strays: list[Stray]  # led
    is_stray: bool  # alone: the obstacle is that another job's leader turned this node away
    lost: dict[str, str]  # led: the nodes that went during the wait and did not come back, and how
    lost_leader: str | None  # alone: the obstacle is that this leader was lost


class PeerRecord(_LaterRecordFields):
    """The rendezvous as one node saw it."""

    me: Member
    purpose: str  # probe, hang or run
    role: Literal["led", "followed", "alone"]
    started: float
    waited: float
    roll: list[str]  # the expected hosts in order of rank, if the user or the launcher listed them
    members: list[Member]  # led: who came, the leader first
    ports: list[int]  # led: where it listened
    turned_away: list[str]  # led: the addresses of callers with another secret
    lookup: Lookup | None  # of the master address
    attempts: list[AttemptRecord]  # the last ones to reach it
    obstacle: str | None  # what kept this node from the others, if it was not the network
    leader: str | None  # followed: who has the results


class PeerRecords(TypedDict):
    """A node saves its own record. Merging puts those of several nodes side by side."""

    views: list[PeerRecord]


def absent_ranks(members: list[Member]) -> list[int]:
    """The ranks that the leader still expects. Empty where nodes have no ranks of their own."""
    came = {member["rank"] for member in members}
    return [] if None in came else [rank for rank in range(min(members[0]["least"], MAX_SIZE)) if rank not in came]


def members_conflict(members: list[Member]) -> bool:
    """Whether they differ in the job's size, or their ranks conflict."""
    return len({(each["least"], each["most"], each["unit"]) for each in members}) > 1 or ranks_conflict(members)


def ranks_conflict(members: list[Member]) -> bool:
    """Whether a rank is taken twice, or is beyond the first member's size."""
    ranks = [member["rank"] for member in members if member["rank"] is not None]
    return len(set(ranks)) < len(ranks) or any(rank >= members[0]["most"] for rank in ranks)


def describe_size(member: Member) -> str:
    return str(member["most"]) if member["least"] == member["most"] else f"{member['least']}:{member['most']}"


def owns_master_address(member: Member, lookup: Lookup | None) -> bool:
    """Whether the master address is this node's own. Loopback does not count, since every node has it."""
    own = {address for address in member["addresses"] if address_kind(address) != "loopback"}
    is_own_name = member["master_addr"] in member["host_names"] and address_kind(member["master_addr"]) == "name"
    return is_own_name or bool(lookup and own.intersection(lookup["addresses"]))


def has_master_address(record: PeerRecord) -> bool:
    return owns_master_address(record["me"], record["lookup"])


def name_absent(members: list[Member], hosts: list[str]) -> str:
    """Such as `node rank 2`, `gpu-7`, `ranks 8-15` or `2 more nodes`."""
    ranks, unit = absent_ranks(members), members[0]["unit"]
    if ranks and len(hosts) > ranks[-1]:
        return name_nodes(hosts[rank] for rank in ranks)
    if ranks:
        return ("node " if unit == "node" else "") + name_ranks(ranks)
    return count(members[0]["least"] - len(members), "more node")


def to_attempt(sender: str, attempted: AttemptRecord) -> Attempt:
    return Attempt(sender, attempted["peer"], attempted["address"], attempted["port"], outcome_of(attempted), attempted)


def parse_launch(command: Command) -> Launch | None:
    """Parses the command and fills in the launcher's defaults: unlike a script, it has no unknown flags."""
    from ddpdoctor.read.launch import accelerate, torchrun
    from ddpdoctor.read.launch.commands import parse_command

    launch = parse_command(command["argv"], command["env"])
    if launch and launch.launcher == "accelerate":
        return accelerate.with_config(launch, accelerate.from_config(command["config"]))
    if launch and launch.launcher == "torchrun":
        launch.complete = True
        torchrun.interpret(launch)
    return launch
