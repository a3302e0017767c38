"""Whom a watcher calls on another's word. It sends nothing until a watcher has greeted it, but a call is a call."""

from __future__ import annotations

from collections.abc import Iterable

from ddpdoctor.agent.connect_guard import FIRST_UNPRIVILEGED_PORT
from ddpdoctor.cluster.peer.reach import is_near

SPARE_CALLEES = 16  # beyond twice the job's size


class Callees:
    def __init__(self, own_addresses: Iterable[str], size: int, *, has_secret: bool) -> None:
        self._has_secret, self._most = has_secret, 2 * size + SPARE_CALLEES
        self._own = set(own_addresses)  # and the master's
        self._watchers: set[str] = set()  # addresses from which one has called
        self._proved: set[tuple[str, int]] = set()  # the master's ports, and where a watcher of this job has answered
        self._unanswered: set[tuple[str, int]] = set()

    def permit(self, address: str, port: int) -> bool:
        """Without a secret: only near this node, and only so many places where no watcher has ever answered."""
        if self._has_secret or (address, port) in self._proved or (address, port) in self._unanswered:
            return True
        is_known = address in self._watchers or is_near(address, self._own)
        if not is_known or port < FIRST_UNPRIVILEGED_PORT or len(self._unanswered) >= self._most:
            return False
        self._unanswered.add((address, port))
        return True

    def note_master(self, addresses: list[str], ports: Iterable[int]) -> None:
        self._own.update(addresses)
        self._proved.update((address, port) for port in ports for address in addresses)

    def note_watcher_at(self, address: str) -> None:
        if len(self._watchers) < self._most:
            self._watchers.add(address)

    def note_answer(self, address: str, port: int) -> None:
        if len(self._proved) < 4 * self._most:
            self._unanswered.discard((address, port))
            self._proved.add((address, port))
