"""The job's size and master and this process's rank, from flags or from the variables that a launcher set."""

from __future__ import annotations

import json
import re
import socket
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ddpdoctor.agent.interfaces import list_interfaces
from ddpdoctor.cluster.options import NodeOptions
from ddpdoctor.model.errors import InputError
from ddpdoctor.model.hostlist import check_host_name, expand_hosts
from ddpdoctor.network.peer_record import MAX_SIZE, Command, Member, Unit

MAX_ADDRESSES = 64
DEFAULT_PORT = 29500
C10D_PORT = 29400
PORT_VARIABLE = "DDPDOCTOR_PEER_PORT"
# Above Linux's ephemeral range, where calls cannot stray into the listeners of a live job's NCCL.
SPARE_PORTS = range(61000, 65500)
SPARE_PORT_CHOICES = 3
HOW_TO_CONFIGURE = "give --nnodes, --node-rank and --master-addr, or set NNODES, NODE_RANK and MASTER_ADDR"


@dataclass(frozen=True)
class RendezvousConfig:
    min_size: int
    max_size: int
    rank: int | None  # None: the node that has the master address leads
    master_addr: str
    master_port: int
    side_port: int
    unit: Unit = "node"
    checked: bool = True  # False for all but one of a node's processes
    under_torchrun: bool = False  # whose store holds the master port
    is_host: bool | None = None  # torchrun's is_host, where the rendezvous assigns ranks
    expected_hosts: tuple[str, ...] = ()
    named_ports: tuple[int, ...] = ()  # those of --ports
    command: Command | None = None
    script: str | None = field(default=None, compare=False)  # of a command that is no launcher
    arguments_checksum: str = field(default="", compare=False)  # of the script's own arguments

    @property
    def side_ports(self) -> list[int]:
        """A leader listens on the first that is free, so that several jobs can wait at one master address."""
        first = self.master_port * SPARE_PORT_CHOICES
        spare = (SPARE_PORTS[(first + step) % len(SPARE_PORTS)] for step in range(SPARE_PORT_CHOICES))
        is_users_choice = self.side_port != side_port(self.master_port, {})
        return [self.side_port, *(port for port in spare if port != self.master_port and not is_users_choice)]

    @property
    def elastic(self) -> bool:
        return self.min_size < self.max_size

    def member(self) -> Member:
        hostname = socket.gethostname()
        listed = (
            self.expected_hosts[self.rank] if self.rank is not None and self.rank < len(self.expected_hosts) else None
        )
        return Member(
            name=listed or re.sub(r"[^\w.-]|^[.-]|^$", "_", hostname, flags=re.ASCII),
            rank=self.rank,
            least=self.min_size,
            most=self.max_size,
            unit=self.unit,
            checked=self.checked,
            master_addr=self.master_addr,
            master_port=self.master_port,
            host_names=[hostname],
            addresses=_own_addresses()[:MAX_ADDRESSES],
            command=self.command,
        )


@dataclass(frozen=True)
class _Convention:
    """The variables in which one kind of launcher gives the size and the rank."""

    size: str
    rank: str
    unit: Unit = "node"
    local_rank: str = ""
    required: str = ""  # a further variable that must be set


_TORCHRUN = _Convention("WORLD_SIZE", "RANK", "process", "LOCAL_RANK", required="TORCHELASTIC_RUN_ID")
_OPERATOR = _Convention("PET_NNODES", "PET_NODE_RANK")
_SRUN = _Convention("SLURM_STEP_NUM_TASKS", "SLURM_PROCID", "process", "SLURM_LOCALID", required="SLURM_STEP_NODELIST")
# Launchers that start processes come first: they pass on the variables of whatever started them.
_CONVENTIONS = (
    _TORCHRUN,
    _Convention("OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK", "process", "OMPI_COMM_WORLD_LOCAL_RANK"),
    _OPERATOR,
    _Convention("NNODES", "NODE_RANK"),
    _Convention("WORLD_SIZE", "RANK", "process", "LOCAL_RANK", required="MASTER_ADDR"),
    _SRUN,
)


def find_config(options: NodeOptions, env: Mapping[str, str], hosts: Sequence[str] = ()) -> RendezvousConfig | None:
    """None if neither a flag nor a variable says that this is one of several nodes."""
    env = {name: value for name, value in env.items() if value}
    convention = _convention(env)
    expected_hosts = tuple(hosts) or (() if convention else _sagemaker_hosts(env))
    flagged = options.nnodes is not None or options.node_rank is not None
    if not (convention or expected_hosts or flagged):
        return None
    address, port = _master(options, env, convention, expected_hosts)
    if convention and convention.unit == "process" and not (flagged or expected_hosts):
        size = _number(convention.size, env[convention.size], 1, MAX_SIZE)
        return RendezvousConfig(
            size,
            size,
            _number(convention.rank, env[convention.rank], 0, MAX_SIZE),
            address,
            port,
            side_port(port, env),
            unit="process",
            checked=env.get(convention.local_rank, "0") == "0",
            under_torchrun=convention is _TORCHRUN,
        )
    least, most = _size(options, env, expected_hosts)
    rank = _node_rank(options, env, expected_hosts)
    if rank is None and least == most > 1 and not _assigns_ranks(env):
        raise InputError(f"peer mode does not know which node this is: {HOW_TO_CONFIGURE}")
    return RendezvousConfig(least, most, rank, address, port, side_port(port, env), expected_hosts=expected_hosts)


