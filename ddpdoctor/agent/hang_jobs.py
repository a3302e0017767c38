"""Finds this node's training jobs in /proc, and which rank each of their processes is."""

from __future__ import annotations

import signal
from typing import Literal, TypedDict

from .hang_memory import Membership, default_groups
from .hang_processes import Processes
from .hang_settings import (
    RANK_VARIABLES,
    SIZE_VARIABLES,
    STATIC_PORT,
    endpoint,
    first_number,
    is_static,
    launcher_flags,
    number,
)
from .hang_spawn import is_spawned, start_order
from .hang_store import THIS_MACHINE, Store
from .interfaces import list_interfaces
from .system import environment, open_files, read_text


class _WorkerExtras(TypedDict, total=False):
    stage: Literal["starting", "has-group", "met-all"]  # one rank may have its process group before another is there
    is_confirmed: bool  # its rank is torch's own, and not from a variable
    is_wrapper: bool  # a launcher's child that is no Python and runs none


class Worker(_WorkerExtras):
    pid: int
    rank: int | None
    local_rank: int | None
    backend: str | None
    helpers: list[int]  # its descendants, such as data loader workers


class ExitedChild(TypedDict):
    rank: int | None
    local_rank: int | None


class _TreeExtras(TypedDict, total=False):
    is_lightning: bool  # its first worker started the others
    is_spawned: bool  # its workers were started through multiprocessing
    is_early: bool  # it has not loaded torch, so it is a rank only if a job is waiting for it
    has_started: bool  # of a launcher: it has had workers
    store: Store
    exited: list[ExitedChild]  # of multiprocessing: children that were started among or after the workers
    exited_earlier: int  # and those started before, which may have been no ranks


class ProcessTree(_TreeExtras):
    """A launcher with its workers, or a process that was started directly with those that it spawned."""

    pid: int
    program: str
    is_launcher: bool
    workers: list[Worker]
    master_addr: str | None
    ports: list[int]  # of its stores, that of the rendezvous first
    run_id: str | None
    slurm_job: str | None
    world_size: int | None
    local_size: int | None
    min_nodes: int | None
    max_nodes: int | None
    node_rank: int | None


class Found(TypedDict):
    families: list[ProcessTree]
    hidden: int  # launchers of other users, which this user may not inspect
    addresses: list[str]


_last_found: list[ProcessTree] = []


def find() -> Found:
    processes = Processes()
    pids: dict[int, list[int]] = {pid: [] for pid in processes.launchers}
    for pid in sorted(processes.ranks | processes.early | processes.wrappers):
        pids.setdefault(processes.root(pid), []).append(pid)
    trees = [
        _process_tree(root, [_worker(pid, processes) for pid in workers], processes)
        for root, workers in sorted(pids.items())
        if workers or "deepspeed" not in processes.programs[root]  # its first process only logs in to the nodes
    ]
    in_doubt = {worker["pid"] for tree in trees if _is_in_doubt(tree) for worker in tree["workers"]}
    groups = default_groups(in_doubt & processes.grouped)
    for tree in trees:
        _take_ranks_from_torch(tree, groups)
        _number_by_store(tree)
    _last_found[:] = trees
    return Found(families=trees, hidden=len(processes.hidden), addresses=own_addresses())


def own_addresses() -> list[str]:
    return [each.partition("/")[0] for interface in list_interfaces() for each in interface["addresses"]]


def chosen_trees(pids: list[int]) -> list[ProcessTree]:
    """As `find` last gave them, so that a process that has exited since is still known, and no other can be named."""
    return [tree for tree in _last_found if tree["pid"] in pids]


def _worker(pid: int, processes: Processes) -> Worker:
    variables, backend = environment(pid), processes.backends.get(pid)
    rank, local_rank = first_number(variables, RANK_VARIABLES), number(variables.get("LOCAL_RANK"))
    if pid in processes.lightning:
        rank, local_rank = None, local_rank or 0
    if rank is None and variables.get("NODE_RANK", "0") == "0":
        rank = local_rank
    if backend is None and any(path.startswith(("/dev/nvidia", "/dev/kfd")) for path in open_files(pid)):
        backend = "nccl"
    worker = Worker(pid=pid, rank=rank, local_rank=local_rank, backend=backend, helpers=processes.helpers(pid))
    worker["stage"] = (
        "met-all" if processes.has_met_all(pid) else "has-group" if pid in processes.grouped else "starting"
    )
    if pid in processes.wrappers:
        worker["is_wrapper"] = True
    return worker


