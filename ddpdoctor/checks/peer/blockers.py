"""Which faults `ddpdoctor run` stops a launch for: those that fail the launcher itself, before the script runs.

A script can set its own interfaces, master, backend and store, so whatever only its ranks would meet is a warning.
"""

from __future__ import annotations

import os
import socket

from ddpdoctor.agent.protocol import Measurements
from ddpdoctor.analyze.launch import signals as launch_signals
from ddpdoctor.checks.peer import judge, signals
from ddpdoctor.checks.peer.result import peer_records_in
from ddpdoctor.cluster.peer.torch_release import has_torch_before
from ddpdoctor.network.attempts import UNREACHED, Attempt
from ddpdoctor.network.network import Network
from ddpdoctor.network.peer_record import Member, members_conflict, parse_launch, ranks_conflict

_FAILS_THE_LAUNCHER = {
    launch_signals.BACKENDS_DISAGREE.name,
    launch_signals.IDS_DISAGREE.name,
    launch_signals.STANDALONE.name,
    launch_signals.ENDPOINT_WITHOUT_PORT.name,
    launch_signals.MISSPELT_FLAG.name,
    signals.MASTER_IS_NOT_FIRST.name,
}


def launcher_would_fail(measurements: Measurements, *, shares_store: bool) -> bool:
    """On the node that led. `shares_store`: another job's launcher may serve this one's c10d rendezvous."""
    members = peer_records_in(measurements)[0]["members"]
    leader, launchers = members[0], [member for member in members if opens_store(member)]
    if not opens_store(leader):
        return False
    is_static = leader["rank"] is not None
    # Under c10d, nodes may differ in their sizes, and one too many only waits.
    if is_static and (members_conflict if _uses_own_size() else ranks_conflict)(launchers):
        return True
    network = Network(measurements)
    found = {signal.name for signal in judge.analyze(network).signals}
    # An elastic job does without a node that cannot join, and takes another that comes later.
    needs_all = is_static or leader["least"] == leader["most"]
    if found & _FAILS_THE_LAUNCHER and len(launchers) == len(members) and needs_all:
        return True
    if any(_cannot_reach_store(member, network) for member in (launchers if needs_all else [leader])):
        return True
    has_store = shares_store or (not is_static and any(_is_store(each) for each in network.to_master))
    return not has_store and (signals.HOST_UNAWARE.name in found or _is_held(leader, network))


def _uses_own_size() -> bool:
    """Otherwise node 0 assigns all ranks, and another node's --nnodes has no bearing on them."""
    return has_torch_before(2, 4) or os.environ.get("TORCH_ELASTIC_WORKER_IDENTICAL") == "1"


def _is_store(attempt: Attempt) -> bool:
    return attempt.dial.get("stranger") == "store"


def opens_store(member: Member) -> bool:
    """Whether its command is torchrun, or runs it. Other launchers only hand the script variables."""
    launch = parse_launch(member["command"]) if member["command"] else None
    if launch is None or launch.launcher not in ("torchrun", "accelerate"):
        return False
    return "cpu" not in launch.flags and launch.flags.get("distributed_type") not in ("MULTI_CPU", "NO", "XLA")


def _cannot_reach_store(member: Member, network: Network) -> bool:
    name = member["name"]
    # Where the nodes have different names or ports for the master, only one was measured.
    measured = network.settings["master_addr"], network.settings["master_port"]
    if name not in network.surveys or (member["master_addr"], member["master_port"]) != measured:
        return False
    addresses = network.master_addresses(name)
    if not addresses:
        # A follower has resolved it to come here. A pod's name appears in DNS late, and torchrun tries again.
        return name == network.store_node and "KUBERNETES_SERVICE_HOST" not in os.environ
    outcomes = {each.address: each.outcome for each in network.to_master if each.sender == name}
    return all(outcomes.get(address) in UNREACHED for address in addresses)


def _is_held(leader: Member, network: Network) -> bool:
    """Asked afresh, and of IPv4 alone, to which torch falls back."""
    survey = network.surveys.get(leader["name"])
    if not survey or str(leader["master_port"]) not in survey["holders"]:
        return False
    with socket.socket() as trial:
        trial.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            trial.bind(("", leader["master_port"]))
        except OSError:
            return True
    return False
