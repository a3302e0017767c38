"""Why a node never reached the leader: from its own record, and more surely if the leader's is there too."""

from __future__ import annotations

import math
from collections import defaultdict

from ddpdoctor.checks.peer import signals
from ddpdoctor.model import Analysis, Check, Quote
from ddpdoctor.model.addresses import address_kind
from ddpdoctor.model.computed import Computed
from ddpdoctor.network.attempts import BLOCKED, Attempt
from ddpdoctor.network.peer_record import PeerRecord, has_master_address, to_attempt

CLOCK_SLACK_SECONDS = 5
MAX_QUOTES = 8

_ANSWERED = ("open", "closed", "stranger", "silent")


def analyze_unreached(records: list[PeerRecord], leader: PeerRecord | None) -> Analysis:
    analysis = Analysis()
    groups = defaultdict(list)
    for record in records:
        groups[_classify(record, leader), _obstruction(record), record["me"]["master_addr"]].append(record)
        attempts = [] if record["obstacle"] else _attempts(record)  # a node with an obstacle did get through
        analysis.details.checks += [
            Check(each.sender, "ports", "fail", _describe(each), port=each.port) for each in attempts
        ]
    for (signal, obstruction, _), group in groups.items():
        first, names, culprits = group[0], _names(group), _culprits(signal, group, leader)
        quotes = [quote for record in group for quote in _quotes(record)][:MAX_QUOTES]
        if leader:
            quotes.insert(0, _quote_leader(leader, first))
        values: signals.Values = {**_values(first, leader), "obstruction": obstruction, "unmet": names}
        analysis.signals.append(
            signal(quotes, values, nodes=culprits, seen_by=(names[0], None), incident=f"{signal.name} {names}")
        )
    if records and not leader:
        what = "lost the leader" if all(each.get("lost_leader") for each in records) else "did not meet the other nodes"
        analysis.details.gaps.append(f"Nothing was checked: {', '.join(_names(records))} {what}.")
    return analysis


def wait_values(record: PeerRecord) -> signals.Values:
    return {
        "waited": round(record["waited"]),
        "wait_flag": "--wait" if record["purpose"] == "run" else "--timeout",
        "purpose": record["purpose"],
        "unit": record["me"]["unit"],
    }


def master_addresses(record: PeerRecord) -> list[str]:
    """What the master address resolved to on that node."""
    return record["lookup"]["addresses"] if record["lookup"] else []


def _classify(record: PeerRecord, leader: PeerRecord | None) -> Computed[signals.Values]:
    if record.get("lost_leader"):
        return signals.LEADER_LOST
    if record["obstacle"]:
        return signals.STRAY if record.get("is_stray") else signals.OBSTACLE
    if leader is None:
        return signals.UNREACHED
    me, theirs, addresses = record["me"], leader["me"], master_addresses(record)
    # If the leader's own master address is on none of its interfaces, NAT may still lead there.
    may_be_nat = me["master_addr"] == theirs["master_addr"] and not has_master_address(leader)
    reaches_leader = any(address_kind(each) != "loopback" and each in theirs["addresses"] for each in addresses)
    if me["master_port"] != theirs["master_port"] or (addresses and not reaches_leader and not may_be_nat):
        return signals.OTHER_MASTER
    is_blocked = _obstruction(record) in (*BLOCKED, "master-port-blocked", "other-ports-blocked")
    if max(_lateness(record, leader), _lateness(leader, record)) > 0:
        return signals.UNREACHED if _obstruction(record) == "rejected" else signals.APART
    return signals.BLOCKED if reaches_leader and is_blocked else signals.UNREACHED


def _lateness(record: PeerRecord, other: PeerRecord) -> float:
    """The seconds by which one node started after the other had given up."""
    return record["started"] - (other["started"] + other["waited"])


