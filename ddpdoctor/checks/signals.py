"""The values that the signals of several checks share, and the signals about a probe as a whole."""

from typing import Annotated, Literal, TypedDict

from ddpdoctor.model.computed import Declarer


class NetworkValues(TypedDict, total=False):
    breaks: Annotated[bool, "the job would not survive the fault"]
    sure: Annotated[bool, "the measurement admits no other reading"]
    at: Annotated[Literal["at", "between"], "`between` if the culprits fail only with each other"]
    interface: Annotated[str | None, "the interface that should reach the peers, unless its name differs by node"]


class InterfaceFixValues(NetworkValues, total=False):
    library: Annotated[str, "Gloo or NCCL"]
    variable: Annotated[str, "the variable that sets its interface"]
    file: Annotated[str | None, "the config file that sets the variable now"]
    master_address: Annotated[str | None, "the master's own address"]
    subnet: Annotated[str | None, "the subnet that leads to the master"]
    change_on: Annotated[tuple[str, ...], "the nodes that need another interface"]


class NodeValues(TypedDict, total=False):
    outside_job: Annotated[Literal[True] | None, "it was seen in a login, whose environment may not be the job's"]
    fatal: Annotated[bool, "the job would not survive the fault"]
    python: Annotated[str, "the path of the node's Python"]


class VariableValues(NodeValues, total=False):
    name: Annotated[str, "the variable's name"]
    file: Annotated[str, "the config file that sets it"]
    root_file: Annotated[bool, "changing that file needs root"]


class UnreachableValues(TypedDict):
    via: Annotated[str, "the launcher, such as ssh"]
    first: Annotated[str, "the first such node"]
    why: Annotated[str, "the error for that node"]
    lost: Annotated[bool, "all these nodes answered at first"]


INTERFACE_FIX = "library variable interface file master_address subnet change_on"
VARIABLE = "name file root_file outside_job"

UNREACHABLE = Declarer(UnreachableValues)(
    "probe.unreachable", "a node's agent did not start, or was lost", "via first why lost"
)

declare = Declarer(NetworkValues)

ASSUMED_MASTER = declare("probe.assumed-master", "no master address was given, so the probe assumed one")
LOGIN_ONLY = declare("probe.login-only", "the probe ran in a login, outside the job's environment")

# Only beside a log, and only if the probe saw all of that job's nodes.
CLEAR_NODES = declare("probe.clear.nodes", "the probe finished on all the nodes of the job")
CLEAR_PORTS = declare("probe.clear.ports", "the master port and the ephemeral ports are open")
CLEAR_ROUTES = declare("probe.clear.routes", "every node has a route to its peers")
CLEAR_MTU = declare("probe.clear.mtu", "packets of full size pass")
CLEAR_MASTER = declare("probe.clear.master", "the job's master address leads every node to the master")
CLEAR_NAMES = declare("probe.clear.names", "the master's name and the nodes' names resolve everywhere")
CLEAR_LOOPBACK = declare("probe.clear.loopback", "no node's name resolves to loopback")
CLEAR_INTERFACES = declare("probe.clear.interfaces", "the interfaces that the job would pick reach the peers")
