"""A probe in progress: the agents and the measurements so far, which each check is given."""

from __future__ import annotations

import asyncio
import contextlib
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping
from typing import Any, TypeVar

from ddpdoctor.agent.protocol import Measurements
from ddpdoctor.cluster.agents import Agents, start_agents
from ddpdoctor.cluster.launchers.base import Launcher
from ddpdoctor.cluster.progress import Progress
from ddpdoctor.cluster.session import Reply
from ddpdoctor.network.network import Network

T = TypeVar("T")


class ProbeRun:
    def __init__(self, agents: Agents, measurements: Measurements) -> None:
        self.agents = agents
        self.measurements = measurements
        self.token = secrets.token_hex(16)
        self._shared: dict[object, asyncio.Future[Any]] = {}
        self._done_without: dict[object, int] = {}
        self._network: Network | None = None
        self._known = (0, 0)

    def asked(self, check: str) -> bool:
        return check in self.measurements["settings"]["checks"]

    def network(self) -> Network:
        """What is known of the network so far. That is slow to work out, so it is kept until a result or a loss."""
        known = len(self.measurements["results"]), len(self.measurements["unreachable"])
        if self._network is None or self._known != known:
            self._network, self._known = Network(self.measurements), known
        return self._network

    def values(self, check: str, replies: Mapping[str, Reply]) -> dict[str, Any]:
        """The value of each reply that has one. For the other nodes, the check is recorded as crashed."""
        for node, reply in replies.items():
            if reply.failure not in (None, "lost"):
                self.measurements["crashed"].setdefault(check, {})[node] = reply.message
        return {node: reply.value for node, reply in replies.items() if reply.ok}

    async def once(self, work: Callable[[ProbeRun], Awaitable[T]]) -> T:
        """Does a step that several checks need, the first time that one asks for it."""
        if work not in self._shared:
            self._shared[work] = asyncio.ensure_future(work(self))
        result: T = await self._shared[work]
        return result

    async def once_since_a_loss(self, work: Callable[[ProbeRun], Awaitable[T]]) -> T:
        """Like `once`, for a step that must be done again without a node that has been lost."""
        if self._done_without.get(work) != len(self.measurements["unreachable"]):
            self._done_without[work] = len(self.measurements["unreachable"])
            self._shared.pop(work, None)
        return await self.once(work)


@contextlib.asynccontextmanager
async def start_run(
    kind: str, launcher: Launcher, operations: Iterable[str], progress: Progress | None
) -> AsyncIterator[ProbeRun]:
    """Starts the agents. At the end it records the nodes that were lost, and what the scheduler knows."""
    async with start_agents(launcher, progress, operations) as agents:
        run = ProbeRun(agents, agents.measurements(kind))
        yield run
        await agents.call_roll()
        reasons = agents.unreachable
        run.measurements["unreachable"] = {node: reasons[node] for node in launcher.nodes if node in reasons}
        if (facts := await launcher.facts()) is not None:
            run.measurements["results"][launcher.name] = facts
