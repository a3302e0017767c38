"""Which node is the master, and which addresses a job would use, from the survey of each node."""

from __future__ import annotations

import ipaddress
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Literal, TypedDict

from ddpdoctor.agent.interfaces import Interface
from ddpdoctor.agent.protocol import Measurements
from ddpdoctor.agent.survey import Survey
from ddpdoctor.agent.torch_import import Torch
from ddpdoctor.model.addresses import parse_address
from ddpdoctor.model.errors import InputError
from ddpdoctor.network.interface_selection import (
    GLOO_FALLBACK,
    SelectedInterface,
    addresses_of,
    comm_id_host,
    gloo_interfaces,
    interface_near,
    interface_with,
    is_link_local,
    is_loopback,
    nccl_interfaces,
)
from ddpdoctor.read.measurements import validate

Backend = Literal["gloo", "nccl"]
BACKENDS: tuple[Backend, ...] = ("gloo", "nccl")
VARIABLE: dict[Backend, str] = {"gloo": "GLOO_SOCKET_IFNAME", "nccl": "NCCL_SOCKET_IFNAME"}
LIBRARY: dict[Backend, str] = {"gloo": "Gloo", "nccl": "NCCL"}

_PRIVATE_TO_A_MACHINE = ("docker", "br-", "virbr", "cni", "podman", "lxcbr", "lxdbr", "veth")


class ProbeSettings(TypedDict):
    checks: list[str]
    ports: list[int]
    env: list[str]  # the names of the variables that were given with --env
    master_addr: str
    master_addr_given: bool
    master_port: int
    master_port_given: bool


class _Import(TypedDict):
    torch: Torch | None


def host_part(node: str) -> str:
    return node.rpartition("@")[2]


def check_addresses(addresses: Iterable[str]) -> None:
    """Raises on anything but an address: saved measurements may have been edited, and addresses go into commands."""
    for address in set(addresses):
        if parse_address(address) is None or not re.fullmatch(r"[0-9a-f:.]+", address):
            raise InputError(f"the measurements are damaged: {address[:60]!r} is no address")


def check_survey(survey: Survey) -> None:
    check_addresses(_addresses_in(survey))


def _addresses_in(survey: Survey) -> list[str]:
    own = [_without_prefix(address) for interface in survey["interfaces"] for address in interface["addresses"]]
    bindable = survey["name"]["bindable"]
    return [*own, *survey["master"]["addresses"], *([] if bindable is None else [bindable])]


@lru_cache(maxsize=1 << 16)  # a probe builds a Topology after each step
def _without_prefix(text: str) -> str:
    try:
        return str(ipaddress.ip_interface(text).ip) if "%" not in text else text
    except ValueError:
        return text


