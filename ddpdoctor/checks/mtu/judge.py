"""MTUs that differ, and paths that lose large packets."""

from __future__ import annotations

from collections.abc import Iterator

from ddpdoctor.checks.mtu import signals
from ddpdoctor.checks.node_faults import difference
from ddpdoctor.checks.path_faults import only, preposition, quote_nodes
from ddpdoctor.model import Analysis, Check, Signal
from ddpdoctor.model.majority import vote
from ddpdoctor.network.attempts import Attempt
from ddpdoctor.network.blame import blame
from ddpdoctor.network.interface_selection import interface_with
from ddpdoctor.network.network import Network
from ddpdoctor.network.paths import PacketSize


def analyze(network: Network) -> Analysis:
    analysis = Analysis()
    tried = [a for a in network.pairs if a.outcome in ("open", "stalled") and network.may_be_used(a)]
    stalled = [attempt for attempt in tried if network.fails(attempt)]
    if stalled:
        analysis.signals.append(_black_hole(network, stalled, tried))
    analysis.details.checks += _rows(network, tried, stalled)
    mtus, names = {}, {}
    for node in network.nodes:
        interface = interface_with(network.surveys[node], network.data_address(node) or "127.0.0.1")
        if interface and interface["mtu"] and not network.is_one_machine:
            mtus[node], names[node] = interface["mtu"], interface["name"]
    analysis.details.differences += difference("MTU", {node: str(mtu) for node, mtu in mtus.items()})
    votes = vote(mtus.items(), tie_break=lambda mtu: mtu == mtus.get(network.store_node))
    if votes.usual and votes.odd and not stalled:
        usual = f"that of {votes.groups[votes.usual][0]} is {votes.usual}"
        quotes = quote_nodes((node, f"its MTU is {mtus[node]}, and {usual}") for node in votes.odd)
        values = signals.MtuValues(mtu=votes.usual, interface=only(names[node] for node in votes.odd))
        analysis.signals.append(signals.DIFFERS(quotes, values, nodes=votes.odd))
    return analysis


def _black_hole(network: Network, stalled: list[Attempt], tried: list[Attempt]) -> Signal:
    failed = {attempt.pair for attempt in stalled}
    culprits = network.in_order(blame(failed, (attempt.pair for attempt in tried), network.store_node).everyone)
    addresses = {(attempt.receiver, attempt.address) for attempt in stalled if attempt.receiver in culprits}
    names = {one["name"] for node, address in addresses if (one := interface_with(network.surveys[node], address))}
    sizes = network.packet_sizes
    largest = min(size["largest"] for size in sizes)
    # With tcp_mtu_probing, a sender finds the size by itself after some seconds.
    recovers = all(network.surveys[node]["mtu_probing"] for pair in failed for node in pair)
    values = signals.MtuValues(
        breaks=network.breaks_the_job(stalled) and not recovers,
        at=preposition(culprits, failed),
        size=largest,
        mtu=max(size["mtu"] for size in sizes),
        interface=only(names),
    )
    quotes = quote_nodes((size["node"], f"with {size['peer']}: {_describe(size)}") for size in sizes)
    return (signals.BLACK_HOLE if largest else signals.DATA_STALLS)(quotes, values, nodes=culprits)


def _describe(size: PacketSize) -> str:
    if size["largest"]:
        return f"packets of {size['largest']} bytes pass and larger ones are lost; the MTU is {size['mtu']}"
    return "a connection opens, and then no data passes, even in small packets"


def _rows(network: Network, tried: list[Attempt], stalled: list[Attempt]) -> Iterator[Check]:
    largest = min((size["largest"] for size in network.packet_sizes), default=0)
    detail = f"packets above {largest} bytes are lost" if largest else "no data passes"
    yield from (Check(attempt.sender, "mtu", "fail", detail, attempt.receiver) for attempt in stalled)
    failing = set(stalled)
    passing = {attempt.sender for attempt in tried if attempt not in failing}
    for node in network.nodes:
        if node in passing:
            yield Check(node, "mtu", "ok", f"packets of full size pass{' on its other paths' if stalled else ''}")
        elif not stalled and node not in network.lost:
            yield Check(node, "mtu", "skipped", "there is no peer to send to")
