"""What the ranks send to other nodes by TCP, and for how long that keeps their connections busy."""

from __future__ import annotations

import struct
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ddpdoctor.agent.hang_sockets import socket_owners, socket_row
from ddpdoctor.agent.netlink import ESTABLISHED, tcp_table
from ddpdoctor.read.record.speed import MAX_FLOWS, Flow, NodeSpeed

SHORTEST_SECONDS, LONGEST_SECONDS = 2, 60  # between two looks, which read every descriptor of every rank
SHARE_OF_AGE = 0.1
LEAST_STEPS = 4

# Of struct tcp_info: bytes_acked, min_rtt, busy_time and rwnd_limited. The last two came with Linux 4.10.
_INFO = struct.Struct("=120xQ20xI16xQQ")


class _Look(NamedTuple):
    time: float
    step: int
    connections: dict[int, Flow]  # by inode, with their totals


class Flows:
    def __init__(self) -> None:
        self.measured = NodeSpeed()
        self._last: _Look | None = None
        self._began: float | None = None

    def sample(self, pids: Sequence[int], step: int, now: float) -> None:
        """Call it while the ranks train. It looks ever more rarely."""
        self._began, last = self._began or now, self._last
        pause = min(max(SHARE_OF_AGE * (now - self._began), SHORTEST_SECONDS), LONGEST_SECONDS)
        if last and last.step <= step and (now < last.time + pause or step < last.step + LEAST_STEPS):
            return
        self._last = look = _Look(now, step, _connections(pids))
        if last and last.step < step and look.connections:
            flows = sorted(_between(last, look), key=lambda flow: -flow.sent)[:MAX_FLOWS]
            microseconds = round((now - last.time) * 1e6)
            self.measured = NodeSpeed(steps=step - last.step, microseconds=microseconds, flows=tuple(flows))


def _connections(pids: Sequence[int]) -> dict[int, Flow]:
    try:
        rows = [(*socket_row(header, info), info) for header, info in tcp_table(ESTABLISHED)]
    except (OSError, struct.error):
        return {}
    remote = [(inode, row, info) for inode, row, info in rows if row.peer[0] != row.local[0]]
    owners = socket_owners(list(pids)) if remote else {}
    found = {}
    for inode, row, info in remote:
        if inode in owners and len(info) >= _INFO.size:
            sent, round_trip, busy, unread = _INFO.unpack_from(info)
            # While the receiver does not read, the link is not what holds the data up.
            found[inode] = Flow(peer=row.peer[0], sent=sent, busy=max(busy - unread, 0), round_trip=round_trip)
    return found


def _between(before: _Look, after: _Look) -> list[Flow]:
    by_peer = defaultdict(list)
    for inode, now in after.connections.items():
        if (then := before.connections.get(inode)) and now.sent > then.sent:
            by_peer[now.peer].append((now.sent - then.sent, max(now.busy - then.busy, 0), now.round_trip))
    return [
        Flow(peer=peer, sent=sum(sent), busy=max(busy), round_trip=min(round_trip))
        for peer, rows in by_peer.items()
        for sent, busy, round_trip in [zip(*rows, strict=True)]
    ]
