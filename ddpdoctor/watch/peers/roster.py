"""The other watchers, as one of them knows them."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace

from ddpdoctor.model.addresses import address_kind
from ddpdoctor.read.record.layout import Peer
from ddpdoctor.watch.peers.link import Link
from ddpdoctor.watch.peers.messages import (
    MAX_LINE,
    MAX_LISTED,
    Listed,
    Member,
    Packed,
    Roll,
    State,
    Status,
    as_seconds,
)

SPARE_ENTRIES = 64  # beyond twice the job's size, for nodes that come and go
MAX_HELD_BYTES = 1 << 28  # of packed records


@dataclass(eq=False, slots=True)
class Entry:
    member: Member
    address: str
    status: Status = field(default_factory=Status)
    state: State = "present"
    heard: float = field(default_factory=time.time)
    clock_ahead: float | None = None
    record: bytes = b""  # its last, packed
    record_time: float = 0  # monotonic
    answered: int = 0  # the number of the last request for a record that it answered
    link: Link | None = None  # while it follows this watcher
    due: float = 0  # when it becomes silent, by the clock of the time awake
    next_call: float = 0
    if_refused: State = "closed"  # what it means that nothing listens on its port
    follows_another: bool = False
    was_silent: bool = False  # at some time since it last joined this watcher

    @property
    def id(self) -> str:
        return self.member.id

    @property
    def is_lost(self) -> bool:
        return self.state in ("closed", "silent")

    @property
    def is_awaited(self) -> bool:
        """It follows this watcher, or is about to."""
        return self.state == "present" and not self.follows_another

    def listed(self) -> Listed:
        unheard_for = as_seconds(time.time() - self.heard)
        ahead = None if self.clock_ahead is None else as_seconds(self.clock_ahead)
        return Listed(self.member, self.address, self.status, self.state, unheard_for, ahead)

    def peer(self) -> Peer:
        seen_at = () if address_kind(self.address) in ("loopback", "impossible") else (self.address,)
        return Peer(
            id=self.id,
            node=self.member.node,
            heard=self.heard,
            ranks=self.status.ranks,
            addresses=tuple(dict.fromkeys((*seen_at, *self.member.addresses))),
            clock_ahead=None if self.clock_ahead is None else round(self.clock_ahead, 4),
            state=self.state,
        )


class Roster:
    """Changed only in the exchange's thread. Others may read `entries()`."""

    def __init__(self, own_id: str, size: int, wake: Callable[[], None]) -> None:
        self.changed: set[Entry] = set()  # since the leader last told its followers
        self._own_id, self._size, self._wake = own_id, size, wake
        self._entries: dict[str, Entry] = {}
        self._seats: dict[int | str, list[Entry]] = {}
        self._held_bytes = 0

    def __len__(self) -> int:
        return len(self._entries)

    def entries(self) -> list[Entry]:
        return list(self._entries.values())

    def get(self, watcher: str) -> Entry | None:
        return self._entries.get(watcher)

    def has_seat_for(self, member: Member, me: Member, has_ended: bool) -> bool:
        """False if `member` stands for what another already did, and so belongs to a later run or to a second job.

        Two nodes with one rank are let in while the job is not full: that is a mistake to report.
        """
        if member.id in self._entries:
            return True
        rivals = self._seats.get(_seat(member), [])
        if member.rank is None:  # an elastic job takes back a node that was restarted
            return not (has_ended and (rivals or member.node == me.node))
        holders = [each.member for each in rivals if each.state == "present" or each.status.ranks or has_ended]
        holders += [me] if member.rank == me.rank else []
        is_full = len(self._entries) + 1 >= self._size
        return not holders or not (is_full or any(each.node == member.node for each in holders))

    def add(self, member: Member, address: str) -> Entry | None:
        """The watcher's entry, new or not. None if there is no room."""
        entry = self._entries.get(member.id)
        if entry is None:
            if len(self._entries) >= 2 * self._size + SPARE_ENTRIES:
                gone = next((each for each in self._entries.values() if each.state != "present"), None)
                if gone is None:
                    return None
                self.forget(gone)
            entry = self._entries[member.id] = Entry(member, address)
            self._seats.setdefault(_seat(member), []).append(entry)
            self.changed.add(entry)
        elif _seat(member) == _seat(entry.member):
            entry.member, entry.address = member, address
        return entry

    def forget(self, entry: Entry) -> None:
        if self._entries.get(entry.id) is entry:
            self.keep_record(entry, b"")
            del self._entries[entry.id]
            self._seats[_seat(entry.member)].remove(entry)
            if not self._seats[_seat(entry.member)]:
                del self._seats[_seat(entry.member)]
            entry.state = "left"
            self.changed.add(entry)

    def set_state(self, entry: Entry, state: State) -> None:
        if entry.state != state:
            entry.state = state
            entry.was_silent |= state == "silent"
            self.changed.add(entry)
            self._wake()

    def set_status(self, entry: Entry, status: Status) -> None:
        before, entry.status = entry.status, status
        if is_news(before, status):
            self._wake()
        if (before.ranks, before.failures, before.ended) != (status.ranks, status.failures, status.ended):
            self.changed.add(entry)

    def keep_record(self, entry: Entry, packed: bytes) -> None:
        growth = len(packed) - len(entry.record)
        if self._held_bytes + growth <= MAX_HELD_BYTES:
            self._held_bytes += growth
            entry.record, entry.record_time = packed, time.monotonic()

    def learn(self, listed: Listed, link: Link) -> Entry | None:
        """Takes the word of the watcher at the other end, except about one that is connected here."""
        known = self._entries.get(listed.member.id)
        if listed.member.id == self._own_id or (known and known.link):
            return known
        entry = self.add(listed.member, address_of(listed, link))
        if entry:
            entry.heard = max(time.time() - listed.unheard_for, known.heard if known else 0)
            if listed.clock_ahead is not None and link.clock_ahead is not None:
                entry.clock_ahead = listed.clock_ahead + link.clock_ahead
            self.set_status(entry, listed.status)
            self.set_state(entry, listed.state)
        return entry

    def line(self) -> list[Entry]:
        """Who leads next: the first few, the first of the next few nodes, and some from all over the job."""
        able = [each for each in self._entries.values() if each.is_awaited and each.member.port]
        able.sort(key=lambda each: each.member.order)
        by_node = list({each.member.node: each for each in reversed(able)}.values())
        by_node.sort(key=lambda each: each.member.order)
        scattered = sorted(by_node, key=lambda each: hash(each.id))
        chosen = list(dict.fromkeys([*able[:3], *by_node[:5], *scattered, *able]))[:MAX_LINE]
        return sorted(chosen, key=lambda each: each.member.order)

    def records_of_the_gone(self) -> Iterator[Packed]:
        return (Packed(each.id, each.record) for each in self.entries() if each.record and each.state != "present")


def is_news(before: Status, status: Status) -> bool:
    """Whether the leader should hear of it at once."""
    return replace(before, still_for=0, speed=None) != replace(status, still_for=0, speed=None)


def rolls(entries: Iterable[Entry]) -> Iterator[Roll]:
    listed = [each.listed() for each in entries]
    return (Roll(tuple(listed[at : at + MAX_LISTED])) for at in range(0, len(listed), MAX_LISTED))


def address_of(listed: Listed, link: Link) -> str:
    """One that the sender reaches through loopback is on the sender's host."""
    return link.address if not listed.address or address_kind(listed.address) == "loopback" else listed.address


def _seat(member: Member) -> int | str:
    return member.node if member.rank is None else member.rank
