"""Starts an agent on every node that can be reached, and calls their operations."""

from __future__ import annotations

import asyncio
import contextlib
import contextvars
import functools
import importlib
import itertools
import resource
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar, get_type_hints

import msgspec

from ddpdoctor.agent import protocol
from ddpdoctor.agent.protocol import Hello, Measurements
from ddpdoctor.cluster.command import AgentCommand, agent_command
from ddpdoctor.cluster.launchers.base import Launcher, Unreachable
from ddpdoctor.cluster.progress import Progress
from ddpdoctor.cluster.session import Reply, Session
from ddpdoctor.cluster.termination import clean_up_before_termination
from ddpdoctor.model.errors import InputError
from ddpdoctor.version import __version__

T = TypeVar("T")
Arguments = Mapping[str, Any]

MAX_LOSSES_TOLD = 8  # as they happen; the report names them all

_step = contextvars.ContextVar("step", default="")


class Agents:
    """Calls never raise: a failure is a Reply too."""

    def __init__(self, launcher: Launcher, progress: Progress) -> None:
        self.launcher = launcher
        self.timeout = launcher.options.timeout
        self.hello: dict[str, Hello] = {}
        self.unreachable: dict[str, str] = {}  # why a node's agent did not start, or was lost
        self._progress = progress
        self._sessions: dict[str, Session] = {}
        self._started = time.time()

    @property
    def nodes(self) -> list[str]:
        """Those whose agent runs, in the user's order."""
        return [node for node in self.launcher.nodes if node in self.hello and self._sessions[node].lost is None]

    async def call(
        self,
        node: str,
        operation: str,
        arguments: Arguments | None = None,
        *,
        timeout: float | None = None,
        child: str | None = None,
        env: Mapping[str, str] | None = None,
    ) -> Reply:
        """Runs `module.function` of the agent package with keyword arguments.

        With `child`, which an operation usually declares itself with `in_child`, it runs in the process of that name.
        That is started with `env` on first use, keeps its state between calls, and is killed when a call is late.
        Otherwise it runs in a thread of the agent.
        """
        if child is None:
            child, env = declared_child(operation)
        reply = await self._sessions[node].call(operation, arguments or {}, timeout or self.timeout, child, env or {})
        return self._checked(node, operation, reply, lambda value: msgspec.convert(value, answer_type(operation)))

    async def call_all(
        self,
        operation: str,
        arguments: Arguments | Callable[[str], Arguments] | None = None,
        *,
        nodes: Iterable[str] | None = None,
        timeout: float | None = None,
        check: Callable[[str, Any], object] | None = None,
    ) -> dict[str, Reply]:
        """The same on several nodes at once. `arguments` may be a function of the node.

        `check(node, value)` raises ValueError or InputError for a value that has the right type and cannot be true.
        """

        async def call(node: str) -> Reply:
            own = arguments(node) if callable(arguments) else arguments
            reply = await self.call(node, operation, own, timeout=timeout)
            return self._checked(node, operation, reply, functools.partial(check, node)) if check else reply

        return await self.each(call, self.nodes if nodes is None else nodes)

    async def call_roll(self) -> None:
        """Waits until every node has answered or is lost. Only then is it known that none was lost before now."""
        with self.step("roll call"):
            await self.each(lambda node: self._sessions[node].is_alive(), self.nodes)

    def give_up(self, node: str, why: str) -> None:
        """Treats a node as lost from now on."""
        self._sessions[node].lose(why)

    def tell(self, news: str) -> None:
        self._progress.tell(news)

    async def each(self, work: Callable[[str], Awaitable[T]], nodes: Iterable[str]) -> dict[str, T]:
        """Does `work` for all nodes at once, and shows which are still waited for."""
        order = list(nodes)
        pending = dict.fromkeys(order)

        async def tracked(node: str) -> T:
            result = await work(node)
            pending.pop(node, None)
            self._progress.waiting(_step.get(), pending, len(order))
            return result

        self._progress.waiting(_step.get(), pending, len(order))
        return dict(zip(order, await asyncio.gather(*map(tracked, order)), strict=True))

    @contextlib.contextmanager
    def step(self, name: str) -> Iterator[None]:
        """Names what the calls inside are for, in the display of progress."""
        token = _step.set(name)
        try:
            yield
        finally:
            _step.reset(token)
            self._progress.finished(name)

    def measurements(self, kind: str) -> Measurements:
        """A record of this run, without results. Its `unreachable` grows as nodes are lost."""
        return Measurements(
            ddpdoctor="measurements",
            format=protocol.MEASUREMENTS_FORMAT,
            kind=kind,
            version=__version__,
            started=self._started,
            launcher=self.launcher.name,
            inside_job=self.launcher.inside_job or bool(self.launcher.options.exec_prefix),
            nodes=list(self.launcher.nodes),
            agents={node: self.hello[node] for node in self.launcher.nodes if node in self.hello},
            unreachable=self.unreachable,
            settings={},
            results={},
            skipped={},
            crashed={},
            gaps=list(self.launcher.gaps),
        )

    def _checked(self, node: str, operation: str, reply: Reply, check: Callable[[Any], object]) -> Reply:
        """Gives the node up if `check` raises for the reply's value: its other answers could not be trusted either."""
        try:
            if reply.ok:
                check(reply.value)
        except (msgspec.ValidationError, InputError, ValueError) as error:
            why = f"its answer to {operation} was damaged ({str(error).rpartition('damaged: ')[2][:200]})"
            self.give_up(node, why)
            return Reply(failure="lost", message=why)
        return reply

    async def _start(self, command: AgentCommand) -> None:
        slots = asyncio.Semaphore(self.launcher.fan_out)

        async def start(node: str) -> None:
            async with slots:
                await self._start_one(node, command)

        with self.step("start"):
            await self.each(start, self.launcher.nodes)

    async def _start_one(self, node: str, command: AgentCommand) -> None:
        limit = self.launcher.start_timeout
        try:
            self.hello[node] = await asyncio.wait_for(self._connect(node, command), limit)
        except Unreachable as error:
            self.unreachable[node] = str(error)
        except asyncio.TimeoutError:
            errors = await self._sessions.pop(node).close() if node in self._sessions else ""
            self.unreachable[node] = f"no answer in {limit:g} s" + (f": {errors}" if errors else "")

    async def _connect(self, node: str, command: AgentCommand) -> Hello:
        def on_loss(why: str) -> None:
            self.unreachable[node] = f"{protocol.LOST} the run: {why}"
            self._tell_loss(node, why)

        self._sessions[node] = Session(node, await self.launcher.connect(node, command), on_loss)
        watcher = asyncio.create_task(self._watch_start(node))
        try:
            reply = await self._sessions[node].hello()
        finally:
            watcher.cancel()
        if not reply.ok:
            raise Unreachable(reply.message)
        try:
            return msgspec.convert(reply.value, Hello)
        except msgspec.ValidationError as error:
            raise Unreachable(f"its agent's greeting was damaged: {error}") from None

    async def _watch_start(self, node: str) -> None:
        if why := await self.launcher.watch_start(node):
            self._tell_loss(node, why)
            self.give_up(node, f"{protocol.LOST} the start: {why}")

    def _tell_loss(self, node: str, why: str) -> None:
        self.launcher.lost.add(node)
        if len(self.launcher.lost) <= MAX_LOSSES_TOLD:
            self.tell(f"{node} was lost: {why}")

    async def _keep_alive(self) -> None:
        for seconds in itertools.count(protocol.ALIVE_SECONDS, protocol.ALIVE_SECONDS):
            await asyncio.sleep(protocol.ALIVE_SECONDS)
            for session in self._sessions.values():
                session.tick()
                if seconds % protocol.HEARTBEAT_SECONDS == 0:
                    session.heartbeat()

    async def _close(self) -> None:
        try:
            await asyncio.gather(*(session.close() for session in self._sessions.values()))
        finally:
            await self.launcher.close()


