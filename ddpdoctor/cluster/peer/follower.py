"""The follower's side: passes the leader's permitted requests to this node's own agent."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable

from ddpdoctor.agent import protocol
from ddpdoctor.cluster.command import agent_command
from ddpdoctor.cluster.launchers.base import Unreachable
from ddpdoctor.cluster.launchers.process import ProcessLink
from ddpdoctor.cluster.options import NodeOptions
from ddpdoctor.cluster.peer import wire
from ddpdoctor.cluster.peer.allow_list import AllowList, Refused

MAX_REQUESTS = 2000
OVERTIME_SECONDS = 3600  # the longest that a leader can keep a follower beyond its own wait


class AgentRelay:
    def __init__(self, channel: wire.Channel, options: NodeOptions, allow_list: AllowList) -> None:
        self.started = False
        self._channel, self._options, self._allow_list = channel, options, allow_list
        self._agent: ProcessLink | None = None
        self._relay: asyncio.Task[None] | None = None
        self._requests = 0
        self._status = ""

    async def serve(self, deadline: float, show_status: Callable[[str], object]) -> wire.End | wire.TurnedAway:
        """Raises wire.ChannelError if the leader disconnects before the end."""
        self._channel.keep_alive()
        try:
            while time.monotonic() < deadline + OVERTIME_SECONDS:
                message = await self._channel.receive()
                if isinstance(message, wire.End | wire.TurnedAway):
                    return message
                await self._handle(message)
                if self._status and not self.started:  # also on a heartbeat, as a change may have come too soon to show
                    show_status(self._status)
            raise wire.ChannelError("the run did not end")
        finally:
            await self._stop_agent()
            self._channel.close()

    async def _handle(self, message: wire.Message) -> None:
        if isinstance(message, wire.Waiting):
            self._status = message.text
        elif isinstance(message, wire.Ping):
            self._channel.send(message)
        elif isinstance(message, wire.Start) and not self.started:
            self.started = True
            self._allow_list.hosts.update(message.hosts)
            await self._start_agent()
        elif isinstance(message, wire.Line):
            self._forward(message.data)
        elif isinstance(message, wire.Stop):
            await self._stop_agent()

    async def _start_agent(self) -> None:
        command = agent_command(self._options, self._allow_list.operations)
        try:
            self._agent = await ProcessLink.start(command.argv, command.startup_input)
        except Unreachable as error:
            self._channel.send(wire.Stop(str(error)[:2000]))
        else:
            self._relay = asyncio.create_task(self._relay_answers(self._agent))

    async def _relay_answers(self, agent: ProcessLink) -> None:
        while line := await agent.receive():
            if protocol.FRAME_MARK in line:
                self._channel.send(wire.Line(line))
        self._relay = None
        await self._stop_agent()

    async def _stop_agent(self) -> None:
        agent, self._agent = self._agent, None
        if self._relay:
            self._relay.cancel()
        if agent:
            self._channel.send(wire.Stop((await agent.close())[:2000]))

    def _forward(self, line: bytes) -> None:
        if self._agent is None:
            return
        if not line.strip():
            self._agent.send(b"\n")
            return
        self._requests += 1
        if self._requests > MAX_REQUESTS:
            raise wire.ChannelError(f"it made more than {MAX_REQUESTS} requests")
        try:
            # Encoded afresh, so that the agent reads only what was checked.
            self._agent.send(protocol.encode_request("peer", self._allow_list.check(line.partition(b" ")[2])))
        except Refused as refusal:
            answer = protocol.Answer(id=refusal.request, failure="error", message=f"this node refused: {refusal}"[:500])
            for frame in protocol.encode_answer("", answer, 4096):
                self._channel.send(wire.Line(frame))
