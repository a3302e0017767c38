"""Looks for the leader at the master address, and records why it is not found."""

from __future__ import annotations

import asyncio
import contextlib
import os
import time
from collections.abc import Callable
from dataclasses import dataclass

from ddpdoctor.agent import dial
from ddpdoctor.agent.hostnames import Lookup, resolve
from ddpdoctor.cluster.peer import wire
from ddpdoctor.cluster.peer.config import RendezvousConfig, side_port
from ddpdoctor.cluster.peer.identity import JobIdentity, Weight
from ddpdoctor.cluster.peer.reach import Proof
from ddpdoctor.cluster.peer.threads import in_thread
from ddpdoctor.cluster.peer.torch_release import has_torch_before
from ddpdoctor.model.addresses import address_kind
from ddpdoctor.network.attempts import AttemptRecord, outcome_of
from ddpdoctor.network.peer_record import Member, owns_master_address, to_attempt

MAX_MASTER_ADDRESSES = 4
WATCH_SECONDS = 1.0
ASK_AGAIN_SECONDS = 5  # a leader that turned this node away


@dataclass(frozen=True)
class FoundLeader:
    channel: wire.Channel
    welcome: wire.Welcome
    proof: Proof


class LeaderSearch:
    def __init__(self, config: RendezvousConfig, me: Member, purpose: str, job: JobIdentity, deadline: float) -> None:
        self.lookup: Lookup | None = None
        self.attempts: list[AttemptRecord] = []
        self.obstacle: str | None = None
        self.store_since: float | None = None  # since when a store has been seen on the master port
        self.turned_away: str | None = None  # the obstacle, when another job's leader did that
        self.tried = asyncio.Event()
        self._config, self._me, self._purpose, self._job, self._deadline = config, me, purpose, job, deadline
        self._ask_again_at: dict[bytes, float] = {}

    @property
    def addresses(self) -> list[str]:
        return self.lookup["addresses"][:MAX_MASTER_ADDRESSES] if self.lookup else []

    @property
    def master_is_here(self) -> bool:
        return owns_master_address(self._me, self.lookup) or any(
            address_kind(each) == "loopback" for each in self.addresses
        )

    def describe_wait(self) -> str:
        """Why no leader has been found yet, for the status line."""
        if self.obstacle:
            return self.obstacle
        if self.lookup and self.lookup["error"]:
            return f"the name does not resolve ({self.lookup['error']})"
        if {outcome_of(each) for each in self.attempts} == {"closed"}:
            return "nothing listens there yet" + " (and that address is this very machine)" * self.master_is_here
        outcomes = {each["port"]: to_attempt("", each).result for each in reversed(self.attempts)}
        return "; ".join(f"port {port}: {outcome}" for port, outcome in outcomes.items()) or "no answer yet"

    async def watch(self, may_test_ports: Callable[[], bool]) -> None:
        """Runs until it is cancelled. Names come and go as pods start, so each round looks the master up again."""
        name = self._config.master_addr
        while True:
            self.lookup = (await in_thread(lambda: resolve([name]))).get(name)
            if may_test_ports():
                await self._test_ports()
                self.tried.set()
            await asyncio.sleep(WATCH_SECONDS)

    async def find(self, own_identity: bytes, wanted: Callable[[int], bool]) -> FoundLeader:
        """Joins the first leader of this job that answers, on a port where one is `wanted`."""
        first, *others = self._config.side_ports + [self._config.master_port] * (not self._config.under_torchrun)
        found: asyncio.Future[FoundLeader] = asyncio.get_running_loop().create_future()
        joining = asyncio.Lock()  # a leader may answer on two ports

        async def call(address: str, port: int) -> None:
            with contextlib.suppress(wire.ChannelError), contextlib.ExitStack() as unless_joined:
                channel = await wire.connect(address, port, dial.CONNECT_SECONDS)
                unless_joined.callback(channel.close)
                welcome = await self._greet(channel, port, own_identity)
                async with joining:
                    leader = await self._join(channel, welcome) if welcome and not found.done() else None
                    if leader and not found.done():
                        found.set_result(leader)
                        unless_joined.pop_all()

        async def keep_calling(port: int) -> None:
            started = time.monotonic()
            await asyncio.sleep(0 if port == first else 1)
            while not found.done():
                for address in self.addresses if wanted(port) else []:
                    await call(address, port)
                pause = min(0.05 + (time.monotonic() - started) / 20, 0.5)
                await asyncio.sleep(pause if port in (first, self._config.master_port) else 1)

        callers = [asyncio.create_task(keep_calling(port)) for port in (first, *others)]
        try:
            return await found
        finally:
            for caller in callers:
                caller.cancel()

    def note_turned_away(self, welcome: wire.Welcome, answer: wire.TurnedAway) -> None:
        if answer.timed_out:
            self.obstacle = answer.why
        else:
            self.obstacle = self.turned_away = f"another job has that master, and turned this node away: {answer.why}"
        now = time.monotonic()
        self._ask_again_at = {leader: at for leader, at in self._ask_again_at.items() if at > now}
        self._ask_again_at[welcome.identity] = now + ASK_AGAIN_SECONDS

    async def _greet(self, channel: wire.Channel, port: int, own_identity: bytes) -> wire.Welcome | None:
        """None unless it is a leader to ask for a place."""
        try:
            await channel.open_as_follower(wire.own_secret())
            welcome = await channel.expect(wire.Welcome)
        except wire.WrongSignature:
            self.obstacle = f"ddpdoctor answers there, but its {wire.SECRET_VARIABLE} is not the same as here"
            return None
        if welcome.identity == own_identity:
            return None
        mismatch = self._mismatch(welcome, port)
        self.obstacle = mismatch or self.obstacle
        return None if mismatch else welcome

    async def _join(self, channel: wire.Channel, welcome: wire.Welcome) -> FoundLeader | None:
        now = time.monotonic()
        if now < self._ask_again_at.get(welcome.identity, 0):
            return None
        is_shown = self._job.is_shown_by(welcome.marks, channel.their_salt)
        proof: Proof = "secret" if wire.own_secret() else "identity" if is_shown else "none"
        # The command holds marks, with which a stranger could come back as the job's own leader.
        me = self._me | {"command": None} if proof == "none" else self._me
        channel.send(wire.Join(me, max(0.0, self._deadline - now), self._job.digests(channel.own_salt)))
        answer = wire.Admitted() if welcome.marks is None else await channel.receive(wire.MAX_OPENING_BYTES)
        difference = self._job.compare(welcome.marks, channel.their_salt)
        if isinstance(answer, wire.Admitted) and difference and difference.weight is Weight.DECISIVE:
            answer = wire.TurnedAway(f"its {difference.name} differs")
        if isinstance(answer, wire.TurnedAway):
            self.note_turned_away(welcome, answer)
        if not isinstance(answer, wire.Admitted):
            return None
        self.obstacle = self.turned_away = None
        return FoundLeader(channel, welcome, proof)

    def _mismatch(self, welcome: wire.Welcome, port: int) -> str | None:
        # What answers on the master port itself is the master, even if that port is forwarded to another.
        is_forwarded = port == self._config.master_port and port != side_port(welcome.master_port, {})
        if welcome.master_port != self._config.master_port and not is_forwarded:
            return f"ddpdoctor answers there for another job, whose master port is {welcome.master_port}"
        if welcome.purpose != self._purpose:
            return f"{welcome.name} runs `ddpdoctor {welcome.purpose}`, and this node `ddpdoctor {self._purpose}`"
        return None

    async def _test_ports(self) -> None:
        config = self._config
        targets = [dial.Target(address=each, port=config.master_port, expect="store") for each in self.addresses]
        targets += [dial.Target(address=each, port=config.side_port, expect="anyone") for each in self.addresses]
        dials = await in_thread(lambda: dial.dial(os.urandom(16).hex(), targets))
        fresh = [
            AttemptRecord(
                peer=config.master_addr, address=each["address"], port=each["port"], listening=False, dial=result
            )
            for each, result in zip(targets, dials, strict=True)
        ]
        self.attempts = [self._most_informative(each) for each in fresh]
        seen = any(self._is_store(result) for result in dials)
        self.store_since = (self.store_since or time.monotonic()) if seen else None

    def _most_informative(self, fresh: AttemptRecord) -> AttemptRecord:
        """A kernel sends few ICMP errors a second, so a firewall that rejects soon seems to drop."""
        earlier = [
            each for each in self.attempts if (each["address"], each["port"]) == (fresh["address"], fresh["port"])
        ]
        had_icmp = earlier and "icmp" in earlier[0]["dial"] and outcome_of(fresh) == "dropped"
        return earlier[0] if had_icmp and outcome_of(earlier[0]) == "rejected" else fresh

    def _is_store(self, result: dial.Dial) -> bool:
        """Before torch 2.5 a store only hangs up, and so does a proxy that has nothing behind it yet."""
        hung_up = result.get("stopped") == "greeting" and result.get("error") != "timeout"
        return result.get("stranger") == "store" or (hung_up and (self._config.rank is None or has_torch_before(2, 5)))
