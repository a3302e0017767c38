"""Judges a peer-mode rendezvous: which nodes did not come, and whether those that came make one job."""

from __future__ import annotations

import shlex
from collections.abc import Iterator

from ddpdoctor.analyze.duplicate_ranks import with_duplicate_rank
from ddpdoctor.analyze.launch import compare_launches
from ddpdoctor.analyze.launch import signals as launch_signals
from ddpdoctor.checks.peer import signals
from ddpdoctor.checks.peer.result import peer_records_in
from ddpdoctor.checks.peer.unreached import analyze_unreached, master_addresses, wait_values
from ddpdoctor.model import Analysis, Job, Quote, Signal
from ddpdoctor.model.addresses import address_kind, parse_address
from ddpdoctor.model.majority import vote
from ddpdoctor.model.text import count, name_nodes
from ddpdoctor.network.network import Network
from ddpdoctor.network.peer_record import (
    RENDEZVOUS_ID,
    Member,
    PeerRecord,
    absent_ranks,
    describe_size,
    has_master_address,
    members_conflict,
    name_absent,
    parse_launch,
)

MAX_QUOTES = 6
MAX_NAMED = 1024
# Guesses from launch commands, which the rendezvous has now tested for real.
SUPERSEDED = {
    launch_signals.TOO_FEW.name,
    launch_signals.MASTER_IS_NO_NODE.name,
    launch_signals.MASTER_PUBLIC.name,
    launch_signals.MASTER_LOOPBACK.name,
    launch_signals.MASTERS_DISAGREE.name,
    launch_signals.EACH_ITS_OWN_MASTER.name,
    launch_signals.MASTER_IS_NOT_FIRST.name,
    launch_signals.NO_ENDPOINT.name,
}


def analyze(network: Network) -> Analysis:
    records = peer_records_in(network.measurements)
    leader = records[0] if records[0]["role"] == "led" else None
    came = [(member["name"].rpartition("@")[2], member["rank"]) for member in records[0]["members"]]
    unreached = [record for record in records if record["role"] != "followed" and record is not leader]
    unreached = [record for record in unreached if (record["me"]["name"], record["me"]["rank"]) not in came]
    members = records[0]["members"] + [member for each in unreached for member in each["members"] or [each["me"]]]

    analysis = _compare_commands(members)
    analysis.job.learn(_job(members or [records[0]["me"]]))
    if members and not all(member["command"] for member in members):
        analysis.signals += _compare_sizes_and_ranks(members)
    analysis.extend(analyze_unreached(unreached, leader))
    if leader:
        analysis.extend(_absent_nodes(leader, members))
        analysis.signals += [*_misplaced_master(leader), *_unrecognized_endpoint(leader, network)]
    elif not unreached:
        analysis.details.gaps.append(f"The checks' results are not here: they were reported on {records[0]['leader']}.")
    return analysis


def _job(members: list[Member]) -> Job:
    first, checked = members[0], [member for member in members if member["checked"]]
    job = Job(master_addr=first["master_addr"], master_port=first["master_port"])
    job.nodes = [member["name"] for member in sorted(checked, key=lambda member: member["rank"] or 0)]
    if first["unit"] == "node":
        job.min_nodes, job.max_nodes = first["least"], first["most"]
        job.node_ranks = {each["name"]: each["rank"] for each in checked if each["rank"] is not None}
    else:
        job.world_size = first["most"]
    return job


def _absent_nodes(leader: PeerRecord, members: list[Member]) -> Analysis:
    """`members` include the nodes that never reached the leader but saved their own record, which explains why."""
    analysis, me, came = Analysis(), leader["me"], leader["members"]
    names = name_nodes(member["name"] for member in came if member["checked"])
    lost = leader.get("lost", {})
    losses = [Quote(me["name"], None, f"lost {name} during the wait: {why}") for name, why in lost.items()][:MAX_QUOTES]
    if len(came) >= me["least"]:
        if lost:
            analysis.signals.append(signals.LOST(losses, nodes=list(lost), seen_by=(me["name"], None)))
            analysis.details.gaps.append(f"Lost before the checks: {name_nodes(lost)}.")
        rest = f", of a job that takes up to {me['most']}" if len(came) < me["most"] else ""
        met = count(sum(member["checked"] for member in came), "node")
        analysis.details.covered.append(f"{met} met at {me['master_addr']}{rest}: {names}.")
        return analysis
    analysis.details.gaps.append(f"Never came: {name_absent(came, leader['roll'])}.")
    if len(members) >= me["least"] or members_conflict(members):
        return analysis
    hosts, ranks = leader["roll"], absent_ranks(members)[:MAX_NAMED]
    absent = name_absent(members, hosts)
    quotes = [Quote(me["name"], None, f"waited {leader['waited']:g} s for {absent}; here were {names}"), *losses]
    if leader["turned_away"]:
        quotes.append(Quote(me["name"], None, f"turned away {name_nodes(leader['turned_away'])}: another secret"))
    strays = leader.get("strays", [])
    for stray in strays[:MAX_QUOTES]:
        quotes.append(Quote(me["name"], None, f"turned away {stray['address']}: {stray['why']}"))
    other_id = [stray["address"] for stray in strays if stray["differs_in"] == RENDEZVOUS_ID]
    values: signals.Values = {
        "other_id": name_nodes(other_id) if other_id else None,
        "absent": absent,
        "came": len(came),
        "size": me["least"],
        "alone": {member["name"] for member in came} == {me["name"]},
        "master_is": _master_location(leader),
        "ports": tuple(leader["ports"]),
        **wait_values(leader),
    }
    signal = signals.TURNED_AWAY if len(leader["turned_away"]) >= me["least"] - len(members) else signals.ABSENT
    nodes = [hosts[rank] if rank < len(hosts) else f"node rank {rank}" for rank in ranks if me["unit"] == "node"]
    analysis.signals.append(
        signal(quotes, values, nodes=nodes, ranks=() if nodes else ranks, seen_by=(me["name"], None))
    )
    return analysis


