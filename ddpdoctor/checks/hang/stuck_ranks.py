"""Signals about the ranks that were seen: stopped, in other code, behind in NCCL's counts, or all waiting."""

from __future__ import annotations

from collections.abc import Iterator

from ddpdoctor.checks.hang import signals
from ddpdoctor.checks.hang.divergence import divergence
from ddpdoctor.checks.hang.missing_ranks import unanswered_connections
from ddpdoctor.checks.hang.ranks import Rank, collective_in, describe, group_by_activity, vote_on_activity, who
from ddpdoctor.checks.hang.snapshot import HangSnapshot
from ddpdoctor.model import Quote, Signal


def stopped_ranks(snapshot: HangSnapshot) -> Iterator[Signal]:
    if stopped := [rank for rank in snapshot.ranks if rank.stopped]:
        yield snapshot.signal(signals.STOPPED, values={"traced": stopped[0].always("t")}, culprits=stopped)


def ranks_elsewhere(snapshot: HangSnapshot) -> Iterator[Signal]:
    # A stopped rank does not count: it may have been stopped inside the collective.
    outside = [rank for rank in snapshot.ranks if not rank.waits_in and not rank.stopped]
    behind = set(snapshot.ras_behind)
    outside = [rank for rank in outside if rank in behind] or outside
    if not outside:
        return
    if all(rank.waits_for_loader for rank in outside):
        yield _stuck_loader(snapshot, outside)
    waiter, odd = group_by_activity(snapshot.waiting)[0][0].stack, outside[0].stack
    values: signals.Values = {
        "sure": all(rank in behind or _surely_not_waiting(snapshot, rank) for rank in outside),
        "on_disk": all(rank.always("D") for rank in outside),
        "starting": snapshot.starting,
        "left_training": bool(waiter and odd and divergence(waiter, odd) == "last-loop"),
    }
    yield snapshot.signal(signals.RANK_ELSEWHERE, _ras_quotes(snapshot), values, culprits=outside)


def _surely_not_waiting(snapshot: HangSnapshot, rank: Rank) -> bool:
    if not rank.stacks or not all(waiter.stacks for waiter in snapshot.waiting):
        return False
    if not rank.on_gpu or not rank.busy:
        return True
    # Spinning at one line is also how a rank waits for its GPU.
    return rank.moving and all(waiter.stack and collective_in(waiter.stack) for waiter in snapshot.waiting)


def _stuck_loader(snapshot: HangSnapshot, starved: list[Rank]) -> Signal:
    node, quotes, places = starved[0].node, _ras_quotes(snapshot), []
    for pid in starved[0].helpers:
        for sample in snapshot.watches[node]["looks"].get(str(pid), []):
            stack = snapshot.stacks[node].get(sample["stack"])
            if stack and (stack.has("fetch") or sample["state"] == "T"):
                places.append(("stopped " if sample["state"] == "T" else "") + stack.where)
                quotes.append(Quote(f"{node}, pid {pid}", None, f"a data loader worker is {places[-1]}"))
    values: signals.Values = {"worker_where": places[0] if places else None}
    return snapshot.signal(signals.LOADER_STUCK, quotes[:3], values, culprits=starved)


def ras_faults(snapshot: HangSnapshot) -> Iterator[Signal]:
    if silent := snapshot.ras.silent:
        named = ", ".join(f"pid {pid} at {address}" for address, pid in sorted(silent)[:8])
        quote = Quote("NCCL RAS", None, f"no answer from {named}")
        yield snapshot.signal(signals.RAS_SILENT, [quote], culprits=snapshot.ranks_of(silent))
    if snapshot.ras_behind:
        yield snapshot.signal(signals.RAS_BEHIND, _ras_quotes(snapshot), culprits=snapshot.ras_behind)


def _ras_quotes(snapshot: HangSnapshot) -> list[Quote]:
    if not snapshot.ras_behind:
        return []
    text = f"fewer collectives were launched by {who(snapshot.ras_behind)}, and the counts stand still"
    return [Quote("NCCL RAS", None, text)]


def all_waiting(snapshot: HangSnapshot) -> Iterator[Signal]:
    """For a job in which every rank that was seen waits."""
    in_collective = any(rank.stack and collective_in(rank.stack) for rank in snapshot.waiting)
    if snapshot.on_gpu and not snapshot.ras.stalled and not in_collective:
        return  # a job that is bound by its GPUs spends nearly all its time waiting for them, too
    if different := _different_waits(snapshot):
        yield different
    if snapshot.has_unseen:
        return  # the wait may be for a rank that was not watched
    yield from unanswered_connections(snapshot, [])
    if not different:
        if snapshot.waiting[0].waits_in in ("init_process_group", "new_group"):
            yield snapshot.signal(signals.NO_MEETING)
        values: signals.Values = {
            "on_gpu": snapshot.on_gpu,
            "in_collective": in_collective,
            "counts_differ": snapshot.ras.counts_differ,
        }
        yield snapshot.signal(signals.SAME_WAIT, values=values)


def _different_waits(snapshot: HangSnapshot) -> Signal | None:
    waits = vote_on_activity(snapshot.waiting)
    most, *rest = waits.groups.values()
    if not rest or not most[0].stack or not rest[0][0].stack:
        return None
    left, stayed = divergence(most[0].stack, rest[0][0].stack), divergence(rest[0][0].stack, most[0].stack)
    values: signals.Values = {
        "parting": left or stayed or "none",
        # On a GPU, ranks that made the same calls may still come to rest at different lines.
        "sure": len(rest) == 1 and not snapshot.on_gpu and not snapshot.has_unseen,
        "sides": f"{describe(most)}; {describe(rest[0])}",
    }
    # Without a majority, the side that has left the loop is the odd one.
    odd = waits.odd or (rest[0] if left else most if stayed else [])
    return snapshot.signal(signals.DIFFERENT_WAITS, values=values, culprits=odd)
