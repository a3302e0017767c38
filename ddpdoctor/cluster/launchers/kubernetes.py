"""One `kubectl exec` into each running pod of a job, and what the API server knows of them all."""

from __future__ import annotations

import asyncio
import os
import re
import time
from collections import Counter
from typing import Any

import msgspec

from ddpdoctor.analyze.kubernetes import KubernetesFacts
from ddpdoctor.analyze.pods.jobs import is_training_pod, replaced_pods
from ddpdoctor.cluster.command import AgentCommand
from ddpdoctor.cluster.launchers.base import Launcher, Link, Unreachable
from ddpdoctor.cluster.launchers.kubectl import Kubectl
from ddpdoctor.cluster.launchers.process import ProcessLink
from ddpdoctor.cluster.options import NodeOptions
from ddpdoctor.cluster.tools import ToolFailed
from ddpdoctor.model.errors import InputError
from ddpdoctor.model.text import count, natural_key
from ddpdoctor.read.pods.items import Pod
from ddpdoctor.read.pods.objects import EventObject, PodObject, to_pod

MAX_PODS = 128  # each costs a kubectl that lives as long as the run
MAX_LOGS = 64
LOGS_AT_ONCE = 8
KEPT_LOG_CHARACTERS = 256 << 10
ONE_GO_THREAD = {"GOMAXPROCS": "1"}  # or each kubectl has threads and heaps for every core

# In torchrun's order of precedence.
_MASTER_SETTINGS = ("rdzv_endpoint", "PET_RDZV_ENDPOINT", "master_addr", "PET_MASTER_ADDR", "MASTER_ADDR")
_PORT_SETTINGS = ("master_port", "PET_MASTER_PORT", "MASTER_PORT")
_MASTER_FLAG = re.compile(r"""--(rdzv[-_]endpoint|master[-_]addr|master[-_]port)[= ]+["']?([^\s"']+)""")
_REFERENCE = re.compile(r"\$[({]?(\w+)[)}]?")
_ENDPOINT = re.compile(r"(\[[0-9a-fA-F:]+\]|[A-Za-z0-9][\w.-]{0,252})(?::(.*))?", re.ASCII)
C10D_PORT = 29400


class KubernetesLauncher(Launcher):
    name = "kubernetes"
    inside_job = True
    fan_out = 8  # kubectl needs most of its memory and CPU as it starts

    def __init__(self, options: NodeOptions) -> None:
        self._kubectl = Kubectl(options)
        listed = {pod["metadata"]["name"]: pod for pod in self._kubectl.find_pods()}
        self._listed_at = time.time()
        self._objects = [_trimmed(pod, options.container) for pod in listed.values()]
        self._pods = {pod.name: pod for pod in _members([to_pod(each, "kubectl") for each in self._objects])}
        self._notes: list[str] = []
        self._events = self._own_events()
        limit = options.max_pods or MAX_PODS
        super().__init__(choose_pods(list(self._pods.values()), limit), options)
        if left_out := len(self._pods) - len(self.nodes):
            self.spare_master_port = True  # a worker that nobody looked at may be waiting for it
            self.gaps.append(
                f"{count(left_out, 'running pod')} of {len(self._pods):,} not entered: each takes a kubectl, and the "
                f"limit is {limit:,}. Raise --max-pods, or use peer mode."
            )
        last = list(self._pods.values())[-1]  # a master may call itself localhost
        self._set_master(*declared_master(listed[last.name], last.main.name))

    async def connect(self, node: str, command: AgentCommand) -> Link:
        pod = self._pods[node]
        if not _is_running(pod):
            raise Unreachable(f"its container is not running: {pod.headline}")
        argv = [*self._kubectl.argv, "exec", "--stdin", f"--container={pod.main.name}", node, "--", *command.argv]
        return await ProcessLink.start(argv, command.startup_input, os.environ | ONE_GO_THREAD)

    async def facts(self) -> KubernetesFacts:
        logs = await self._logs()
        return KubernetesFacts(
            job=(self.options.job or "").rpartition("/")[2] or self.options.selector or "",
            time=self._listed_at,
            pods=msgspec.to_builtins(self._objects),
            events=msgspec.to_builtins(self._events),
            logs=logs,
            notes=list(dict.fromkeys(self._notes)),
        )

    def _set_master(self, address: str | None, port: int | None) -> None:
        self.master_port = port
        first = self._pods[self.nodes[0]]
        running = next((pod for pod in self._pods.values() if _is_running(pod)), None)
        label = (address or "").partition(".")[0]
        named = (pod for pod in self._pods.values() if label and f"{pod.name}-".startswith(f"{label}-"))
        master = next(named, None) or next((pod for pod in self._pods.values() if pod.address == address), None)
        if master is not None and not _is_running(master) and running is not None:
            # Its name would not resolve, which is a result of the fault and not a second one.
            self._notes.append(f"The master, {master.name}, is not running, so {running.name} stood in for it.")
            self.master_addr = running.address
        elif address is None and "MASTER_ADDR" not in os.environ | self.options.env:
            self.master_addr = (running or first).address or None  # a pod's name alone does not resolve
        else:
            self.master_addr = address

    def _own_events(self) -> list[EventObject]:
        uids = {pod.metadata.uid for pod in self._objects}
        try:
            events = msgspec.convert(self._kubectl.events(), list[EventObject])
        except (ToolFailed, msgspec.ValidationError) as error:
            self._notes.append(f"The pods' events could not be read: {error}")
            return []
        return [event for event in events if event.involved_object and event.involved_object.uid in uids]

    async def _logs(self) -> dict[str, str]:
        ran = [pod for pod in self._pods.values() if pod.main.state.kind != "waiting" or pod.main.last]
        # Those that ended first are the likeliest to say why.
        ran.sort(key=lambda pod: (pod.main.last or pod.main.state).finished or float("inf"))
        if len(ran) > MAX_LOGS:
            self._notes.append(f"Only the logs of {MAX_LOGS} of {len(ran):,} pods were read, failed ones first.")
        slots = asyncio.Semaphore(LOGS_AT_ONCE)

        async def read(pod: Pod) -> tuple[str, str]:
            async with slots:
                return pod.name, await asyncio.to_thread(self._log, pod)

        return {name: text for name, text in await asyncio.gather(*map(read, ran[:MAX_LOGS])) if text}

    def _log(self, pod: Pod) -> str:
        """With the run before, as one log, so that a failure that a restart has cured is seen as such."""
        runs = [True, False] if pod.main.last and _is_running(pod) else [False]
        text = ""
        for previous in runs:
            try:
                text += self._kubectl.log(pod.name, pod.main.name, previous=previous, is_lost=pod.name in self.lost)[
                    -KEPT_LOG_CHARACTERS:
                ]
            except ToolFailed as error:
                if not any(note.startswith("Some logs") for note in self._notes):
                    self._notes.append(f"Some logs could not be read, such as that of {pod.name}: {error}")
        return text


