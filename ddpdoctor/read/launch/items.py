"""The facts read from launch files. None means unknown, and what is unknown is never judged."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Literal

from msgspec import Struct

from ddpdoctor.model import Quote

Starter = Literal["srun", "mpirun", "ssh", "kubernetes"]  # what starts a command on the nodes
Setting = Literal["size", "rank", "procs", "addr", "port", "backend", "id", "conf", "restarts"]
Form = Literal["command", "config", "dump"]  # a dump is the settings that torchrun logs

MAX_WORKERS = 4096  # on one node; several times the cores of the largest machines

# What each launcher calls a setting. Of two names, the first that is present counts.
NAMES: dict[str, dict[Setting, tuple[str, ...]]] = {
    "torchrun": {
        "size": ("nnodes",),
        "rank": ("node_rank",),
        "procs": ("nproc_per_node",),
        "addr": ("rdzv_endpoint", "master_addr"),
        "port": ("rdzv_endpoint", "master_port"),
        "backend": ("rdzv_backend",),
        "id": ("rdzv_id",),
        "conf": ("rdzv_conf",),
        "restarts": ("max_restarts",),
    },
    "accelerate": {
        "size": ("num_machines",),
        "rank": ("machine_rank",),
        "procs": ("num_processes",),
        "addr": ("main_process_ip",),
        "port": ("main_process_port",),
        "backend": ("rdzv_backend",),
        "conf": ("rdzv_conf",),
        "restarts": ("max_restarts",),
    },
    "deepspeed": {
        "size": ("num_nodes",),
        "rank": ("node_rank",),
        "procs": ("num_gpus",),
        "addr": ("master_addr",),
        "port": ("master_port",),
    },
    "sglang": {
        "size": ("nnodes",),
        "rank": ("node_rank",),
        "addr": ("nccl_init_addr", "dist_init_addr"),
        "port": ("nccl_init_addr", "dist_init_addr"),
    },
    "vllm": {"size": ("nnodes",), "rank": ("node_rank",), "addr": ("master_addr",), "port": ("master_port",)},
    "python": {"size": ("WORLD_SIZE",), "rank": ("RANK",), "addr": ("MASTER_ADDR",), "port": ("MASTER_PORT",)},
}
DUMP_NAMES = {"nnodes": "max_nodes", "node_rank": "rdzv_configs", "rdzv_conf": "rdzv_configs", "rdzv_id": "run_id"}


@dataclass(frozen=True)
class Allocation:
    """The nodes or pods that a scheduler gives to a job."""

    scheduler: str
    name: str  # tells the jobs of one input apart
    quote: Quote
    nodes: int | None = None
    tasks_per_node: int | None = None
    gpus_per_node: int | None = None
    spreads: bool = True  # False for a batch script in which nothing starts a process on another node
    whole: bool = True  # False if other steps or objects may start more of the job


@dataclass
class Launch:
    """One start of a launcher, or of a worker without one, with the launcher's defaults filled in."""

    launcher: str  # torchrun, accelerate, deepspeed, sglang, vllm, python
    argv: tuple[str, ...] = ()
    env: dict[str, str] = field(default_factory=dict)
    flags: dict[str, str] = field(default_factory=dict)  # as given, under names with underscores
    spans: tuple[tuple[str, int, int], ...] = ()  # each flag's name and its slice of argv
    unknown_flags: tuple[str, ...] = ()
    script: str | None = None
    script_args: tuple[str, ...] = ()

    min_nodes: int | None = None
    max_nodes: int | None = None
    node_rank: int | None = None
    procs_per_node: int | None = None
    world_size: int | None = None
    rank: int | None = None  # of a worker without a launcher
    rendezvous: str | None = None
    master_addr: str | None = None  # of the store: the endpoint, where there is one
    master_port: int | None = None
    rdzv_id: str | None = None
    rdzv_conf: dict[str, str] = field(default_factory=dict)
    max_restarts: int | None = None
    ignored_backend: str | None = None  # the rdzv_backend of an accelerate config
    standalone: bool = False
    variables: dict[str, str] = field(default_factory=dict)  # by flag, where the command takes its flags from these
    random_port: bool = False  # each node picks a master port of its own
    complete: bool = True  # False if flags may be hidden from us, so that no default is certain

    form: Form = "command"
    node: str | None = None
    label: str | None = None  # what the text around it calls the node
    lines: tuple[Quote, ...] = ()
    assignments: dict[str, Quote] = field(default_factory=dict)  # where variables got their values
    conditional: bool = False  # inside an `if` or a loop
    starter: Starter | None = None
    copies: int | None = 1  # how many times the starter runs it
    allocation: Allocation | None = None

    @property
    def size(self) -> int | None:
        """The greatest number of launches that the job may have: nodes, or workers without a launcher."""
        return self.world_size if self.launcher == "python" else self.max_nodes

    @property
    def least_size(self) -> int | None:
        return self.world_size if self.launcher == "python" else self.min_nodes

    @property
    def place(self) -> int | None:
        """The node rank, or a worker's rank, that the launch claims. None unless the rendezvous is static."""
        if self.launcher == "python":
            return self.rank
        return self.node_rank if self.rendezvous == "static" else None

    @property
    def source(self) -> str:
        return self.lines[0].source if self.lines else ""

    def name_of(self, setting: Setting) -> str:
        names = NAMES[self.launcher].get(setting, (setting,))
        given = [name for name in names if self.flags.get(name)]
        return given[0] if given else names[0 if self.rendezvous not in ("static", None) else -1]

    def spelled(self, name: str) -> str:
        """A flag or key in the user's own style, as releases before 2.0 know only underscores."""
        if self.launcher == "python" or self.form == "config" or self.variables:
            return self.variables.get(name, name)
        if self.launcher in ("sglang", "vllm"):
            return "--" + name.replace("_", "-")
        dashes = self.launcher == "torchrun" and any(
            "-" in self.argv[start][2:].partition("=")[0] for _, start, _ in self.spans
        )
        return "--" + (name.replace("_", "-") if dashes else name)

    def quotes(self, setting: Setting) -> tuple[Quote, ...]:
        """The line that holds a setting, and those that gave it its value."""
        name = self.name_of(setting)
        written = DUMP_NAMES.get(name, name) if self.form == "dump" else self.variables.get(name, name)
        pattern = re.compile(rf"(?<![\w$\{{]){written.replace('_', '[-_]')}\b[=: ]*(\S*)")
        for quote in (*self.lines, *self.assignments.values()):
            if found := pattern.search(quote.text):
                variables = re.findall(r"\$\{?(\w+)", found[1])
                return (quote, *(self.assignments[each] for each in variables if each in self.assignments))
        preset = self.assignments.get(f"PET_{name.upper()}")
        return (preset,) if preset else self.start

    @property
    def start(self) -> tuple[Quote, ...]:
        """The line that names the launcher, if there are any lines."""
        naming = [quote for quote in self.lines if self.launcher in quote.text or "torch.distributed" in quote.text]
        return tuple(naming[:1]) or self.lines[:1]


