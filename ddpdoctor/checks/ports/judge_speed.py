"""A link or node that is far slower than its peers."""

from __future__ import annotations

from collections.abc import Iterable

from ddpdoctor.checks.path_faults import interface_name, preposition, quote_nodes
from ddpdoctor.checks.ports.result import Speed
from ddpdoctor.checks.ports.signals import SLOW_PATH
from ddpdoctor.checks.signals import NetworkValues
from ddpdoctor.model import Analysis, Check
from ddpdoctor.network.attempts import Pair
from ddpdoctor.network.blame import blame
from ddpdoctor.network.network import Network

FAR_SLOWER = 10
# Above this, one stream in Python says more about the processor than about the link.
RELIABLE_BELOW_MEGABITS = 2000
MEASUREMENTS_TO_BE_SURE = 3


def usual_rate(rates: Iterable[float]) -> float:
    """The upper quartile, since one slow node of three is in two thirds of the pairs."""
    ordered = sorted(rates)
    return ordered[len(ordered) * 3 // 4] if ordered else 0.0


def slow_pairs(speeds: Iterable[Speed]) -> set[Pair]:
    """The pairs that were slow every time."""
    return {(speed["node"], speed["peer"]) for speed in speeds if speed["megabits"] and _is_slow(speed)}


def analyze_speeds(network: Network, speeds: list[Speed]) -> Analysis:
    analysis = Analysis()
    present = network.surveys.keys() - network.lost
    speeds = [speed for speed in speeds if speed["megabits"] and {speed["node"], speed["peer"]} <= present]
    slow = [speed for speed in speeds if _is_slow(speed) and len(speed["megabits"]) >= MEASUREMENTS_TO_BE_SURE]
    if not slow:
        return analysis
    passed = [(speed["node"], speed["peer"]) for speed in speeds if not _is_slow(speed)]
    culprits = network.in_order(blame(slow_pairs(slow), passed, network.store_node).everyone)
    if len(culprits) > max(2, len(network.nodes) // 2):
        return analysis  # that is the network's shape, such as pods that share machines, and no fault
    for speed in slow:
        analysis.details.checks.append(Check(speed["node"], "ports", "warn", _comparison(speed), speed["peer"]))
    quotes = quote_nodes((speed["node"], f"sending to {speed['peer']}: {_comparison(speed)}") for speed in slow)
    values = NetworkValues(at=preposition(culprits, slow_pairs(slow)), interface=interface_name(network, culprits[:1]))
    analysis.signals.append(SLOW_PATH(quotes, values, nodes=culprits))
    return analysis


def _is_slow(speed: Speed) -> bool:
    rounds = zip(speed["megabits"], speed["usual"], strict=False)
    return all(rate < RELIABLE_BELOW_MEGABITS and rate * FAR_SLOWER < usual for rate, usual in rounds)


def _comparison(speed: Speed) -> str:
    best, usual = max(speed["megabits"]), max(speed["usual"], default=0)
    return f"{best:,.0f} Mbit/s at best, where other pairs reach {usual:,.0f}"
