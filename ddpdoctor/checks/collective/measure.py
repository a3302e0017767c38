"""The order of the trials: within each node, then across all; after a failure, again, in pairs, and with changes."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence

from ddpdoctor.agent.ranks import OPENING
from ddpdoctor.checks.collective import pairing
from ddpdoctor.checks.collective.plan import plan
from ddpdoctor.checks.collective.result import (
    CollectiveResult,
    Toggle,
    Trial,
    is_complete,
    pair_outcomes,
    passed,
    was_still_starting,
)
from ddpdoctor.checks.collective.search import Search
from ddpdoctor.checks.collective.speed import is_slow
from ddpdoctor.checks.collective.toggles import combined
from ddpdoctor.checks.collective.trials import Trials
from ddpdoctor.checks.probe_run import ProbeRun
from ddpdoctor.checks.torch_import.measure import open_store
from ddpdoctor.checks.torch_import.preconditions import is_explained

GLOO_SECONDS = 5
NCCL_SECONDS = 10  # on top of a multiple of what NCCL has taken so far
PAIR_ROUNDS = 5


async def measure(run: ProbeRun) -> CollectiveResult:
    store = await run.once_since_a_loss(open_store)
    result = CollectiveResult(trials=[], skipped={})
    for backend, (ranks, skipped) in plan(
        run.network(), store.clients if store and store.served["port"] else []
    ).items():
        result["skipped"][backend] = skipped
        if store and ranks:
            trials = Trials(run, store, backend, ranks)
            await _Course(trials).run()
            result["trials"] += trials.record
    return result


class _Course:
    def __init__(self, trials: Trials) -> None:
        self._trials, self._network, self._backend = trials, trials.network, trials.backend
        self._timeout = trials.run.agents.timeout
        self._helping: list[Toggle] = []
        self._helped: set[str] = set()  # the nodes that pass alone only with those

    async def run(self) -> None:
        nodes = good = list(self._trials.ranks)
        if self._backend == "nccl" or len(nodes) == 1:
            alone = await asyncio.gather(*map(self._try_alone, nodes))
            good = [node for node, has_passed in zip(nodes, alone, strict=True) if has_passed]
        can_meet = not self._network.skip_reason(self._backend)
        if len(good) > 1 and can_meet:
            await self._try_together(good)
        if self._helping:
            usable = [node for node in nodes if node in good or node in self._helped]
            await self._try_what_helped(usable if can_meet else sorted(self._helped)[:1])

    async def _try_alone(self, node: str) -> bool:
        first = await self._trials.add("alone", [node], self._first_patience(1))
        last = await self._repeat_if_failed(first)
        if self._is_open_failure(last) and await self._search(last):
            self._helped.add(node)
        return any(passed(trial) and not trial.get("toggles") for trial in self._trials.of_nodes[node,])

    async def _try_together(self, nodes: list[str]) -> None:
        last = await self._repeat_if_failed(await self._trials.add("all", nodes, self._first_patience(len(nodes))))
        if passed(last) and is_slow(last, self._network, self._trials.record):
            await self._try_pairs(nodes, self._patience(last), by_speed=True)
        if not self._is_open_failure(last):
            return
        is_slow_start = was_still_starting(last)
        await self._try_pairs(nodes, self._timeout if is_slow_start else self._patience(last), by_speed=False)
        pairs = [trial for trial in self._trials.record if trial["purpose"] == "pair" and is_complete(trial)]
        failed_pairs = [trial for trial in pairs if not passed(trial)]
        # Many nodes start more slowly than two, and a setting that only shortens the start would pass for a cure.
        if failed_pairs or not (pairs and is_slow_start):
            await self._search(failed_pairs[0] if failed_pairs else last)

    async def _try_what_helped(self, nodes: list[str]) -> None:
        """What is printed must have been tried on all the nodes. That may show a second fault, behind the first."""
        final = await self._trials.add("final", nodes, self._timeout, self._helping)
        # If these very nodes have passed before, they fail by chance, and further settings would pass by chance.
        is_wider = not any(map(passed, self._trials.of_nodes[tuple(nodes)]))
        if is_wider and self._is_open_failure(final) and await self._search(final, self._helping):
            await self._trials.add("final", nodes, self._timeout, self._helping)

    async def _repeat_if_failed(self, trial: Trial) -> Trial:
        if not self._is_open_failure(trial):
            return trial
        gloo = min(self._timeout, 2 * self._patience(trial))
        return await self._trials.add("again", list(trial["ranks"]), gloo if self._backend == "gloo" else self._timeout)

    async def _try_pairs(self, nodes: list[str], patience: float, *, by_speed: bool) -> None:
        for round_number in range(PAIR_ROUNDS if len(nodes) > 2 else 0):
            outcomes = pair_outcomes(self._trials.record, by_speed=by_speed)
            # Until a second pair has run, a slow one looks like the best.
            must_find = not by_speed or round_number < 2
            pairs = pairing.next_pairs(nodes, outcomes, must_find=must_find)
            if not pairs or (len(outcomes) >= max(6, len(nodes)) and not any(outcomes.values())):
                return
            await asyncio.gather(*(self._trials.add("pair", pair, patience) for pair in pairs))

    async def _search(self, failed: Trial, base: Sequence[Toggle] = ()) -> bool:
        """No variable of NCCL's helps a rank that fails before NCCL starts."""
        if self._backend != "nccl" or any(part["step"].startswith(OPENING) for part in failed["parts"].values()):
            return False
        found = await Search(self._trials, failed, self._patience(failed), base).run()
        self._helping = combined(self._helping, found)
        return bool(found)

    def _is_open_failure(self, trial: Trial) -> bool:
        is_failure = is_complete(trial) and not passed(trial)
        # A faulty RDMA port is known, but not yet the setting with which NCCL does without it.
        return is_failure and not is_explained(self._network, self._backend, trial["ranks"], by_rdma=False)

    def _first_patience(self, nodes: int) -> float:
        """A repeat gets all of --timeout. So does NCCL's first start on a node, which may load kernels for a minute."""
        if self._backend == "gloo":
            return min(self._timeout, GLOO_SECONDS + nodes / 5)
        return max(self._timeout / 2, self._patience(None, nodes)) if nodes > 1 else self._timeout

    def _patience(self, like: Trial | None, nodes: int = 2) -> float:
        """For a further trial, which should take about as long as those before took to pass, or to get stuck."""
        nodes = len(like["ranks"]) if like else nodes
        if self._backend == "gloo":
            return self._first_patience(nodes)
        took = max(self._trials.slowest_pass, _active_seconds(like) if like else 0)
        return min(self._timeout, NCCL_SECONDS + 2 * took + nodes / 5)


def _active_seconds(trial: Trial) -> float:
    return max(0, trial["seconds"] - min((part.get("quiet_seconds", 0) for part in trial["parts"].values()), default=0))
