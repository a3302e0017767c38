"""The leader's side: serves its followers, keeps the roster, and hands over when it leaves."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable

from ddpdoctor.watch.peers.link import Link, LinkError, Loss
from ddpdoctor.watch.peers.messages import (
    MAX_LINE,
    Announce,
    Ask,
    Beat,
    Goodbye,
    Listed,
    Member,
    Message,
    Packed,
    Roll,
    encode,
)
from ddpdoctor.watch.peers.roster import Entry, rolls
from ddpdoctor.watch.peers.station import Station

POLL_SECONDS = 0.02
MAX_LOST_TOLD = 64  # to a follower that is not in the line
FRESH_SECONDS = 30  # an older record of a watcher that is present would show a job that has moved on


class Leading:
    """One spell as the leader, which may be of nobody."""

    def __init__(self, station: Station) -> None:
        self._station, self._roster = station, station.roster
        self._followers: dict[Link, Entry] = {}
        self._deputies: set[Link] = set()  # those in the line, which get the whole roster
        self._summary = b""
        self._summary_of: object = None
        self._told_at = self._checked_at = 0.0
        self._asked = self._asking = 0
        self._is_over = False
        self._own_ranks = station.status.ranks
        for entry in self._roster.entries():
            entry.answered, entry.next_call = 0, 0
            self.expect(entry)

    @property
    def interval(self) -> float:
        return min(self._station.timing.beat_among(len(self._followers)), 300)

    def expect(self, entry: Entry) -> None:
        """Gives a watcher that is not connected the time to come."""
        station = self._station
        entry.due = station.clock.now() + station.timing.silence_at(self.interval) + station.opening_seconds

    async def serve(self, link: Link, member: Member, beat: Beat) -> None:
        """Until the follower is gone."""
        entry = None if self._is_over else self._roster.add(member, link.address)
        if entry is None:
            return
        self._admit(entry, link, beat)
        loss: Loss = "closed"
        try:
            while not isinstance(message := await link.receive(), Goodbye):
                self._handle(entry, link, message)
            self._roster.set_status(entry, message.status)
            self._roster.forget(entry) if message.forget else self._roster.set_state(entry, "left")
        except LinkError as error:
            loss = error.loss
        finally:
            del self._followers[link]
            self._deputies.discard(link)
            if entry.link is link:
                entry.link, entry.next_call, entry.heard = None, 0, max(entry.heard, link.last_sign)
                entry.if_refused = "left" if entry.status.ended else "closed"
                self._roster.changed.add(entry)
                if loss == "silent":
                    self._roster.set_state(entry, "silent")
                else:  # it may have given up on this watcher, so a call decides
                    entry.due = self._station.clock.now() + self._station.opening_seconds

    def tick(self) -> None:
        station, now = self._station, self._station.clock.now()
        if now >= self._checked_at + self.interval / 4:
            self._checked_at = now
            for entry in self._roster.entries():
                if entry.link and now > entry.due:
                    entry.link.end("silent")
                elif entry.state == "present" and now > entry.due:
                    self._roster.set_state(entry, "silent")
        is_due = now >= self._told_at + self.interval / 4
        if is_due and (self._roster.changed or self._own_ranks != station.status.ranks):
            self._tell()

    def announce(self, announce: Announce) -> None:
        self._broadcast(encode(announce))

    async def gather(self, seconds: float, inspect: bool) -> dict[str, bytes]:
        self._asked += 1
        self._asking += 1
        number, deadline = self._asked, time.monotonic() + seconds
        try:
            self._broadcast(encode(Ask(number, inspect)))
            while time.monotonic() < deadline and not self._is_over:
                if not any(each.is_awaited and each.answered < number for each in self._roster.entries()):
                    break
                await asyncio.sleep(POLL_SECONDS)
        finally:
            self._asking -= 1
        oldest = deadline - seconds - FRESH_SECONDS
        held = [each for each in self._roster.entries() if each.record]
        return {each.id: each.record for each in held if each.state != "present" or each.record_time > oldest}

    async def leave(self, packed: bytes, goodbye: Goodbye, seconds: float, stop_listening: Callable[[], None]) -> None:
        """Its heir gets the records, and so does the next that has not ended, in case the heir is leaving too."""
        started = time.monotonic()
        while time.monotonic() < started + seconds / 3:
            if not any(each.is_awaited and not each.link for each in self._roster.entries()):
                break
            await asyncio.sleep(POLL_SECONDS)
        stop_listening()
        self._is_over = True
        self._tell()
        line = [each for each in self._station.line if each.link]
        heirs = [*line[:1], *[each for each in line if not each.status.ended][:1]]
        standing = self._station.standing
        if (
            standing
            and standing.notice.kind == "verdict"
            and all(each.status.ended for each in self._followers.values())
        ):
            heirs = []
        for link in {each.link for each in heirs if each.link}:
            for each in (Packed(self._station.me.id, packed), *self._roster.records_of_the_gone()):
                link.send(each)
        self._broadcast(encode(goodbye))
        while self._followers and time.monotonic() < started + seconds:  # a socket that is closed first may lose data
            await asyncio.sleep(POLL_SECONDS / 4)

    def step_down(self) -> None:
        """The followers call again, and are told who leads now."""
        self._is_over = True
        for link, entry in self._followers.items():
            entry.link = None
            link.end()

    def _admit(self, entry: Entry, link: Link, beat: Beat) -> None:
        station = self._station
        if entry.link:
            entry.link.end()
        was_silent, entry.was_silent = entry.was_silent, False
        entry.link, entry.follows_another = link, False
        self._followers[link] = entry
        self._roster.changed.add(entry)
        self._roster.set_state(entry, "present")
        if station.run is None and station.me.home == 0 and not station.me.rank:
            station.run = station.me.id
        link.expect_answers_within(station.timing.silence)
        self._handle(entry, link, beat)
        link.send(self._summary or Roll((self._own_entry(),), run=station.run))
        # One that was cut off has had its own say on the stall, and this notice would tell it that it does not answer.
        if station.standing and not (was_silent and station.standing.notice.kind == "stall"):
            link.send(station.standing)
        if self._asking:
            link.send(Ask(self._asked))
        if len(self._followers) <= MAX_LINE:
            self._tell()

    def _handle(self, entry: Entry, link: Link, message: Message) -> None:
        station = self._station
        entry.heard = time.time()
        match message:
            case Beat():
                entry.due = station.clock.now() + station.timing.silence_at(self.interval)
                if entry.clock_ahead is None or message.echo is not None:
                    entry.clock_ahead = link.clock_ahead
                self._roster.set_status(entry, message.status or entry.status)
                if not link.is_behind:
                    link.beat(interval=self.interval)
            case Packed() if message.id == entry.id:
                self._roster.keep_record(entry, message.data)
                entry.answered = min(message.answers, self._asked)
            case Packed() if (gone := self._roster.get(message.id)) and not gone.link:
                self._roster.keep_record(gone, message.data)
            case Roll():
                for listed in message.listed:
                    is_new = self._roster.get(listed.member.id) is None
                    if (is_new or listed.state == "left") and (learned := self._roster.learn(listed, link)):
                        self.expect(learned)

    def _tell(self) -> None:
        """The line gets every change. The others hear only of the line and of the lost."""
        station, changed = self._station, self._roster.changed
        self._roster.changed, self._own_ranks, self._told_at = set(), station.status.ranks, station.clock.now()
        station.line = self._roster.line()
        news = [encode(each) for each in rolls(changed)]
        deputies = {each.link for each in station.line if each.link}
        whole = [encode(each) for each in rolls(self._roster.entries())] if deputies - self._deputies else []
        for link in deputies:
            for body in news if link in self._deputies else whole:
                link.send(body)
        self._deputies = deputies
        lost = [each for each in self._roster.entries() if each.is_lost][:MAX_LOST_TOLD]
        summary_of = (
            [(each.id, each.state, each.status.ranks) for each in station.line + lost],
            self._own_ranks,
            station.run,
        )
        if summary_of != self._summary_of:
            listed = (self._own_entry(), *(each.listed() for each in station.line + lost))
            self._summary = encode(Roll(listed, tuple(each.id for each in station.line), station.run))
            self._summary_of = summary_of
            self._broadcast(self._summary)

    def _own_entry(self) -> Listed:
        return Listed(self._station.me, "", self._station.status, clock_ahead=0)

    def _broadcast(self, body: bytes) -> None:
        for link in self._followers:
            link.send(body)
