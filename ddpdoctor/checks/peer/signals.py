"""What the records of a peer-mode rendezvous can show."""

from typing import Annotated, Literal, TypedDict

from ddpdoctor.model.addresses import AddressKind
from ddpdoctor.model.computed import Declarer

PartlyBlocked = Literal["master-port-blocked", "other-ports-blocked"]
Obstruction = Literal[
    "unresolved", "no-route", "no-host", "closed", "rejected", "dropped", "store", "stranger", PartlyBlocked
]
MasterLocation = Literal["here", "elsewhere", "loopback", "unresolved"]


class Values(TypedDict, total=False):
    purpose: Annotated[str, "the command that ran: probe, hang or run"]
    waited: Annotated[int, "how many seconds the reporter waited"]
    wait_flag: Annotated[str, "the option that sets that time"]
    unit: Annotated[Literal["node", "process"], "what the job's ranks and size count"]
    ports: Annotated[tuple[int, ...], "the ports that the reporter called, or as leader listened on"]
    absent: Annotated[str, "who never came, in words"]
    came: Annotated[int, "how many came"]
    size: Annotated[int | str, "the job's size; where the nodes disagree, the likeliest"]
    alone: Annotated[bool, "no other node came"]
    master_is: Annotated[MasterLocation, "where the master address leads from the leader"]
    other_id: Annotated[str | None, "the addresses of callers that had another rendezvous id"]
    unmet: Annotated[tuple[str, ...], "the nodes that did not reach the leader"]
    obstruction: Annotated[Obstruction, "how their connections failed"]
    address: Annotated[str, "the master address that they were given"]
    address_kind: Annotated[AddressKind, "the kind of address that it resolves to"]
    port: Annotated[int, "the master port that they were given"]
    ranked: Annotated[bool, "they were given ranks"]
    leader: Annotated[str, "the node that led, if its record is among the inputs"]
    right: Annotated[str, "the leader's address"]
    right_port: Annotated[int, "the leader's master port"]
    gap: Annotated[int, "the seconds between one side giving up and the other starting"]
    clocks_may_differ: Annotated[bool, "differing clocks could explain that gap"]
    sizes: Annotated[tuple[str, ...], "the sizes that the nodes expect"]
    place: Annotated[int, "the rank at fault"]
    last: Annotated[int, "the job's highest rank"]
    first_node: Annotated[str, "the node with rank 0"]


WAIT = "purpose waited wait_flag unit ports"
by_leader = Declarer(Values, f"{WAIT} absent came size alone master_is other_id")
by_caller = Declarer(
    Values, f"{WAIT} unmet obstruction address address_kind port ranked leader right right_port gap clocks_may_differ"
)
declare = Declarer(Values)

ABSENT = by_leader("peer.absent", "a node did not come to the rendezvous of peer mode")
TURNED_AWAY = by_leader("peer.turned-away", "the nodes that are missing called with another secret")
OBSTACLE = by_caller("peer.obstacle", "a node found the master, but could not take part")
STRAY = by_caller("peer.stray", "a node was turned away by the leader of another job")
LEADER_LOST = by_caller("peer.leader-lost", "a node lost its connection to the leader")
UNREACHED = by_caller("peer.unreached", "a node found no ddpdoctor at the master address")
BLOCKED = by_caller("peer.blocked", "a node's calls were blocked while the master listened")
OTHER_MASTER = by_caller("peer.other-master", "a node looked for the master at another address or port")
APART = by_caller("peer.apart", "one node started after another had given up")
LOST = declare("peer.lost", "a node came to the rendezvous, and was lost before the checks")
SIZES_DISAGREE = declare("peer.sizes-disagree", "the nodes expect jobs of different sizes", "sizes size")
DUPLICATE_RANK = declare("peer.duplicate-rank", "two nodes have one rank", "place last")
RANK_OUT_OF_RANGE = declare("peer.rank-out-of-range", "a node's rank is beyond the job's size", "place last")
MASTER_IS_NOT_FIRST = declare(
    "peer.master-is-not-first", "the master address belongs to a node other than node 0", "first_node"
)
HOST_UNAWARE = declare("peer.host-unaware", "torchrun would not see that the c10d endpoint is its own node")
