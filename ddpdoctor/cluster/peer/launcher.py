"""Peer mode as a launcher: the nodes start their own agents, and the leader reaches them over its connections."""

from __future__ import annotations

import asyncio
import contextlib
import os
from collections.abc import Collection, Sequence
from dataclasses import replace

from ddpdoctor.agent.protocol import Measurements
from ddpdoctor.cluster.agents import Agents
from ddpdoctor.cluster.command import AgentCommand
from ddpdoctor.cluster.launchers.base import Followed, Launcher, Link
from ddpdoctor.cluster.launchers.process import GRACE_SECONDS, ProcessLink
from ddpdoctor.cluster.options import NodeOptions
from ddpdoctor.cluster.peer import wire
from ddpdoctor.cluster.peer.config import HOW_TO_CONFIGURE, RendezvousConfig, find_config
from ddpdoctor.cluster.peer.joined import Follower
from ddpdoctor.cluster.peer.rendezvous import Outcome, Rendezvous
from ddpdoctor.cluster.peer.status import print_status
from ddpdoctor.cluster.peer.threads import BackgroundLoop
from ddpdoctor.cluster.progress import Progress
from ddpdoctor.model import EXIT_STATUS, Report
from ddpdoctor.model.errors import InputError
from ddpdoctor.network.peer_record import Member, PeerRecords

TITLES_SHOWN = 3


def peer_launcher(
    options: NodeOptions, hosts: Sequence[str] | None, purpose: str, allowed: Collection[str], ports: Sequence[int]
) -> PeerLauncher | None:
    """None if peer mode was not asked for, and no launcher's variables are set."""
    config = find_config(options, os.environ, hosts or ())
    if config is None and options.launcher == "peer":
        raise InputError(f"peer mode found no launcher's variables: {HOW_TO_CONFIGURE}")
    return PeerLauncher(replace(config, named_ports=tuple(ports)), options, purpose, allowed) if config else None


def headlines(report: Report) -> list[str]:
    findings = [finding for finding in report.findings if finding.severity != "info"][:TITLES_SHOWN]
    return [f"{each.severity} {each.cause} ({each.confidence}): {each.title}"[:2000] for each in findings]


class PeerLauncher(Launcher):
    name = "peer"
    inside_job = True
    fan_out = 65536

    def __init__(self, config: RendezvousConfig, options: NodeOptions, purpose: str, allowed: Collection[str]) -> None:
        super().__init__([], options)
        self.master_addr, self.master_port = config.master_addr, config.master_port
        self._purpose, self._allowed = purpose, allowed
        self.wait = options.timeout
        self.outcome: Outcome = "alone"
        self._config = config
        self._followers: dict[str, Follower | None] = {}

    def follow(self) -> Followed | None:
        self._background = BackgroundLoop()
        self._background.submit(self._run_rendezvous()).result()
        rendezvous = self._rendezvous
        if self.outcome == "led":
            return None
        self.nodes = [rendezvous.me["name"]]
        if self.outcome == "unchecked":
            print_status(rendezvous.why_unchecked)
            return Followed(0)
        if rendezvous.end is None:
            return Followed(None, self.rendezvous_measurements(), quiet=not self._config.checked)
        if not self._config.checked:
            return Followed(rendezvous.end.status)
        for title in rendezvous.end.titles:
            print_status(title)
        if self._purpose != "run" or rendezvous.end.status:
            print_status(f"the report is on {rendezvous.leader_name}")
        return Followed(rendezvous.end.status, self.rendezvous_measurements(), quiet=True)

    async def connect(self, node: str, command: AgentCommand) -> Link:
        follower = self._followers[node]
        if follower is None:
            return await ProcessLink.start(command.argv, command.startup_input)
        self._background.soon(lambda: follower.channel.send(self._start))
        return _FollowerLink(follower, self._background)

    async def facts(self) -> PeerRecords:
        return self._records()

    def conclude(self, report: Report) -> None:
        self.finish(EXIT_STATUS[report.verdict], headlines(report))

    def finish(self, status: int, lines: list[str]) -> None:
        if self.outcome == "led":
            self._background.submit(self._rendezvous.leader.finish(wire.End(status, lines))).result()

    @property
    def members(self) -> list[Member]:
        return self._rendezvous.leader.members

    @property
    def shares_store(self) -> bool:
        """Jobs with a c10d rendezvous may share one store, which is there already or a neighbour is about to open."""
        leader, search = self._rendezvous.leader, self._rendezvous.search
        return self._config.rank is None and (search.store_since is not None or leader.has_neighbour)

    def count_connected(self) -> int:
        return 1 + sum(not follower.gone.is_set() for follower in self._rendezvous.leader.followers)

    async def _run_rendezvous(self) -> None:
        rendezvous = self._rendezvous = Rendezvous(self._config, self.options, self._purpose, self._allowed, self.wait)
        self.outcome = await rendezvous.run()
        if self.outcome != "led":
            return
        self._followers = rendezvous.leader.name_nodes_to_check()
        self.nodes = list(self._followers)
        if address := rendezvous.leader.common_address():
            self.options = replace(self.options, master_addr=address)
        members = rendezvous.leader.members
        hosts = {host for each in members for host in (each["name"], *each["host_names"], *each["addresses"])}
        self._start = wire.Start(sorted(hosts | {self._config.master_addr, *rendezvous.search.addresses}))
        self.spare_master_port = self._config.under_torchrun or self.shares_store

    def _records(self) -> PeerRecords:
        return PeerRecords(views=[self._rendezvous.record(self.outcome)])

    def rendezvous_measurements(self) -> Measurements:
        """What a node that did not lead can report or save: no checks, only the record of the rendezvous."""
        measurements = Agents(self, Progress()).measurements("probe")
        measurements["settings"] = {
            "checks": [],
            "ports": [],
            "env": [],
            "master_addr": self._config.master_addr,
            "master_addr_given": True,
            "master_port": self._config.master_port,
            "master_port_given": True,
        }
        measurements["results"][self.name] = self._records()
        return measurements


class _FollowerLink:
    def __init__(self, follower: Follower, background: BackgroundLoop) -> None:
        self._follower, self._background = follower, background

    def send(self, line: bytes) -> None:
        self._background.soon(lambda: self._follower.channel.send(wire.Line(line)))

    async def receive(self) -> bytes:
        return await asyncio.wrap_future(self._background.submit(self._follower.lines.get()))

    async def close(self) -> str:
        return await asyncio.wrap_future(self._background.submit(self._stop()))

    async def _stop(self) -> str:
        self._follower.channel.send(wire.Stop())
        with contextlib.suppress(asyncio.TimeoutError):
            await asyncio.wait_for(self._follower.stopped.wait(), 3 * GRACE_SECONDS)
        return self._follower.last_errors
