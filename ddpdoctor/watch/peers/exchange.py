"""The exchange as the rest of the watcher uses it. Its thread starts only when there is someone to meet."""

from __future__ import annotations

import contextlib
import os
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent import futures
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ddpdoctor.read.record.layout import Header, Peer, Process, Record
from ddpdoctor.watch.peers.messages import Announce, Notice, Status, as_name, as_sent, as_text
from ddpdoctor.watch.peers.records import pack, unpack_all
from ddpdoctor.watch.peers.timing import Timing

if TYPE_CHECKING:
    from ddpdoctor.cluster.peer.threads import BackgroundLoop
    from ddpdoctor.watch.peers.meeting import Meeting, MeetingFinder
    from ddpdoctor.watch.peers.roles import Roles
    from ddpdoctor.watch.peers.roster import Entry

MAX_UNREAD_NOTICES = 64


class Exchange:
    """Safe from any thread. Only `gather` and `leave` wait for the network.

    `current_record` is called in a thread of its own, with whether to inspect the ranks. `wake` must return at once.
    """

    def __init__(
        self,
        header: Header,
        current_record: Callable[[bool], Record],
        wake: Callable[[], None],
        timing: Timing = Timing(),  # noqa: B008  # frozen
    ) -> None:
        self._header, self._current_record, self._wake, self._timing = header, current_record, wake, timing
        self._status = Status()
        self._notices: deque[Notice] = deque(maxlen=MAX_UNREAD_NOTICES)
        self._finder: MeetingFinder | None = None
        self._loop: BackgroundLoop | None = None
        self._roles: Roles | None = None
        self._has_left = False

    def meet(self, env: Mapping[str, str], processes: Sequence[Process]) -> None:
        """To be called each second, from one thread, once the command has been started."""
        from ddpdoctor.watch.peers.meeting import MeetingFinder, master_of

        if self._has_left:
            return
        self._finder = self._finder or MeetingFinder(self._header.command)
        meeting = self._finder.find(env, processes)
        if self._loop and self._roles and self._roles.station.meeting is not meeting:
            self._loop.submit(self._roles.leave(b"", forget=True))
            self._roles = None
        if meeting and not self._roles:
            self._start(meeting, env)
        # A rendezvous may have a host of its own, on which no watcher runs.
        if self._roles and meeting and meeting.rank is None and (master := master_of(processes)):
            self._roles.station.masters = list(dict.fromkeys([*meeting.masters, master]))

    def publish(self, status: Status) -> None:
        self._status = status = as_sent(status)
        if self._loop and (roles := self._roles):
            roles.station.status = status
            self._loop.soon(roles.tick)

    @property
    def leads(self) -> bool:
        """Also true while alone or unmet, and false while the next leader is sought."""
        roles = self._roles
        return roles is None or roles.leading is not None

    @property
    def expected(self) -> int:
        """How many other watchers the job may have. 0 if it has none, or while that is not known."""
        roles = self._roles
        return roles.station.meeting.size - 1 if roles else 0

    def others(self) -> dict[str, Status]:
        """In the leader: the last status of each other watcher, also of those that left or were lost."""
        return {each.id: each.status for each in self._entries()} if self.leads else {}

    def peers(self) -> list[Peer]:
        """All in the leader. In a follower, the leader and those known to be lost."""
        roles = self._roles
        leader = roles.station.leader if roles else None
        return [each.peer() for each in self._entries() if leader in (None, each) or each.is_lost]

    def gather(self, seconds: float, *, inspect: bool = True) -> list[Record]:
        """In the leader: the others' records, fresh of those present and the last of the rest. Not its own."""
        roles = self._roles
        if not (self._loop and roles) or self._has_left:
            return []
        try:
            packed = self._loop.submit(roles.gather(seconds, inspect)).result(seconds + self._timing.silence)
        except futures.TimeoutError:
            return []
        return unpack_all(packed)

    def announce(self, notice: Notice) -> None:
        """To the followers, and to those that come while it stands. `leave` waits until they have it."""
        if self._loop and (roles := self._roles):
            sent = Notice(notice.kind, as_text(notice.text), as_text(notice.headline), as_name(notice.node))
            announce = Announce(os.urandom(8).hex(), sent)
            self._loop.soon(lambda: roles.announce(announce))

    def notices(self) -> list[Notice]:
        """Those received since the last call, with nothing in them that a terminal would act on."""
        return [self._notices.popleft() for _ in range(len(self._notices))]

    def leave(self, record: Record) -> None:
        """Says goodbye with the final record. A leader hands over."""
        had_left, self._has_left = self._has_left, True
        if self._loop and (roles := self._roles) and not had_left:
            status = roles.station.status
            roles.station.status = replace(status, ended=True, status=record.header.status)
            with contextlib.suppress(futures.TimeoutError):
                self._loop.submit(roles.leave(pack(record, self.expected + 1))).result(self._timing.goodbye * 1.5)

    def _entries(self) -> list[Entry]:
        roles = self._roles
        return roles.station.roster.entries() if roles else []

    def _start(self, meeting: Meeting, env: Mapping[str, str]) -> None:
        from ddpdoctor.cluster.peer.threads import BackgroundLoop
        from ddpdoctor.cluster.peer.wire import SECRET_VARIABLE
        from ddpdoctor.watch.peers.roles import Roles
        from ddpdoctor.watch.peers.station import Station, Watcher

        watcher = Watcher(self._header, self._current_record, self._wake, self._notices)
        station = Station(watcher, meeting, os.fsencode(env.get(SECRET_VARIABLE, "").strip()), self._timing)
        self._loop = self._loop or BackgroundLoop()
        self._roles = roles = Roles(station)
        station.status = self._status
        self._loop.soon(roles.start)