def _process_tree(pid: int, workers: list[Worker], processes: Processes) -> ProcessTree:
    is_launcher, pids = pid in processes.launchers, [worker["pid"] for worker in workers]
    # The last worker's variables, since the first may have set its own after it started.
    variables = environment([pid, *(each for each in pids if each != pid)][-1])
    flags = launcher_flags(pid) if is_launcher else {}
    address, port = endpoint(flags)
    worker_port = number(variables.get("MASTER_PORT")) if workers else None
    served = [] if is_launcher else [each for one in (pid, *pids) for each in processes.connections.served_by(one)]
    store_port = None
    if served and worker_port not in [each for _, each in served]:  # the script chose it
        address, store_port = served[0]
    ports = [each for each in (port, worker_port, store_port) if each] or ([STATIC_PORT] if is_launcher else [])
    program = processes.programs.get(pid, "python")
    nodes = flags.get("nnodes") or flags.get("num_machines") or ("1" if is_launcher and "torch" in program else "")
    node_rank = flags.get("node_rank", flags.get("machine_rank")) if is_launcher else variables.get("NODE_RANK")
    tree = ProcessTree(
        pid=pid,
        program=processes.programs.get(pids[0], program) if workers else program,
        is_launcher=is_launcher,
        workers=workers,
        master_addr=address or variables.get("MASTER_ADDR"),
        ports=list(dict.fromkeys(ports)),
        run_id=flags.get("rdzv_id"),
        slurm_job=variables.get("SLURM_JOB_ID"),
        world_size=first_number(variables, SIZE_VARIABLES) if workers else None,
        local_size=number(variables.get("LOCAL_WORLD_SIZE") if workers else flags.get("nproc_per_node")),
        min_nodes=number(nodes.partition(":")[0]),
        max_nodes=number(nodes.rpartition(":")[2]),
        node_rank=number(node_rank) if is_static(flags) else None,
        is_early=pid in processes.early,
    )
    if processes.connections.are_known:
        in_jobs = processes.ranks | processes.launchers
        tree["store"] = processes.connections.store([pid, *pids], tree["ports"], processes.leftovers, in_jobs)
    if is_launcher:
        tree["has_started"] = _catches_sigterm(pid)
    if processes.lightning.intersection(pids):
        tree["is_lightning"] = True
    elif workers and all(map(is_spawned, pids)):
        tree["is_spawned"] = True
        _order_spawned(tree, processes)
    elif _has_duplicates(workers):
        _forget_variables(tree)
    return tree


def _catches_sigterm(pid: int) -> bool:
    """Launchers install their handler as they start their first workers."""
    mask = read_text(f"/proc/{pid}/status").partition("SigCgt:")[2].split()
    return bool(mask and int(mask[0], 16) >> (signal.SIGTERM - 1) & 1)


def _has_duplicates(workers: list[Worker]) -> bool:
    ranks = [worker["rank"] for worker in workers if worker["rank"] is not None]
    return len(set(ranks)) < len(ranks)


def _forget_variables(tree: ProcessTree) -> None:
    """They were inherited, and count nodes or tasks."""
    tree["world_size"] = tree["local_size"] = None
    for worker in tree["workers"]:
        worker["rank"] = worker["local_rank"] = None


def _order_spawned(tree: ProcessTree, processes: Processes) -> None:
    workers = {worker["pid"]: worker for worker in tree["workers"]}
    parent, *others = {processes.parent[pid] for pid in workers}
    order = [] if others else start_order(parent, processes.children(parent), list(workers))
    has_own_ranks = all(worker["rank"] is not None for worker in workers.values())
    if has_own_ranks and not _has_duplicates(tree["workers"]) and (len(workers) > 1 or len(order) == 1):
        return
    _forget_variables(tree)
    if not order:
        return
    earlier = next(index for index, pid in enumerate(order) if pid)
    order = order[earlier:]
    if "store" in tree and tree["store"]["server"] == order[0]:
        earlier = 0  # no rank is started before rank 0
    tree["exited"], tree["exited_earlier"] = [], earlier
    for index, pid in enumerate(order):
        local_rank = None if earlier else index
        if pid:
            workers[pid]["local_rank"] = local_rank
        else:
            tree["exited"].append(ExitedChild(rank=None, local_rank=local_rank))


def _is_in_doubt(tree: ProcessTree) -> bool:
    """Whether the ranks' variables are missing, or may be another process's."""
    if tree.get("is_lightning") or tree.get("is_spawned") or (tree["world_size"] or 0) < 2:
        return True
    may_be_lightning = not tree["is_launcher"] and tree["node_rank"] is not None
    return any(each["rank"] is None or (may_be_lightning and each["local_rank"] is None) for each in tree["workers"])


def _take_ranks_from_torch(tree: ProcessTree, groups: dict[int, Membership]) -> None:
    known = [(worker, group) for worker in tree["workers"] if (group := groups.get(worker["pid"]))]
    # Anything else is no single job.
    if len({group.size for _, group in known}) != 1 or len({group.rank for _, group in known}) < len(known):
        return
    if any(worker["rank"] not in (None, group.rank) for worker, group in known):
        _forget_variables(tree)
    for worker, group in known:
        worker["rank"], worker["is_confirmed"], tree["world_size"] = group.rank, True, group.size


def _number_by_store(tree: ProcessTree) -> None:
    """Where torch could not be asked. If nobody else uses the store, ranks go by the order of their start."""
    workers, store = tree["workers"], tree.get("store")
    if not store or not store["server"] or tree["is_launcher"]:
        return
    if any(worker["rank"] is not None and not worker.get("is_confirmed") for worker in workers):
        return
    stages = {worker["stage"] for worker in workers}
    has_started = "met-all" in stages or stages == {"has-group"}
    server = next((worker for worker in workers if worker["pid"] == store["server"]), None)
    if server and server["rank"] is None and all(worker["rank"] != 0 for worker in workers):
        server["rank"] = 0
    # A parent that serves the store is torch's elastic agent, as under accelerate's notebook_launcher.
    is_in_order = server["local_rank"] == 0 if server else has_started and not tree.get("exited_earlier")
    is_in_order &= all(worker["rank"] in (None, worker["local_rank"]) for worker in workers)
    is_alone = not store["is_shared"] and (has_started or tree["master_addr"] in THIS_MACHINE)
    if "exited" in tree and is_in_order and is_alone:
        for worker in workers:
            worker["rank"] = worker["local_rank"]
        for child in tree["exited"]:
            child["rank"] = child["local_rank"]
        if has_started and not tree["world_size"]:  # until then, other nodes may still come
            tree["world_size"] = len(workers) + len(tree["exited"])
