"""Finds one running job on the nodes and watches it. Nothing is judged here."""

from __future__ import annotations

import asyncio
import os
import re
import shutil
import sys
from collections import defaultdict
from dataclasses import dataclass, replace

from ddpdoctor.agent.hang_jobs import Found, ProcessTree
from ddpdoctor.agent.hang_records import ANSWER_SECONDS
from ddpdoctor.agent.hang_stacks import PY_SPY_VARIABLE
from ddpdoctor.agent.hang_watch import Watch
from ddpdoctor.agent.protocol import Measurements
from ddpdoctor.checks.connections import one_for_each
from ddpdoctor.checks.hang.grouping import LiveJob, group_jobs
from ddpdoctor.checks.hang.records import to_save
from ddpdoctor.checks.hang.result import HangResult
from ddpdoctor.checks.probe_run import ProbeRun, start_run
from ddpdoctor.checks.registry import HANG_OPERATIONS
from ddpdoctor.cluster.agents import Agents
from ddpdoctor.cluster.launchers.base import Launcher
from ddpdoctor.cluster.options import NodeOptions
from ddpdoctor.cluster.progress import Progress
from ddpdoctor.cluster.session import Reply
from ddpdoctor.model.errors import InputError
from ddpdoctor.model.text import count, name_nodes

MAX_WATCH_SECONDS = 3600
RAS_NODES = 2  # each one's report covers the whole job; the second is in case the first is the stuck one
MAX_SUSPECTS, CONTROL_NODES = 8, 2
DIAL_SECONDS = 1.5


@dataclass(frozen=True)
class HangOptions:
    pid: str | None = None  # PID or NODE:PID
    seconds: float = 5.0

    def __post_init__(self) -> None:
        if self.pid is not None and not re.fullmatch(r"(.+:)?[0-9]{1,9}", self.pid):
            raise InputError(f"--pid takes PID or NODE:PID, not {self.pid!r}")
        if not 1 <= self.seconds <= MAX_WATCH_SECONDS:
            raise InputError(f"--watch must be from 1 to {MAX_WATCH_SECONDS} seconds, not {self.seconds:g}")


def offer_py_spy(options: NodeOptions) -> NodeOptions:
    """Tells the agents where this machine's py-spy is, for nodes that share that path."""
    path = os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()])
    ours = os.environ.get(PY_SPY_VARIABLE) or shutil.which("py-spy", path=path)
    return replace(options, env={PY_SPY_VARIABLE: os.path.abspath(ours)} | options.env) if ours else options


def measure(launcher: Launcher, options: HangOptions, progress: Progress | None = None) -> Measurements:
    return asyncio.run(_measure(launcher, options, progress))


async def _measure(launcher: Launcher, options: HangOptions, progress: Progress | None) -> Measurements:
    async with start_run("hang", launcher, HANG_OPERATIONS, progress) as run:
        run.measurements["settings"] = {"pid": options.pid, "seconds": options.seconds}
        run.measurements["results"].update(await _sample_job(run, options))
    return run.measurements


async def _sample_job(run: ProbeRun, options: HangOptions) -> HangResult:
    agents = run.agents
    with agents.step("find"):
        found: dict[str, Found] = run.values("find", await agents.call_all("hang_jobs.find"))
    job = choose_job(group_jobs(found), options.pid, agents.launcher.options.job)
    with agents.step("watch"):
        watches: dict[str, Watch] = run.values("watch", await _watch(agents, job, options.seconds))
        records = to_save(run.values("watcher", await _ask_watchers(agents, job)))
    with agents.step("connections"):
        reached = await _try_connections(agents, run.token, watches)
    hidden = {node: each["hidden"] for node, each in found.items()}
    addresses = {node: each["addresses"] for node, each in found.items()}
    return HangResult(hidden=hidden, addresses=addresses, watch=watches, reached=reached, records=records)


