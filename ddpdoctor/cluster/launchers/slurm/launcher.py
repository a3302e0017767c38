"""A job step of our own, beside whatever the Slurm job runs."""

from __future__ import annotations

import asyncio
import os
import shutil
from dataclasses import replace

from ddpdoctor.agent.protocol import SILENCE_SECONDS
from ddpdoctor.analyze.slurm import GpuShare, SlurmFacts
from ddpdoctor.cluster.command import AgentCommand
from ddpdoctor.cluster.launchers.base import Followed, Launcher, Link, Unreachable
from ddpdoctor.cluster.launchers.process import GRACE_SECONDS
from ddpdoctor.cluster.launchers.slurm import containers, jobs
from ddpdoctor.cluster.launchers.slurm.flags import parse_flags, step_environment
from ddpdoctor.cluster.launchers.slurm.requests import Group, groups_in_job, groups_of_idle_nodes
from ddpdoctor.cluster.launchers.slurm.step import FRAME_BYTES, NAME_VARIABLE, Step, Task
from ddpdoctor.cluster.options import NodeOptions
from ddpdoctor.model.errors import InputError

ATTEMPTS = 2  # a step fails as a whole if one node cannot start its task, so it is made again without that node
TIMEOUTS_FOR_A_CONTAINER = 10  # a first import of an image takes minutes
SECONDS_TO_REMOVE_A_CONTAINER = 30
# Not every site confines a step to its devices, and GPUs that Slurm kept back may go to another job at any time.
HIDE_OTHERS_GPUS = '[ -n "$SLURM_STEP_GPUS" ] || export CUDA_VISIBLE_DEVICES='


def own_job() -> str | None:
    """The allocation that this process is in."""
    return os.environ.get("SLURM_JOB_ID") or os.environ.get("SLURM_JOBID") or None


def slurm_launcher(options: NodeOptions, hosts: list[str] | None, purpose: str) -> SlurmLauncher:
    job = options.job or own_job()
    flags = parse_flags(options.srun or (), joins_job=job is not None)
    if not shutil.which("srun"):
        raise InputError("srun is not installed here: run this on a login node, or choose another --launcher")
    if job is None:
        if hosts is None:
            raise InputError("this is not inside a Slurm allocation: name a job with --job ID, or nodes with --hosts")
        return SlurmLauncher(hosts, options, None, flags, purpose)
    allocation = jobs.find_allocation(job, options.timeout, is_own=job == own_job())
    if outside := [host for host in hosts or [] if host not in allocation.nodes]:
        raise InputError(f"Slurm job {job} does not have the node {outside[0]}: run this outside the allocation")
    return SlurmLauncher(hosts or allocation.nodes, options, allocation, flags, purpose)


