"""Turns what `ddpdoctor hang` saw into signals: all that apply. The rules choose the cause among them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from ddpdoctor.agent.protocol import Measurements
from ddpdoctor.checks.coverage import analyze_unreachable
from ddpdoctor.checks.hang import missing_ranks, signals, stuck_ranks
from ddpdoctor.checks.hang.exits import Exits, exit_signal, exited_before, exited_first, exited_meanwhile
from ddpdoctor.checks.hang.ranks import describe, group_by_activity, in_backward
from ddpdoctor.checks.hang.records import has_moved
from ddpdoctor.checks.hang.snapshot import HangSnapshot
from ddpdoctor.checks.hang.speed import analyze_speed
from ddpdoctor.model import Analysis, Details, Job, RankState, Signal
from ddpdoctor.model.text import count, name_nodes, name_ranks


def analyze_hang(measurements: Measurements) -> Analysis:
    analysis = analyze_unreachable(measurements)
    snapshot, details = HangSnapshot(measurements), analysis.details
    analysis.job = _job(snapshot, measurements)
    for step, reasons in measurements["crashed"].items():
        details.gaps += [f"The {step} step did not finish on {node}: {why}" for node, why in reasons.items()]
    if not snapshot.process_trees:
        details.gaps += _no_job(snapshot)
        return analysis
    if snapshot.is_watched:
        analysis.job = Job(nodes=analysis.job.nodes, scheduler=analysis.job.scheduler)
        _cover_watched(snapshot, details)
        return analysis

    before, meanwhile = exited_before(snapshot), exited_meanwhile(snapshot)
    exits = before | meanwhile
    progress = None if exits else _progress(snapshot)
    found = list(_observe(snapshot, before, meanwhile, progresses=bool(progress)))
    analysis.signals += found
    details.covered.append(_coverage(snapshot))
    if not found and progress:
        details.covered.append(f"The job is making progress: {progress}.")
        analysis.extend(analyze_speed(snapshot))
    elif not found and exits:
        details.gaps.append(_after_exits(snapshot, before, meanwhile))
        if snapshot.ranks:
            analysis.signals += exit_signal(snapshot, before, meanwhile, is_awaited=False)
    elif not found:
        details.gaps.append(_undecided(snapshot))

    details.rank_states = _rank_states(snapshot, exits.ranks, healthy=bool(progress and not found))
    if not_seen := _not_seen(snapshot, exits):
        (details.notes if found or progress else details.gaps).append(not_seen)
    details.notes += _without_stacks(snapshot)
    details.notes += _without_numbers(snapshot)
    details.notes += _limits_of_ras(snapshot, healthy=bool(progress and not found))
    return analysis


def _cover_watched(snapshot: HangSnapshot, details: Details) -> None:
    """The records are judged as `watch` judges them. That they show no hang does not yet make the job healthy."""
    seconds = f"{snapshot.seconds:.0f} s"
    details.covered.append(
        f"Asked the job's own watchers, after looking at {name_nodes(snapshot.watches)} for {seconds}."
    )
    if has_moved(snapshot.records, snapshot.seconds):
        return
    seen = "; ".join(map(describe, group_by_activity(snapshot.ranks)[:3]))
    fact = f"In {seconds} the job made no collective call, and showed no rank to blame: {seen}."
    details.gaps.append(signals.UNDECIDED.note(fact, {"all_seen": True}))


def _observe(snapshot: HangSnapshot, before: Exits, meanwhile: Exits, *, progresses: bool) -> Iterator[Signal]:
    if not snapshot.had_workers:
        yield from missing_ranks.waiting_rendezvous(snapshot)
    yield from stuck_ranks.stopped_ranks(snapshot)
    if progresses or not snapshot.ranks:
        return
    yield from missing_ranks.cut_link(snapshot)
    # While data flows, ranks that wait may only be between two steps.
    if not snapshot.waiting or snapshot.exchanged:
        return
    exited = list(exit_signal(snapshot, before, meanwhile, is_awaited=True))
    yield from exited
    yield from stuck_ranks.ranks_elsewhere(snapshot)
    yield from stuck_ranks.ras_faults(snapshot)
    if not exited and snapshot.waiting == snapshot.ranks:
        yield from stuck_ranks.all_waiting(snapshot)


def _progress(snapshot: HangSnapshot) -> str | None:
    """What shows that the job is making progress, if it is."""
    if snapshot.ras.progressed:
        return "NCCL's counts of collectives rose"
    if any(row["unanswered"] for _, row in snapshot.connections):
        return None
    if snapshot.waiting:
        # Traffic between GPUs cannot be seen, but a rank that passes the others' wait, or a backward pass, shows it.
        places = {rank.stack for rank in snapshot.waiting}
        passed = (stack for rank in snapshot.ranks if rank.moving for stack in rank.stacks)
        moves = snapshot.on_gpu and any(stack in places or in_backward(stack) for stack in passed)
    else:
        # Gloo's traffic can be seen. Without any, the ranks that were not seen may be gone.
        may_be_alone = snapshot.has_unseen and not snapshot.on_gpu and not snapshot.connections
        moves = bool(snapshot.ranks) and all(rank.moving for rank in snapshot.ranks) and not may_be_alone
    if snapshot.exchanged and (moves or not snapshot.waiting):
        return "its ranks exchanged data"
    return "its ranks moved through their code, and none is kept waiting" if moves else None


def _no_job(snapshot: HangSnapshot) -> Iterator[str]:
    if snapshot.other_user_nodes:
        yield signals.OTHER_USER.note(f"A job runs on {name_nodes(snapshot.other_user_nodes)} as another user.")
    if snapshot.empty_nodes:
        yield signals.NO_JOB.note(f"No training job was found on {name_nodes(snapshot.empty_nodes)}.")


def _undecided(snapshot: HangSnapshot) -> str:
    if not snapshot.ranks:
        if done := _launchers_left_alone(snapshot):
            fact = f"All ranks on {name_nodes(done)} have exited, and the launcher there still runs."
            return signals.ALL_EXITED.note(fact)
        return signals.NO_WORKERS.note("The job has no workers now: it is starting or ending.")
    seen = "; ".join(map(describe, group_by_activity(snapshot.ranks)[:3]))
    fact = f"In {snapshot.seconds:.0f} s the job showed neither progress nor a rank to blame: {seen}."
    return signals.UNDECIDED.note(fact, {"all_seen": not snapshot.has_unseen})


def _launchers_left_alone(snapshot: HangSnapshot) -> list[str]:
    nodes = [node for node, tree in snapshot.process_trees if tree.get("has_started")]
    return [node for node in nodes if not snapshot.watches[node].get("has_new_workers")]


def _after_exits(snapshot: HangSnapshot, before: Exits, meanwhile: Exits) -> str:
    """For a job that has lost ranks, and was not seen to hang."""
    exits = before | meanwhile
    if meanwhile and any(watch.get("has_new_workers") for watch in snapshot.watches.values()):
        fact = f"The job was restarted while it was watched: {exits.clause}, and new workers have started."
        return signals.RESTARTED.note(fact)
    if snapshot.ranks:
        return signals.LOST_RANK.note(f"The job is ending or is about to fail: {exits.clause}.")
    earliest = before or exited_first(snapshot)
    first = f", {earliest.who} first" if len(earliest) < len(exits) else ""
    if len(exits) >= (snapshot.world_size or 0) and not snapshot.store_has_outsiders:
        fact = f"The job ended while it was watched: {exits.clause}{first}."
    else:
        fact = f"All ranks on {name_nodes(meanwhile.nodes)} ended while they were watched: {exits.clause}{first}."
    return signals.ALL_EXITED.note(fact)


def _not_seen(snapshot: HangSnapshot, exits: Exits) -> str | None:
    numbers = [number for number in snapshot.unseen if number not in exits.ranks]
    if numbers and not exits.unnumbered:
        return signals.NOT_SEEN.note(f"Not seen: {name_ranks(numbers)}.")
    if not snapshot.world_size:
        return signals.NOT_SEEN.note("Not seen: the ranks on other nodes.") if snapshot.has_unseen else None
    others = snapshot.world_size - len(snapshot.ranks) - len(exits)
    return signals.NOT_SEEN.note(f"Not seen: {others} of {snapshot.world_size} ranks.") if others > 0 else None


def _without_numbers(snapshot: HangSnapshot) -> Iterator[str]:
    if nodes := [rank.node for rank in snapshot.ranks if rank.number is None and snapshot.has_started]:
        fact = f"The global ranks on {name_nodes(nodes)} are in no variable, and could not be read from torch's memory."
        yield signals.NO_NUMBERS.note(fact)


def _rank_states(snapshot: HangSnapshot, gone: frozenset[int], *, healthy: bool) -> list[RankState]:
    if any(rank.number is None for rank in snapshot.ranks):
        return []  # a table of the few that are known would look complete
    rows: dict[str, list[int]] = defaultdict(list)
    for rank in snapshot.ranks:
        if rank.number is not None:
            rows["making progress" if healthy else rank.activity].append(rank.number)
    for number in sorted(gone.union(snapshot.unseen)):
        rows["gone" if number in gone else "not seen"].append(number)
    return [RankState(tuple(sorted(ranks)), activity) for activity, ranks in rows.items()]


def _coverage(snapshot: HangSnapshot) -> str:
    sources = ["process states"]
    sources += ["Python stacks"] * any(snapshot.stacks.values())
    sources += ["TCP connections"] * any(watch["traffic"] is not None for watch in snapshot.watches.values())
    sources += ["NCCL's RAS report"] * snapshot.ras.was_read
    ranks = len(snapshot.ranks) + len(snapshot.ended)
    what = count(ranks, "rank") if ranks else count(len(snapshot.process_trees), "launcher")
    return f"Watched {what} on {name_nodes(snapshot.watches)} for {snapshot.seconds:.0f} s: {', '.join(sources)}."


def _without_stacks(snapshot: HangSnapshot) -> list[str]:
    lacking = {rank.node for rank in snapshot.ranks if not rank.stacks}
    nodes = defaultdict(list)
    for node, watch in snapshot.watches.items():
        if watch["obstacle"] and (node in lacking or not watch["stacks"]):
            nodes[watch["obstacle"], watch["obstacle_message"]].append(node)
    return [
        signals.NO_STACKS.note(f"No Python stacks from {name_nodes(where)}: {message}.", {"obstacle": obstacle})
        for (obstacle, message), where in nodes.items()
    ]


def _limits_of_ras(snapshot: HangSnapshot, *, healthy: bool) -> Iterator[str]:
    ras = snapshot.ras
    if ras.was_answered and not ras.was_read:
        yield "NCCL's RAS answered, but its report could not be read."
    elif healthy and ras.stalled:
        yield "NCCL's counts of collectives did not rise. They leave out sends, receives and what CUDA graphs replay."
    elif ras.counts_differ and not ras.behind:
        yield "Some ranks have launched fewer collectives than others, but NCCL's report does not tell which."


def _job(snapshot: HangSnapshot, measurements: Measurements) -> Job:
    job = Job(nodes=list(measurements["nodes"]), world_size=snapshot.world_size)
    job.node_of_rank = {
        rank.number: rank.node for rank in (*snapshot.ranks, *snapshot.ended) if rank.number is not None
    }
    job.backend = "nccl" if snapshot.on_gpu else next((rank.backend for rank in snapshot.ranks), None)
    for _, tree in snapshot.process_trees[:1]:
        job.master_addr, job.master_port = tree["master_addr"], next(iter(tree["ports"]), None)
        job.min_nodes, job.procs_per_node = tree["min_nodes"], tree["local_size"]
    # These make the commands in the advice reach the nodes as this run did.
    if measurements["launcher"] in ("slurm", "kubernetes"):
        job.scheduler = measurements["launcher"]
    elif measurements["launcher"] == "local" and snapshot.ranks and not snapshot.has_unseen:
        job.max_nodes = 1
    return job
