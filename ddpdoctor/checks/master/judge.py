"""Whether the master's address leads every node to the master, and whether its port is free."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ddpdoctor.checks.master import signals
from ddpdoctor.checks.master.signals import MasterValues
from ddpdoctor.checks.path_faults import quote_nodes, row_status
from ddpdoctor.model import Analysis, Check, Details, Quote, Signal, Status
from ddpdoctor.model.addresses import address_kind
from ddpdoctor.model.computed import Computed
from ddpdoctor.network.attempts import UNCONNECTED, UNREACHED, Attempt
from ddpdoctor.network.interface_selection import is_loopback
from ddpdoctor.network.network import Network
from ddpdoctor.network.topology import host_part

if TYPE_CHECKING:
    from typing_extensions import Unpack


def analyze(network: Network) -> Analysis:
    if not network.nodes:
        return Analysis()
    master = _Master(network)
    faults = list(master.address_faults())
    rows = [master.name_row(node, faults) for node in master.present]
    if "ports" in network.settings["checks"]:
        held = list(master.port_faults())
        rows += master.port_rows(faults, held)
        faults += held
    if "hostnames" not in network.settings["checks"]:
        rows = [replace(row, check="ports") for row in rows]
    return Analysis(faults, details=Details(checks=rows, gaps=list(master.gaps(faults))))


def working_alternative(network: Network) -> str | None:
    """Another address of the master, when nobody has a route to the one that was given and all reach this one."""
    direct = network.to_master_directly
    if not direct or any(attempt.outcome != "no-route" for attempt in direct):
        return None
    others = [a for a in network.pairs if a.receiver == network.master_node and a.address != direct[0].address]
    return others[0].address if others and all(attempt.outcome == "open" for attempt in others) else None


class _Master:
    def __init__(self, network: Network) -> None:
        self.network = network
        self.name, self.port = network.settings["master_addr"], network.settings["master_port"]
        self.node = network.store_node
        self.present = [node for node in network.nodes if node not in network.lost]
        self.attempts: dict[str, list[Attempt]] = defaultdict(list)  # to what the name resolves to on each node
        for attempt in network.to_master:
            if attempt.address in network.master_addresses(attempt.sender):
                self.attempts[attempt.sender].append(attempt)

    def address_faults(self) -> Iterator[Signal]:
        network = self.network
        if address_kind(self.name) in ("loopback", "unspecified"):
            if network.settings["master_addr_given"] and not network.is_one_machine:
                quote = Quote("probe", None, f"the master's address is {self.name}, which on every node is that node")
                yield self._signal(signals.LOOPBACK, (), [quote])
        elif self.node in network.lost:
            return  # its name may have gone with it, as a pod's does, and no connection to it counts
        elif network.master_node is not None:
            yield from self._name_faults()
        elif not any(host_part(node) == self.name for node in network.measurements["nodes"]):
            yield from self._foreign_address_faults()

    def port_faults(self) -> Iterator[Signal]:
        network = self.network
        holder = network.surveys[self.node]["holders"].get(str(self.port))
        is_the_master = network.master_node is not None or address_kind(self.name) == "loopback"
        if holder is None or not is_the_master or network.spares_master_port:
            return
        jobs = network.surveys[self.node]["jobs"]
        by_job = any(job["pid"] == holder["pid"] or (not holder["pid"] and self.port in job["ports"]) for job in jobs)
        # `ddpdoctor run` waits for the other nodes on the port of the job that it is about to become.
        by_job = by_job or (holder["program"] or "").endswith(" ddpdoctor")
        who = f"{holder['program']} (pid {holder['pid']})" if holder["pid"] else f"a process of user {holder['uid']}"
        # On one machine, a job that was given no port can take any.
        breaks = not by_job and (network.settings["master_port_given"] or not network.is_one_machine)
        other_port = self.port + 1 if self.port < 65535 else self.port - 1
        values = MasterValues(breaks=breaks, by_job=by_job, who=who, pid=holder["pid"], other_port=other_port)
        quote = Quote(self.node, None, f"port {self.port} is held by {who}")
        yield self._signal(signals.PORT_HELD, [self.node], [quote], **values)

    def gaps(self, faults: list[Signal]) -> Iterator[str]:
        network, unreachable = self.network, self.network.measurements["unreachable"]
        is_named = any(host_part(node) == self.name for node in unreachable)
        if unreachable and network.master_node is None and not is_named and not faults:
            yield f"The master's address {self.name} belongs to no node that was reached: to another, or it is wrong."

    def name_row(self, node: str, faults: list[Signal]) -> Check:
        status: Status = "ok"
        for signal in faults:
            if node in signal.culprit_nodes or not signal.culprit_nodes:
                status = row_status(signal)
        return Check(node, "hostnames", status, self._lookup(node))

    def port_rows(self, address_faults: list[Signal], held: list[Signal]) -> list[Check]:
        network = self.network
        rows = [Check(self.node, "ports", row_status(signal), signal.quotes[0].text, port=self.port) for signal in held]
        for attempt in network.to_master:
            is_real = network.master_node is not None and network.has_address(self.node, attempt.address)
            is_direct = is_real or network.owner(attempt.address) == self.node
            status: Status = "ok"
            detail = f"master port {self.port}{'' if is_direct else f' at {attempt.address}'}: {attempt.result}"
            if attempt.outcome in UNREACHED and not self._reaches_master(attempt.sender, but_not=attempt):
                status = "fail"
            elif not is_direct and address_faults:
                status = row_status(address_faults[0])
            elif attempt.outcome == "untested":
                status = "skipped"
            peer = self.node if is_direct and attempt.sender != self.node else None
            rows.append(Check(attempt.sender, "ports", status, detail, peer, self.port))
        return rows

    def _name_faults(self) -> Iterator[Signal]:
        """The name is that of a node, and may not resolve to it everywhere."""
        network = self.network
        unknown = [node for node in self.present if not network.master_addresses(node)]
        misdirected = [node for node in self.present if node not in unknown and not self._resolves_to_master(node)]
        translated = [node for node in misdirected if self._reaches_master(node)]
        misdirected = [node for node in misdirected if node not in translated]
        # The first node's name is only our guess at the master's, and may be an alias that ssh alone knows.
        is_a_guess = not network.settings["master_addr_given"] and self.name not in network.own_names(self.node)
        others = [node for node in self.present if node != self.node]
        breaks = not (is_a_guess and set(others) <= {*unknown, *misdirected})
        breaks = breaks and (network.settings["master_addr_given"] or not network.is_one_machine)
        for kind, nodes in ((signals.NAME_UNKNOWN, unknown), (signals.NAME_ASTRAY, misdirected)):
            if nodes and (breaks or not network.is_one_machine):
                yield self._signal(kind, nodes, self._quote_lookups(nodes), breaks=breaks)
        if translated:
            yield self._signal(signals.TRANSLATED, (), self._quote_attempts(translated), breaks=False)
        yield from self._wrong_network_faults()

    def _wrong_network_faults(self) -> Iterator[Signal]:
        """The name is the master's, but stands for an address of it that some nodes do not reach."""
        network = self.network
        if better := working_alternative(network):
            kind = signals.IPV6 if ":" in str(network.address(self.node)) else signals.OFF_NETWORK
            yield self._signal(kind, (), self._quote_attempts(network.nodes), address=better)
            return
        connected = network.in_order(a.sender for a in network.to_master_directly if a.outcome not in UNCONNECTED)
        failing = [
            node
            for node in connected
            if self._resolves_to_master(node) and self.attempts[node] and not self._reaches_master(node)
        ]
        # torch tries IPv6 first, and goes on to IPv4 only after an error, not after silence.
        on_ipv6 = [
            node
            for node in connected
            if any(":" in a.address and (a.outcome == "dropped" or node in failing) for a in self.attempts[node])
        ]
        if on_ipv6 and ":" not in str(network.address(self.node)):
            yield self._signal(signals.IPV6, [self.node], self._quote_attempts(on_ipv6))
        if failing := [node for node in failing if node not in on_ipv6]:
            yield self._signal(signals.NAME_ASTRAY, failing, self._quote_attempts(failing), breaks=True)

    def _foreign_address_faults(self) -> Iterator[Signal]:
        """The name or address belongs to none of the nodes."""
        network, nodes = self.network, self.present
        unknown = [node for node in nodes if not network.master_addresses(node)]
        attempts = [attempt for node in nodes for attempt in self.attempts[node]]
        answered_by = next((a.dial["node"] for a in attempts if a.dial.get("node") in network.surveys), None)
        has_store = any(attempt.dial.get("stranger") == "store" for attempt in attempts)
        if unknown:
            kind = signals.NOWHERE if unknown == nodes else signals.NAME_UNKNOWN
            quotes = self._quote_lookups(unknown)
            yield self._signal(kind, unknown if unknown != nodes else (), quotes, breaks=True, foreign=True)
        elif answered_by:
            cut_off = [node for node in nodes if not any("node" in attempt.dial for attempt in self.attempts[node])]
            quotes = self._quote_attempts([*cut_off, *(node for node in nodes if node not in cut_off)])
            values = MasterValues(address=network.address(answered_by), master_node=answered_by, cut_off=tuple(cut_off))
            yield self._signal(signals.TRANSLATED, (), quotes, **values | {"breaks": bool(cut_off)})
        elif len(network.measurements["nodes"]) == 1:
            if attempts and all(attempt.outcome in UNREACHED for attempt in attempts):
                yield self._signal(signals.OUT_OF_REACH, (), self._quote_attempts(nodes), how=attempts[0].outcome)
        elif not network.measurements["unreachable"] and not (has_store and any(map(network.busy, nodes))):
            # Beside a live job we do not listen, so a translated address would look like another machine's.
            sure = not any(map(network.busy, nodes)) and all(a.outcome in UNREACHED for a in attempts)
            kind = signals.OTHER_STORE if has_store else signals.NOBODYS
            quote = Quote("probe", None, f"none of the {len(nodes)} nodes has the address {self.name}")
            yield self._signal(kind, (), [quote, *self._quote_attempts(nodes)], sure=sure)

    def _resolves_to_master(self, node: str) -> bool:
        network, is_here = self.network, self.network.same_machine(node, self.node)
        addresses = network.master_addresses(node)
        return any(network.has_address(self.node, found) and (is_here or not is_loopback(found)) for found in addresses)

    def _reaches_master(self, node: str, but_not: Attempt | None = None) -> bool:
        """Whether one of the addresses that the node would try leads to the master."""
        return any(
            attempt.dial.get("node") == self.node
            or (self.network.has_address(self.node, attempt.address) and attempt.outcome not in UNREACHED)
            for attempt in self.attempts[node]
            if attempt is not but_not
        )

    def _lookup(self, node: str) -> str:
        lookup = self.network.surveys[node]["master"]
        if not lookup["addresses"]:
            return f"the master's name {self.name} does not resolve ({lookup['error']})"
        address = lookup["addresses"][0]
        owner = node if is_loopback(address) else self.network.owner(address)
        whose = f"{owner}'s" if owner else "no node's"
        if address == self.name:
            return f"the master's address {address} is {whose}"
        return f"the master's name {self.name} resolves to {address}, which is {whose}"

    def _quote_lookups(self, nodes: Sequence[str]) -> list[Quote]:
        return quote_nodes((node, self._lookup(node)) for node in nodes)

    def _quote_attempts(self, nodes: Sequence[str]) -> list[Quote]:
        def describe(attempt: Attempt) -> str:
            result = f"answered by {attempt.dial['node']}" if "node" in attempt.dial else attempt.result
            return f"connecting to {attempt.address} port {attempt.port}: {result}"

        return quote_nodes((node, describe(attempt)) for node in nodes for attempt in self.attempts[node])

    def _signal(
        self, kind: Computed[MasterValues], nodes: Sequence[str], quotes: list[Quote], **values: Unpack[MasterValues]
    ) -> Signal:
        address = self.network.address(self.node)
        common = MasterValues(name=self.name, port=self.port, address=address, master_node=self.node)
        return kind(quotes, common | values, nodes=nodes)
