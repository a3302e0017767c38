"""The state of the node's network interfaces and RDMA ports. Only those that were once up can go down."""

from __future__ import annotations

import fcntl
import socket
import struct
from collections.abc import Sequence
from dataclasses import dataclass

from ddpdoctor.agent.hang_sockets import socket_owners, tcp_sockets
from ddpdoctor.agent.interfaces import from_kernel
from ddpdoctor.agent.rdma import ERROR_COUNTERS
from ddpdoctor.agent.system import list_folder, open_files, read_number, read_text
from ddpdoctor.read.record.host import HostEvent
from ddpdoctor.watch.host.journal import Journal

MAX_INTERFACES = 32
RDMA_SECONDS = 15  # each of a port's files is a command to the adapter's firmware

_SIOCGIFFLAGS = 0x8913
_UP_AND_RUNNING = 0x41


class Interfaces:
    def __init__(self, journal: Journal, now: float) -> None:
        self._journal = journal
        routable = {
            each["name"]: {address.partition("/")[0] for address in each["addresses"] if not address.startswith("fe80")}
            for each in from_kernel()
            if each["running"] and each["name"] != "lo"
        }
        self._addresses = dict([item for item in routable.items() if item[1]][:MAX_INTERFACES])
        self._up_at = dict.fromkeys(self._addresses, now)
        self._down: set[str] = set()

    def sample(self, pids: Sequence[int], now: float) -> None:
        for name, addresses in self._addresses.items():
            if _is_up(name):
                self._up_at[name] = now
                if name in self._down:
                    self._down.remove(name)
                    self._journal.set_states(["link-down"], name, [], now)
            elif name not in self._down:
                self._down.add(name)
                state = HostEvent(time=now, after=self._up_at[name], kind="link-down", used=_carries(addresses, pids))
                self._journal.set_states(["link-down"], name, [state], now)


def _is_up(name: str) -> bool:
    """By ioctl, since /sys/class/net may show another network namespace."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as handle:
        try:
            answer = fcntl.ioctl(handle, _SIOCGIFFLAGS, struct.pack("16s24x", name.encode()))
        except OSError:  # it is gone
            return False
    flags: int = struct.unpack_from("H", answer, 16)[0]
    return flags & _UP_AND_RUNNING == _UP_AND_RUNNING


def _carries(addresses: set[str], pids: Sequence[int]) -> bool:
    """Whether the job has a connection from one of these addresses to another machine."""
    sockets, owners = tcp_sockets() or {}, socket_owners(list(pids))
    return any(
        inode in owners and row.local[0] in addresses and row.peer[1] and row.peer[0] not in addresses
        for inode, row in sockets.items()
    )


@dataclass
class _Port:
    errors: dict[str, int]
    read: float
    active_at: float | None = None


class RdmaPorts:
    def __init__(self, journal: Journal, root: str = "") -> None:
        self._journal, self._root = journal, root
        self._adapters = f"{root}/sys/class/infiniband"
        self._ports: dict[tuple[str, str], _Port] = {}
        self._opened: set[str] = set()
        self._read = 0.0

    def sample(self, pids: Sequence[int], now: float, *, thorough: bool) -> None:
        if 0 <= now - self._read < (1 if thorough else RDMA_SECONDS):
            return
        self._read = now
        present = [
            (device, number)
            for device in list_folder(self._adapters)
            for number in list_folder(f"{self._adapters}/{device}/ports")
        ]
        if present:
            self._opened |= self._devices_of(pids)
        for device, number in dict.fromkeys([*present, *self._ports]):
            self._sample_port(device, number, now)

    def active(self) -> tuple[str, ...]:
        ports = list(self._ports.items())
        return tuple(f"{device}:{number}" for (device, number), port in ports if port.active_at == port.read)

    def _sample_port(self, device: str, number: str, now: float) -> None:
        folder, name, used = f"{self._adapters}/{device}/ports/{number}", f"{device}:{number}", device in self._opened
        state = read_text(f"{folder}/state").rpartition(": ")[2] or "gone"
        counts = {counter: read_number(f"{folder}/counters/{counter}") for counter in ERROR_COUNTERS}
        errors = {counter: count for counter, count in counts.items() if count is not None}
        port = self._ports.setdefault((device, number), _Port(errors, now))
        rises = {key: count - port.errors[key] for key, count in errors.items() if count > port.errors.get(key, count)}
        went_down = HostEvent(time=now, after=port.active_at, kind="rdma-down", used=used, text=state)
        if port.active_at is not None and state != "ACTIVE":
            self._journal.set_states(["rdma-down"], name, [went_down], now)
        elif port.active_at is not None:
            if "link_downed" in rises and port.active_at == port.read:  # down and up again between two looks
                self._journal.set_states(["rdma-down"], name, [went_down], now)
            self._journal.set_states(["rdma-down"], name, [], now)
        rises.pop("link_downed", None)
        if rises:
            text = ", ".join(f"{counter} +{rise}" for counter, rise in rises.items())
            total = sum(rises.values())
            self._journal.add_event(
                HostEvent(
                    time=now, after=port.read, kind="rdma-errors", subject=name, used=used, number=total, text=text
                )
            )
        port.errors, port.read = port.errors | errors, now
        port.active_at = now if state == "ACTIVE" else port.active_at

    def _devices_of(self, pids: Sequence[int]) -> set[str]:
        files = {link.rpartition("/")[2] for pid in pids[:16] for link in open_files(pid) if "/infiniband/" in link}
        return {read_text(f"{self._root}/sys/class/infiniband_verbs/{name}/ibdev") for name in files}
