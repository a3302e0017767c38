"""What every launcher provides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Protocol

from ddpdoctor.agent.protocol import Measurements
from ddpdoctor.cluster.command import FRAME_BYTES, AgentCommand
from ddpdoctor.cluster.options import NodeOptions
from ddpdoctor.model import Report


class Unreachable(Exception):
    """No agent can be started on a node. The message says why."""


class Link(Protocol):
    """The input and output of one agent that has been sent its startup input."""

    def send(self, line: bytes) -> None:
        """Never blocks, and does nothing once the agent has gone."""

    async def receive(self) -> bytes:
        """The next line of output, frame or not; empty at the end."""

    async def close(self) -> str:
        """Ends the agent's input, waits briefly, and returns the launcher's last error output."""


@dataclass(frozen=True)
class Followed:
    """How a run ended on a node that did not coordinate it. Measurements, if any, are reported on that node."""

    exit_status: int | None = None
    measurements: Measurements | None = None
    quiet: bool = False  # the measurements are only to be saved


class Launcher(ABC):
    name: str
    inside_job = False  # whether agents get the job's variables, limits and container
    enters_container = False  # whether it puts agents into a container, which lacks the caller's Python
    fan_out = 32  # how many agents may be starting at one time
    spare_master_port = False  # never bind it, and take whoever holds it for the job
    frame_bytes = FRAME_BYTES
    name_variable: str | None = None  # holds each node's name, where all agents read one input

    def __init__(self, nodes: list[str], options: NodeOptions) -> None:
        self.nodes = nodes
        self.options = options
        self.start_timeout = options.timeout
        # The master as the scheduler or launcher gives it. Flags come before this, and MASTER_ADDR after.
        self.master_addr: str | None = None
        self.master_port: int | None = None
        self.gaps: list[str] = []  # why no verdict on these nodes can be `healthy`
        self.lost: set[str] = set()  # the nodes that were lost during the run, which nothing should wait for

    @abstractmethod
    async def connect(self, node: str, command: AgentCommand) -> Link:
        """Starts the node's agent, or raises Unreachable. It is called once for each node, and may be cancelled."""

    async def watch_start(self, node: str) -> str | None:
        """Runs until the agent's hello cancels it. Returns why, if it finds that the node is lost and not just slow."""
        return None

    async def facts(self) -> Any:
        """What the scheduler knows, as JSON data. It is saved among the results, under the launcher's name."""
        return None

    async def close(self) -> None:  # noqa: B027
        """Frees what the nodes share. It is called after every link is closed, on Ctrl-C too."""

    def follow(self) -> Followed | None:
        """Where another process coordinates: serves it until the run is over. None where this one does."""
        return None

    def conclude(self, report: Report) -> None:  # noqa: B027
        """Tells the followers how the run ended."""