def side_port(master_port: int, env: Mapping[str, str]) -> int:
    """In Linux's ephemeral range, which must be open between the nodes of any job, and far from other jobs' stores."""
    if env.get(PORT_VARIABLE):
        port = _number(PORT_VARIABLE, env[PORT_VARIABLE], 1, 65535)
        if port == master_port:
            raise InputError(f"{PORT_VARIABLE} must not be the master port, {port}")
        return port
    port = 50000 + master_port % 10000
    return port - 10000 if port == master_port else port


def _convention(env: Mapping[str, str]) -> _Convention | None:
    is_a_shell = "SLURM_PTY_PORT" in env or env.get(_SRUN.size) == "1"  # no other task runs what is typed there
    for each in _CONVENTIONS:
        if each is _SRUN and is_a_shell:
            continue
        ranked = each.rank in env or (each is _OPERATOR and _assigns_ranks(env))
        if each.size in env and ranked and (not each.required or each.required in env):
            return each
    return None


def _assigns_ranks(env: Mapping[str, str]) -> bool:
    return env.get("PET_RDZV_BACKEND", "static") != "static"


def _size(options: NodeOptions, env: Mapping[str, str], expected_hosts: tuple[str, ...]) -> tuple[int, int]:
    given = {"--nnodes": options.nnodes, "the host list": str(len(expected_hosts)) if expected_hosts else None}
    for source, text in (given | {name: env.get(name) for name in ("PET_NNODES", "NNODES")}).items():
        if text is not None:
            sizes = [_number(source, part, 1, MAX_SIZE) for part in text.split(":", 1)]
            if sizes[0] > sizes[-1]:
                raise InputError(f"{source} is {text!r}, but MIN:MAX must not fall")
            return sizes[0], sizes[-1]
    raise InputError(f"peer mode does not know how many nodes there are: {HOW_TO_CONFIGURE}")


def _node_rank(options: NodeOptions, env: Mapping[str, str], expected_hosts: tuple[str, ...]) -> int | None:
    if options.node_rank is not None:
        return _number("--node-rank", str(options.node_rank), 0, MAX_SIZE)
    if _assigns_ranks(env):
        return None
    for name in ("PET_NODE_RANK", "NODE_RANK"):
        if name in env:
            return _number(name, env[name], 0, MAX_SIZE)
    hostname = socket.gethostname()
    own = {env.get("SM_CURRENT_HOST"), hostname, hostname.partition(".")[0], *_own_addresses()}
    return next((rank for rank, host in enumerate(expected_hosts) if own & {host, host.partition(".")[0]}), None)


def _own_addresses() -> list[str]:
    """Last come those that a Kubernetes host has by the hundred: its services' and its pods' link-local ones."""
    interfaces = sorted(list_interfaces(), key=lambda interface: len(interface["addresses"]))
    addresses = [each.partition("/")[0] for interface in interfaces for each in interface["addresses"]]
    return sorted(addresses, key=lambda address: address.startswith("fe80:"))


def _master(
    options: NodeOptions, env: Mapping[str, str], convention: _Convention | None, expected_hosts: tuple[str, ...]
) -> tuple[str, int]:
    address, port = env.get("MASTER_ADDR"), ("MASTER_PORT", env.get("MASTER_PORT"))
    if convention is _OPERATOR and "PET_RDZV_ENDPOINT" in env:
        from ddpdoctor.read.launch.values import split_endpoint

        address, text = split_endpoint(env["PET_RDZV_ENDPOINT"])
        port = ("the port of PET_RDZV_ENDPOINT", text or str(C10D_PORT))
    elif convention is _OPERATOR:
        address = env.get("PET_MASTER_ADDR", address)
        port = ("PET_MASTER_PORT", env["PET_MASTER_PORT"]) if "PET_MASTER_PORT" in env else port
    elif convention is _SRUN:
        address = address or expand_hosts(env[_SRUN.required])[0]
    address = options.master_addr or address or next(iter(expected_hosts), None)
    if address is None:
        hint = " (mpirun passes it on with -x MASTER_ADDR)" if "OMPI_COMM_WORLD_SIZE" in env else ""
        raise InputError(f"peer mode needs node 0's address: give --master-addr, or set MASTER_ADDR{hint}")
    number = options.master_port or _number(port[0], port[1] or str(DEFAULT_PORT), 1, 65535)
    return check_host_name(address.strip("[]")), number


def _sagemaker_hosts(env: Mapping[str, str]) -> tuple[str, ...]:
    if "SM_HOSTS" not in env or "SM_CURRENT_HOST" not in env:
        return ()
    try:
        hosts = json.loads(env["SM_HOSTS"])
    except (ValueError, RecursionError):
        hosts = None
    if not isinstance(hosts, list) or not all(isinstance(host, str) for host in hosts):
        raise InputError("SM_HOSTS is not a JSON list of host names")
    return tuple(map(check_host_name, hosts))


def _number(source: str, text: str, least: int, most: int) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", text.strip()) or not least <= int(text) <= most:
        raise InputError(f"{source} must be a number from {least} to {most}, not {text!r}")
    return int(text)
