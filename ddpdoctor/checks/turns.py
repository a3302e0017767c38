"""Takes turns with another probe of the same nodes, at what only one can use: named ports, GPUs and RDMA ports."""

from __future__ import annotations

import asyncio
import random
import time
from collections.abc import Awaitable, Callable

from ddpdoctor.checks.probe_run import ProbeRun
from ddpdoctor.model.text import name_nodes

FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.1, 2.0
TELL_AFTER_SECONDS = 3
TIMEOUTS_FOR_GPUS = 5  # as long as another probe may search for a setting of NCCL's


async def wait_for_turn(
    run: ProbeRun, take: Callable[[], Awaitable[list[str]]], give_back: Callable[[], Awaitable[object]], seconds: float
) -> list[str]:
    """`take` claims what it can, and returns the nodes where another probe was first. So does this, after `seconds`.

    Two probes that each got some nodes would wait for each other, so each gives all back and pauses at random.
    """
    started, pause, has_told = time.monotonic(), FIRST_PAUSE_SECONDS, False
    while (taken := await take()) and time.monotonic() < started + seconds:
        await give_back()
        if not has_told and time.monotonic() > started + TELL_AFTER_SECONDS:
            run.agents.tell(f"waiting for another probe on {name_nodes(taken)}")
            has_told = True
        await asyncio.sleep(random.uniform(pause / 2, pause))
        pause = min(2 * pause, LONGEST_PAUSE_SECONDS)
    return taken


async def wait_for_gpus(run: ProbeRun) -> str | None:
    """Why the GPUs and RDMA ports cannot be checked, if so. Another probe's work would look like a job's, or slow."""
    surveys = run.network().surveys
    equipped = [
        node for node in run.agents.nodes if node in surveys and (surveys[node]["gpus"] or surveys[node]["rdma"])
    ]
    nodes = {surveys[node]["machine"]: node for node in equipped}.values()  # one machine may have two names

    async def take() -> list[str]:
        replies = await run.agents.call_all("other_probes.take_turn", nodes=nodes)
        return [node for node, reply in replies.items() if reply.value is False]

    async def give_back() -> None:
        await run.agents.call_all("other_probes.yield_turn", nodes=nodes)

    if not (taken := await wait_for_turn(run, take, give_back, TIMEOUTS_FOR_GPUS * run.agents.timeout)):
        return None
    await give_back()
    why = f"another probe is at work on {name_nodes(taken)}"
    run.measurements["gaps"].append(f"The GPUs and RDMA ports were not checked: {why}. Probe again when it has ended.")
    return why
