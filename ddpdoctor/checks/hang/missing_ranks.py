"""Signals about what the job cannot reach: a node that never came, or a link that is cut."""

from __future__ import annotations

from collections.abc import Iterator

from ddpdoctor.agent.hang_jobs import ProcessTree
from ddpdoctor.analyze.duplicate_ranks import with_duplicate_rank
from ddpdoctor.checks.hang import signals
from ddpdoctor.checks.hang.snapshot import MAX_QUOTED, HangSnapshot
from ddpdoctor.model import Quote, Signal
from ddpdoctor.model.text import count, name_nodes
from ddpdoctor.network.blame import blame


def cut_link(snapshot: HangSnapshot) -> Iterator[Signal]:
    # An address that no watched node has can only be placed if just one node is out of reach.
    lost = snapshot.unreachable[0] if len(snapshot.unreachable) == 1 and snapshot.has_unseen else None
    stalled: dict[tuple[str, str], Quote] = {}
    for node, row in snapshot.traffic:
        peer = snapshot.node_at.get(row["peer"], lost)
        if row["unanswered"] and peer and row["peer"] not in snapshot.watches[node]["addresses"]:
            text = f"{node} keeps sending the same data to {peer} ({row['peer']}), and none is acknowledged"
            stalled[node, peer] = Quote("connections", None, text)
    if not stalled:
        return
    tried = {(node, peer): works for node, peers in snapshot.reached.items() for peer, works in peers.items()}
    passed, failed = [pair for pair in tried if tried[pair]], [pair for pair in tried if not tried[pair]]
    master = next((rank.node for rank in snapshot.ranks if rank.number == 0), None)
    out_of_reach = [node for node in snapshot.unreachable if any(node in pair for pair in stalled)]
    culprits = out_of_reach or sorted(blame([*stalled, *failed], passed, master).everyone)
    quotes = list(stalled.values())[: MAX_QUOTED // 2]
    if failed:
        pairs = ", ".join(f"{node} to {peer}" for node, peer in failed[:MAX_QUOTED])
        quotes.append(Quote("connections", None, f"new connections fail too: {pairs}"))
    values: signals.Values = {"new_connections_work": all(map(tried.get, stalled)), "out_of_reach": bool(out_of_reach)}
    yield snapshot.signal(signals.LINK_CUT, quotes, values, nodes=culprits)


def waiting_rendezvous(snapshot: HangSnapshot) -> Iterator[Signal]:
    """For launchers that have no workers. Nothing, unless they all wait in the rendezvous."""
    trees = snapshot.process_trees
    if not all(_in_rendezvous(snapshot, node, tree) for node, tree in trees):
        return
    wanted = max(tree["min_nodes"] or 0 for _, tree in trees)
    text = f"the rendezvous on {name_nodes(node for node, _ in trees)} is waiting"
    quotes = [Quote("processes", None, f"{text} for {wanted} nodes" if wanted else text)]

    node_ranks = [(node, tree["node_rank"]) for node, tree in trees]
    if duplicates := with_duplicate_rank(node_ranks, lambda claim: claim[1]):
        claimed = [Quote(node, None, f"--node-rank is {rank}") for node, rank in duplicates[:MAX_QUOTED]]
        yield snapshot.signal(signals.SAME_NODE_RANK, quotes + claimed, nodes=(node for node, _ in duplicates))
    yield from unanswered_connections(snapshot, quotes)

    # A node that was not named may be waiting too; the store's connections show it.
    store_clients = {row["peer"] for _, row in snapshot.traffic if row["is_store"] and not row["dialling"]}
    present = len(trees) + len(store_clients - snapshot.node_at.keys())
    if present >= wanted:
        yield snapshot.signal(signals.NO_MEETING, quotes)
        return
    absent = snapshot.empty_nodes if len(snapshot.empty_nodes) <= wanted - present else []
    if absent:
        quotes.append(Quote("processes", None, f"no launcher runs on {name_nodes(absent)}"))
    values: signals.Values = {"present": count(present, "node"), "wanted": wanted, "named": bool(absent)}
    yield snapshot.signal(signals.NODE_MISSING, quotes, values, nodes=absent)


def _in_rendezvous(snapshot: HangSnapshot, node: str, tree: ProcessTree) -> bool:
    watch, known, pid = snapshot.watches[node], snapshot.stacks[node], tree["pid"]
    if stacks := [known[sample["stack"]] for sample in watch["looks"].get(str(pid), []) if sample["stack"] in known]:
        return all(stack.has("_rendezvous") or stack.has("create_handler") for stack in stacks)
    return not tree.get("has_started") and any(row["is_store"] for row in watch["traffic"] or [])


def unanswered_connections(snapshot: HangSnapshot, context: list[Quote]) -> Iterator[Signal]:
    attempts = [
        (node, row)
        for node, row in snapshot.traffic
        if row["dialling"] and (row["is_store"] or row["peer"] in snapshot.node_at)
    ]
    quotes = [Quote(node, None, f"no answer from {row['peer']} port {row['dialling']}") for node, row in attempts]
    if attempts:
        port = attempts[0][1]["dialling"]
        yield snapshot.signal(signals.NO_ANSWER, context + quotes[: MAX_QUOTED // 2], {"port": port})