def _master_location(leader: PeerRecord) -> signals.MasterLocation:
    addresses = master_addresses(leader)
    if address_kind(leader["me"]["master_addr"]) == "loopback":
        return "loopback"
    if has_master_address(leader) or any(address_kind(address) == "loopback" for address in addresses):
        return "here"
    return "elsewhere" if addresses else "unresolved"


def _compare_commands(members: list[Member]) -> Analysis:
    launches = []
    for member in members:
        command = member["command"]
        if command and (launch := parse_launch(command)):
            config = (Quote(f"{member['name']}:{command['config_file']}", None, line) for line in command["config"])
            presets = [f"{name}={value}" for name, value in command["env"].items()]
            launch.node = member["name"]
            launch.lines = (Quote(member["name"], None, shlex.join([*presets, *command["argv"]])), *config)
            launches.append(launch)
    analysis = compare_launches(launches)
    analysis.signals = [signal for signal in analysis.signals if signal.name not in SUPERSEDED]
    return analysis


def _compare_sizes_and_ranks(members: list[Member]) -> Iterator[Signal]:
    sizes = vote((member["name"], describe_size(member)) for member in members)
    if len(sizes.groups) > 1:
        # Without a majority, the number of nodes that came is the best guess.
        size = sizes.usual or str(len(members))
        odd = [member["name"] for member in members if size in sizes.groups and describe_size(member) != size]
        examples = {describe_size(member): member["name"] for member in members}
        quotes = [Quote(name, None, f"expects a job of size {each}") for each, name in examples.items()]
        yield signals.SIZES_DISAGREE(quotes[:MAX_QUOTES], {"sizes": tuple(examples), "size": size}, nodes=odd)
    duplicates = with_duplicate_rank(members, lambda member: member["rank"])
    too_high = [member for member in members if (member["rank"] or 0) >= member["most"] and len(sizes.groups) == 1]
    if wrong := duplicates or too_high:
        signal = signals.DUPLICATE_RANK if duplicates else signals.RANK_OUT_OF_RANGE
        quotes = [Quote(each["name"], None, f"has rank {each['rank']} of {each['most']}") for each in wrong]
        # The leader is at the master address, so rank 0 is rightly its own.
        culprits = [member["name"] for member in wrong if member is not members[0] or member["rank"] != 0]
        yield signal(
            quotes[:MAX_QUOTES], {"place": wrong[0]["rank"] or 0, "last": members[0]["most"] - 1}, nodes=culprits
        )


def _misplaced_master(leader: PeerRecord) -> Iterator[Signal]:
    """The leader has the master address but not rank 0, so the store would be opened on another node."""
    me = leader["me"]
    first = next((member for member in leader["members"] if member["rank"] == 0), None)
    if me["rank"] and first and set(first["addresses"]) != set(me["addresses"]):
        text = f"has the master address {me['master_addr']} and rank {me['rank']}; rank 0 is {first['name']}"
        yield signals.MASTER_IS_NOT_FIRST([Quote(me["name"], None, text)], {"first_node": first["name"]})


def _unrecognized_endpoint(leader: PeerRecord, network: Network) -> Iterator[Signal]:
    """torchrun hosts a c10d store only if the endpoint fits its own name. It never looks at its interfaces."""
    me = leader["me"]
    launch = parse_launch(me["command"]) if me["command"] else None
    survey = network.surveys.get(me["name"])
    if not launch or not survey or launch.rendezvous != "c10d" or "is_host" in launch.rdzv_conf:
        return
    own, endpoint = survey["name"], me["master_addr"]
    address = parse_address(endpoint)
    by_name = endpoint in ("localhost", own["hostname"], own["fqdn"]) or bool(address and address.is_loopback)
    if not (by_name or survey["holders"] or set(survey["master"]["addresses"]) & set(own["addresses"])):
        resolves = ", ".join(own["addresses"]) or "nothing"
        text = f"has the endpoint's address {endpoint}, but its own name {own['hostname']} resolves to {resolves}"
        yield signals.HOST_UNAWARE([Quote(me["name"], None, text)], nodes=[me["name"]])
