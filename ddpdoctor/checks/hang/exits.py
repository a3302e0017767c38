"""Which ranks have exited, and on which nodes. One that was not seen may also be elsewhere, or still to come."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ddpdoctor.agent.hang_jobs import ProcessTree
from ddpdoctor.agent.hang_store import THIS_MACHINE
from ddpdoctor.agent.hang_watch import ENDED_STATES
from ddpdoctor.checks.hang import signals
from ddpdoctor.checks.hang.numbering import MAX_LOCAL_RANKS
from ddpdoctor.checks.hang.ranks import Rank
from ddpdoctor.checks.hang.snapshot import HangSnapshot
from ddpdoctor.model import Quote, Signal
from ddpdoctor.model.text import count, name_nodes, name_ranks


@dataclass(frozen=True)
class Exits:
    """Some ranks that have exited. Their numbers, or their nodes, may be unknown."""

    ranks: frozenset[int] = frozenset()
    nodes: tuple[str, ...] = ()
    unnumbered: tuple[int | None, ...] = ()  # the local rank of each further one

    def __len__(self) -> int:
        return len(self.ranks) + len(self.unnumbered)

    def __or__(self, other: Exits) -> Exits:
        nodes = tuple(dict.fromkeys(self.nodes + other.nodes))
        return Exits(self.ranks | other.ranks, nodes, self.unnumbered + other.unnumbered)

    @property
    def who(self) -> str:
        local = [each for each in self.unnumbered if each is not None]
        if not self.unnumbered:
            names = name_ranks(sorted(self.ranks))
        elif len(local) == len(self) and len(self.nodes) == 1:
            names = f"local {name_ranks(local)}"
        else:
            names = "a rank" if len(self) == 1 else count(len(self), "rank")
        return f"{names} on {name_nodes(self.nodes, 4)}" if self.nodes else names

    @property
    def clause(self) -> str:
        return f"{self.who} {'has' if len(self) == 1 else 'have'} exited"


def exited_meanwhile(snapshot: HangSnapshot) -> Exits:
    """Those that were there when the job was found."""
    return _exits_of(snapshot.ended)


def exited_first(snapshot: HangSnapshot) -> Exits:
    """Of those. The samples of different nodes cannot be put in order."""
    if len({rank.node for rank in snapshot.ended}) != 1:
        return exited_meanwhile(snapshot)
    lived = {rank: sum(state not in ENDED_STATES for state in rank.states) for rank in snapshot.ended}
    shortest = min(lived.values())
    return _exits_of([rank for rank in snapshot.ended if lived[rank] == shortest])


def _exits_of(ranks: list[Rank]) -> Exits:
    return Exits(
        frozenset(rank.number for rank in ranks if rank.number is not None),
        tuple(dict.fromkeys(rank.node for rank in ranks)),
        tuple(rank.local_number for rank in ranks if rank.number is None),
    )


def exited_before(snapshot: HangSnapshot) -> Exits:
    found = len(snapshot.ranks) + len(snapshot.ended)
    if not found or found >= (snapshot.world_size or found + 1):
        return Exits()
    unseen = set(snapshot.unseen).difference(rank.number for rank in snapshot.ended)
    trees = [(node, tree) for node, tree in snapshot.process_trees if not _may_yet_start(snapshot, node, tree)]
    exits = _on_nodes((node, unseen & _expected_ranks(tree)) for node, tree in trees)
    if not exits:
        exits = _spawned(snapshot, unseen)
    rest = unseen - exits.ranks
    if rest and not exits.unnumbered and (snapshot.has_started or snapshot.waiting):
        exits |= _whole_nodes(snapshot, rest, trees, exits) or _gone_from_store(snapshot, rest)
    return exits or _abandoned(snapshot)


def _abandoned(snapshot: HangSnapshot) -> Exits:
    """Those that are known only by their connections to the store, which their helpers have kept open."""
    exits = Exits()
    for node, tree in snapshot.process_trees:
        # A launcher's store outlives a restart.
        if (
            "store" in tree
            and not tree["is_launcher"]
            and (connections := min(tree["store"]["abandoned"], MAX_LOCAL_RANKS)) > 0
        ):
            exits |= Exits(nodes=(node,), unnumbered=(None,) * connections)
    return exits


def _on_nodes(placed: Iterable[tuple[str, set[int]]]) -> Exits:
    pairs = [(node, ranks) for node, ranks in placed if ranks]
    return Exits(frozenset().union(*(ranks for _, ranks in pairs)), tuple(dict.fromkeys(node for node, _ in pairs)))


def _may_yet_start(snapshot: HangSnapshot, node: str, tree: ProcessTree) -> bool:
    if snapshot.has_started:
        return False
    if snapshot.watches[node].get("has_new_workers"):
        return True
    if tree["is_launcher"]:
        return not tree.get("has_started", bool(snapshot.waiting))
    return not snapshot.waiting


def _expected_ranks(tree: ProcessTree) -> set[int]:
    size = tree["local_size"] or 0  # at most MAX_LOCAL_RANKS
    firsts = [
        worker["rank"] - worker["local_rank"]
        for worker in tree["workers"]
        if worker["rank"] is not None and worker["local_rank"] is not None
    ]
    if not tree["workers"] and tree["node_rank"] is not None:
        firsts = [tree["node_rank"] * size]
    return set(range(firsts[0], firsts[0] + size)) if firsts else set()


def _spawned(snapshot: HangSnapshot, unseen: set[int]) -> Exits:
    """The children that `mp.spawn` and its like have lost."""
    all_are_gone = bool(unseen) and not snapshot.store_has_outsiders
    exits = Exits()
    for node, tree in snapshot.process_trees:
        children = tree.get("exited", [])
        ranks = frozenset(child["rank"] for child in children if child["rank"] is not None)
        local = [child["local_rank"] for child in children if child["rank"] is None]
        local += [None] * _earlier_ranks(snapshot, tree, len(unseen) * all_are_gone - len(children))
        if ranks or local:
            exits |= Exits(ranks, (node,), tuple(local))
    return Exits(frozenset(unseen), exits.nodes) if all_are_gone and len(exits) == len(unseen) else exits


def _earlier_ranks(snapshot: HangSnapshot, tree: ProcessTree, missed: int) -> int:
    """How many of the exited children that came before the living ones were ranks. They may have been helpers."""
    earlier, later = min(tree.get("exited_earlier", 0), MAX_LOCAL_RANKS), _child_count(tree)
    if earlier <= 0 or not later:
        return 0
    if missed > 0:
        return min(earlier, missed)
    # Nodes have equally many ranks, as a rule.
    if whole := [each for _, each in snapshot.process_trees if each["workers"] and not each.get("exited_earlier")]:
        return min(earlier, max(min(map(_child_count, whole)) - later, 0))
    if size := snapshot.world_size:
        return next((more for more in range(earlier + 1) if size % (later + more) == 0), 0)
    return int(not snapshot.has_unseen and bool(snapshot.ranks) and snapshot.waiting == snapshot.ranks)


def _child_count(tree: ProcessTree) -> int:
    return len(tree["workers"]) + len(tree.get("exited", []))


def _whole_nodes(snapshot: HangSnapshot, unseen: set[int], trees: list[tuple[str, ProcessTree]], known: Exits) -> Exits:
    """If the nodes that were looked at and have no ranks account for all that are missing."""
    idle = [node for node, tree in snapshot.process_trees if not tree["workers"] and node not in known.nodes]
    if not set(idle) <= {node for node, _ in trees} or (not idle and snapshot.store_has_outsiders):
        return Exits()
    nodes = idle or snapshot.empty_nodes
    fits = len(unseen) == _ranks_per_node(snapshot) * len(nodes) and not snapshot.unreachable
    return Exits(frozenset(unseen), tuple(nodes)) if fits else Exits()


def _ranks_per_node(snapshot: HangSnapshot) -> int:
    seen = Counter(rank.node for rank in (*snapshot.ranks, *snapshot.ended)).values()
    return max(*seen, *(tree["local_size"] or 0 for _, tree in snapshot.process_trees))


def _gone_from_store(snapshot: HangSnapshot, unseen: set[int]) -> Exits:
    """A rank that lives is connected to the store. If all connections are accounted for, the others have exited."""
    trees = snapshot.process_trees
    if not snapshot.has_started or snapshot.store_has_outsiders or not all("store" in tree for _, tree in trees):
        return Exits()
    masters = {tree["master_addr"] for _, tree in trees}
    only_node = next(iter(snapshot.watches)) if len(snapshot.watches) == 1 and not snapshot.empty_nodes else None
    is_one_machine = only_node is not None and masters <= {*THIS_MACHINE, None} and masters != {None}
    if not any(tree["store"]["server"] for _, tree in trees):
        # Then nobody serves it. Rank 0 did, if the master is among the nodes.
        known = {node: node for node in (*snapshot.watches, *snapshot.empty_nodes)} | snapshot.named_node_at
        master = only_node if is_one_machine else next((known[each] for each in masters if each in known), None)
        if master is None or 0 not in unseen or any(tree["is_launcher"] for _, tree in trees):
            return Exits()
        return Exits(frozenset({0}), (master,))
    if only_node and is_one_machine:
        return Exits(frozenset(unseen), (only_node,))
    nodes = _nodes_by_neighbours(snapshot, unseen)
    return Exits(frozenset(unseen), tuple(dict.fromkeys(nodes)))


def _nodes_by_neighbours(snapshot: HangSnapshot, unseen: set[int]) -> list[str]:
    """Where each node has one block of consecutive ranks, and all blocks are equally long. Else none."""
    numbers: dict[str, list[int]] = defaultdict(list)
    for rank in (*snapshot.ranks, *snapshot.ended):
        numbers[rank.node].append(rank.number or 0)
    size, most = snapshot.world_size or 0, max(map(len, numbers.values()))
    for length in range(most, size + 1):
        blocks = {(number // length, node) for node, own in numbers.items() for number in own}
        node_of = dict(blocks)
        if size % length == 0 and len(blocks) == len(node_of) == len(numbers):
            return [node_of[n // length] for n in unseen] if {n // length for n in unseen} <= node_of.keys() else []
        if length > 2 * most:
            break
    return []


def exit_signal(snapshot: HangSnapshot, before: Exits, meanwhile: Exits, *, is_awaited: bool) -> Iterator[Signal]:
    """Those that went first are named: the others may have followed them."""
    exits = before or exited_first(snapshot)
    if not exits:
        return
    parents = {node for node, tree in snapshot.process_trees if snapshot.has_live_parent(node, tree)}
    launcher_lives = bool(exits.nodes) and parents.issuperset(exits.nodes)
    quotes = []
    if before:
        text = f"there is no process for {before.who}"
        if not before.nodes:
            text += f" on {name_nodes(snapshot.watches)}, and no other machine is connected to the job's store"
        quotes.append(text + (", and the launcher there still runs" if launcher_lives else ""))
    if meanwhile:
        quotes.append(f"{meanwhile.who} exited while the job was watched")
    values: signals.Values = {"who": exits.who, "exited": exits.clause}
    if is_awaited:
        values |= {"launcher_lives": launcher_lives, "starting": snapshot.starting}
    yield snapshot.signal(
        signals.RANK_GONE if is_awaited else signals.RANK_EXITED,
        [Quote("processes", None, text) for text in quotes],
        values,
        nodes=exits.nodes,
        ranks=exits.ranks,
    )
