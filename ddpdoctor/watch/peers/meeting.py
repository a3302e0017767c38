"""Where a job's watchers meet, and how they know each other from those of another job."""

from __future__ import annotations

import hashlib
import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ddpdoctor.cluster.options import NodeOptions
from ddpdoctor.cluster.peer.config import DEFAULT_PORT, RendezvousConfig, find_config, side_port
from ddpdoctor.cluster.peer.identity import JOB_VARIABLE
from ddpdoctor.cluster.peer.job_command import NothingToWaitFor, config_of
from ddpdoctor.model.errors import InputError
from ddpdoctor.model.hostlist import check_host_name, expand_hosts
from ddpdoctor.network.peer_record import MAX_SIZE, parse_launch
from ddpdoctor.read.launch.commands import PYTHON, parse_command, program_name, recognise
from ddpdoctor.read.record.layout import Process

PORT_VARIABLE = "DDPDOCTOR_WATCH_PORT"
# In Linux's ephemeral range, which must be open between the nodes of any job, and below peer mode's ports.
WATCH_PORTS = range(33000, 40000)
PORT_CHOICES = 4
# How long ranks may be missing here before they are taken to be elsewhere.
JOINED_SECONDS = 1.5
UNJOINED_SECONDS = 10


@dataclass(frozen=True)
class Meeting:
    job: str  # a digest of what all its watchers know
    masters: tuple[str, ...]  # the one that the job names, and the first node of the srun step
    ports: tuple[int, ...]  # a watcher listens on the first that is free
    reserved: frozenset[int]  # the job's and peer mode's ports
    size: int  # no more watchers than this run at one time
    rank: int | None = None
    first_on_node: bool = True
    certain: bool = True  # False if only a scheduler's variables say that its tasks are one job


class MeetingFinder:
    """Asks the command, then the watcher's variables, then the launcher that a script started, then the ranks."""

    def __init__(self, command: Sequence[str]) -> None:
        self._command = command
        self._incomplete_since: float | None = None
        self._found: Meeting | None = None
        self._has_asked_command = False
        self._launchers: set[int] = set()

    def find(self, env: Mapping[str, str], processes: Sequence[Process]) -> Meeting | None:
        """None while there is nobody to meet, as when each of a scheduler's tasks runs a whole job."""
        if not self._has_asked_command:
            self._has_asked_command = True
            self._found = _of_launcher(self._command, env) if _is_launcher(self._command) else _of_variables(env)
        ranks = _latest_ranks(processes)
        if self._found and not self._found.certain and _is_whole(ranks):
            return None
        self._found = self._found or self._of_launchers(env, processes) or self._of_ranks(env, ranks)
        return self._found

    def _of_launchers(self, env: Mapping[str, str], processes: Sequence[Process]) -> Meeting | None:
        for process in processes:
            if process.role == "launcher" and process.arguments and process.pid not in self._launchers:
                self._launchers.add(process.pid)
                argv = _without_interpreter(process.arguments)
                if _is_launcher(argv) and (meeting := _of_launcher(argv, {**env, **process.variables})):
                    return meeting
        return None

    def _of_ranks(self, env: Mapping[str, str], ranks: Sequence[Process]) -> Meeting | None:
        size = max((each.world_size or 0 for each in ranks), default=0)
        if len({each.rank for each in ranks}) >= size:
            self._incomplete_since = None
            return None
        self._incomplete_since = self._incomplete_since or time.monotonic()
        first = min(ranks, key=lambda each: each.rank or 0)
        given = first.variables
        local_size = _number(given.get("LOCAL_WORLD_SIZE"))
        if local_size == size:
            return None
        is_plain = local_size is not None or first.local_rank not in (None, first.rank) or "NODE_RANK" in env
        is_plain |= any(each.joined and (each.raised or each.exit) for each in ranks)  # there is no time to wait
        patience = JOINED_SECONDS if any(each.joined for each in ranks) else UNJOINED_SECONDS
        master = master_of(ranks)
        if master is None or not (is_plain or time.monotonic() >= self._incomplete_since + patience):
            return None
        port = _number(given.get("MASTER_PORT")) or DEFAULT_PORT
        return _meeting(master, port, min(size, MAX_SIZE), first.rank, env)


def master_of(processes: Sequence[Process]) -> str | None:
    """The host that the ranks take for their master."""
    for process in reversed(processes):
        if process.role == "rank" and "MASTER_ADDR" in process.variables:
            try:
                return check_host_name(process.variables["MASTER_ADDR"].strip("[]"))
            except InputError:
                continue
    return None


def _is_launcher(argv: Sequence[str]) -> bool:
    return (recognise(argv) or ("python", 0))[0] in ("torchrun", "accelerate", "deepspeed")


def _of_launcher(argv: Sequence[str], env: Mapping[str, str]) -> Meeting | None:
    try:
        config = config_of(argv, _without_peer_port(env))
    except (InputError, NothingToWaitFor):
        return _of_deepspeed(argv, env)
    launch = parse_launch(config.command) if config.command else None
    name = launch.rdzv_id if launch and launch.rendezvous == "c10d" else None  # a static rendezvous ignores the id
    return _of_config(config, env, name or "")


