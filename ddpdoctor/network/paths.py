"""The connections that were tried, grouped by what they tested."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import TypedDict

from ddpdoctor.network.attempts import BLOCKED, UNCONNECTED, Attempt, AttemptRecord, Pair, outcome_of
from ddpdoctor.network.interface_selection import interface_with
from ddpdoctor.network.topology import Topology, check_addresses
from ddpdoctor.read.measurements import validate

USUAL_MTU = 1500


class PacketSize(TypedDict):
    node: str
    peer: str
    mtu: int
    largest: int


class Paths(Topology):
    @cached_property
    def pairs(self) -> list[Attempt]:
        """The attempts on an ephemeral port of a peer, at each address that a job might use."""
        attempts = self._attempts("pairs")
        # A timeout is a missing route, and no filter, where the receiver has no route back.
        no_way_back = {
            (a.receiver, a.sender, a.address == self.address(a.receiver)) for a in attempts if a.lacks_local_route
        }
        return [
            replace(a, outcome="no-route")
            if a.outcome == "dropped" and (*a.pair, a.address == self.address(a.receiver)) in no_way_back
            else a
            for a in attempts
        ]

    @cached_property
    def main_paths(self) -> dict[Pair, Attempt]:
        """The attempts of `pairs` on the network that leads to the master."""
        return {attempt.pair: attempt for attempt in self.pairs if attempt.address == self.address(attempt.receiver)}

    @cached_property
    def to_master(self) -> list[Attempt]:
        return self._with_known_routes(self._attempts("master"))

    @cached_property
    def to_master_directly(self) -> list[Attempt]:
        """Attempts from other machines on the master's own address, less failures of nodes that reach it otherwise."""
        address = self.address(self.store_node)
        arrive = {attempt.sender for attempt in self.to_master if attempt.outcome == "open"}
        direct = [a for a in self.to_master if a.address == address and not self.same_machine(a.sender, a.receiver)]
        return [attempt for attempt in direct if attempt.outcome == "open" or attempt.sender not in arrive]

    @cached_property
    def to_named_ports(self) -> list[Attempt]:
        return self._with_known_routes(self._attempts("named_ports"))

    @cached_property
    def blocked(self) -> list[Attempt]:
        to_master = self.to_master_directly if self.master_node else []
        return [attempt for attempt in (*to_master, *self.pairs, *self.to_named_ports) if self.is_filtered(attempt)]

    @cached_property
    def packet_sizes(self) -> list[PacketSize]:
        """The searches for the largest packet that confirmed a stall."""
        sizes = validate(self.measurements["results"].get("mtu", []), list[PacketSize], "the mtu check")
        sizes = [size for size in sizes if self.lost.isdisjoint((size["node"], size["peer"]))]
        return [size for size in sizes if size["largest"] < size["mtu"]]

    def fails(self, attempt: Attempt) -> bool:
        return attempt.outcome in UNCONNECTED or (attempt.outcome == "stalled" and bool(self.packet_sizes))

    def may_be_used(self, attempt: Attempt) -> bool:
        """Whether it went to an address that the job's store or backend would give for the receiver."""
        advertised = (self.advertised(attempt.receiver, backend) for backend in self.backends)
        return attempt.address == self.address(attempt.receiver) or any(attempt.address in own for own in advertised)

    def is_filtered(self, attempt: Attempt) -> bool:
        """Whether it was blocked on a network of both nodes. Elsewhere, no answer only shows a wrong address."""
        if attempt.outcome not in BLOCKED or not self.may_be_used(attempt):
            return False
        is_second_ipv4_network = ":" not in attempt.address and self.is_on_link(attempt.sender, attempt.address)
        return attempt.address == self.address(attempt.receiver) or is_second_ipv4_network

    def is_off_the_main_path(self, attempt: Attempt) -> bool:
        """Whether it went to another address of a node that the sender does reach."""
        main = self.main_paths.get(attempt.pair)
        return main is not None and main is not attempt and main.outcome not in UNCONNECTED

    def mtu_of(self, attempt: Attempt) -> int:
        """The largest packet that the two ends would agree on."""
        ends = ((attempt.sender, attempt.dial.get("source", "")), (attempt.receiver, attempt.address))
        interfaces = [interface_with(self.surveys[node], address) for node, address in ends if address]
        return min((interface["mtu"] for interface in interfaces if interface and interface["mtu"]), default=USUAL_MTU)

    def in_order(self, nodes: Iterable[str]) -> tuple[str, ...]:
        chosen = set(nodes)
        return tuple(node for node in self.nodes if node in chosen)

    def _attempts(self, name: str) -> list[Attempt]:
        records = validate(
            self.measurements["results"].get(name, {}), dict[str, list[AttemptRecord]], "the connections"
        )
        calls = [record for own in records.values() for record in own]
        check_addresses(end for record in calls for end in (record["address"], record["dial"].get("source", "::")))
        usable = self.surveys.keys() - self.lost
        return [
            Attempt(sender, record["peer"], record["address"], record["port"], outcome_of(record), record)
            for sender, own in records.items()
            if sender in usable
            for record in own
            if record["peer"] in usable
        ]

    def _with_known_routes(self, attempts: list[Attempt]) -> list[Attempt]:
        unrouted = {(a.pair, a.address) for a in self.pairs if a.outcome == "no-route"}
        return [
            replace(a, outcome="no-route") if a.outcome == "dropped" and (a.pair, a.address) in unrouted else a
            for a in attempts
        ]