class VariableSetting(Struct, frozen=True):
    """A variable or `ulimit` that affects a distributed job."""

    name: str
    value: str
    quote: Quote
    node: str | None = None


class Override(Struct, frozen=True):
    """A place where a script overrides its launcher: a variable, an argument, or the number of workers."""

    name: str  # MASTER_ADDR, MASTER_PORT, RANK, WORLD_SIZE, LOCAL_RANK or spawn
    value: str | None
    quote: Quote
    conditional: bool = False
    by_argument: bool = False  # of init_process_group
    called: bool = True  # False in a function that nothing in its file calls


class Script(Struct, frozen=True):
    source: str
    overrides: tuple[Override, ...] = ()
    parsed: bool = False  # a whole Python file, not lines found in other text
    trainer: Trainer | None = None


class Trainer(Struct, frozen=True):
    """The sizes given to Lightning's Trainer or Fabric."""

    quote: Quote
    devices: int | None
    num_nodes: int | None


class ContainerSettings(Struct, frozen=True):
    engine: Literal["docker", "kubernetes"]
    name: str
    quote: Quote
    trains: bool  # it has GPUs or runs a launcher
    shm_bytes: int | None  # None: the host's, or unknown
    bridged: bool = False
    memlock_limited: bool = False  # beside an RDMA device
    node: str | None = None


class Hostfile(Struct, frozen=True):
    source: str
    hosts: tuple[tuple[str, int | None, Quote], ...]  # with their slots; None where the line is malformed
    whole: bool = True  # False for lines found in other text


class Unread(Struct, frozen=True):
    """A launch file that could not be read, or not all of it."""

    source: str
    reason: str


LaunchItem = Launch | Allocation | VariableSetting | Script | ContainerSettings | Hostfile | Unread
