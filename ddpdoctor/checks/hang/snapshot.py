"""The watched job as a whole: its ranks, its connections, and the ranks that were not seen."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ddpdoctor.agent.hang_jobs import ProcessTree
from ddpdoctor.agent.hang_watch import ENDED_STATES, Watch
from ddpdoctor.agent.protocol import Measurements
from ddpdoctor.checks.hang.numbering import drop_absurd_sizes, number_lightning
from ddpdoctor.checks.hang.ranks import (
    Rank,
    count_waiting,
    describe,
    group_by_activity,
    mark_waits,
    quote_ranks,
    read_rank,
    read_stacks,
    who,
)
from ddpdoctor.checks.hang.ras import Process, RasHistory
from ddpdoctor.checks.hang.records import cover_all_ranks, lend_stacks, saved_records
from ddpdoctor.checks.hang.signals import Values
from ddpdoctor.model import Quote, Signal
from ddpdoctor.model.computed import Computed
from ddpdoctor.read.measurements import validate

MAX_QUOTED = 6
# Between the ranks of an NCCL job, keep-alive messages pass even while it hangs.
NCCL_KEEP_ALIVE_BYTES_A_SECOND = 50_000


def _has_survivor(watch: Watch) -> bool:
    return any(samples and samples[-1]["state"] not in ENDED_STATES for samples in watch["looks"].values())


class HangSnapshot:
    def __init__(self, measurements: Measurements) -> None:
        results = measurements["results"]
        self.watches = validate(results.get("watch", {}), dict[str, Watch], "the hang command")
        self.reached = validate(results.get("reached", {}), dict[str, dict[str, bool]], "the hang command")
        self.process_trees = [(node, tree) for node, watch in self.watches.items() for tree in watch["families"]]
        trees = [tree for _, tree in self.process_trees]
        is_absurd = drop_absurd_sizes(trees)
        number_lightning(trees)
        stages = {worker.get("stage") for tree in trees for worker in tree["workers"]}
        self.has_started = "met-all" in stages or stages == {"has-group"}  # then every rank has been there
        for tree in trees if self.has_started else []:
            tree["workers"] = [worker for worker in tree["workers"] if not worker.get("is_wrapper")]
        self.traffic = [(node, row) for node, watch in self.watches.items() for row in watch["traffic"] or []]
        # A node stops early once nothing is left to watch.
        lasting = [watch for watch in self.watches.values() if _has_survivor(watch)] or list(self.watches.values())
        self.seconds = min((watch["seconds"] for watch in lasting), default=0.0)
        self.records = saved_records(measurements, self.seconds)
        self.is_watched = cover_all_ranks(self.records, self.watches)  # then the records are judged instead
        lend_stacks(self.records, self.watches)
        self.stacks = {node: read_stacks(watch) for node, watch in self.watches.items()}
        self.node_at = {address: node for node, watch in self.watches.items() for address in watch["addresses"]}
        addresses = validate(results.get("addresses", {}), dict[str, list[str]], "the hang command")
        self.named_node_at = {address: node for node, own in addresses.items() for address in own} | self.node_at

        failed = {node for reasons in measurements["crashed"].values() for node in reasons}
        hidden = validate(results.get("hidden", {}), dict[str, int], "the hang command")
        self.other_user_nodes = [node for node, launchers in hidden.items() if launchers]
        self.unreachable = list(measurements["unreachable"])
        known = {*self.unreachable, *failed, *self.other_user_nodes, *(node for node, _ in self.process_trees)}
        self.empty_nodes = [node for node in measurements["nodes"] if node not in known]

        seen = [
            read_rank(node, worker, self.watches[node], self.stacks[node])
            for node, tree in self.process_trees
            for worker in tree["workers"]
            if self.watches[node]["looks"].get(str(worker["pid"]))
        ]
        self.ranks = [rank for rank in seen if rank.states[-1] not in ENDED_STATES]
        self.ended = [rank for rank in seen if rank.states[-1] in ENDED_STATES]  # while they were watched
        self.had_workers = bool(seen)
        self.on_gpu = any(rank.on_gpu for rank in self.ranks)
        self.world_size = max((tree["world_size"] or 0 for _, tree in self.process_trees), default=0) or None
        numbers = {rank.number for rank in self.ranks}
        expected = range(self.world_size or 0)
        self.unseen = [] if None in numbers else [number for number in expected if number not in numbers]
        self.store_has_outsiders = self._store_has_outsiders()
        # Also where their numbers are unknown.
        self.has_unseen = (
            len(self.ranks) < self.world_size if self.world_size else is_absurd or self.store_has_outsiders
        )
        self.has_unseen |= bool(self.unseen)

        # Those that may lead to other ranks. If every rank was seen, one to any other machine does not.
        self.connections = [
            (node, row)
            for node, row in self.traffic
            if not row["is_store"] and (self.has_unseen or row["peer"] in self.node_at)
        ]
        if not any(tree["ports"] for tree in trees) and any(
            row["peer"] not in self.named_node_at for _, row in self.traffic
        ):
            self.store_has_outsiders = True  # any of those connections may be the store's
            self.has_unseen |= not self.world_size
        keep_alive = NCCL_KEEP_ALIVE_BYTES_A_SECOND * self.seconds if self.on_gpu else 0
        moved = {(node, row["pid"]) for node, row in self.connections if row["moved"] > keep_alive}
        for rank in self.ranks:
            rank.exchanged = (rank.node, rank.pid) in moved
        self.exchanged = any(rank.exchanged for rank in self.ranks)
        mark_waits(self.ranks)
        self.waiting = [rank for rank in self.ranks if rank.waits_in]
        self.starting = all(rank.waits_in == "init_process_group" for rank in self.waiting)

        self.ras = RasHistory(watch["ras"] for watch in self.watches.values())
        self.ras_behind = self.ranks_of(self.ras.behind)

    def _store_has_outsiders(self) -> bool:
        """Whether the store's connections lead to a process that was not looked at."""
        stores = [(node, tree["store"]) for node, tree in self.process_trees if "store" in tree]
        # The server's view is enough, and a client may know it under an address that is no node's.
        stores = [(node, store) for node, store in stores if store["server"]] or stores
        return any(
            address not in self.named_node_at or address in self.watches[node]["addresses"]
            for node, store in stores
            for address in store["outsiders"]
        )

    def has_live_parent(self, node: str, tree: ProcessTree) -> bool:
        """Whether what started the tree's ranks still runs: a launcher, or the script's first process."""
        if any((rank.node, rank.pid) == (node, tree["pid"]) for rank in self.ended):
            return False
        if tree.get("is_lightning"):
            return any(worker["local_rank"] == 0 for worker in tree["workers"])
        return all(worker["pid"] != tree["pid"] for worker in tree["workers"])

    def ranks_of(self, processes: Iterable[Process]) -> list[Rank]:
        wanted = {(self.node_at.get(address), pid) for address, pid in processes}
        return [rank for rank in self.ranks if (rank.node, rank.pid) in wanted]

    def signal(
        self,
        declared: Computed[Values],
        quotes: Iterable[Quote] = (),
        values: Values | None = None,
        *,
        culprits: Sequence[Rank] = (),
        nodes: Iterable[str] = (),
        ranks: Iterable[int | None] = (),
    ) -> Signal:
        """Adds the ranks' stacks and the phrases that titles use. `nodes` and `ranks` are culprits without a stack."""
        blamed, guilty = group_by_activity(culprits), set(culprits)
        others = group_by_activity(rank for rank in self.ranks if rank not in guilty)
        quotes = [*quotes, *map(quote_ranks, [*blamed[: MAX_QUOTED // 2], *others][:MAX_QUOTED])]
        quiet = int(min((row["quiet"] for _, row in self.connections if not row["dialling"]), default=-1))
        if quiet >= self.seconds and not self.on_gpu:
            quotes.append(Quote("connections", None, f"no data has passed between the ranks for {quiet} s"))
        values = {**(values or Values()), "seconds": round(self.seconds)}
        if waiting := [group for group in others if group[0].waits_in]:
            values["waiting"] = count_waiting(waiting)
        if culprits:
            main, first = blamed[0], blamed[0][0]
            more = f", and {len(culprits) - len(main)} more elsewhere" if len(main) < len(culprits) else ""
            values |= {"who": who(culprits), "odd": describe(main) + more, "pid": first.pid}
            values |= {"pid_node": first.node, "place": first.stack.shown.place if first.stack else None}
            nodes, ranks = [rank.node for rank in culprits], [rank.number for rank in culprits]
        signal = declared(quotes, values, nodes=nodes, ranks=ranks)
        signal.frames = stack.frames if blamed and (stack := blamed[0][0].stack) else ()
        return signal
