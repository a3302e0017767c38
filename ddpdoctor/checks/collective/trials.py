"""Runs one trial of collectives at a time on some nodes, and keeps the record of all."""

from __future__ import annotations

import asyncio
import time
from collections import defaultdict
from collections.abc import Sequence

from ddpdoctor.agent.ranks import Group, Part
from ddpdoctor.checks.collective.result import Purpose, Toggle, Trial, passed
from ddpdoctor.checks.collective.toggles import variables_on
from ddpdoctor.checks.probe_run import ProbeRun
from ddpdoctor.checks.torch_import.measure import Store, call
from ddpdoctor.network.topology import Backend

MAX_BYTES: dict[Backend, int] = {"gloo": 4 << 20, "nccl": 256 << 20}
BYTES_BESIDE_A_JOB = 1 << 18
POLL_SECONDS = 0.5


class Trials:
    def __init__(self, run: ProbeRun, store: Store, backend: Backend, ranks: dict[str, int]) -> None:
        self.run, self.backend, self.ranks = run, backend, ranks
        self.network = run.network()
        self.record: list[Trial] = []
        self.of_nodes: dict[tuple[str, ...], list[Trial]] = defaultdict(list)
        self.slowest_pass = 0.0  # in seconds
        self._store = store

    async def add(
        self, purpose: Purpose, nodes: Sequence[str], patience: float, toggles: Sequence[Toggle] = ()
    ) -> Trial:
        """`patience` is for how long the ranks may all make no progress."""
        ranks = {node: self.ranks[node] for node in nodes}
        trial = Trial(backend=self.backend, purpose=purpose, ranks=ranks, seconds=0, parts={}, toggles=list(toggles))
        self.record.append(trial)
        self.of_nodes[tuple(nodes)].append(trial)
        if any(node == self._store.node or node in self.ranks for node in self.run.measurements["unreachable"]):
            return trial  # incomplete, so that the course ends; it begins again without that node
        group = Group(
            name=f"{self.backend}-{len(self.record)}",
            backend=self.backend,
            address=self._store.address,
            port=self._store.served["port"] or 0,
            size=sum(ranks.values()),
            seconds=patience,
            most_bytes=BYTES_BESIDE_A_JOB if any(map(self.network.busy, nodes)) else MAX_BYTES[self.backend],
            purpose=purpose,
        )
        started = time.monotonic()
        trial["parts"] = await run_group(self.run, group, trial)
        trial["seconds"] = round(time.monotonic() - started, 2)
        self.slowest_pass = max(self.slowest_pass, trial["seconds"] if passed(trial) else 0)
        return trial


async def run_group(run: ProbeRun, group: Group, trial: Trial) -> dict[str, Part]:
    """All ranks are stopped after a failure or a loss, or when none makes progress: one may wait for a slow peer."""
    ranks = trial["ranks"]
    first_ranks, rank = {}, 0
    for node, count in ranks.items():
        first_ranks[node], rank = rank, rank + count
    moving, over = set(ranks), asyncio.Event()
    lost_before = len(run.measurements["unreachable"])

    async def take_part(node: str) -> None:
        settings = [
            {"name": name, "exact": value.startswith("="), "words": value.removeprefix("=").split(",")}
            for name, value in variables_on(node, trial.get("toggles", [])).items()
        ]
        arguments = {"group": group, "first_rank": first_ranks[node], "count": ranks[node], "settings": settings}
        reply = await call(run, node, "ranks.start", arguments)
        while reply.ok and reply.value in (None, "running", "stalled") and not over.is_set():
            reply = await call(run, node, "ranks.poll", {"seconds": POLL_SECONDS, "patience": group["seconds"] + 1})
            (moving.add if reply.value == "running" else moving.discard)(node)
            if (reply.value == "stalled" and not moving) or len(run.measurements["unreachable"]) > lost_before:
                over.set()
        if reply.value != "passed":
            over.set()

    await run.agents.each(take_part, ranks)
    # Every node reports before any stops its ranks, whose peers would otherwise fail for that.
    reports = await asyncio.gather(*(call(run, node, "ranks.report") for node in ranks))
    await asyncio.gather(*(call(run, node, "ranks.stop") for node in ranks))
    return run.values("collective", dict(zip(ranks, reports, strict=True)))
