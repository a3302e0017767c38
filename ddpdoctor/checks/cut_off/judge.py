"""Names the nodes whose connections worked at first, and then all failed."""

from __future__ import annotations

from ddpdoctor.checks.cut_off.result import cut_off_nodes
from ddpdoctor.checks.cut_off.signals import CUT_OFF
from ddpdoctor.checks.path_faults import only, quote_nodes
from ddpdoctor.checks.signals import NetworkValues
from ddpdoctor.model import Analysis, Check, Details
from ddpdoctor.network.network import Network


def analyze(network: Network) -> Analysis:
    cut_off = cut_off_nodes(network.measurements)
    if not cut_off:
        return Analysis()
    values = NetworkValues(
        at="between" if len(cut_off) == len(network.nodes) else "at",
        interface=only(own["interface"] for own in cut_off.values()),
    )
    signal = CUT_OFF(quote_nodes((node, own["seen"]) for node, own in cut_off.items()), values, nodes=cut_off)
    rows = [Check(node, "ports", "fail", own["seen"]) for node, own in cut_off.items()]
    return Analysis([signal], details=Details(checks=rows))
