"""The connections that the network checks share: every node to the master's port, and to its peers."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sized
from typing import Literal

from ddpdoctor.agent.dial import MAX_OPEN, Dial, Target
from ddpdoctor.agent.echo import Listening
from ddpdoctor.checks.probe_run import ProbeRun
from ddpdoctor.checks.turns import wait_for_turn
from ddpdoctor.model.text import name_nodes
from ddpdoctor.network.attempts import OWN_ADDRESS, AttemptRecord, outcome_of
from ddpdoctor.network.interface_selection import interface_with, is_link_local, is_loopback
from ddpdoctor.network.plan import peers_to_test
from ddpdoctor.network.topology import Topology, check_addresses

# The agent has its own deadlines for connecting, so this one only matters on a node that has frozen.
LEAST_DIAL_SECONDS = 20
RECHECK_SECONDS = 1
MASTER_ADDRESSES = 3
NCCL_INTERFACES = 8

Plan = dict[str, list[tuple[AttemptRecord, Target]]]


async def connect_to_master(run: ProbeRun) -> None:
    topology, listening = run.network(), await run.once(_listen)
    port, store = topology.settings["master_port"], topology.store_node
    hosts = {node for node, own in listening.items() if port in own["named"]}
    plan: Plan = {}
    for node in topology.nodes:
        resolved = topology.master_addresses(node)[:MASTER_ADDRESSES]
        # Trying the master's real address too shows a blocked port even where the name is wrong.
        addresses = (
            [*resolved, topology.address(store)] if topology.master_node or not topology.is_one_machine else resolved
        )
        plan[node] = []
        for address in filter(None, dict.fromkeys(addresses)):
            is_local = topology.has_address(node, address)
            if not is_local or topology.same_machine(node, store):
                ours = store in hosts and (is_local or topology.owner(address) == store)
                plan[node].append(_planned(store, address, port, "agent" if ours else "store"))
    run.measurements["results"]["master"] = await _dial_and_release(run, plan, [port])


async def connect_to_peers(run: ProbeRun) -> None:
    topology, listening = run.network(), await run.once(_listen)
    payloads = {
        node: {
            own: _payload(topology, node, own) if run.asked("mtu") else 1 for own in _addresses_to_test(topology, node)
        }
        for node in listening
    }
    plan: Plan = {}
    for node, peers in _peers(topology, listening).items():
        plan[node] = []
        for peer in peers:
            for address, payload in payloads[peer].items():
                attempted, target = _planned(peer, address, listening[peer]["ephemeral"], "agent")
                target["payload"] = payload
                if topology.has_address(node, address):
                    attempted["dial"] = Dial(stopped="connect", error=OWN_ADDRESS)
                elif address.startswith("fe80:"):
                    target["address"] += f"%{_link_local_interface(topology, node)}"
                plan[node].append((attempted, target))
    run.measurements["results"]["pairs"] = await dial(run, "ports", plan)


async def connect_to_named_ports(run: ProbeRun) -> dict[str, list[AttemptRecord]]:
    """Connects to the ports of --ports on every node. With many ports, each node tries fewer peers."""
    topology, listening = run.network(), await run.once(_listen)
    ports = [port for port in topology.settings["ports"] if port != topology.settings["master_port"]]
    if not ports:
        return {}
    plan: Plan = {}
    for node, peers in _peers(topology, listening).items():
        plan[node] = [
            _planned(peer, address, port, "agent" if port in listening[peer]["named"] else "anyone")
            for peer in peers[: max(2, MAX_OPEN // len(ports))]
            for port in ports
            if (address := topology.address(peer)) and not _may_belong_to_a_job(topology, peer, port)
        ]
    return await _dial_and_release(run, plan, ports)


async def dial(run: ProbeRun, check: str | None, plan: Plan, **limits: float) -> dict[str, list[AttemptRecord]]:
    """Makes the planned connections that have no result yet. `check`, if any, has crashed on a node that cannot."""
    due = {node: [call for call in calls if not call[0]["dial"]] for node, calls in plan.items()}

    def check_dials(node: str, dials: list[Dial]) -> None:
        one_for_each(due[node], dials)
        check_addresses(result["source"] for result in dials if "source" in result)
        if not all("stopped" in result or "ms" in result for result in dials):
            raise ValueError("a connection has no result")

    replies = await run.agents.call_all(
        "dial.dial",
        lambda node: {"token": run.token, "targets": [target for _, target in due[node]], **limits},
        nodes=[node for node in due if due[node]],
        timeout=max(run.agents.timeout, LEAST_DIAL_SECONDS),
        check=check_dials,
    )
    answers = run.values(check, replies) if check else {node: one.value for node, one in replies.items() if one.ok}
    for node, dials in answers.items():
        for (attempted, _), result in zip(due[node], dials, strict=True):
            attempted["dial"] = result
    return {node: [attempted for attempted, _ in calls if attempted["dial"]] for node, calls in plan.items()}


def one_for_each(targets: Sized, results: Sized) -> None:
    if len(results) != len(targets):
        raise ValueError(f"{len(results)} results for {len(targets)} connections")


def plan_retry(attempted: AttemptRecord) -> tuple[AttemptRecord, Target]:
    """Plans the same connection again, without sending any data."""
    return _planned(attempted["peer"], attempted["address"], attempted["port"], "anyone")


def _planned(
    peer: str, address: str, port: int, expect: Literal["agent", "store", "anyone"]
) -> tuple[AttemptRecord, Target]:
    attempted = AttemptRecord(peer=peer, address=address, port=port, listening=expect == "agent", dial=Dial())
    return attempted, Target(address=address, port=port, expect=expect)


async def _listen(run: ProbeRun) -> dict[str, Listening]:
    topology = run.network()
    master_port = topology.settings["master_port"]
    jobs = [job for survey in topology.surveys.values() for job in survey["jobs"]]
    wanted_by_a_job = {port for job in jobs for port in job["ports"]}
    if topology.spares_master_port:
        wanted_by_a_job.add(master_port)
    all_ports_known = all(job["ports"] for job in jobs)

    def arguments(node: str) -> dict[str, object]:
        ports = [port for port in topology.settings["ports"] if port != master_port and run.asked("ports")]
        # When the address is no node's, it may be translated to any of them.
        if topology.master_node in (node, None) and (run.asked("ports") or run.asked("hostnames")):
            ports.append(master_port)
        free = [port for port in ports if all_ports_known and port not in wanted_by_a_job]
        return {"token": run.token, "node": node, "ports": free}

    listening: dict[str, Listening] = {}
    due = topology.nodes

    async def take() -> list[str]:
        nonlocal due
        listening.update(run.values("ports", await run.agents.call_all("echo.listen", arguments, nodes=due)))
        due = [node for node, own in listening.items() if own["named"] or own.get("probed")]
        # Under two names, one machine has two agents of this same probe.
        ours = {(topology.surveys[node]["machine"], port) for node in due for port in listening[node]["named"]}
        return [
            node
            for node in due
            if node not in run.measurements["unreachable"]
            and any((topology.surveys[node]["machine"], port) not in ours for port in listening[node].get("probed", ()))
        ]

    async def give_back() -> None:
        await run.agents.call_all("echo.release", lambda node: {"ports": listening[node]["named"]}, nodes=due)

    if taken := await wait_for_turn(run, take, give_back, run.agents.timeout):
        port = listening[taken[0]]["probed"][0]
        gap = f"Another probe kept port {port} on {name_nodes(taken)}, so it was not fully tested."
        run.measurements["gaps"].append(f"{gap} Probe again when that one has ended.")
    return listening


async def _dial_and_release(run: ProbeRun, plan: Plan, ports: list[int]) -> dict[str, list[AttemptRecord]]:
    results = await dial(run, "ports", plan)
    holders = [node for node, own in (await run.once(_listen)).items() if set(own["named"]) & set(ports)]
    await run.agents.call_all("echo.release", {"ports": ports}, nodes=holders)
    # Our listeners on named ports ignore a packet whose TTL was lowered on the way. A closed port does not.
    dropped = {
        node: [attempted for attempted in calls if attempted["listening"] and outcome_of(attempted) == "dropped"]
        for node, calls in results.items()
    }
    second: Plan = {node: [plan_retry(attempted) for attempted in calls] for node, calls in dropped.items()}
    await dial(run, "ports", second, connect_seconds=RECHECK_SECONDS)
    for node, calls in dropped.items():
        for attempted, (retried, _) in zip(calls, second[node], strict=True):
            if retried["dial"] and outcome_of(retried) == "closed":
                attempted.update(retried)
    return results


def _peers(topology: Topology, nodes: Iterable[str]) -> Mapping[str, list[str]]:
    listening = list(nodes)
    if not listening:
        return {}
    plan = peers_to_test(listening, topology.store_node if topology.store_node in listening else listening[0])
    return {node: [peer for peer in peers if not topology.same_machine(node, peer)] for node, peers in plan.items()}


def _addresses_to_test(topology: Topology, node: str) -> list[str]:
    addresses = [topology.address(node), *topology.advertised(node, "gloo"), *topology.advertised(node, "nccl")]
    if topology.nccl_sends_over_sockets(node):
        others = topology.selected(node, "nccl")[1:NCCL_INTERFACES]
        addresses += [other.address for other in others if not is_link_local(other.address)]
    return [address for address in dict.fromkeys(addresses) if address and not is_loopback(address)]


def _payload(topology: Topology, node: str, address: str) -> int:
    interface = interface_with(topology.surveys[node], address)
    return 2 * min((interface and interface["mtu"]) or 9000, 65536)


def _link_local_interface(topology: Topology, node: str) -> str:
    selected = [*topology.selected(node, "gloo"), *topology.selected(node, "nccl")]
    fitting = [one for one in selected if one.address.startswith("fe80:")] or selected[::-1]
    return fitting[0].name if fitting else "lo"


def _may_belong_to_a_job(topology: Topology, node: str, port: int) -> bool:
    """Such a port is left alone, because an unexpected connection can block NCCL's listeners."""
    return topology.busy(node) and str(port) in topology.surveys[node]["holders"]
