"""A watcher leads until it finds a better leader, and follows until that is gone."""

from __future__ import annotations

import asyncio
import os
import time
from typing import Any

from ddpdoctor.watch.peers.election import next_leader
from ddpdoctor.watch.peers.following import Following
from ddpdoctor.watch.peers.leading import Leading
from ddpdoctor.watch.peers.link import MAX_OPENING_BYTES, Link
from ddpdoctor.watch.peers.listener import Listener
from ddpdoctor.watch.peers.messages import Announce, Beat, Goodbye, Hello, Welcome
from ddpdoctor.watch.peers.search import Search
from ddpdoctor.watch.peers.station import Answer, Station

STRANGER_SECONDS = 8  # beyond the time for a greeting


class Roles:
    """All its methods run in the exchange's thread."""

    def __init__(self, station: Station) -> None:
        self.station = station
        self.leading: Leading | None = Leading(station)
        self._following: Following | None = None
        self._listener = Listener(station.meeting.size, self._serve)
        self._parting: tuple[bytes, Goodbye] | None = None
        self._tasks: list[asyncio.Task[None]] = []

    def start(self) -> None:
        meeting = self.station.meeting
        asyncio.get_running_loop().set_exception_handler(_report_if_debugging)
        port = self._listener.listen([*meeting.ports * meeting.first_on_node, 0, 0], meeting.reserved)
        self.station.describe(port=port, choice=(*meeting.ports, port).index(port))
        self._tasks = [asyncio.create_task(self._take_part()), asyncio.create_task(self._keep_time())]

    def tick(self) -> None:
        if role := self.leading or self._following:
            role.tick()

    def announce(self, announce: Announce) -> None:
        self.station.note(announce, is_own=True)
        if self.leading:
            self.leading.announce(announce)

    async def gather(self, seconds: float, inspect: bool) -> dict[str, bytes]:
        return await self.leading.gather(seconds, inspect) if self.leading else {}

    async def leave(self, packed: bytes, forget: bool = False) -> None:
        seconds = self.station.timing.goodbye
        self._parting = packed, Goodbye(self.station.status, forget)
        try:
            if self.leading:
                self._tasks[0].cancel()
                await self.leading.leave(*self._parting, seconds, self._listener.stop_listening)
            else:
                self._listener.stop_listening()
                if self._following:
                    self._following.leave(*self._parting)
                await asyncio.wait(self._tasks[:1], timeout=seconds)
        finally:
            self.close()

    def close(self) -> None:
        self._listener.close()
        for task in self._tasks:
            task.cancel()

    async def _take_part(self) -> None:
        try:
            await self._take_turns()
        except Exception:  # whatever went wrong, somebody must give a verdict
            self.leading = self.leading or Leading(self.station)
            self.station.leader = None
            raise

    async def _take_turns(self) -> None:
        station = self.station
        while self.leading:
            answer: Answer | None = await Search(station).better_leader()
            self.leading.step_down()
            self.leading, has_led = None, True
            while answer:
                if await self._follow(answer, has_led):
                    return
                answer, has_led = await next_leader(station, lambda: self._parting is not None), False
            if self._parting is None:
                self.leading, station.leader = Leading(station), None
                station.wake()

    async def _follow(self, answer: Answer, has_led: bool) -> bool:
        """True once this watcher has left."""
        station = self.station
        leader = station.roster.add(answer.welcome.member, answer.link.address)
        if leader is None:
            answer.link.close()
            return False
        station.leader, station.run = leader, answer.welcome.run
        station.roster.set_state(leader, "present")
        self._following = Following(station, answer, leader)
        try:
            self._following.join(has_led)
            if self._parting:
                self._following.leave(*self._parting)
            has_left = await self._following.listen()
        finally:
            self._following = None
        if not has_left and leader.state == "present":
            await asyncio.sleep(station.tick / 10)  # a leader that keeps turning this one away is not called in a loop
        return has_left

    async def _keep_time(self) -> None:
        station, meeting = self.station, self.station.meeting
        then = station.clock.now()
        while True:
            await asyncio.sleep(station.tick)
            now = station.clock.now()
            self._listener.age_strangers(now - then, station.opening_seconds + STRANGER_SECONDS * station.timing.beat)
            self.tick()
            is_unfindable = not set(meeting.ports) & set(self._listener.ports)
            if self.leading and is_unfindable and now > station.timing.silence and not self._parting:
                self._listener.listen(meeting.ports, meeting.reserved)  # the node's first watcher is not there
            then = now

    async def _serve(self, link: Link) -> None:
        station = self.station
        await link.greet(station.key, as_caller=False)
        hello = await link.receive(MAX_OPENING_BYTES)
        if not isinstance(hello, Hello) or not self._admits(hello):
            return
        station.callees.note_watcher_at(link.address)
        link.clock_ahead = hello.time - time.time()
        followed = station.leader.listed() if station.leader and self._following else None
        link.send(Welcome(station.me, station.run, self.leading is not None, followed, time.time()))
        if hello.member.id == station.me.id:
            return
        if self.leading and hello.member.order < station.me.order:
            station.callers.append((link.address, hello.member.port))
        beat = await link.receive(MAX_OPENING_BYTES * 4)
        if isinstance(beat, Beat) and self.leading and self._admits(hello):
            self._listener.trust(link)
            await self.leading.serve(link, hello.member, beat)

    def _admits(self, hello: Hello) -> bool:
        """A watcher that has been in one run never joins another, nor one that has not begun."""
        station, me = self.station, self.station.me
        if hello.job != station.job_name:
            return False
        if hello.member.id == me.id or station.roster.get(hello.member.id):
            return True
        follower, leader = (station.run, hello.run) if hello.member.order < me.order else (hello.run, station.run)
        if follower not in (None, leader):
            return False
        return not self.leading or station.roster.has_seat_for(hello.member, me, station.status.ended)


def _report_if_debugging(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """The job's log is no place for a fault of ours."""
    if os.environ.get("DDPDOCTOR_DEBUG"):
        loop.default_exception_handler(context)
