"""Sends requests to one agent, matches its replies to them, and notices when it is lost."""

from __future__ import annotations

import asyncio
import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import msgspec

from ddpdoctor.agent import protocol
from ddpdoctor.agent.protocol import Answer, FailureKind
from ddpdoctor.cluster.launchers.base import Link

# An agent kills a late child itself, and needs a moment to report what the child printed.
CHILD_GRACE_SECONDS = 3
PING_SECONDS = 3


@dataclass(frozen=True, slots=True)
class Reply:
    """How a call ended. `failure` is None, or: the operation raised, was late, its child died, the node was lost."""

    value: Any = None
    failure: FailureKind | None = None
    message: str = ""
    output: str = ""  # what a child printed during the call, and the traceback of an error
    exit_status: int | None = None

    @property
    def ok(self) -> bool:
        return self.failure is None


class Session:
    """`on_loss` is told why, if the agent goes away between its hello and `close`."""

    def __init__(self, node: str, link: Link, on_loss: Callable[[str], None]) -> None:
        self.node = node
        self.lost: str | None = None  # why the agent went away before it was told to
        self._link, self._on_loss = link, on_loss
        self._ids = itertools.count(protocol.HELLO + 1)
        self._hello: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        self._waiting = {protocol.HELLO: self._hello}
        self._silent_ticks = 0
        self._closing: asyncio.Task[str] | None = None
        self._reader = asyncio.create_task(self._read())

    async def hello(self) -> Reply:
        return await asyncio.shield(self._hello)

    async def call(
        self, operation: str, arguments: Mapping[str, Any], timeout: float, child: str | None, env: Mapping[str, str]
    ) -> Reply:
        request = protocol.Request(
            id=next(self._ids),
            operation=operation,
            arguments=dict(arguments),
            timeout=timeout,
            child=child,
            env=dict(env),
        )
        if reply := await self._ask(request):
            return reply
        # A timeout may be shorter than the silence that shows a loss.
        if await self.is_alive():
            return Reply(failure="timeout", message=f"no answer in {timeout:g} s")
        return Reply(failure="lost", message=self.lost or "")

    async def is_alive(self) -> bool:
        """Waits until the agent answers or is lost. One that is too busy to answer still sends signs of life."""
        while True:
            ping = protocol.Request(
                id=next(self._ids), operation="server.ping", arguments={}, timeout=PING_SECONDS, child=None, env={}
            )
            if await self._ask(ping) or self._silent_ticks <= 1:
                return self.lost is None

    def heartbeat(self) -> None:
        if self.lost is None:
            self._link.send(b"\n")

    def tick(self) -> None:
        """Silence is counted in ticks and not by the clock, so that a coordinator that stalls does not blame a node."""
        self._silent_ticks += self._hello.done()
        if self._silent_ticks * protocol.ALIVE_SECONDS > protocol.SILENCE_SECONDS:
            self.lose(f"it gave no sign of life for {protocol.SILENCE_SECONDS} s")

    def lose(self, why: str) -> None:
        """Gives the node up: every call ends now, and so does its agent."""
        if self.lost is not None:
            return
        self.lost = why
        if self._hello.done() and self._hello.result().ok:
            self._on_loss(why)
        for reply in self._waiting.values():
            if not reply.done():
                reply.set_result(Reply(failure="lost", message=why))
        self._close_link()

    async def close(self) -> str:
        """Ends the agent, and returns the launcher's last error output."""
        self._reader.cancel()
        return await self._close_link()

    async def _ask(self, request: protocol.Request) -> Reply | None:
        """None if the time is up."""
        if self.lost is not None:
            return Reply(failure="lost", message=self.lost)
        reply: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        self._waiting[request["id"]] = reply
        self._link.send(protocol.encode_request(self.node, request))
        try:
            return await asyncio.wait_for(reply, request["timeout"] + (CHILD_GRACE_SECONDS if request["child"] else 0))
        except asyncio.TimeoutError:
            return None
        finally:
            del self._waiting[request["id"]]

    def _close_link(self) -> asyncio.Future[str]:
        self._closing = self._closing or asyncio.create_task(self._link.close())
        return asyncio.shield(self._closing)

    async def _read(self) -> None:
        answers = protocol.AnswerReader()
        try:
            while line := await self._link.receive():
                if protocol.FRAME_MARK in line:
                    self._silent_ticks = 0
                if (answer := answers.feed(line)) is not None:
                    self._deliver(msgspec.convert(answer, Answer))
            why = await self._close_link()
        except (ValueError, RecursionError, msgspec.ValidationError):
            why = "the agent's output was damaged on the way"
        self.lose(why or "the agent ended without a word")

    def _deliver(self, answer: Answer) -> None:
        reply = self._waiting.get(answer["id"])
        if reply is not None and not reply.done():
            texts = answer.get("message", ""), answer.get("output", "")
            reply.set_result(Reply(answer.get("value"), answer.get("failure"), *texts, answer.get("exit_status")))
