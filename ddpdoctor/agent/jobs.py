"""Training jobs that are alive on this node, and who listens on a port."""

from __future__ import annotations

import contextlib
import os
import re
import struct
from typing import TypedDict

from . import other_probes
from .netlink import LISTEN, tcp_table
from .system import ancestors, environment, open_files, process_ids, read_text, thread_names

_LAUNCHERS = {"torchrun", "deepspeed", "accelerate", "accelerate-launch"}
_LAUNCHERS |= {"torch.distributed.run", "torch.distributed.launch", "accelerate.commands.launch"}
_PORT_FLAG = r"--(?:(?:master|main[-_]process)[-_]port[= ]|rdzv[-_]endpoint[= ]\S*:)(\d+)(?!\S)"
_PORT_VARIABLES = ("MASTER_PORT", "PET_MASTER_PORT", "PET_RDZV_ENDPOINT")
_WORKER_VARIABLES = ("MASTER_PORT", "RANK", "LOCAL_RANK", "SLURM_PROCID", "OMPI_COMM_WORLD_RANK")
_SLURM_CGROUP = re.compile(r"/([^/]+)/step_\w+")
_BACKEND_THREADS = {"pt_nccl": "nccl", "pt_gloo": "gloo", "gloo_tcp": "gloo"}


class _Allocation(TypedDict, total=False):
    other_slurm_job: bool  # whether it and this agent are in different jobs of Slurm


class JobProcess(_Allocation):
    pid: int
    program: str
    ports: list[int]  # of its store; empty if unknown


class Holder(TypedDict):
    """Who listens on a port. Only root can see which of another user's processes it is."""

    uid: int
    pid: int | None
    program: str | None


def live_jobs() -> list[JobProcess]:
    """Launchers and their workers, running or still waiting, apart from those that started this agent."""
    ours = {os.getpid(), *ancestors(os.getpid())}
    found = (_job_process(pid) for pid in process_ids() if pid not in ours)
    return [process for process in found if process is not None]


def port_holders(ports: list[int]) -> dict[str, Holder]:
    """Apart from probes, whose listeners are gone in a moment."""
    unmarked = {inode for port, _, inode in _listeners() if port in ports and not other_probes.is_marked(inode)}
    # Listed again, since a mark also goes when its probe ends.
    still_there = [listener for listener in _listeners() if listener[2] in unmarked] if unmarked else []
    sockets = {f"socket:[{inode}]": (port, uid) for port, uid, inode in still_there}
    holders = {str(port): Holder(uid=uid, pid=None, program=None) for port, uid in sockets.values()}
    for pid in reversed(process_ids() if sockets else []):  # a parent before the children that inherited its socket
        for port, uid in filter(None, map(sockets.get, open_files(pid))):
            holders[str(port)] = Holder(uid=uid, pid=pid, program=_program(_arguments(pid)))
    return holders


def probed_ports(ports: list[int]) -> list[int]:
    """Those of the ports on which a probe listens."""
    return sorted({port for port, _, inode in _listeners() if port in ports and other_probes.is_marked(inode)})


def _listeners() -> list[tuple[int, int, int]]:
    """The port, user and inode of each. /proc comes second, since reading it walks the table of all connections."""
    with contextlib.suppress(OSError, AttributeError):
        rows = [header for header, _ in tcp_table(LISTEN)]
        if rows:
            return [(*struct.unpack("!H", row[4:6]), *struct.unpack("=II", row[-8:])) for row in rows]
    lines = [line.split() for table in ("tcp", "tcp6") for line in read_text(f"/proc/net/{table}").splitlines()[1:]]
    return [(int(line[1][-4:], 16), int(line[7]), int(line[9])) for line in lines if int(line[3], 16) == LISTEN]


def _job_process(pid: int) -> JobProcess | None:
    arguments = _arguments(pid)
    program = _program(arguments)
    names = program.split()
    if not names or "ddpdoctor" in program or any("sys.stdin.buffer;exec(" in word for word in arguments):
        return None
    is_launcher = names[-1] in _LAUNCHERS or names[-1].startswith("deepspeed.launcher.")
    if not is_launcher and not names[0].startswith("python"):
        return None
    variables = environment(pid)
    if not is_launcher and not _is_worker(pid, variables):
        return None
    ports = re.findall(_PORT_FLAG, " ".join(arguments))
    ports += [variables.get(name, "").rpartition(":")[2] for name in _PORT_VARIABLES]
    process = JobProcess(pid=pid, program=program, ports=sorted({int(port) for port in ports if port.isdecimal()}))
    if _is_in_other_slurm_job(pid, variables):
        process["other_slurm_job"] = True
    return process


def _is_in_other_slurm_job(pid: int, variables: dict[str, str]) -> bool:
    """Anyone may read a process's cgroup, and only its owner its variables."""
    cgroups = [_SLURM_CGROUP.findall(read_text(f"/proc/{each}/cgroup"))[:1] for each in ("self", pid)]
    ours, theirs = cgroups if all(cgroups) else (os.environ.get("SLURM_JOB_ID"), variables.get("SLURM_JOB_ID"))
    return bool(ours and theirs and ours != theirs)


def _is_worker(pid: int, variables: dict[str, str]) -> bool:
    """Variables alone prove little: in a pod or a batch script, every process has them."""
    return has_torch(pid) if any(name in variables for name in _WORKER_VARIABLES) else bool(backend_of(pid))


def has_torch(pid: int) -> bool:
    return "libtorch" in read_text(f"/proc/{pid}/maps")


def backend_of(pid: int) -> str | None:
    """By a process group's threads. They are not inherited, which tells a rank from the processes that it forked."""
    names = thread_names(pid)
    return next((kind for start, kind in _BACKEND_THREADS.items() if any(n.startswith(start) for n in names)), None)


def _program(arguments: list[str]) -> str:
    """The program, with the script or module if it is Python. Other arguments may hold secrets, and stay here."""
    name = os.path.basename(arguments[0].split(" ")[0])
    if not name.startswith("python"):
        return name
    for word in arguments[1:]:
        if word.startswith("-") and word.endswith("c"):
            break
        if word and not word.startswith("-"):
            return f"{name} {os.path.basename(word)}"
    return name


def _arguments(pid: int) -> list[str]:
    return read_text(f"/proc/{pid}/cmdline").split("\0")
