"""Which of the nodes' process trees belong to one job."""

from __future__ import annotations

from collections import defaultdict

from ddpdoctor.agent.hang_jobs import Found, ProcessTree
from ddpdoctor.agent.hang_store import THIS_MACHINE

LiveJob = list[tuple[str, ProcessTree]]


def group_jobs(found: dict[str, Found]) -> list[LiveJob]:
    trees = [(node, tree) for node, each in found.items() for tree in each["families"]]
    started = [(node, tree) for node, tree in trees if not tree.get("is_early")]
    with_ports = [tree for _, tree in started if tree["ports"] and not _is_whole(tree)]
    jobs: dict[object, LiveJob] = defaultdict(list)
    for node, tree in started:
        jobs[(node, tree["pid"]) if _is_whole(tree) else _rendezvous(tree, with_ports)].append((node, tree))
    split = [job for candidates in jobs.values() for job in _split_by_master(candidates)]
    for node, tree in trees:
        if tree.get("is_early") and (job := next((job for job in split if _awaits(job, tree)), None)):
            job.append((node, tree))
    return split


def _is_whole(tree: ProcessTree) -> bool:
    return tree["max_nodes"] == 1 or len(tree["workers"]) == tree["world_size"]


def _rendezvous(tree: ProcessTree, with_ports: list[ProcessTree]) -> object:
    """If the script chose the port, only the store's server knows it. The others dial it, or soon will."""
    if tree["ports"]:
        return tree["ports"][0], tree["run_id"]
    dialled = set(tree["store"]["dialled_ports"] if "store" in tree else [])
    servers = [other for other in with_ports if dialled.intersection(other["ports"])]
    alike = [other for other in with_ports if _name(other) == _name(tree) and not other["is_launcher"]]
    may_dial_later = tree["slurm_job"] or all(worker.get("stage") != "met-all" for worker in tree["workers"])
    return next((_rendezvous(other, []) for other in servers or (alike if may_dial_later else [])), _name(tree))


def _name(tree: ProcessTree) -> str:
    return tree["slurm_job"] or tree["program"]


def _awaits(job: LiveJob, early: ProcessTree) -> bool:
    """Whether the job is still starting, and lacks the rank that a process without torch has the variables of."""
    workers, first = [worker for _, tree in job for worker in tree["workers"]], job[0][1]
    is_lacking = not any(each["stage"] == "met-all" or each["rank"] == early["workers"][0]["rank"] for each in workers)
    is_same = (first["ports"], first["world_size"]) == (early["ports"], early["world_size"])
    return is_lacking and is_same and not first["is_launcher"]


def _split_by_master(candidates: LiveJob) -> list[LiveJob]:
    """One job's nodes may spell its master differently, so that counts only where a rank appears twice."""
    ranks = [worker["rank"] for _, tree in candidates for worker in tree["workers"] if worker["rank"] is not None]
    if len(ranks) == len(set(ranks)):
        return [candidates]
    jobs: dict[object, LiveJob] = defaultdict(list)
    for node, tree in candidates:
        master = node if tree["master_addr"] in THIS_MACHINE else tree["master_addr"]
        jobs[master, tree["slurm_job"]].append((node, tree))
    return list(jobs.values())
