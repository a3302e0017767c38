"""What each node resolves for its peers, and where the master's name leads. The survey has each node's own name."""

from __future__ import annotations

import asyncio

from ddpdoctor.agent.hostnames import Lookup
from ddpdoctor.checks.connections import connect_to_master
from ddpdoctor.checks.hostnames.result import HostnamesResult
from ddpdoctor.checks.probe_run import ProbeRun
from ddpdoctor.network.plan import peers_to_test
from ddpdoctor.network.topology import check_addresses

LOOKUP_SECONDS = 20


async def measure(run: ProbeRun) -> HostnamesResult:
    network = run.network()
    plan = peers_to_test(network.nodes, network.store_node)

    def names(node: str) -> dict[str, list[str]]:
        wanted = [network.advertised_name(peer) for peer in [network.first_in_c10d, *plan[node]] if peer != node]
        # The survey has looked the master up, and a dead resolver should not be waited for twice.
        return {"names": [name for name in wanted if name != network.settings["master_addr"]]}

    def check(node: str, found: dict[str, Lookup]) -> None:
        check_addresses(address for lookup in found.values() for address in lookup["addresses"])

    lookups = run.agents.call_all("hostnames.resolve", names, nodes=network.nodes, timeout=LOOKUP_SECONDS, check=check)
    replies, _ = await asyncio.gather(lookups, run.once(connect_to_master))
    return run.values("hostnames", replies)
