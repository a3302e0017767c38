"""What one watcher is and knows, in either role, and how it calls another."""

from __future__ import annotations

import asyncio
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from msgspec.structs import replace

from ddpdoctor.cluster.peer.threads import in_thread
from ddpdoctor.model.text import printable, printable_lines
from ddpdoctor.read.record.layout import Header, Record
from ddpdoctor.watch.peers.callees import Callees
from ddpdoctor.watch.peers.link import MAX_OPENING_BYTES, Link, LinkError, Stranger, connect
from ddpdoctor.watch.peers.meeting import Meeting
from ddpdoctor.watch.peers.messages import (
    AWAY,
    MAX_ADDRESSES,
    Announce,
    Hello,
    Member,
    Notice,
    Status,
    Welcome,
    as_name,
)
from ddpdoctor.watch.peers.records import pack
from ddpdoctor.watch.peers.roster import Entry, Roster
from ddpdoctor.watch.peers.timing import AwakeClock, Timing

GREETINGS_A_SECOND = 500  # that a leader can be expected to manage when all call at once
ENTRIES_A_SECOND = 8192
MAX_CALLERS = 4
# A leader's notices go into the job's log: this many at once, and then one in so many beats.
NOTICES_AT_ONCE, NOTICE_BEATS = 32, 10


@dataclass(frozen=True)
class Watcher:
    """The rest of the watcher, as the exchange needs it."""

    header: Header
    current_record: Callable[[bool], Record]  # takes whether to inspect the ranks
    wake: Callable[[], None]
    notices: deque[Notice]


@dataclass(frozen=True)
class Answer:
    link: Link
    welcome: Welcome


class Station:
    def __init__(self, watcher: Watcher, meeting: Meeting, secret: bytes, timing: Timing) -> None:
        header = watcher.header
        addresses = tuple(map(as_name, header.addresses[:MAX_ADDRESSES]))
        self.me = Member(as_name(header.id), as_name(header.node), addresses, 0, AWAY, meeting.rank, len(meeting.ports))
        self.meeting, self.timing = meeting, timing
        # Without a secret the job's identity signs the messages. It is then never sent, so a leader has to know it.
        self.key, self.job_name = (secret, meeting.job) if secret else (meeting.job.encode(), "")
        self.callees = Callees(addresses, meeting.size, has_secret=bool(secret))
        self.tick = timing.beat / 4
        self.clock = AwakeClock(self.tick)
        self.roster = Roster(self.me.id, meeting.size, self.wake)
        self.masters = list(meeting.masters)
        self.status = Status()
        self.run: str | None = None
        self.leader: Entry | None = None  # the one that it follows, or did until a moment ago
        self.line: list[Entry] = []
        self.callers: deque[tuple[str, int]] = deque(maxlen=MAX_CALLERS)  # that should lead, and are called back
        self.is_in_line = False
        self.had_goodbye = False  # from the last leader that took it in
        self.standing: Announce | None = None  # the last notice, which a latecomer gets
        self._watcher, self._will_wake = watcher, False
        self._noticed: deque[str] = deque(maxlen=16)
        self._notices_paid_at = 0.0

    @property
    def opening_seconds(self) -> float:
        return self.timing.call + self.meeting.size / GREETINGS_A_SECOND

    def wake(self) -> None:
        """In a large job, once for all that happens within a moment: the watcher then goes through all the others."""
        if not self._will_wake:
            self._will_wake = True
            asyncio.get_running_loop().call_later(len(self.roster) / ENTRIES_A_SECOND, self._wake_now)

    def describe(self, **changes: int) -> None:
        self.me = replace(self.me, **changes)

    async def call(self, address: str, port: int) -> Answer:
        """The caller closes the link, or follows through it."""
        if not self.callees.permit(address, port):
            raise LinkError("silent")
        link = await connect(address, port, self.timing.call, self.meeting.reserved)
        try:
            welcome = await asyncio.wait_for(self._introduce(link), self.opening_seconds)
        except BaseException as error:
            link.close()
            if isinstance(error, asyncio.TimeoutError):
                raise LinkError("silent") from None
            raise
        self.callees.note_answer(address, port)
        link.clock_ahead = welcome.time - time.time()
        return Answer(link, welcome)

    async def call_member(self, entry: Entry) -> Answer:
        answer = await self.call(entry.address, entry.member.port)
        if answer.welcome.member.id != entry.id:
            answer.link.close()
            raise LinkError
        entry.heard = time.time()
        self.roster.add(answer.welcome.member, entry.address)
        return answer

    async def packed_record(self, inspect: bool) -> bytes:
        return await in_thread(lambda: pack(self._watcher.current_record(inspect), self.meeting.size))

    def note(self, announce: Announce, *, is_own: bool = False) -> None:
        """Passes a notice on to the watcher once, and the end of a stall only if it knew of one."""
        if announce.id in self._noticed:
            return
        self._noticed.append(announce.id)
        notice, knew = announce.notice, self.standing is not None and self.standing.notice.kind != "resumed"
        self.standing = self.standing if notice.kind == "slow" else announce
        if not is_own and (knew or notice.kind != "resumed") and self._may_show_notice():
            text = printable_lines(notice.text) + "\n" * notice.text.endswith("\n")
            self._watcher.notices.append(Notice(notice.kind, text, printable(notice.headline), printable(notice.node)))
            self.wake()

    def _may_show_notice(self) -> bool:
        now, cost = time.monotonic(), NOTICE_BEATS * self.timing.beat
        paid_at = max(self._notices_paid_at, now) + cost
        if paid_at > now + NOTICES_AT_ONCE * cost:
            return False
        self._notices_paid_at = paid_at
        return True

    def _wake_now(self) -> None:
        self._will_wake = False
        self._watcher.wake()

    async def _introduce(self, link: Link) -> Welcome:
        await link.greet(self.key, as_caller=True)
        link.send(Hello(self.job_name, self.run, self.me, time.time()))
        welcome = await link.receive(MAX_OPENING_BYTES * 4)
        if not isinstance(welcome, Welcome):
            raise Stranger
        return welcome
