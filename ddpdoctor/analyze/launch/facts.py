"""What the launches of a job say about it, and where they differ."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

from ddpdoctor.analyze.launch.grouping import LaunchGroup, usual_value
from ddpdoctor.analyze.launch.masters import is_local, store_host
from ddpdoctor.model import Difference, Job
from ddpdoctor.model.addresses import address_kind
from ddpdoctor.read.launch.items import MAX_WORKERS, Hostfile, Launch, Setting

MAX_RANKS = 200_000
FactT = TypeVar("FactT", str, int)

COMPARED: dict[Setting, Callable[[Launch], object]] = {
    "size": lambda launch: launch.flags.get(launch.name_of("size"), launch.size) if launch.size else None,
    "procs": lambda launch: launch.procs_per_node,
    "backend": lambda launch: launch.rendezvous,
    "addr": lambda launch: launch.master_addr,
    "port": lambda launch: launch.master_port,
    "id": lambda launch: launch.rdzv_id,
    "conf": lambda launch: ",".join(f"{key}={value}" for key, value in sorted(launch.rdzv_conf.items())) or "(none)",
    "restarts": lambda launch: launch.max_restarts,
}
TITLES: dict[Setting, str] = {"addr": "master address", "port": "master port"}


def describe_job(group: LaunchGroup) -> Job:
    def agreed(fact: Callable[[Launch], FactT | None]) -> FactT | None:
        values = group.by(fact)
        return next(iter(values)) if len(values) == 1 else None

    server = store_host(group)
    address = usual_value(group.by(lambda launch: launch.master_addr)) or (server.master_addr if server else None)
    job = Job(
        launcher=agreed(lambda launch: launch.launcher),
        rendezvous=agreed(lambda launch: launch.rendezvous),
        # A suggested probe must not inherit an address that cannot be right.
        master_addr=None if group.multi_node and is_local(address) else address,
        master_port=usual_value(group.by(lambda each: each.master_port)) or (server.master_port if server else None),
        master_node=(server.node if server else None) or group.node_at(address),
        min_nodes=agreed(lambda launch: launch.min_nodes),
        max_nodes=agreed(lambda launch: launch.max_nodes),
        procs_per_node=agreed(lambda launch: launch.procs_per_node),
        world_size=agreed(lambda launch: launch.world_size),
        max_restarts=agreed(lambda launch: launch.max_restarts),
        nodes=list(group.nodes),
    )
    if job.master_node and address and not is_local(address) and address_kind(address) != "public":
        job.node_of_address[address] = group.node_at(address) or job.master_node
    if job.max_nodes and job.min_nodes == job.max_nodes:
        procs = [launch.procs_per_node or 0 for launch in group.launches]
        if job.procs_per_node:
            job.world_size = job.max_nodes * job.procs_per_node
        elif all(procs) and len(procs) == job.max_nodes:
            job.world_size = sum(procs)
    if any((launch.procs_per_node or 0) > MAX_WORKERS for launch in group.launches):
        job.procs_per_node = job.world_size = None  # no job ran with these, so they must not place a log's ranks
    else:
        _place_ranks(job, group)
    return job


def _place_ranks(job: Job, group: LaunchGroup) -> None:
    places = group.by(lambda launch: launch.place)
    owners = {place: launches[0] for place, launches in places.items() if len(launches) == 1 and place >= 0}
    first_rank: int | None = 0
    expected = 0
    for place, launch in sorted(owners.items()):
        if launch.launcher == "python":
            job.node_of_rank |= {place: launch.node} if launch.node else {}
            continue
        if launch.node:
            job.node_ranks[launch.node] = place
        if place != expected:  # nodes that are not shown presumably run as many workers
            first_rank = place * job.procs_per_node if job.procs_per_node else None
        if first_rank is None or not launch.procs_per_node or first_rank + launch.procs_per_node > MAX_RANKS:
            return
        if launch.node:
            job.node_of_rank |= dict.fromkeys(range(first_rank, first_rank + launch.procs_per_node), launch.node)
        first_rank, expected = first_rank + launch.procs_per_node, place + 1


def find_differences(group: LaunchGroup) -> list[Difference]:
    differences = []
    first = group.launches[0]
    for setting, fact in COMPARED.items():
        values = group.by(fact)
        if len(values) > 1:
            name = TITLES.get(setting) or first.spelled(first.name_of(setting))
            differences.append(Difference(name, {str(value): _names(same) for value, same in values.items()}))
    scripts = group.by(lambda each: " ".join([each.script, *each.script_args]) if each.script and each.argv else None)
    if len(scripts) > 1 and all(text.isprintable() for text in scripts):
        differences.append(Difference("script and arguments", {text: _names(same) for text, same in scripts.items()}))
    return differences


def _names(launches: list[Launch]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(launch.node or location(launch) for launch in launches))


def location(launch: Launch) -> str:
    if launch.lines and launch.start[0].line is None:
        return launch.node or launch.source
    return f"{launch.source}:{launch.start[0].line}" if launch.lines else "command"


def job_of_hostfile(hostfile: Hostfile, launches: Sequence[Launch]) -> Job:
    """DeepSpeed numbers the slots in the order of the file, unless a flag picks among them."""
    picking = {"include", "exclude", "num_nodes", "num_gpus", "num_accelerators"}
    uses_all = [each.launcher == "deepspeed" and each.complete and not picking & each.flags.keys() for each in launches]
    slots = {name: number or 0 for name, number, _ in hostfile.hosts}
    is_valid = hostfile.whole and len(slots) == len(hostfile.hosts) and all(slots.values())
    if not uses_all or not all(uses_all) or not is_valid or sum(slots.values()) > MAX_RANKS:
        return Job()
    nodes = [name for name, number in slots.items() for _ in range(number)]
    each = set(slots.values())
    return Job(
        min_nodes=len(slots),
        max_nodes=len(slots),
        procs_per_node=min(each) if len(each) == 1 else None,
        world_size=len(nodes),
        node_of_rank=dict(enumerate(nodes)),
    )
