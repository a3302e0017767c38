"""The nodes' own names, and whether their peers can resolve them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from ddpdoctor.checks.hostnames import signals
from ddpdoctor.checks.hostnames.result import HostnamesResult
from ddpdoctor.checks.path_faults import interface_fix, quote_nodes
from ddpdoctor.model import Analysis, Check, Details, Signal
from ddpdoctor.network.interface_selection import is_loopback
from ddpdoctor.network.network import Network
from ddpdoctor.network.topology import check_addresses
from ddpdoctor.read.measurements import validate


def analyze(network: Network) -> Analysis:
    lookups = validate(network.measurements["results"]["hostnames"], HostnamesResult, "the hostnames check")
    check_addresses(found for own in lookups.values() for lookup in own.values() for found in lookup["addresses"])
    host_names = {node: network.own_names(node)[0] for node in network.nodes}
    duplicates = {node: host_names[node] for node in network.sharing(host_names)}
    wrong = _wrong_peer_names(network, lookups, duplicates)
    found = [*_own_names(network), *_duplicate_names(duplicates), *_peer_names(network, wrong)]
    checks = [_own_row(network, node, duplicates) for node in network.nodes]
    checks += [Check(node, "hostnames", "warn", text) for node, texts in wrong.items() for text in texts.values()]
    passing = [node for node in network.in_order(lookups) if node not in wrong and not network.is_one_machine]
    checks += [Check(node, "hostnames", "ok", "the names of its peers lead to them") for node in passing]
    return Analysis(found, details=Details(checks=checks))


def _own_names(network: Network) -> Iterator[Signal]:
    nodes = [node for node in network.on_loopback("gloo") if network.uses_host_name(node, "gloo")]
    resolving = [node for node in nodes if network.surveys[node]["name"]["bindable"]]
    unbindable = [node for node in nodes if node not in resolving]
    uses_gloo = "gloo" in network.backends
    breaks = uses_gloo and network.loopback_breaks("gloo")
    for kind, culprits in ((signals.LOOPBACK, resolving), (signals.NOT_OWN, unbindable)):
        if culprits:
            texts = ((node, f"{_own_name(network, node)}, so Gloo advertises loopback") for node in culprits)
            values = signals.NameValues(breaks=breaks, uses_gloo=uses_gloo, inside_job=not network.outside_job)
            yield kind(quote_nodes(texts), {**values, **interface_fix(network, culprits, "gloo")}, nodes=culprits)


def _own_name(network: Network, node: str) -> str:
    name = network.surveys[node]["name"]
    if not name["addresses"]:
        return f"its own name {name['hostname']} does not resolve"
    text = f"its own name {name['hostname']} resolves to {name['bindable'] or name['addresses'][0]}"
    return text if name["bindable"] else f"{text}, which it does not have"


def _own_row(network: Network, node: str, duplicates: dict[str, str]) -> Check:
    own = network.surveys[node]["name"]["bindable"]
    if node in duplicates:
        return Check(node, "hostnames", "warn", f"another machine is called {duplicates[node]} too")
    if own and not is_loopback(own):
        return Check(node, "hostnames", "ok", _own_name(network, node))
    if network.is_one_machine:
        return Check(node, "hostnames", "ok", f"{_own_name(network, node)}, which does no harm on one machine")
    if not network.uses_host_name(node, "gloo"):
        return Check(node, "hostnames", "ok", f"{_own_name(network, node)}, but GLOO_SOCKET_IFNAME is set")
    breaks = "gloo" in network.backends and network.loopback_breaks("gloo")
    return Check(node, "hostnames", "fail" if breaks else "warn", _own_name(network, node))


def _duplicate_names(duplicates: dict[str, str]) -> Iterator[Signal]:
    if duplicates:
        # The one that the user calls by that name may keep it.
        rename = tuple(node for node, name in duplicates.items() if node.partition(".")[0] != name.partition(".")[0])
        values = signals.NameValues(name=next(iter(duplicates.values())), rename_on=rename or tuple(duplicates))
        if len(rename) == 1 and rename[0][0].isalpha() and "@" not in rename[0]:
            values["new_name"] = rename[0]
        quotes = quote_nodes((node, f"its host name is {name}") for node, name in duplicates.items())
        yield signals.DUPLICATE(quotes, values, nodes=duplicates)


def _wrong_peer_names(
    network: Network, lookups: HostnamesResult, duplicates: dict[str, str]
) -> dict[str, dict[str, str]]:
    """For each node, the peers whose advertised name does not lead to them, with what it resolves to instead."""
    owners = {network.advertised_name(node): node for node in network.nodes if node not in duplicates}
    owners.pop(network.settings["master_addr"], None)  # that name has findings of its own
    wrong: dict[str, dict[str, str]] = defaultdict(dict)
    for node in network.in_order(lookups):
        for name, lookup in lookups[node].items():
            peer = owners.get(name)
            if peer is None or network.same_machine(node, peer) or not network.lost.isdisjoint((node, peer)):
                continue
            if not any(network.has_address(peer, found) and not is_loopback(found) for found in lookup["addresses"]):
                found = f"resolves to {lookup['addresses'][0]}" if lookup["addresses"] else "does not resolve"
                wrong[node][peer] = f"{name}, the name that {peer} advertises, {found}"
    return wrong


def _peer_names(network: Network, wrong: dict[str, dict[str, str]]) -> Iterator[Signal]:
    peers = network.in_order(peer for own in wrong.values() for peer in own)
    if not peers:
        return
    # When nobody knows a name, the node that advertises it is the odd one.
    unknown_to_all = len(network.nodes) > 2 and len(wrong) >= len(network.nodes) - 1
    values = signals.NameValues(
        peers=peers,
        is_rank_0=network.first_in_c10d in peers,
        resolve_on=network.in_order(wrong),
        name=network.advertised_name(peers[0]) if len(peers) == 1 else None,
        address=network.address(peers[0]),
    )
    quotes = quote_nodes((node, text) for node, own in wrong.items() for text in own.values())
    yield signals.PEER_NAME(quotes, values, nodes=peers if unknown_to_all else network.in_order(wrong))
