"""The leader's side: listens, admits followers, and decides when to stop waiting."""

from __future__ import annotations

import asyncio
import contextlib
import os
import sys
import time
from collections import Counter
from collections.abc import Callable

from ddpdoctor.agent import other_probes
from ddpdoctor.agent.jobs import live_jobs
from ddpdoctor.cluster.agents import allow_open_files
from ddpdoctor.cluster.peer import wire
from ddpdoctor.cluster.peer.config import RendezvousConfig
from ddpdoctor.cluster.peer.identity import JOB_VARIABLE, Difference, JobIdentity, Weight
from ddpdoctor.cluster.peer.joined import Follower, is_valid
from ddpdoctor.cluster.peer.status import print_status
from ddpdoctor.cluster.peer.threads import in_thread
from ddpdoctor.model.addresses import address_kind
from ddpdoctor.model.text import name_nodes
from ddpdoctor.network.peer_record import (
    Member,
    Stray,
    describe_size,
    members_conflict,
    name_absent,
    ranks_conflict,
)

POLL_SECONDS = 0.02
PING_SECONDS = 10
LAST_CALL_SECONDS = 5  # for further nodes, once waiting has no other purpose
DOUBT_SECONDS = 15  # for the job's own node, when one that is probably another job's has its place
TELL_SECONDS = 0.5
DISCONNECT_SECONDS = 5
SPARE_CONNECTIONS = 64  # beyond the job's size, for nodes too many and for connections still in their handshake
MAX_REJECTED = 1000
MAX_LOSSES_TOLD = 16


