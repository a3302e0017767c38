"""The follower's side: passes the leader's permitted requests to this node's own agent."""

from __future__ import annotations

import asyncio
import contextlib
import time
from collections.abc import Callable, Collection, Iterable

from ddpdoctor.agent import protocol
from ddpdoctor.cluster.command import agent_command
from ddpdoctor.cluster.launchers.base import Unreachable
from ddpdoctor.cluster.launchers.process import ProcessLink
from ddpdoctor.cluster.options import NodeOptions
from ddpdoctor.cluster.peer import wire
from ddpdoctor.cluster.peer.allow_list import AllowList, Refused
from ddpdoctor.cluster.peer.budget import Budget
from ddpdoctor.cluster.peer.reach import Reach

MAX_REFUSALS = 100
PAUSE_SECONDS = 0.01  # after a message that costs the leader no part of its budget


class Overworked(wire.ChannelError):
    """The leader is still there, but this node has done enough for it."""


class AgentRelay:
    def __init__(
        self,
        channel: wire.Channel,
        options: NodeOptions,
        operations: Collection[str],
        hosts: Iterable[str],
        reach: Reach,
        budget: Budget,
    ) -> None:
        self.started = False
        self._channel, self._options, self._reach, self._budget = channel, options, reach, budget
        self._allow_list = AllowList(operations, hosts, [reach.check, budget.charge])
        self._agent: ProcessLink | None = None
        self._relay: asyncio.Task[None] | None = None
        self._refusals = 0
        self._status = ""

    async def serve(
        self, deadline: float, work_seconds: float, show_status: Callable[[str], object]
    ) -> wire.End | wire.TurnedAway:
        """The work must start by `deadline`. Raises wire.ChannelError if the leader does not bring it to an end."""
        self._channel.keep_alive()
        try:
            while time.monotonic() < deadline:
                message = await self._channel.receive()
                if isinstance(message, wire.End | wire.TurnedAway):
                    return message
                if isinstance(message, wire.Start) and not self.started:
                    self.started, deadline = True, time.monotonic() + work_seconds
                    self._allow_list.hosts.update(message.hosts)
                    await self._start_agent()
                elif isinstance(message, wire.Line) and message.data.strip() and self._agent:
                    self._forward(message.data, self._agent)
                else:
                    await self._handle(message)
                    if self._status and not self.started:  # on a heartbeat too: a change may have come too soon to show
                        show_status(self._status)
                    await asyncio.sleep(PAUSE_SECONDS)
            raise Overworked(f"it did not end the checks in {work_seconds:g} s" if self.started else "it kept waiting")
        finally:
            await self._stop_agent()
            self._channel.close()

    async def _handle(self, message: wire.Message) -> None:
        if isinstance(message, wire.Waiting):
            self._status = message.text
        elif isinstance(message, wire.Ping):
            self._channel.send(message)
        elif isinstance(message, wire.Line) and self._agent:
            self._agent.send(b"\n")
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
        answers = protocol.AnswerReader()
        while line := await agent.receive():
            if protocol.FRAME_MARK in line:
                with contextlib.suppress(ValueError):  # for the leader to report
                    if answer := answers.feed(line):
                        self._budget.note(answer)
                self._channel.send(wire.Line(line))
        self._relay = None
        await self._stop_agent()

    async def _stop_agent(self) -> None:
        agent, self._agent = self._agent, None
        if self._relay:
            self._relay.cancel()
        if agent:
            self._channel.send(wire.Stop((await agent.close())[:2000]))

    def _forward(self, line: bytes, agent: ProcessLink) -> None:
        try:
            request = self._allow_list.check(line.partition(b" ")[2])
        except Refused as refusal:
            self._refusals += 1
            if self._refusals > MAX_REFUSALS:
                raise Overworked(f"it made more than {MAX_REFUSALS} requests that are not permitted") from None
            answer = protocol.Answer(id=refusal.request, failure="error", message=f"this node refused: {refusal}"[:500])
            for frame in protocol.encode_answer("", answer, 4096):
                self._channel.send(wire.Line(frame))
            return
        if request["operation"] == "ranks.start":
            request["arguments"]["only_to"] = self._reach.addresses_for_ranks(self._allow_list.hosts)
        # Encoded afresh, so that the agent reads only what was checked.
        agent.send(protocol.encode_request("peer", request))
