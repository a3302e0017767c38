"""Repeats connections that have worked, for as long as the probe lasts. A node with which all now fail is given up.

Otherwise its loss would pass for a firewall or a fault of torch's, or go unseen.
"""

from __future__ import annotations

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import AsyncIterator, Collection, Iterable, Mapping

from ddpdoctor.checks.connections import Plan, dial, plan_retry
from ddpdoctor.checks.cut_off.result import CutOff
from ddpdoctor.checks.probe_run import ProbeRun
from ddpdoctor.model.text import name_nodes
from ddpdoctor.network.attempts import UNREACHED, Attempt, outcome_of
from ddpdoctor.network.interface_selection import interface_with
from ddpdoctor.network.network import Network

PAUSE_SECONDS = 3
PATHS_TO_CONFIRM = 6

Addresses = Mapping[str, str | None]  # of each node, on one network


@contextlib.asynccontextmanager
async def watching_paths(run: ProbeRun) -> AsyncIterator[None]:
    """Looks for lost nodes every few seconds, and once more at the end of the block."""

    async def watch() -> None:
        while True:
            await asyncio.sleep(PAUSE_SECONDS)
            await find_lost_nodes(run)

    watcher = asyncio.create_task(watch())
    try:
        yield
    finally:
        watcher.cancel()
    await find_lost_nodes(run)


async def find_lost_nodes(run: ProbeRun) -> None:
    """Afterwards, `run.agents.nodes` lacks every node that was lost or cut off before this call."""
    network = run.network()
    main = {node: network.address(node) for node in network.nodes}
    data = {node: network.data_address(node) for node in network.nodes}
    with run.agents.step("roll call"):
        networks = [main] if data == main else [main, data]
        await asyncio.gather(*(_check_network(run, network, addresses) for addresses in networks))
    await run.agents.call_roll()


async def _check_network(run: ProbeRun, network: Network, addresses: Addresses) -> None:
    tried = [attempt for attempt in network.pairs if attempt.address == addresses[attempt.receiver]]
    worked = _touching(_with_master_port(network, addresses, tried))
    failed = _failed(run, await _repeat(run, (paths[0] for paths in worked.values())))
    suspects = {node for attempt in failed for node in attempt.pair}
    repeated = await _repeat(run, (path for node in suspects for path in worked[node][:PATHS_TO_CONFIRM]))
    if suspects:
        await run.agents.call_roll()  # a node whose launcher has lost it too is named for that
    failed = _failed(run, repeated)
    passing = {node for attempt, passed in repeated.items() if passed for node in attempt.pair}
    failing = _touching(failed, connected=False)
    cut_off = suspects & failing.keys() - passing
    # A node that was cut off before its first connection has none to repeat, but its link may show it.
    never_worked = {node for attempt in tried for node in attempt.pair} - worked.keys()
    down = await _links_gone_down(run, network, addresses, cut_off | never_worked)
    for node in network.in_order(cut_off | down):
        peers = network.in_order(peer for attempt in failing.get(node, ()) for peer in attempt.pair if peer != node)
        if node in down or not down.issuperset(peers):
            _give_up(run, node, _interface_name(network, addresses, node), peers, is_down=node in down)
    for attempt in _failed(run, repeated)[:1]:
        gap = f"Connections from {attempt.sender} to {attempt.receiver} worked at first, and later failed."
        run.measurements["gaps"] += [gap] * (gap not in run.measurements["gaps"])


def _with_master_port(network: Network, addresses: Addresses, tried: list[Attempt]) -> list[Attempt]:
    """The master's port may have been a node's only connection before the cut. That of a live job is left alone."""
    # Alone, while the pairs are still being tried, these could not tell the master from its peers.
    if not tried or network.spares_master_port or any(map(network.busy, network.nodes)):
        return tried
    to_master = [one for one in network.to_master_directly if one.address == addresses[one.receiver]]
    return tried + [attempt for attempt in to_master if attempt.record["listening"]]


def _touching(attempts: Iterable[Attempt], *, connected: bool = True) -> dict[str, list[Attempt]]:
    """Each node's attempts, by default only those that connected. Its own come first, to spread the work."""
    chosen = [attempt for attempt in attempts if not connected or attempt.outcome in ("open", "stalled", "silent")]
    by_node = defaultdict(list)
    for attempt in chosen:
        by_node[attempt.sender].append(attempt)
    for attempt in chosen:
        by_node[attempt.receiver].append(attempt)
    return dict(by_node)


async def _repeat(run: ProbeRun, attempts: Iterable[Attempt]) -> dict[Attempt, bool]:
    """Whether each connection still gets through. The kernel answers it, however busy the agent is."""
    calls = {attempt: plan_retry(attempt.record) for attempt in attempts}
    plan: Plan = {}
    for attempt, call in calls.items():
        plan.setdefault(attempt.sender, []).append(call)
    await dial(run, None, plan)
    return {attempt: outcome_of(record) not in UNREACHED for attempt, (record, _) in calls.items() if record["dial"]}


def _failed(run: ProbeRun, repeated: Mapping[Attempt, bool]) -> list[Attempt]:
    lost = run.measurements["unreachable"].keys()
    return [attempt for attempt, passed in repeated.items() if not passed and lost.isdisjoint(attempt.pair)]


async def _links_gone_down(run: ProbeRun, network: Network, addresses: Addresses, nodes: Collection[str]) -> set[str]:
    down = set()
    for node, reply in (await run.agents.call_all("interfaces.list_interfaces", nodes=nodes)).items():
        before = interface_with(network.surveys[node], addresses[node] or "")
        running = [interface["name"] for interface in reply.value or () if interface["running"]]
        if reply.ok and before and before["running"] and before["name"] not in running:
            down.add(node)
    return down


def _interface_name(network: Network, addresses: Addresses, node: str) -> str | None:
    interface = interface_with(network.surveys[node], addresses[node] or "")
    return interface["name"] if interface else None


def _give_up(run: ProbeRun, node: str, interface: str | None, peers: Collection[str], *, is_down: bool) -> None:
    if node in run.measurements["unreachable"]:
        return
    seen = [f"the link of {interface} went down"] * is_down
    seen += [f"connections with {name_nodes(peers)} worked at first, and then all failed"] * bool(peers)
    run.measurements["results"].setdefault("cut_off", {})[node] = CutOff(interface=interface, seen="; ".join(seen))
    run.agents.give_up(node, "; ".join(seen))
