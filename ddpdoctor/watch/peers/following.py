"""A follower's side: sends its status and, when asked, its record."""

from __future__ import annotations

import asyncio
import contextlib
import time

from ddpdoctor.watch.peers.link import LinkError
from ddpdoctor.watch.peers.messages import Announce, Ask, Beat, Goodbye, Message, Packed, Roll
from ddpdoctor.watch.peers.roster import Entry, is_news, rolls
from ddpdoctor.watch.peers.station import Answer, Station


class Following:
    """One connection to a leader."""

    def __init__(self, station: Station, answer: Answer, leader: Entry) -> None:
        self.has_said_goodbye = False
        self._station, self._roster, self._link, self._leader = station, station.roster, answer.link, leader
        self._interval = station.timing.beat
        self._told, self._told_at = station.status, 0.0
        self._due = station.clock.now() + station.timing.silence_at(self._interval) + station.opening_seconds
        self._is_answered = False
        self._asked, self._next_answer = Ask(0), 0.0
        self._answering: asyncio.Task[None] | None = None

    def join(self, has_led: bool) -> None:
        """Brings along what only this watcher may know."""
        self._link.expect_answers_within(self._station.timing.silence)
        self._beat()
        entries = [each for each in self._roster.entries() if has_led or each.record]
        for roll in rolls(entries):
            self._link.send(roll)
        for packed in self._roster.records_of_the_gone():
            self._link.send(packed)

    async def listen(self) -> bool:
        """Until the connection ends. True if the leader had this watcher's goodbye."""
        try:
            while not isinstance(message := await self._link.receive(), Goodbye):
                self._handle(message)
        except LinkError as error:
            self._leader.heard = max(self._leader.heard, self._link.last_sign)
            if error.loss == "silent":
                self._roster.set_state(self._leader, "silent")
            return self.has_said_goodbye and self._is_answered
        finally:
            self._link.close()
        self._roster.set_status(self._leader, message.status)
        self._roster.set_state(self._leader, "left")
        self._station.had_goodbye = True
        if message.forget:
            self._roster.forget(self._leader)
            self._station.run = None  # so that it is looked for at the master, should it come back
        return False

    def tick(self) -> None:
        station, now = self._station, self._station.clock.now()
        if now > self._due:
            self._link.end("silent")
        elif time.monotonic() >= self._told_at + self._interval or is_news(self._told, station.status):
            self._beat()

    def leave(self, packed: bytes, goodbye: Goodbye) -> None:
        if not self.has_said_goodbye:
            self.has_said_goodbye = True
            self._link.send(Packed(self._station.me.id, packed))
            self._link.send(goodbye)

    def _beat(self) -> None:
        self._told, self._told_at = self._station.status, time.monotonic()
        if not self.has_said_goodbye:
            self._link.beat(self._told)

    def _handle(self, message: Message) -> None:
        station = self._station
        self._leader.heard = time.time()
        match message:
            case Beat():
                self._interval = max(message.interval or 0, station.timing.beat)
                self._leader.clock_ahead = self._link.clock_ahead
                if not self._is_answered:
                    self._is_answered, station.had_goodbye = True, False
                    self._beat()  # completes a round trip for the leader, which needs one to compare the clocks
            case Roll():
                self._learn(message)
            case Ask():
                self._asked = message
                if self._answering is None or self._answering.done():
                    self._answering = asyncio.create_task(self._answer())
            case Packed() if gone := self._roster.get(message.id):
                self._roster.keep_record(gone, message.data)
            case Announce():
                station.note(message)
        self._due = station.clock.now() + station.timing.silence_at(self._interval)

    def _learn(self, roll: Roll) -> None:
        station = self._station
        for listed in roll.listed:
            self._roster.learn(listed, self._link)
        station.run = roll.run or station.run
        if roll.line is not None:
            station.line = [entry for entry in map(self._roster.get, roll.line) if entry]
            station.is_in_line = station.me.id in roll.line
            if not station.is_in_line:  # it would not be told what becomes of the others
                kept = {listed.member.id for listed in roll.listed}
                for entry in self._roster.entries():
                    if entry.id not in kept and not entry.record:
                        self._roster.forget(entry)
        self._roster.changed.clear()

    async def _answer(self) -> None:
        answered = None
        while answered != self._asked and not self.has_said_goodbye:
            await asyncio.sleep(self._next_answer - time.monotonic())  # a fresh record costs the ranks some time
            answered, self._next_answer = self._asked, time.monotonic() + self._station.timing.beat
            with contextlib.suppress(RuntimeError):  # no thread could be started
                packed = await self._station.packed_record(answered.inspect)
                if not self.has_said_goodbye:
                    self._link.send(Packed(self._station.me.id, packed, answered.number))