class Leader:
    def __init__(self, config: RendezvousConfig, me: Member, purpose: str, job: JobIdentity) -> None:
        self.identity = os.urandom(16)
        self.followers: list[Follower] = []
        self.rejected: list[str] = []
        self.strays: dict[str, Stray] = {}  # by address
        self.has_neighbour = False  # another job's leader waits on this machine, for the same master port
        self.servers: dict[int, asyncio.Server] = {}
        self._config, self._me, self._purpose, self._job = config, me, purpose, job
        self._handshakes: dict[wire.Channel, None] = {}
        self.is_admitting, self._is_over_for_all = True, False
        self._last_arrival = time.monotonic()
        self._lost: dict[str, str] = {}  # why, by name, for those that went during the wait
        self._told, self._told_at = "", 0.0

    @property
    def members(self) -> list[Member]:
        return [self._me, *(follower.member for follower in self.followers)]

    async def listen(self) -> None:
        """On the side port, and on the master port too, which may be the only one that a firewall lets through."""
        config = self._config
        allow_open_files(2 * (config.max_size + SPARE_CONNECTIONS) + 256)
        for port in config.side_ports:
            await self._listen_on(port)
            if port in self.servers:
                break
        # Node 0's launcher may yet come to this machine without `run`, and would find its port taken.
        is_anothers = config.under_torchrun or (self._purpose == "run" and bool(config.rank))
        if config.master_port not in self.servers and not is_anothers and sys.platform == "linux":
            jobs = await in_thread(live_jobs)
            if not any(config.master_port in job["ports"] or not job["ports"] for job in jobs):
                await self._listen_on(config.master_port)

    def leave_master_port(self) -> None:
        """To a neighbour, whose launcher may need it first."""
        self.has_neighbour = True
        if len(self.servers) > 1 and (server := self.servers.pop(self._config.master_port, None)):
            server.close()

    async def wait(self, deadline: float, last_call: float, show_status: Callable[[str], object]) -> None:
        """Waits until enough nodes have joined or one node times out."""
        while True:
            self._dismiss_impatient()
            if self._is_over(deadline, last_call):
                self._tell("")
                await self._ping_followers()
                if self._is_over(deadline, last_call):
                    return
            else:
                text = self._status()
                if time.monotonic() > self._told_at + TELL_SECONDS:
                    self._tell(text)
                if text:
                    show_status(text)
            await asyncio.sleep(POLL_SECONDS * (1 + len(self.followers) // 64))

    def still_lost(self) -> dict[str, str]:
        """Those that went during the wait, and did not come back. A later loss is the agents' to report."""
        present = {member["name"].rpartition("@")[2] for member in self.members}
        return {name: why for name, why in self._lost.items() if name.rpartition("@")[2] not in present}

    def stop_listening(self) -> None:
        """The master port is free from here on, long before any node starts its job."""
        self.is_admitting = False
        for server in self.servers.values():
            server.close()
        for channel in self._handshakes:
            channel.close()

    def close(self) -> None:
        self._is_over_for_all = True
        self.stop_listening()
        for follower in self.followers:
            follower.channel.close()

    def name_nodes_to_check(self) -> dict[str, Follower | None]:
        """The nodes to check in order of rank, under names that differ. None stands for the leader."""
        nodes = [
            (self._me, None),
            *((follower.member, follower) for follower in self.followers if follower.member["checked"]),
        ]
        nodes.sort(key=lambda node: node[0]["rank"] or 0)
        sharing = Counter(member["name"] for member, _ in nodes)
        for number, (member, _) in enumerate(nodes):
            if sharing[member["name"]] > 1:
                member["name"] = f"{number}@{member['name']}"
        return {member["name"]: follower for member, follower in nodes}

    def common_address(self) -> str | None:
        """Where the followers arrived, if they were given other names for this node than it was."""
        if all(follower.member["master_addr"] == self._me["master_addr"] for follower in self.followers):
            return None
        arrivals = Counter(follower.channel.own_address for follower in self.followers)
        return next((address for address, _ in arrivals.most_common() if address_kind(address) != "loopback"), None)

    async def finish(self, end: wire.End) -> None:
        """Sends the result and closes. Followers disconnect first, which shows that they received it."""
        self._is_over_for_all = True
        self._broadcast(end)
        await _all_set([follower.gone for follower in self.followers], DISCONNECT_SECONDS)
        self.close()

    def _is_over(self, deadline: float, last_call: float) -> bool:
        members, now = self.members, time.monotonic()
        if now >= min([deadline, *(follower.deadline for follower in self.followers if not follower.doubt)]):
            return True
        if self._new_suspects():
            return False
        if len(members) >= max(member["most"] for member in members):
            return True
        if members_conflict(members) and not self._may_still_work():
            return now >= self._last_arrival + LAST_CALL_SECONDS
        return len(members) >= self._config.min_size and now >= self._last_arrival + last_call

    def _may_still_work(self) -> bool:
        """torchrun goes by node 0's size. That is taken for the mistake only once all the others' job is whole."""
        members = self.members
        is_outvoted = all(member["least"] == len(members) for member in members[1:])
        return self._purpose == "run" and not (ranks_conflict(members) or is_outvoted)

    def _new_suspects(self) -> list[Follower]:
        now = time.monotonic()
        return [each for each in self.followers if each.is_suspect and now < each.arrived + DOUBT_SECONDS]

    def _status(self) -> str:
        notes = [self._describe_wait()] if len(self.members) < self._config.min_size else []
        for suspect in self._new_suspects()[:1]:
            assert suspect.doubt
            notes.append(
                f"{suspect.member['name']} may be another job's, as its {suspect.doubt.name} differs, so another "
                f"node has {DOUBT_SECONDS} s to claim its place (one {JOB_VARIABLE} on all nodes spares this wait)"
            )
        own_size = describe_size(self._me)
        if odd := next((member for member in self.members if describe_size(member) != own_size), None):
            notes.append(f"{odd['name']} was given the size {describe_size(odd)}, not {own_size}")
        if notes and self.strays:
            marks = " or ".join(sorted({stray["differs_in"] for stray in self.strays.values()}))
            notes.append(f"turned away {name_nodes(self.strays)}, whose {marks} differs")
        return "; ".join(notes)[:2000]

    def _tell(self, text: str) -> None:
        """Every change, so that what a follower shows in its own time is never out of date."""
        if text != self._told:
            self._told, self._told_at = text, time.monotonic()
            self._broadcast(wire.Waiting(text))

    def _dismiss_impatient(self) -> None:
        """A node that may be another job's gives up alone."""
        now = time.monotonic()
        for follower in self.followers[:]:
            if follower.doubt and now >= follower.deadline:
                why = f"its wait ended first, and its {follower.doubt.name} differs, so the others waited on"
                self._note_stray(follower, follower.doubt, why)
                follower.channel.send(wire.TurnedAway(f"{self._describe_wait()}; {why}"[-2000:], timed_out=True))
                self._drop(follower)

    def _describe_wait(self) -> str:
        absent = name_absent(self.members, list(self._config.expected_hosts))
        return f"{len(self.members)} of {self._config.min_size} are here; waiting for {absent}"

    async def _ping_followers(self) -> None:
        """A node that died silently must neither count as present nor clash with its own replacement."""
        asked = list(self.followers)
        for follower in asked:
            follower.answered.clear()
            follower.channel.send(wire.Ping())
        await _all_set([follower.answered for follower in asked], PING_SECONDS)
        for follower in asked:
            if not follower.answered.is_set():
                self._lose(follower, f"it did not answer for {PING_SECONDS} s")

    async def _listen_on(self, port: int) -> None:
        if port not in self.servers:
            with contextlib.suppress(OSError):
                listener = wire.listen(port, hidden=port == self._config.master_port)
                if self._purpose != "run":  # that keeps the port for its job
                    other_probes.mark(listener)
                self.servers[port] = await asyncio.start_server(self._serve, sock=listener, backlog=4096)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        channel = wire.Channel(reader, writer)
        follower = await self._admit(channel)
        if follower is None:
            channel.close()
            return
        channel.keep_alive()
        await follower.listen()
        self._lose(follower, follower.last_errors)

    async def _admit(self, channel: wire.Channel) -> Follower | None:
        capacity = self._config.max_size + SPARE_CONNECTIONS
        self._handshakes[channel] = None
        if len(self._handshakes) > capacity:  # so that silent connections cannot fill the table
            oldest = next(iter(self._handshakes))
            del self._handshakes[oldest]
            oldest.close()
        try:
            await channel.open_as_leader(wire.own_secret())
            marks = self._job.digests(channel.own_salt)
            channel.send(wire.Welcome(self.identity, self._me["name"], self._purpose, self._config.master_port, marks))
            join = await channel.expect(wire.Join)
        except wire.WrongSignature:
            self.rejected = list(dict.fromkeys([*self.rejected, channel.address]))[:MAX_REJECTED]
            return None
        except wire.ChannelError:
            return None
        finally:
            self._handshakes.pop(channel, None)
        if not (self.is_admitting and len(self.followers) < capacity and is_valid(join.member)):
            return None
        follower = Follower(channel, join, self._job.compare(join.marks, channel.their_salt))
        if not self._make_room(follower):
            return None
        if join.marks is not None:
            channel.send(wire.Admitted())
        self.followers.append(follower)
        self._lost.pop(follower.member["name"], None)
        self._last_arrival = time.monotonic()
        return follower

    def _make_room(self, new: Follower) -> bool:
        """Turns away the newcomer if it is another job's, or else a node in doubt that has its rank."""
        rank = new.member["rank"]
        rivals = [each for each in self.followers if rank is not None and each.member["rank"] == rank]
        taken = f"rank {rank} is taken"
        if new.doubt is None:
            for rival in rivals:
                if rival.doubt:
                    self._turn_away(rival, rival.doubt, taken)
            return True
        if new.doubt.weight is Weight.DECISIVE:
            self._turn_away(new, new.doubt)
        elif rivals or (rank is not None and rank == self._me["rank"]):
            self._turn_away(new, new.doubt, taken)
        elif members_conflict([self._me, new.member]):
            size, own_size = describe_size(new.member), describe_size(self._me)
            self._turn_away(
                new,
                new.doubt,
                f"its size is {size}, not {own_size}" if size != own_size else f"there is no rank {rank}",
            )
        else:
            return True
        return False

    def _turn_away(self, follower: Follower, difference: Difference, misfit: str = "") -> None:
        channel, why = follower.channel, f"its {difference.name} differs" + f", and {misfit}" * bool(misfit)
        self._note_stray(follower, difference, why)
        if channel.is_local and not follower.member["rank"]:
            self.leave_master_port()
        channel.send(wire.TurnedAway(why))
        self._drop(follower)

    def _note_stray(self, follower: Follower, difference: Difference, why: str) -> None:
        address = follower.channel.address
        if len(self.strays) < MAX_REJECTED:
            self.strays[address] = Stray(address=address, differs_in=difference.name, why=why)

    def _lose(self, follower: Follower, why: str) -> None:
        name, is_stray = follower.member["name"], follower.is_suspect and self.is_admitting
        if follower in self.followers and follower.member["checked"] and not (self._is_over_for_all or is_stray):
            # A probe's display of progress tells of an agent that is lost.
            is_told = name in self._lost or (follower.has_agent and self._purpose != "run")
            if len(self._lost) < MAX_LOSSES_TOLD and not is_told:
                print_status(f"lost {name}: {why}")
            if len(self._lost) < MAX_REJECTED:
                self._lost[name] = why
        self._drop(follower)

    def _drop(self, follower: Follower) -> None:
        follower.channel.close()
        if self.is_admitting and follower in self.followers:
            self.followers.remove(follower)

    def _broadcast(self, message: wire.Message) -> None:
        for follower in self.followers:
            follower.channel.send(message)


async def _all_set(events: list[asyncio.Event], seconds: float) -> None:
    async def in_turn() -> None:
        for event in events:
            await event.wait()

    with contextlib.suppress(asyncio.TimeoutError):
        await asyncio.wait_for(in_turn(), seconds)
