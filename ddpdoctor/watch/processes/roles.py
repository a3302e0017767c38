"""Tells ranks from launchers and helpers. Variables cannot: children inherit them, and a pod gives them to all."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import inf
from urllib.parse import parse_qs

from ddpdoctor.agent.hang_processes import LAUNCHER
from ddpdoctor.agent.hang_settings import RANK_VARIABLES
from ddpdoctor.read.record.numbers import MAX_RANKS
from ddpdoctor.watch.processes.tracked import Tracked

_SIZES = ("WORLD_SIZE", "OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS")
_LOCAL_RANKS = ("LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID")
_RESTARTS = "TORCHELASTIC_RESTART_COUNT"


def assign(processes: Sequence[Tracked]) -> None:
    """Sets each one's role, ranks and attempt. They are in the order of their starts."""
    ranks = {process for process in processes if _seems_rank(process)}
    above_ranks = {above for rank in ranks for above in rank.ancestors()}
    launchers = {process for process in processes if _is_launcher(process, process in above_ranks)}
    # Of several that were given the same place in the job, such as a script that prepares data and then torchrun,
    # it belongs to the one that uses it.
    taken_until: dict[tuple[str | None, ...], float] = {}
    for user in processes:
        if user in launchers or (user in ranks and _joins(user)):
            place = _place(user.given or {})
            taken_until[place] = max(taken_until.get(place, 0), user.ended or inf)
    for process in processes:
        is_bystander = not (_joins(process) or process.has_failed or process.spawned_as is not None) and (
            process.started < taken_until.get(_place(process.variables), 0)
        )
        if process.is_loader:
            process.role = "loader"
        elif process in launchers:
            process.role = "launcher"
        else:
            process.role = "rank" if process in ranks and not is_bystander else "other"
        process.rank, process.local_rank, process.world_size = (
            _numbers(process) if process.role == "rank" else [None] * 3
        )
    _number_attempts([process for process in processes if process.role == "rank"])


def _joins(process: Tracked) -> bool:
    return bool(process.joining or process.joined)


def _seems_rank(process: Tracked) -> bool:
    if process.is_loader or any(_was_in_group(above, process.started) for above in process.ancestors()):
        return False  # a rank's helper may have a group of its own, as the one that writes checkpoints does
    if _joins(process) or process.spawned_as is not None:
        return True
    variables = process.variables
    if LAUNCHER.search(process.program) or (process.ancestor and _inherits_place(process, process.ancestor)):
        return False
    return "LOCAL_RANK" in variables or (
        _first(variables, RANK_VARIABLES) is not None and (_first(variables, _SIZES) or 0) > 1
    )


def _was_in_group(process: Tracked, time: float) -> bool:
    joined = process.joined
    return bool(joined and joined.world_size > 1 and joined.time < time < (process.left or inf))


def _inherits_place(process: Tracked, above: Tracked) -> bool:
    return _place(process.variables) in (_place(above.variables), _place(above.given or {}))


def _is_launcher(process: Tracked, has_ranks: bool) -> bool:
    if _joins(process):
        return False
    if LAUNCHER.search(process.program) and not (process.ancestor and process.ancestor.program == process.program):
        return True
    if process.spawns_ranks or process.in_rendezvous:
        return True
    # Lightning's first process starts the others, and makes itself local rank 0.
    return has_ranks and process.variables.get("LOCAL_RANK") == (process.given or {}).get("LOCAL_RANK")


def _place(variables: Mapping[str, str]) -> tuple[str | None, ...]:
    return tuple(map(variables.get, (*RANK_VARIABLES, "LOCAL_RANK", _RESTARTS, "MASTER_PORT")))


def _numbers(process: Tracked) -> list[int | None]:
    """Its rank, local rank and world size."""
    variables = process.variables
    if process.spawned_as is not None and not _joins(process):  # those that it inherited are its parent's
        variables = {name: value for name, value in variables.items() if (process.given or {}).get(name) != value}
    local_rank = _first(variables, _LOCAL_RANKS) if process.spawned_as is None else process.spawned_as
    if process.joined:
        return [process.joined.rank, local_rank, process.joined.world_size]
    rank, size = _first(variables, RANK_VARIABLES), _first(variables, _SIZES)
    if "LOCAL_RANK" in variables and "RANK" not in variables:
        rank = local_rank if variables.get("NODE_RANK") == "0" else None
    if joining := process.joining:
        query = {name: values[0] for name, values in parse_qs(joining.init_method.partition("?")[2]).items()}
        rank = next(each for each in (joining.rank, _first(query, ["rank"]), rank, -1) if each is not None)
        size = joining.world_size or _first(query, ["world_size"]) or size
    return [None if rank == -1 else rank, local_rank, size]


def _number_attempts(ranks: Sequence[Tracked]) -> None:
    """torchrun does not count a restart for a change of members, and other launchers count none."""
    for process in ranks:
        if process.attempt is None:
            latest = max((each.attempt or 0 for each in ranks), default=0)
            peers = [each for each in ranks if each.attempt == latest]
            is_restart = all(each.ended for each in peers) and any(_slot(each) == _slot(process) for each in peers)
            process.attempt = max(latest + is_restart, _first(process.variables, [_RESTARTS]) or 0)


def _slot(process: Tracked) -> int | None:
    return process.rank if process.local_rank is None else process.local_rank


def _first(variables: Mapping[str, str], names: Sequence[str]) -> int | None:
    text = next((variables[name] for name in names if name in variables), "")
    return int(text) if text.isdecimal() and len(text) < 8 and int(text) <= MAX_RANKS else None