class Topology:
    def __init__(self, measurements: Measurements, known_backend: str | None = None) -> None:
        self.measurements = measurements
        self.spares_master_port = measurements["settings"].get("spare_master_port") is True
        self._known_backend = known_backend
        self.settings = validate(measurements["settings"], ProbeSettings, "the probe's settings")
        self.surveys = validate(measurements["results"].get("survey", {}), dict[str, Survey], "the survey")
        self.nodes = [node for node in measurements["nodes"] if node in self.surveys]
        # They answered at first. What their peers then failed to do with them says nothing of the network.
        self.lost = self.surveys.keys() & measurements["unreachable"].keys()
        check_addresses(address for survey in self.surveys.values() for address in _addresses_in(survey))
        # A system's NCCL has no package that the survey could see.
        imports = validate(measurements["results"].get("torch", {}), dict[str, _Import], "the import of torch")
        for node, survey in self.surveys.items():
            if not survey["nccl"] and node in imports and (build := imports[node]["torch"]):
                survey["nccl"] = build["nccl"]
        self._selected = {
            "gloo": {node: gloo_interfaces(survey) for node, survey in self.surveys.items()},
            "nccl": {node: nccl_interfaces(survey, self._root(node)) for node, survey in self.surveys.items()},
        }

    @cached_property
    def master_node(self) -> str | None:
        """The node that the master address names or leads to. None if it is no node's, or that node was not reached."""
        name = self.settings["master_addr"]
        named = [node for node in self.measurements["nodes"] if host_part(node) == name]
        if named:
            return named[0] if named[0] in self.surveys else None
        with_that_name = [node for node in self.nodes if name in self.own_names(node) and name != "localhost"]
        owners = (self.owner(address) for node in self.nodes for address in self.master_addresses(node))
        resolved_to = [node for node, _ in Counter(filter(None, owners)).most_common()]
        return next(iter(with_that_name if len(with_that_name) == 1 else resolved_to or with_that_name), None)

    @property
    def outside_job(self) -> Literal[True] | None:
        """The signal value that marks variables, limits and GPUs which were seen from a login."""
        return None if self.measurements["inside_job"] else True

    @property
    def store_node(self) -> str:
        """Where the job's store would be: the master, or else the first node."""
        return self.master_node or next(iter(self.nodes), "")

    @cached_property
    def is_one_machine(self) -> bool:
        return len({survey["machine"] for survey in self.surveys.values()}) <= 1

    @cached_property
    def backends(self) -> tuple[Backend, ...]:
        """The backends that a job is taken to use: NCCL with GPUs, else Gloo, and any whose interface was set."""
        usual = "nccl" if any(survey["gpus"] for survey in self.surveys.values()) else "gloo"
        chosen = {name for survey in self.surveys.values() for name in survey["variables"]}
        return tuple(one for one in BACKENDS if one in (usual, self._known_backend) or VARIABLE[one] in chosen)

    def busy(self, node: str) -> bool:
        """Whether a job is running or waiting there."""
        return node in self.surveys and bool(self.surveys[node]["jobs"])

    def same_machine(self, one: str, other: str) -> bool:
        return self.surveys[one]["machine"] == self.surveys[other]["machine"]

    def sharing(self, values: Mapping[str, str]) -> list[str]:
        """The nodes whose value is found on more than one machine."""
        machines = defaultdict(set)
        for node, value in values.items():
            machines[value].add(self.surveys[node]["machine"])
        return [node for node, value in values.items() if len(machines[value]) > 1]

    def own_names(self, node: str) -> tuple[str, str]:
        return self.surveys[node]["name"]["hostname"], self.surveys[node]["name"]["fqdn"]

    def master_addresses(self, node: str) -> list[str]:
        return self.surveys[node]["master"]["addresses"]

    def selected(self, node: str, backend: Backend) -> list[SelectedInterface]:
        """The interfaces that the backend would use on the node."""
        return self._selected[backend][node]

    def first_addresses(self, backend: Backend) -> dict[str, str]:
        """For each node where the backend finds an interface, the address of the first."""
        return {node: own[0].address for node in self.nodes if (own := self.selected(node, backend))}

    def advertised(self, node: str, backend: Backend) -> list[str]:
        """The addresses that the backend's peers must reach."""
        if backend == "gloo":
            return [one.address for one in self.selected(node, backend)]
        needed = [*self.selected(node, backend)[:1], self.comm_id_interfaces.get(node)]
        return list(dict.fromkeys(one.address for one in needed if one))

    @cached_property
    def comm_id_interfaces(self) -> dict[str, SelectedInterface | None]:
        """NCCL's bootstrap interface on the nodes where NCCL_COMM_ID chooses it; None if NCCL finds none that way."""
        roots = {node: root for node in self.nodes if (root := self._root(node)) is not None}
        return {node: interface_near(self.surveys[node], root) if root else None for node, root in roots.items()}

    def is_on_link(self, node: str, address: str) -> bool:
        return any(ipaddress.ip_address(address) in subnet for subnet in self._subnets(node).values())

    def subnet(self, node: str) -> str | None:
        """The subnet of `address(node)`."""
        subnet = self._subnets(node).get(self.address(node) or "")
        return str(subnet) if subnet else None

    def data_address(self, node: str) -> str | None:
        """Where the job's collectives would reach the node."""
        addresses = self.advertised(node, self.backends[-1])
        return addresses[0] if addresses and not is_loopback(addresses[0]) else self.address(node)

    def nccl_sends_over_sockets(self, node: str) -> bool:
        return "nccl" in self.backends and not self.surveys[node]["rdma"]

    def has_address(self, node: str, address: str) -> bool:
        return is_loopback(address) or node in self._holders.get(address, ())

    def owner(self, address: str) -> str | None:
        """The node that has this address, unless several machines do."""
        holders = self._holders.get(address, [])
        return holders[0] if holders and all(self.same_machine(holders[0], other) for other in holders) else None

    def address(self, node: str) -> str | None:
        """The node's address on the network that leads to the master."""
        return self._main_addresses.get(node)

    def interface(self, node: str) -> Interface | None:
        """The interface that has `address(node)`."""
        address = self.address(node)
        return interface_with(self.surveys[node], address) if address else None

    def _root(self, node: str) -> str | None:
        """The address in NCCL_COMM_ID. Empty if it has none; None if it is unset, or a name that was not looked up."""
        survey = self.surveys[node]
        host = comm_id_host(survey)
        if not host:
            return host
        if address := parse_address(host):
            return str(address)
        known: dict[str, Sequence[str | None]] = {
            "localhost": [GLOO_FALLBACK],
            survey["name"]["hostname"]: [survey["name"]["bindable"]],
            self.settings["master_addr"]: survey["master"]["addresses"],
        }
        return next(iter(known.get(host, [])), None)

    @cached_property
    def _holders(self) -> dict[str, list[str]]:
        holders = defaultdict(list)
        for node in self.nodes:
            for interface in self.surveys[node]["interfaces"]:
                for address in addresses_of(interface):
                    if not is_loopback(address):
                        holders[address].append(node)
        return dict(holders)

    @cached_property
    def _main_addresses(self) -> dict[str, str | None]:
        if not self.nodes:
            return {}
        if self.is_one_machine:
            return {node: self._best_address(node, None) or GLOO_FALLBACK for node in self.nodes}
        store = self.store_node
        master = self._masters_own_address() or self._best_address(store, None)
        return {node: master if node == store else self._best_address(node, master) for node in self.nodes}

    def _masters_own_address(self) -> str | None:
        """The address that most peers resolve. IPv4 is preferred, so that a broken IPv6 shows beside a working path."""
        store = self.store_node
        resolved = (address for node in self.nodes if node != store for address in self.master_addresses(node))
        own = [address for address, _ in Counter(resolved).most_common() if self.owner(address) == store]
        interface = interface_with(self.surveys[store], own[0]) if own else None
        subnets = self._subnets(store)
        shared = (
            [one for one in addresses_of(interface) if self._subnet_sizes[subnets.get(one)] > 1] if interface else []
        )
        return next((address for address in (*own, *shared) if ":" not in address), own[0] if own else None)

    @cached_property
    def _subnet_sizes(self) -> Counter[object]:
        addresses = {address for s in self.surveys.values() for one in s["interfaces"] for address in one["addresses"]}
        return Counter(ipaddress.ip_interface(address).network for address in addresses)

    def _subnets(self, node: str) -> dict[str, ipaddress.IPv4Network | ipaddress.IPv6Network]:
        addresses = (own for interface in self.surveys[node]["interfaces"] for own in interface["addresses"])
        return {own.partition("/")[0]: ipaddress.ip_interface(own).network for own in addresses}

    def _best_address(self, node: str, master_address: str | None) -> str | None:
        survey = self.surveys[node]

        def preference(candidate: tuple[Interface, str]) -> tuple[bool, ...]:
            interface, with_prefix = candidate
            address, subnet = with_prefix.partition("/")[0], ipaddress.ip_interface(with_prefix).network
            return (
                interface["running"] is not False,
                master_address is not None and ipaddress.ip_address(master_address) in subnet,
                self.owner(address) is not None,
                (":" in address) == (":" in (master_address or "")),
                not interface["name"].startswith(_PRIVATE_TO_A_MACHINE),
                address == host_part(node),
                address == survey["name"]["bindable"],
                interface["gateway"] is not None,
                self._subnet_sizes[subnet] > 1,
            )

        candidates = [
            (interface, with_prefix)
            for interface in survey["interfaces"]
            for with_prefix, address in zip(interface["addresses"], addresses_of(interface), strict=True)
            if not is_loopback(address) and not is_link_local(address)
        ]
        return max(candidates, key=preference)[1].partition("/")[0] if candidates else None
