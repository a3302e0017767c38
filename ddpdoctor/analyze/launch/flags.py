"""Flags that do not do what their author meant, whatever the other nodes say."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from ddpdoctor.analyze.launch import signals
from ddpdoctor.analyze.launch.corrections import Changes, fault
from ddpdoctor.analyze.launch.grouping import LaunchGroup
from ddpdoctor.analyze.launch.masters import ADDRESS_TO_FILL_IN
from ddpdoctor.analyze.launch.signals import Values
from ddpdoctor.model import Quote, Signal
from ddpdoctor.model.computed import Computed
from ddpdoctor.model.text import clip
from ddpdoctor.read.launch import torchrun
from ddpdoctor.read.launch.items import MAX_WORKERS, Launch, Setting
from ddpdoctor.read.launch.slurm import SlurmAllocation
from ddpdoctor.read.launch.values import count, known, split_endpoint

TORCHRUN_FLAG = re.compile(r"--(nnodes|nproc[-_]per[-_]node|rdzv[-_](?:backend|endpoint|id|conf)|standalone)(?:=|$)")


class Mistake(Struct, frozen=True):
    signal: Computed[Values]
    setting: Setting
    changes: Changes = {}
    values: Values | None = None
    also: tuple[Quote, ...] = ()


def check_flags(group: LaunchGroup) -> Iterator[Signal]:
    for check in CHECKS:
        found = [(launch, mistake) for launch in group.launches if (mistake := check(launch))]
        if not found:
            continue
        launches, first = [launch for launch, _ in found], found[0][1]
        culprits = launches if len(found) < len(group.launches) else []
        corrections = [(launch, mistake.changes) for launch, mistake in found]
        yield fault(
            first.signal,
            first.setting,
            launches,
            first.values,
            culprits=culprits,
            corrections=corrections,
            also=first.also,
        )


def _elastic(launch: Launch) -> Mistake | None:
    if not launch.min_nodes or not launch.max_nodes or launch.min_nodes >= launch.max_nodes:
        return None
    if launch.rendezvous == "static":
        endpoint = f"{launch.master_addr or ADDRESS_TO_FILL_IN}:{launch.master_port or 29400}"
        changes = {"master_addr": None, "master_port": None, "rdzv_backend": "c10d", "rdzv_endpoint": endpoint}
        return Mistake(signals.ELASTIC_BUT_STATIC, "size", changes, {"size": launch.size})
    return Mistake(signals.ELASTIC_NO_RESTARTS, "size", {"max_restarts": 3}) if launch.max_restarts == 0 else None


def _conf_repeated(launch: Launch) -> Mistake | None:
    merged: dict[str, str] = {}
    for name, start, end in launch.spans:
        if name == "rdzv_conf":
            merged |= torchrun.parse_conf("=".join(launch.argv[start:end]).partition("=")[2])
    lost = tuple(key for key in merged if key not in launch.rdzv_conf and known(key))
    return Mistake(signals.CONF_REPEATED, "conf", {"rdzv_conf": _conf(merged)}, {"lost": lost}) if lost else None


def _timeout_ignored(launch: Launch) -> Mistake | None:
    conf = launch.rdzv_conf
    if launch.form == "dump":  # which shows a `timeout` of torchrun's own making
        return None
    if launch.rendezvous == "c10d" and "timeout" in conf and "join_timeout" not in conf:
        ignored: Literal["timeout", "join_timeout"] = "timeout"
        meant = {"join_timeout": conf["timeout"], "read_timeout": conf["timeout"]}
    elif launch.rendezvous == "static" and "join_timeout" in conf and "timeout" not in conf:
        ignored, meant = "join_timeout", {"timeout": conf["join_timeout"]}
    else:
        return None
    fixed = _conf(meant | {key: value for key, value in conf.items() if key != ignored})
    return Mistake(signals.TIMEOUT_IGNORED, "conf", {"rdzv_conf": fixed}, {"key": ignored})


def _conf(pairs: dict[str, str]) -> str:
    return ",".join(f"{key}={value}" for key, value in pairs.items())


def _backend_ignored(launch: Launch) -> Mistake | None:
    if launch.ignored_backend != "c10d" or "rdzv_backend" in launch.flags or (launch.max_nodes or 1) == 1:
        return None
    return Mistake(signals.BACKEND_IGNORED, "backend")


def _endpoint_without_port(launch: Launch) -> Mistake | None:
    endpoint = launch.flags.get("rdzv_endpoint")
    if launch.rendezvous != "static" or not endpoint or not launch.master_addr or split_endpoint(endpoint)[1]:
        return None
    return Mistake(signals.ENDPOINT_WITHOUT_PORT, "addr", {"rdzv_endpoint": f"{endpoint}:29500"})


def _misspelt(launch: Launch) -> Mistake | None:
    """Only a near miss counts, since a newer release may know more flags than we do."""
    if launch.launcher != "torchrun" or not launch.script:
        return None
    for flag in filter(known, launch.unknown_flags[:5]):
        name = flag.lstrip("-").replace("-", "_")[:60]
        if close := difflib.get_close_matches(name, sorted(torchrun.GRAMMAR.valued), n=1, cutoff=0.8):
            return Mistake(signals.MISSPELT_FLAG, "size", {}, {"written": flag, "meant": launch.spelled(close[0])})
    return None


def _after_script(launch: Launch) -> Mistake | None:
    late = [found[1] for found in map(TORCHRUN_FLAG.match, launch.script_args) if found]
    missed = tuple(f"--{name}" for name in late if name.replace("-", "_") not in launch.flags)
    if launch.launcher != "torchrun" or not missed:
        return None
    return Mistake(signals.FLAGS_AFTER_SCRIPT, "size", {}, {"missed": missed, "script": known(launch.script)})


def _fixed_rank(launch: Launch) -> Mistake | None:
    given = re.search(r"(?:^| )(--local[-_]rank)[= ]([0-9]{1,4})\b", " ".join(launch.script_args))
    if not given or (launch.procs_per_node or 1) == 1:
        return None
    return Mistake(signals.FIXED_RANK, "procs", {}, {"argument": given[1], "place": int(given[2])})


def _random_port(launch: Launch) -> Mistake | None:
    if not launch.random_port or (launch.max_nodes or 1) == 1:
        return None
    return Mistake(signals.RANDOM_PORT, "size", {"master_port": 29500}, {"size": launch.size})


def _old_rank_variable(launch: Launch) -> Mistake | None:
    if launch.variables.get("node_rank") != "RANK" or not launch.node_rank:
        return None
    return Mistake(signals.OLD_RANK_VARIABLE, "rank", {}, {"place": launch.node_rank})


def _indivisible_processes(launch: Launch) -> Mistake | None:
    processes, machines = count(launch.flags.get("num_processes")), launch.max_nodes
    if not processes or not machines or not processes % machines or launch.rendezvous is None:
        return None
    changes = {"num_processes": processes * machines} if processes < machines else {}
    values: Values = {"processes": processes, "machines": machines, "each": processes // machines}
    return Mistake(signals.PROCESSES_DO_NOT_DIVIDE, "procs", changes, values)


def _impossible_workers(launch: Launch) -> Mistake | None:
    # Read from the text, since `procs_per_node` is None for a number that is no count.
    text = launch.flags.get("nproc_per_node", "") if launch.launcher == "torchrun" else ""
    is_no_count = re.fullmatch(r"-?[0-9]+", text) and launch.procs_per_node is None
    if not is_no_count and (launch.procs_per_node or 0) <= MAX_WORKERS:
        return None
    value = clip(text or str(launch.procs_per_node), 30)
    return Mistake(signals.IMPOSSIBLE_WORKERS, "procs", {"nproc_per_node": "gpu"} if text else {}, {"value": value})


def _too_few_gpus(launch: Launch) -> Mistake | None:
    visible = known(launch.env.get("CUDA_VISIBLE_DEVICES"))
    listed = len(visible.strip(",").split(",")) if visible and visible != "-1" else None
    allocation, procs = launch.allocation, launch.procs_per_node or 0
    allocated = allocation.gpus_per_node if allocation else None
    gpus = listed or allocated
    if launch.launcher == "deepspeed" or not gpus or not gpus < procs <= MAX_WORKERS:
        return None
    changes = {"nproc_per_node": gpus} if launch.launcher == "torchrun" else {}
    # A job that asks its scheduler for GPUs means to use them. Elsewhere its ranks may share one, under Gloo.
    values: Values = {"gpus": gpus, "procs": procs, "certain": bool(allocated), "hidden": procs <= (allocated or 0)}
    lines = allocation.lines if isinstance(allocation, SlurmAllocation) else {}
    asked = lines.get("gpus_per_node") or lines.get("gres")
    source = launch.assignments.get("CUDA_VISIBLE_DEVICES") if listed else asked
    return Mistake(signals.TOO_FEW_GPUS, "procs", changes, values, (source,) if source else ())


CHECKS = (
    _elastic,
    _conf_repeated,
    _timeout_ignored,
    _backend_ignored,
    _endpoint_without_port,
    _misspelt,
    _after_script,
    _fixed_rank,
    _random_port,
    _old_rank_variable,
    _indivisible_processes,
    _impossible_workers,
    _too_few_gpus,
)