def _obstruction(record: PeerRecord) -> signals.Obstruction:
    if not master_addresses(record):
        return "unresolved"
    attempts = _attempts(record)
    # Of several addresses, one that answers says the most.
    answering = {each.address for each in attempts if each.outcome in _ANSWERED}
    attempts = [each for each in attempts if each.address in answering] or attempts
    outcomes = {each.outcome for each in attempts}
    on_master_port = {each.outcome for each in attempts if each.port == record["me"]["master_port"]}
    if outcomes & set(BLOCKED) and outcomes & set(_ANSWERED):
        return "master-port-blocked" if on_master_port & set(BLOCKED) else "other-ports-blocked"
    if any(each.dial.get("stranger") == "store" for each in attempts):
        return "store"
    # Routers rate-limit ICMP errors, so beside such an error an unanswered attempt says nothing new.
    if "no-route" in outcomes and not outcomes & {*_ANSWERED, "rejected"}:
        return "no-route" if any(each.lacks_local_route for each in attempts) else "no-host"
    if on_master_port & {"open", "stranger", "silent"}:
        return "stranger"
    if "closed" in outcomes or not outcomes & set(BLOCKED):
        return "closed"
    return "rejected" if "rejected" in outcomes else "dropped"


def _values(record: PeerRecord, leader: PeerRecord | None) -> signals.Values:
    me, addresses = record["me"], master_addresses(record)
    values: signals.Values = {
        "address": me["master_addr"],
        "address_kind": address_kind(addresses[0]) if addresses else "name",
        "port": me["master_port"],
        "ports": tuple(dict.fromkeys(each["port"] for each in record["attempts"])),
        "ranked": me["rank"] is not None,
        **wait_values(record),
    }
    if leader:
        gap = max(_lateness(record, leader), _lateness(leader, record))
        values |= {"leader": leader["me"]["name"], "right_port": leader["me"]["master_port"], "gap": math.ceil(gap)}
        values["right"] = leader["me"]["master_addr"] if has_master_address(leader) else leader["me"]["name"]
        values["clocks_may_differ"] = gap < CLOCK_SLACK_SECONDS
    return values


def _culprits(
    signal: Computed[signals.Values], records: list[PeerRecord], leader: PeerRecord | None
) -> tuple[str, ...]:
    if signal is signals.LEADER_LOST:
        # A leader that lived to save its record did not go away.
        return _names(records) if leader else (records[0].get("lost_leader") or "",)
    if signal in (signals.OBSTACLE, signals.STRAY, signals.OTHER_MASTER):
        return _names(records)
    if leader is None or signal is signals.UNREACHED:
        return (leader["me"]["name"] if leader else records[0]["me"]["master_addr"],)
    if signal is signals.APART:
        return _names(records) if _lateness(records[0], leader) > 0 else (leader["me"]["name"],)
    if any(member["addresses"] != leader["me"]["addresses"] for member in leader["members"]):
        return _names(records)  # others got through
    return (leader["me"]["name"], *(_names(records) if len(records) == 1 else ()))


def _quotes(record: PeerRecord) -> list[Quote]:
    me, lookup = record["me"], record["lookup"]
    if record["obstacle"]:
        texts = [record["obstacle"]]
    elif not master_addresses(record):
        texts = [f"{me['master_addr']} does not resolve: {lookup['error'] if lookup else 'no answer'}"]
    else:
        texts = list(map(_describe, _attempts(record))) or [f"was given {me['master_addr']}:{me['master_port']}"]
    return [Quote(me["name"], None, text) for text in texts]


def _quote_leader(leader: PeerRecord, record: PeerRecord) -> Quote:
    addresses = [each for each in leader["me"]["addresses"] if address_kind(each) not in ("loopback", "link-local")]
    text = f"listened for {leader['waited']:g} s at {', '.join(addresses)}, on port "
    text += " and ".join(map(str, leader["ports"]))
    if _lateness(record, leader) > 0:
        text += f", and gave up {_lateness(record, leader):.0f} s before {record['me']['name']} started"
    elif _lateness(leader, record) > 0:
        text += f", starting {_lateness(leader, record):.0f} s after {record['me']['name']} gave up"
    return Quote(leader["me"]["name"], None, text)


def _describe(attempt: Attempt) -> str:
    return attempt.description.replace(f" {attempt.address} at ", " ", 1)


def _attempts(record: PeerRecord) -> list[Attempt]:
    return [to_attempt(record["me"]["name"], attempted) for attempted in record["attempts"]]


def _names(records: list[PeerRecord]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(record["me"]["name"] for record in records))