def _of_deepspeed(argv: Sequence[str], env: Mapping[str, str]) -> Meeting | None:
    """With --no_ssh each node runs the command, and a hostfile may give their number."""
    launch = parse_command(argv, env)
    if launch and launch.launcher == "deepspeed" and launch.rendezvous and launch.master_addr and launch.size != 1:
        return _meeting(launch.master_addr, launch.master_port or DEFAULT_PORT, 1024, launch.node_rank, env)
    return None


def _of_variables(env: Mapping[str, str]) -> Meeting | None:
    try:
        config = find_config(NodeOptions(), _without_peer_port(env))
    except InputError:
        return None
    if config is None or config.max_size == 1:
        return None
    name = env.get("PET_RDZV_ID", "") if config.rank is None else ""
    return _of_config(config, env, name, certain="PET_NNODES" in env)


def _of_config(config: RendezvousConfig, env: Mapping[str, str], name: str, certain: bool = True) -> Meeting:
    place = config.master_addr, config.master_port, config.max_size, config.rank
    return _meeting(*place, env, name, first_on_node=config.checked, certain=certain)


def _meeting(
    master: str,
    port: int,
    size: int,
    rank: int | None,
    env: Mapping[str, str],
    name: str = "",
    *,
    first_on_node: bool = True,
    certain: bool = True,
) -> Meeting:
    is_step = env.get("SLURM_STEP_NUM_TASKS") == str(size)
    digest = hashlib.sha256(os.fsencode("\0".join(_marks(port, size, rank, env, name)))).digest()
    named = (_number(env.get(each)) for each in ("MASTER_PORT", "DDPDOCTOR_PEER_PORT"))
    reserved = frozenset({port, side_port(port, {}), *filter(None, named)})
    choices = [_number(env.get(PORT_VARIABLE)) or 0]
    choices += [WATCH_PORTS[int.from_bytes(digest[at : at + 4], "big") % len(WATCH_PORTS)] for at in range(0, 32, 4)]
    ports = [each for each in dict.fromkeys(choices) if 0 < each <= 65535 and each not in reserved][:PORT_CHOICES]
    masters = dict.fromkeys([master, *(_first_of_step(env) if is_step else [])])
    return Meeting(digest.hex(), tuple(masters), tuple(ports), reserved, size, rank, first_on_node, certain)


def _marks(port: int, size: int, rank: int | None, env: Mapping[str, str], name: str) -> list[str]:
    """What tells this job from others. Nodes that disagree on its size or its master must still meet."""
    marks = [name, env.get("TORCHELASTIC_RESTART_COUNT", "")]
    if env.get(JOB_VARIABLE):
        marks.append(env[JOB_VARIABLE])
    if rank is not None or name in ("", "none"):  # one elastic job may take nodes from several of Slurm's
        marks += [env.get("SLURM_JOB_ID", ""), env.get("SLURM_RESTART_COUNT", "")]
    if env.get("OMPI_COMM_WORLD_SIZE") == str(size):
        marks.append(env.get("PMIX_NAMESPACE", ""))
    if env.get("SLURM_STEP_NUM_TASKS") == str(size) and rank is not None and "SLURM_STEP_ID" in env:
        return [*marks, "step", env["SLURM_STEP_ID"]]  # even if each task drew a port of its own
    return [*marks, str(port)]


def _first_of_step(env: Mapping[str, str]) -> list[str]:
    try:
        return expand_hosts(env.get("SLURM_STEP_NODELIST", ""))[:1]
    except InputError:
        return []


def _without_peer_port(env: Mapping[str, str]) -> dict[str, str]:
    """A bad value of it is peer mode's to complain of."""
    return {name: value for name, value in env.items() if name != "DDPDOCTOR_PEER_PORT"}


def _latest_ranks(processes: Sequence[Process]) -> list[Process]:
    ranks = [each for each in processes if each.role == "rank" and each.rank is not None and each.world_size]
    attempt = max((each.attempt for each in ranks), default=0)
    running = [each for each in ranks if each.attempt == attempt and each.exit is None]
    since = min((each.started for each in running), default=0)  # a script may run one job after another
    return [each for each in ranks if each.attempt == attempt and (each.exit is None or each.exit.time > since)]


def _is_whole(ranks: Sequence[Process]) -> bool:
    joined = {each.rank for each in ranks if each.joined}
    return bool(joined) and all(each.world_size == len(joined) for each in ranks)


def _without_interpreter(argv: Sequence[str]) -> Sequence[str]:
    """The kernel puts the one that a program's first line names before it."""
    return argv[1:] if argv and PYTHON.fullmatch(program_name(argv[0])) and _is_launcher(argv[1:]) else argv


def _number(text: str | None) -> int | None:
    return int(text) if text and text.isascii() and text.isdigit() and len(text) < 10 else None
