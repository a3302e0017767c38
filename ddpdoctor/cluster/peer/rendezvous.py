"""One node's part in the rendezvous: it leads, follows, or times out."""

from __future__ import annotations

import asyncio
import os
import time
from collections import deque
from collections.abc import Collection
from typing import Literal

from ddpdoctor.agent.hostnames import own_name
from ddpdoctor.cluster.options import NodeOptions
from ddpdoctor.cluster.peer import wire
from ddpdoctor.cluster.peer.budget import Budget
from ddpdoctor.cluster.peer.config import PORT_VARIABLE, RendezvousConfig
from ddpdoctor.cluster.peer.follower import AgentRelay, Overworked
from ddpdoctor.cluster.peer.identity import JobIdentity
from ddpdoctor.cluster.peer.leader import LAST_CALL_SECONDS, Leader
from ddpdoctor.cluster.peer.reach import Reach
from ddpdoctor.cluster.peer.search import FoundLeader, LeaderSearch
from ddpdoctor.cluster.peer.status import print_status
from ddpdoctor.cluster.peer.threads import in_thread
from ddpdoctor.network.peer_record import PeerRecord, owns_master_address

# "unchecked": `run` starts its command without the others, since a further wait could keep the job from working.
Outcome = Literal["led", "followed", "alone", "unchecked"]

POLL_SECONDS = 0.02
GRACE_SECONDS = 5  # how long a state must last before a node acts on it
ELASTIC_LAST_CALL_SECONDS = 1  # torchrun makes a last call of its own
QUIET_SECONDS = 2
REMINDER_SECONDS = 30
# A launcher sends its SYN again after 1, 3 and 7 s at the latest. A health check or a port scan gives up sooner.
KNOCKS, KNOCKING_SECONDS = 4, 10
# For how long a leader can keep a follower: beyond the follower's own wait, and then at the checks.
OVERTIME_SECONDS = 30
WORK_SECONDS, RUN_WORK_SECONDS = 3600, 300
MAX_LEADERS_PORTS = 128  # of --ports, where only the leader was given that
RUN_AGENT_STARTS = 3  # for leaders that are restarted. The other commands start one agent