def choose_job(jobs: list[LiveJob], pid: str | None, slurm_job: str | None = None) -> LiveJob:
    if pid is None:
        chosen = [job for job in jobs if slurm_job and job[0][1]["slurm_job"] == slurm_job] or jobs
    else:
        wanted_node, _, number = pid.rpartition(":")
        chosen = [
            job for job in jobs if any(wanted_node in ("", node) and int(number) in _pids(tree) for node, tree in job)
        ]
        if not chosen:
            others = f". There {'is' if len(jobs) == 1 else 'are'}: {_list_jobs(jobs)}" if jobs else ""
            raise InputError(f"--pid {pid} is no process of a training job that this user can see{others}")
    if len(chosen) > 1:
        raise InputError(f"{len(chosen)} jobs are running; choose one: {_list_jobs(chosen)}")
    return chosen[0] if chosen else []


def _pids(tree: ProcessTree) -> set[int]:
    return {tree["pid"], *(pid for worker in tree["workers"] for pid in (worker["pid"], *worker["helpers"]))}


def _list_jobs(jobs: list[LiveJob]) -> str:
    def describe(job: LiveJob) -> str:
        node, first = job[0]
        ranks = count(sum(len(tree["workers"]) for _, tree in job), "rank")
        port = f", port {first['ports'][0]}" if first["ports"] else ""
        return f"--pid {node}:{first['pid']} ({first['program']}, {ranks} on {name_nodes(n for n, _ in job)}{port})"

    return "; ".join(map(describe, jobs))


def _trees_by_node(job: LiveJob) -> dict[str, list[int]]:
    pids: dict[str, list[int]] = defaultdict(list)
    for node, tree in job:
        pids[node].append(tree["pid"])
    return pids


async def _ask_watchers(agents: Agents, job: LiveJob) -> dict[str, Reply]:
    pids = _trees_by_node(job)
    return await agents.call_all(
        "hang_records.fetch",
        lambda node: {"pids": pids[node]},
        nodes=[node for node in agents.nodes if node in pids],
        timeout=ANSWER_SECONDS + max(agents.timeout, 30),
    )


async def _watch(agents: Agents, job: LiveJob, seconds: float) -> dict[str, Reply]:
    pids = _trees_by_node(job)
    asks_ras = list(pids)[:RAS_NODES]
    return await agents.call_all(
        "hang_watch.watch",
        lambda node: {"pids": pids[node], "seconds": seconds, "ask_ras": node in asks_ras},
        nodes=pids,
        timeout=seconds + max(agents.timeout, 30),
    )


async def _try_connections(agents: Agents, token: str, watches: dict[str, Watch]) -> dict[str, dict[str, bool]]:
    """A stalled connection has two ends. New ones, between agents on ports of their own, show which end is cut off."""
    node_at = {address: node for node, watch in watches.items() for address in watch["addresses"]}
    rows = [(node, row) for node, watch in watches.items() for row in watch["traffic"] or []]
    between = [
        (node, row) for node, row in rows if row["peer"] in node_at and row["peer"] not in watches[node]["addresses"]
    ]
    stalled = [(node, row) for node, row in between if row["unanswered"]]
    if not stalled:
        return {}
    address = {node: row["local"] for node, row in (*between, *stalled)}
    address |= {node_at[row["peer"]]: row["peer"] for _, row in stalled}
    suspects = list(dict.fromkeys(end for node, row in stalled for end in (node, node_at[row["peer"]])))
    nodes = suspects[:MAX_SUSPECTS] + [node for node in address if node not in suspects][:CONTROL_NODES]
    listening = await agents.call_all(
        "echo.listen", lambda node: {"token": token, "node": node, "ports": []}, nodes=nodes
    )
    targets = {
        node: {"address": address[node], "port": reply.value["ephemeral"], "expect": "agent"}
        for node, reply in listening.items()
        if reply.ok
    }
    peers = {node: [peer for peer in targets if peer != node] for node in targets}
    dialled = await agents.call_all(
        "dial.dial",
        lambda node: {"token": token, "targets": [targets[p] for p in peers[node]], "connect_seconds": DIAL_SECONDS},
        nodes=targets,
        check=lambda node, dials: one_for_each(peers[node], dials),
    )
    return {
        node: {peer: "stopped" not in dial for peer, dial in zip(peers[node], reply.value, strict=True)}
        for node, reply in dialled.items()
        if reply.ok
    }
