"""A follower, as the leader knows it."""

from __future__ import annotations

import asyncio
import time

from ddpdoctor.cluster.peer import wire
from ddpdoctor.cluster.peer.config import MAX_ADDRESSES
from ddpdoctor.cluster.peer.identity import Difference, Weight
from ddpdoctor.model.errors import InputError
from ddpdoctor.model.hostlist import check_host_name
from ddpdoctor.network.peer_record import MAX_SIZE, Member

MAX_AGENT_BYTES = 1 << 25  # all that one follower's agent may send


class Follower:
    def __init__(self, channel: wire.Channel, join: wire.Join, doubt: Difference | None) -> None:
        self.channel = channel
        self.doubt = doubt  # that it is of this job
        self.member = join.member
        self.arrived = time.monotonic()
        self.deadline = self.arrived + join.patience
        self.lines: asyncio.Queue[bytes] = asyncio.Queue()  # its agent's; an empty one is the last
        self.last_errors = ""
        self.has_agent = False
        self.answered, self.stopped, self.gone = asyncio.Event(), asyncio.Event(), asyncio.Event()

    @property
    def is_suspect(self) -> bool:
        """Whether it is probably another job's, although it fits this one."""
        return self.doubt is not None and self.doubt.weight > Weight.WEAK

    async def listen(self) -> None:
        bytes_left = MAX_AGENT_BYTES
        try:
            while bytes_left > 0:
                message = await self.channel.receive(wire.MAX_OPENING_BYTES)
                if isinstance(message, wire.Line) and message.data:
                    bytes_left -= max(len(message.data), 100)
                    self.has_agent = True
                    self.lines.put_nowait(message.data)
                elif isinstance(message, wire.Ping):
                    self.answered.set()
                elif isinstance(message, wire.Stop):
                    self._stop(message.words)
            self._stop(f"it sent more than {MAX_AGENT_BYTES >> 20} MB")
        except wire.ChannelError as error:
            self._stop(str(error))
        self.answered.set()
        self.gone.set()

    def _stop(self, errors: str) -> None:
        if not self.stopped.is_set():
            self.last_errors = errors
            self.stopped.set()
            self.lines.put_nowait(b"")


def is_valid(member: Member) -> bool:
    try:
        for name in (member["name"], member["master_addr"], *member["addresses"]):
            check_host_name(name)
    except InputError:
        return False
    hosts = [*member["addresses"], *member["host_names"]]
    return (
        1 <= member["least"] <= member["most"] <= MAX_SIZE
        and 0 <= (member["rank"] or 0) <= MAX_SIZE
        and len(hosts) <= 2 * MAX_ADDRESSES
        and all(len(host) <= 255 for host in hosts)
    )