class Rendezvous:
    def __init__(
        self, config: RendezvousConfig, options: NodeOptions, purpose: str, allowed: Collection[str], wait: float
    ) -> None:
        self.me = config.member()
        self.end: wire.End | None = None
        self.leader_name: str | None = None
        self.why_unchecked = ""
        self._config, self._options, self._purpose, self._allowed = config, options, purpose, allowed
        self._started, self._started_at = time.monotonic(), time.time()
        # A launcher ends all of a node's processes with the first to fail, and one of them has a report to print.
        self._deadline = self._started + wait + (0 if config.checked else GRACE_SECONDS)
        self._job = JobIdentity(config, os.environ)
        self.leader = Leader(config, self.me, purpose, self._job)
        self.search = LeaderSearch(config, self.me, purpose, self._job, self._deadline)
        self._waited = 0.0
        self._portless_since: float | None = None
        self._ignored_packets = 0
        self._knocks: deque[float] = deque(maxlen=KNOCKS)
        self._following = False
        self._agent_starts = 0
        self._lost_leader: tuple[str, str] | None = None  # its name, and the obstacle that says so
        self._shown, self._shown_at = "", self._started

    async def run(self) -> Outcome:
        watch = asyncio.create_task(self.search.watch(self._may_test_ports))
        try:
            if self._config.checked:
                self.me["host_names"].append((await in_thread(own_name))["fqdn"])
            while (outcome := await self._try_once()) is None:
                await asyncio.sleep(GRACE_SECONDS / 10)
            return outcome
        finally:
            watch.cancel()
            self._waited = time.monotonic() - self._started

    def record(self, outcome: Outcome) -> PeerRecord:
        led = outcome == "led"
        lost_leader, loss = self._lost_leader or (None, None)
        return PeerRecord(
            me=self.me,
            purpose=self._purpose,
            role="alone" if outcome == "unchecked" else outcome,
            started=self._started_at,
            waited=round(self._waited, 1),
            roll=list(self._config.expected_hosts),
            members=self.leader.members if led else [],
            ports=list(self.leader.servers) if led else [],
            turned_away=self.leader.rejected if led else [],
            lookup=self.search.lookup,
            attempts=self.search.attempts if outcome == "alone" or (led and not self.search.master_is_here) else [],
            obstacle=self.search.obstacle if outcome == "alone" else None,
            leader=self.leader_name if outcome == "followed" else None,
            strays=list(self.leader.strays.values()) if led else [],
            is_stray=self.search.turned_away is not None and self.search.turned_away == self.search.obstacle,
            lost=self.leader.still_lost() if led else {},
            lost_leader=lost_leader if outcome == "alone" and loss == self.search.obstacle else None,
        )

    async def _try_once(self) -> Outcome | None:
        """A node that leads still looks for another leader at the master address, so that two nodes 0 meet."""
        self.leader = Leader(self._config, self.me, self._purpose, self._job)
        leading = asyncio.create_task(self._lead())
        finding = asyncio.create_task(self.search.find(self.leader.identity, self._wants_a_leader))
        timing_out = asyncio.create_task(self._time_out())
        done, pending = await asyncio.wait([leading, finding, timing_out], return_when=asyncio.FIRST_COMPLETED)
        for task in pending:
            task.cancel()
        if leading in done:
            leading.result()
            if finding in done:
                finding.result().channel.close()
            return "led"
        if finding not in done and timing_out.result() == "unchecked":
            self.leader.stop_listening()
            await self.leader.finish(wire.End(0, [self.why_unchecked]))
        self.leader.close()
        return await self._follow(finding.result()) if finding in done else timing_out.result()

    async def _lead(self) -> None:
        while not self._should_lead():
            await asyncio.sleep(POLL_SECONDS)
        await self.leader.listen()
        while not self.leader.servers:
            self._portless_since = self._portless_since or time.monotonic()
            port = self._config.side_port
            self.search.obstacle = f"port {port} is taken on this node; set {PORT_VARIABLE} to a free one on all nodes"
            await asyncio.sleep(1)
            await self.leader.listen()
        self._portless_since = None
        last_call = ELASTIC_LAST_CALL_SECONDS if self._purpose == "run" else LAST_CALL_SECONDS
        await self.leader.wait(self._deadline, last_call, self._show_leaders_status)
        self.leader.stop_listening()

    def _should_lead(self) -> bool:
        config = self._config
        if config.rank is None:
            return config.is_host if config.is_host is not None else self.search.master_is_here or config.max_size == 1
        # With no node 0 at the master address, the node that is there leads instead, to report what is wrong.
        is_late = time.monotonic() > self._started + GRACE_SECONDS
        return config.rank == 0 or (config.checked and is_late and owns_master_address(self.me, self.search.lookup))

    def _wants_a_leader(self, port: int) -> bool:
        """Of two leaders on one machine, the one with the later port looks for the other."""
        ports = [*self._config.side_ports, self._config.master_port]
        own = next((number for number, each in enumerate(ports) if each in self.leader.servers), len(ports))
        return ports.index(port) < own or not self.search.master_is_here

    def _may_test_ports(self) -> bool:
        """Whether to test the master's ports. A live job's store may log each caller, so it is spared at first."""
        beside_a_job = self._config.under_torchrun or self._purpose == "hang"
        if self._following or (beside_a_job and time.monotonic() < self._started + QUIET_SECONDS):
            return False
        return self._config.rank != 0 or not self.search.master_is_here

    async def _time_out(self) -> Outcome:
        """Shows the status while there is no leader, until the deadline. Once this node leads, `Leader` keeps that."""
        while True:
            now, leads = time.monotonic(), bool(self.leader.servers)
            if leads and self.search.turned_away and self.search.master_is_here:
                self.leader.leave_master_port()
            if self._purpose == "run" and self.leader.is_admitting and (why := self._why_wait_no_longer(now, leads)):
                self.why_unchecked = f"the job is started unchecked: {why}"
                return "unchecked"
            if not leads and now > self._deadline and (self.search.tried.is_set() or now > self._deadline + 15):
                return "alone"
            if not leads and self.search.tried.is_set():
                self._show_status(
                    f"waiting for the master at {self._config.master_addr}: {self.search.describe_wait()}"
                )
            await asyncio.sleep(5 * POLL_SECONDS)

    def _why_wait_no_longer(self, now: float, leads: bool) -> str | None:
        """Signs that some of the job's launchers do not, or cannot, meet through `run`."""
        store_since, is_static = self.search.store_since, self._config.rank is not None
        # Under c10d the job's other nodes may have joined that store. A static store serves only its own job.
        is_others = is_static and (
            self.search.turned_away or (leads and self._config.rank == 0 and not self._config.elastic)
        )
        if store_since is not None and now > store_since + GRACE_SECONDS and not is_others:
            return "a store already answers at the master address"
        if self._portless_since is not None and now > self._portless_since + GRACE_SECONDS:
            return self.search.obstacle
        if self._is_knocked_at(now):
            return f"a launcher that does not use `ddpdoctor run` keeps calling port {self._config.master_port}"
        return None

    def _is_knocked_at(self, now: float) -> bool:
        listener = self.leader.servers.get(self._config.master_port)
        before, self._ignored_packets = self._ignored_packets, wire.count_ignored(listener) if listener else 0
        if self._ignored_packets > before and (not self._knocks or now > self._knocks[-1] + 0.7):
            self._knocks.append(now)
        return len(self._knocks) == KNOCKS and now < self._knocks[0] + KNOCKING_SECONDS

    async def _follow(self, leader: FoundLeader) -> Outcome | None:
        config, welcome = self._config, leader.welcome
        named = [*self.search.addresses, *self.me["addresses"], *config.expected_hosts]
        leaders_ports = 1 + MAX_LEADERS_PORTS * (self._purpose == "probe" and not config.named_ports)
        reach = Reach(leader.proof, named, {config.master_port, *config.named_ports}, config.max_size, leaders_ports)
        hosts = {config.master_addr, *self.search.addresses}
        relay = AgentRelay(leader.channel, self._options, self._allowed, hosts, reach, Budget(config.max_size))
        work_seconds = RUN_WORK_SECONDS if self._purpose == "run" else WORK_SECONDS
        # A node's further processes are not started, and only wait for the result.
        deadline = self._deadline + OVERTIME_SECONDS + (0 if config.checked else work_seconds)
        self._following = True
        try:
            last = await relay.serve(deadline, work_seconds, self._show_status)
        except Overworked as error:
            self.search.obstacle = f"gave up on {welcome.name}, which led the run: {error}"
            return self._after_leaving(relay.started, is_worth_waiting=False)
        except wire.ChannelError as error:
            self.search.obstacle = f"lost {welcome.name}, which led the run: {error}"
            self._lost_leader = welcome.name, self.search.obstacle
            return self._after_leaving(relay.started)
        finally:
            self._following = False
        if isinstance(last, wire.TurnedAway):
            self.search.note_turned_away(welcome, last)
            return self._after_leaving(relay.started)
        self.end, self.leader_name = last, welcome.name
        return "followed"

    def _after_leaving(self, has_worked: bool, *, is_worth_waiting: bool = True) -> Outcome | None:
        """None to look for a leader again: a master that is restarted can still be waited for."""
        self._agent_starts += has_worked
        if self._purpose == "run" and has_worked:
            if self._agent_starts >= RUN_AGENT_STARTS or not is_worth_waiting:
                self.why_unchecked = f"the job is started unchecked: {self.search.obstacle}"
                return "unchecked"
        elif has_worked:
            return "alone"
        return None if time.monotonic() < self._deadline else "alone"

    def _show_leaders_status(self, text: str) -> None:
        self._show_status(f"{text}; {self.search.turned_away}" if self.search.turned_away else text)

    def _show_status(self, text: str) -> None:
        now = time.monotonic()
        pause = REMINDER_SECONDS if text == self._shown else QUIET_SECONDS / (2 if self._shown else 1)
        if now < self._shown_at + pause:
            return
        self._shown, self._shown_at = text, now
        if self._config.checked:
            print_status(f"{text} ({max(0.0, self._deadline - now):.0f} s left)")