@contextlib.asynccontextmanager
async def start_agents(
    launcher: Launcher, progress: Progress | None = None, operations: Iterable[str] | None = None
) -> AsyncIterator[Agents]:
    """Starts agents that can do `operations`, by default all, and ends them however the block is left."""
    allow_open_files(4 * len(launcher.nodes) + 256)
    agents = Agents(launcher, progress or Progress())
    keep_alive = asyncio.create_task(agents._keep_alive())
    with clean_up_before_termination():
        try:
            command = agent_command(
                launcher.options, operations, launcher.frame_bytes, launcher.name_variable, launcher.enters_container
            )
            await agents._start(command)
            yield agents
        finally:
            keep_alive.cancel()
            await agents._close()


def agent_function(operation: str) -> Any:
    """The function that `module.function` names, or None."""
    module, _, name = operation.partition(".")
    return getattr(importlib.import_module(f"ddpdoctor.agent.{module}"), name, None)


@functools.cache
def answer_type(operation: str) -> Any:
    return get_type_hints(agent_function(operation)).get("return", Any)


def declared_child(operation: str) -> tuple[str | None, dict[str, str]]:
    """The child process and its variables that the operation declares with `in_child`."""
    function = agent_function(operation)
    return getattr(function, "child", None), getattr(function, "env", {})


def run_to_end(work: Coroutine[Any, Any, T]) -> T:
    """Like asyncio.run, but also for a caller that already has a loop, as a notebook does."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, work).result()
    return asyncio.run(work)


def allow_open_files(count: int) -> None:
    """Raises the limit of open files to `count`, as far as that is allowed."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    # Left alone for a few nodes, since a local agent inherits this limit and reports it as the job's.
    if count > 512 and 0 <= soft < count:
        resource.setrlimit(resource.RLIMIT_NOFILE, (count if hard < 0 else min(count, hard), hard))
