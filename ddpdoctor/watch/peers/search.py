"""While it leads, a watcher looks for another that should: at the master, and among those that it misses."""

from __future__ import annotations

import asyncio
import contextlib
import math
import socket
import time

from ddpdoctor.cluster.peer.threads import in_thread
from ddpdoctor.model.addresses import address_kind
from ddpdoctor.watch.peers.link import LinkError, Stranger, may_call
from ddpdoctor.watch.peers.messages import Welcome
from ddpdoctor.watch.peers.roster import Entry, address_of
from ddpdoctor.watch.peers.station import Answer, Station

MAX_MASTER_ADDRESSES = 4
CALLS_AT_ONCE = 32
# The longest pauses, in beats.
SEARCH_BEATS = 2
LOOKUP_BEATS = 20
CLOSED_BEATS = 10
STRANGER_BEATS = 60
_CALL_BACK = object()


class Search:
    def __init__(self, station: Station) -> None:
        self._station = station
        self._found: asyncio.Future[Answer] = asyncio.get_running_loop().create_future()
        self._started = time.monotonic()
        self._calls: dict[object, asyncio.Task[None]] = {}  # by what they call
        self._pauses: dict[object, float] = {}  # until when
        self._addresses: dict[str, list[str]] = {}

    async def better_leader(self) -> Answer:
        try:
            while not self._found.done():
                self._calls = {key: call for key, call in self._calls.items() if not call.done()}
                if self._station.run is None:
                    self._call_masters()
                if self._station.run or self._pauses:  # not before it knows whether this is the master's host
                    self._call_the_missed()
                    self._call_back()
                await asyncio.wait([self._found], timeout=min(self._pause, self._station.tick))
            return self._found.result()
        finally:
            for call in self._calls.values():
                call.cancel()

    @property
    def _pause(self) -> float:
        """Short at first, since most watchers start together."""
        beat = self._station.timing.beat
        return min(beat / 20 + (time.monotonic() - self._started) / 10, SEARCH_BEATS * beat)

    def _call_masters(self) -> None:
        for home, name in enumerate(self._station.masters):
            if self._is_due(name):
                self._calls[name] = asyncio.create_task(self._look_up(home, name))
            for address in self._addresses.get(name, ()):
                for port in self._station.meeting.ports:
                    if self._is_due((address, port)):
                        self._calls[address, port] = asyncio.create_task(self._call_master(home, address, port))

    def _call_the_missed(self) -> None:
        now = time.monotonic()
        missed = [each for each in self._station.roster.entries() if not each.link and each.state != "left"]
        due = [each for each in missed if each.next_call <= now and each not in self._calls]
        due.sort(key=lambda each: (each.next_call, each.member.order))
        for entry in due[: max(0, CALLS_AT_ONCE - sum(isinstance(key, Entry) for key in self._calls))]:
            self._calls[entry] = asyncio.create_task(self._call_member(entry))

    def _call_back(self) -> None:
        if self._station.callers and _CALL_BACK not in self._calls:
            self._calls[_CALL_BACK] = asyncio.create_task(self._call_caller(*self._station.callers.pop()))

    async def _call_caller(self, address: str, port: int) -> None:
        with contextlib.suppress(LinkError):
            await self._consider(await self._station.call(address, port))

    def _is_due(self, key: object) -> bool:
        return key not in self._calls and self._pauses.get(key, 0) <= time.monotonic()

    async def _look_up(self, home: int, name: str) -> None:
        """Again and again, since names come and go as pods start."""
        with contextlib.suppress(OSError, RuntimeError):
            found = await in_thread(lambda: socket.getaddrinfo(name.encode(), None, type=socket.SOCK_STREAM))
            addresses = dict.fromkeys(str(each[4][0]) for each in found)
            self._addresses[name] = list(filter(may_call, addresses))[:MAX_MASTER_ADDRESSES]
            self._station.callees.note_master(self._addresses[name], self._station.meeting.ports)
            if any(map(_is_own, self._addresses[name])):
                self._station.describe(home=min(home, self._station.me.home))
        pause = LOOKUP_BEATS * self._station.timing.beat if self._addresses.get(name) else self._pause
        self._pauses[name] = time.monotonic() + pause

    async def _call_master(self, home: int, address: str, port: int) -> None:
        station, pause = self._station, self._pause
        try:
            answer = await station.call(address, port)
            if answer.welcome.member.id == station.me.id:  # perhaps through an address that is translated
                answer.link.close()
                station.describe(home=min(home, station.me.home))
                pause = math.inf
            else:
                await self._consider(answer)
        except Stranger:
            pause = STRANGER_BEATS * station.timing.beat
        except LinkError:
            pass
        self._pauses[address, port] = time.monotonic() + pause

    async def _call_member(self, entry: Entry) -> None:
        station, pause = self._station, self._pause
        try:
            answer = await station.call_member(entry)
        except LinkError as error:
            if error.loss == "closed" and not entry.link and entry.state == "present":
                station.roster.set_state(entry, entry.if_refused)
            if entry.state == "closed":
                pause *= CLOSED_BEATS / SEARCH_BEATS
        else:
            if not entry.link and entry.state != "left":
                entry.due = station.clock.now() + station.timing.silence_at(station.timing.beat) + pause
                leader = answer.welcome.leader
                entry.follows_another = leader is not None and leader.member.id != station.me.id
                station.roster.set_state(entry, "present")
            with contextlib.suppress(LinkError):
                await self._consider(answer)
        entry.next_call = time.monotonic() + pause

    async def _consider(self, answer: Answer) -> None:
        """Takes the watcher that answered, or the one that it follows, if that should lead."""
        welcome, me = answer.welcome, self._station.me
        if welcome.leader and welcome.leader.member.id != me.id:
            answer.link.close()
            known = self._station.roster.get(welcome.leader.member.id)
            if known:
                return  # it is called in its turn
            answer = await self._station.call(address_of(welcome.leader, answer.link), welcome.leader.member.port)
        if self._should_follow(answer.welcome) and not self._found.done():
            self._found.set_result(answer)
        else:
            answer.link.close()

    def _should_follow(self, welcome: Welcome) -> bool:
        station = self._station
        return welcome.leads and station.run in (None, welcome.run) and welcome.member.order < station.me.order


def _is_own(address: str) -> bool:
    """Asks the kernel for the route, which sends nothing."""
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    with contextlib.suppress(OSError), socket.socket(family, socket.SOCK_DGRAM) as route:
        route.connect((address, 9))
        return route.getsockname()[0] == address or address_kind(address) in ("loopback", "unspecified")
    return False