def choose_pods(pods: list[Pod], limit: int) -> list[str]:
    """All that do not run, and up to `limit` that do, on as many machines as possible."""
    seen: Counter[str] = Counter()

    def position_on_machine(pod: Pod) -> int:
        seen[pod.machine] += 1
        return seen[pod.machine]

    entered = {pod.name for pod in sorted(filter(_is_running, pods), key=position_on_machine)[:limit]}
    return [pod.name for pod in pods if pod.name in entered or not _is_running(pod)]


def declared_master(pod: dict[str, Any], container_name: str) -> tuple[str | None, int | None]:
    """The address and port that the container's variables and command give, where they can be told from its spec."""
    container = next(each for each in pod["spec"]["containers"] if each["name"] == container_name)
    settings: dict[str, str] = {}

    def expanded(text: str) -> str:
        return _REFERENCE.sub(lambda found: settings.get(found[1], found[0])[:300], text[:1000])

    for variable in container.get("env", []):
        settings[variable["name"]] = expanded(variable.get("value", "$"))
    for flag, value in _MASTER_FLAG.findall(" ".join(container.get("command", []) + container.get("args", []))):
        settings[flag.replace("-", "_")] = expanded(value)
    source = next((name for name in _MASTER_SETTINGS if settings.get(name)), "")
    found = _ENDPOINT.fullmatch(settings.get(source, ""))
    port = next((settings[name] for name in _PORT_SETTINGS if name in settings), "")
    if source.lower().endswith("endpoint"):
        port = (found[2] or str(C10D_PORT)) if found else ""
    is_port = re.fullmatch("[1-9][0-9]{0,4}", port) and int(port) <= 65535
    return found[1].strip("[]") if found else None, int(port) if is_port else None


def _trimmed(pod: dict[str, Any], container: str | None) -> PodObject:
    trimmed = msgspec.convert(pod, PodObject)
    names = [each.name for each in trimmed.spec.containers]
    if container is not None and is_training_pod(to_pod(trimmed, "")):
        if container not in names:
            raise InputError(f"the pod {trimmed.metadata.name} has no container {container}, only {', '.join(names)}")
        trimmed.metadata.annotations.default_container = container
    return trimmed


def _members(pods: list[Pod]) -> list[Pod]:
    """The job's nodes, master first: without pods that prepare its data, start it over MPI, or have been replaced."""
    superseded = replaced_pods(pods)
    members = [
        pod for pod in pods if is_training_pod(pod) and pod.name not in superseded and not _is_mpi_launcher(pod)
    ] or pods
    return sorted(members, key=lambda pod: (not re.search("-(master|chief)-0$", pod.name), natural_key(pod.name)))


def _is_mpi_launcher(pod: Pod) -> bool:
    return "launcher" in (pod.labels.get(f"training.kubeflow.org/{key}") for key in ("job-role", "replica-type"))


def _is_running(pod: Pod) -> bool:
    return pod.main.state.kind == "running" and pod.phase == "Running"