class SlurmLauncher(Launcher):
    name = "slurm"
    frame_bytes, name_variable = FRAME_BYTES, NAME_VARIABLE

    def __init__(
        self,
        nodes: list[str],
        options: NodeOptions,
        allocation: jobs.SlurmAllocation | None,
        flags: list[str],
        purpose: str,
    ) -> None:
        """Without an allocation, srun asks for one on exactly these nodes."""
        super().__init__(nodes, options)
        self._allocation, self._purpose = allocation, purpose
        self._is_own = allocation is not None and allocation.id == own_job()
        variables = step_environment(os.environ, joins_job=allocation is not None)
        self._flags, self._variables = containers.container_settings(flags, variables, purpose, options.timeout)
        self.enters_container = containers.enters_container(self._flags)
        # srun passes on the caller's variables and limits, which are the job's only if the caller is in the job.
        self.inside_job = self._is_own or self.enters_container
        # From one container, a worker that waits for its store in another cannot be recognised.
        self.spare_master_port = self.enters_container and allocation is not None and not self._is_own
        self.fan_out = len(nodes)
        self._known = jobs.describe_nodes(nodes, options.timeout)
        self._refusals: dict[str, str] = {}
        self._groups = self._plan()
        self._start_seconds = options.timeout * (TIMEOUTS_FOR_A_CONTAINER if self.enters_container else 1)
        self._queue_seconds = 0 if allocation else options.timeout
        steps = ATTEMPTS + max(len(group.requests) for group in self._groups)  # each has its own limit
        self.start_timeout = steps * (self._queue_seconds + self._start_seconds + 10) + options.timeout
        self._steps: list[Step] = []
        self._tasks: dict[str, Task] = {}
        self._failures: dict[str, str] = {}
        self._launches: dict[str, asyncio.Task[None]] = {}
        first = self._known.get(nodes[0])
        if first and first.state["hostname"] != nodes[0] and "MASTER_ADDR" not in os.environ | options.env:
            self.master_addr = first.state["hostname"]  # Slurm's name for a node need not resolve

    def follow(self) -> Followed | None:
        """Under `srun ddpdoctor ...` the first copy checks every node; more would take each other's ports."""
        return Followed(exit_status=0) if self._is_own and _own_rank() not in ("", "0") else None

    async def connect(self, node: str, command: AgentCommand) -> Link:
        """Waits for the node's own step alone, as an agent leaves when it hears nothing while another step starts."""
        for group in self._groups if not self._launches else ():
            self._launches |= dict.fromkeys(group.nodes, asyncio.create_task(self._launch(group, command)))
        await asyncio.shield(self._launches[node])
        if node not in self._tasks:
            raise Unreachable(self._failures[node])
        return self._tasks[node]

    async def watch_start(self, node: str) -> str | None:
        await self._tasks[node].wait_for_silence()
        self._tasks[node].end("lost")  # so that the step does not wait for its answer
        return f"its task gave no sign of life for {SILENCE_SECONDS} s"

    async def facts(self) -> SlurmFacts:
        job = self._allocation.id if self._allocation else None
        facts = SlurmFacts(
            job=job,
            nodes={name: node.state for name, node in self._known.items()},
            is_own_job=self._is_own,
            in_container=self.enters_container,
            gpus={
                node: self._share(node, group) for group in self._groups for node in group.nodes if node in self._tasks
            },
        )
        if self._purpose == "probe" and not self.enters_container and containers.has_pyxis(self.options.timeout):
            variables = os.environ if self._is_own else {}
            facts["pyxis"] = containers.job_container(job, variables, self.options.timeout) if job else {}
        return facts

    async def close(self) -> None:
        for launch in self._launches.values():
            launch.cancel()
        seconds = SECONDS_TO_REMOVE_A_CONTAINER if self.enters_container and not self.lost else GRACE_SECONDS
        await asyncio.gather(*(step.close(seconds) for step in self._steps))

    def _plan(self) -> list[Group]:
        if self._allocation is None:
            known = self._known if self._purpose == "probe" else {}  # hang needs only one CPU of a node
            return groups_of_idle_nodes(self.nodes, known, self._flags, self.options.timeout)
        obstacle = jobs.why_gpus_cannot_be_shared(self._allocation, self.options.timeout, is_own=self._is_own)
        self._refusals = dict.fromkeys(self.nodes, obstacle)
        return groups_in_job(self.nodes, self._allocation, with_gpus=not obstacle)

    def _share(self, node: str, group: Group) -> GpuShare:
        return GpuShare(wanted=group.gpus, given=self._tasks[node].gpus, refusal=self._refusals.get(node, ""))

    async def _launch(self, group: Group, command: AgentCommand, attempts: int = ATTEMPTS) -> None:
        request, *others = group.requests
        shell = f"{HIDE_OTHERS_GPUS}; {command.shell}" if group.gpus else command.shell
        try:
            step = await Step.start(group.nodes, shell, [*request, *self._flags], self._variables)
        except OSError as error:
            self._failures.update(dict.fromkeys(group.nodes, f"cannot run srun: {error.strerror}"))
            return
        self._steps.append(step)
        missing = await step.missing_after(self._queue_seconds + self._start_seconds)
        if step.refusal and others:
            self._refusals.update(dict.fromkeys(group.nodes, step.refusal))
            # One wait in the queue for the GPUs is enough.
            await self._launch(replace(group, requests=others[-1:] if step.was_queued else others), command, attempts)
            return
        self._failures.update({node: self._why_not_started(step, node) for node in group.nodes})
        if step.can_go_on:
            step.start_agents(command.startup_input, self.options.timeout)
            self._tasks.update({node: task for node, task in step.tasks.items() if task.started})
            return
        bad = set(step.failed_to_launch or missing)
        rest = [node for node in group.nodes if node not in bad]
        await step.close()
        if rest and attempts > 1:
            await self._launch(replace(group, nodes=rest), command, attempts - 1)

    def _why_not_started(self, step: Step, node: str) -> str:
        task = step.tasks[node]
        if task.started:
            return "srun could not start a step, because of other nodes"
        what = "no container" if self.enters_container else "no task"
        silence = ": ".join([f"srun started {what} there in {self._start_seconds:g} s", *list(step.errors)[-1:]])
        in_container = containers.container_failure(step.output_before_start(node))
        return step.failed_to_launch.get(node) or in_container or step.refusal or task.end_reason or silence


def _own_rank() -> str:
    """Which copy this is, by the innermost launcher that may have started several."""
    names = ["RANK"] if "TORCHELASTIC_RUN_ID" in os.environ else ["OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"]
    return next((os.environ[name] for name in names if name in os.environ), "")
