"""A short transfer between pairs of nodes. Those that look slow are measured again, beside pairs that do not."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from ddpdoctor.checks.connections import one_for_each
from ddpdoctor.checks.ports.judge_speed import slow_pairs, usual_rate
from ddpdoctor.checks.ports.result import Speed
from ddpdoctor.checks.probe_run import ProbeRun
from ddpdoctor.network.attempts import Attempt

ALL_PAIRS_UP_TO = 16
PEERS_BEYOND = 2
SCREENING = {"size": 1 << 20, "seconds": 0.15}
RECHECK = {"size": 8 << 20, "seconds": 0.25}
RECHECKS = 2
RECHECKS_PER_NODE = 3
MAX_SUSPECTS = 16
CONTROLS = 3


async def measure_speeds(run: ProbeRun) -> list[Speed]:
    network = run.network()
    if any(map(network.busy, network.nodes)):
        return []
    paths = [a for a in network.pairs if a.outcome == "open" and a.address == network.data_address(a.receiver)]
    if len(network.nodes) > ALL_PAIRS_UP_TO:
        paths = _first_of_each_sender(paths, PEERS_BEYOND)
    speeds = {path.pair: Speed(node=path.sender, peer=path.receiver, megabits=[], usual=[]) for path in paths}
    rates = await _transfer(run, paths, SCREENING)
    usual = usual_rate(rates.values())
    controls = [path for path in paths if rates.get(path.pair, 0) >= usual][:CONTROLS]
    for recheck in range(RECHECKS + 1):
        for pair, rate in rates.items():
            speeds[pair]["megabits"].append(rate)
            speeds[pair]["usual"].append(usual)
        slow = slow_pairs(speeds.values())
        if not slow or recheck == RECHECKS:
            break
        suspects = sorted(
            (path for path in paths if path.pair in slow and path.pair in rates), key=lambda p: rates[p.pair]
        )
        rates = await _transfer(run, _first_of_each_sender(suspects[:MAX_SUSPECTS], RECHECKS_PER_NODE), RECHECK)
        usual = min((await _transfer(run, controls, RECHECK)).values(), default=0)
    return [speed for speed in speeds.values() if speed["megabits"]]


async def _transfer(run: ProbeRun, paths: list[Attempt], limits: dict[str, float]) -> dict[tuple[str, str], float]:
    by_sender = _by_sender(paths)

    def arguments(node: str) -> dict[str, object]:
        return {"token": run.token, "targets": [(path.address, path.port) for path in by_sender[node]], **limits}

    replies = await run.agents.call_all(
        "speed.measure", arguments, nodes=by_sender, check=lambda node, rates: one_for_each(by_sender[node], rates)
    )
    return {
        path.pair: rate
        for node, reply in replies.items()
        if reply.ok
        for path, rate in zip(by_sender[node], reply.value, strict=True)
        if rate is not None
    }


def _first_of_each_sender(paths: list[Attempt], count: int) -> list[Attempt]:
    return [path for own in _by_sender(paths).values() for path in own[:count]]


def _by_sender(paths: Iterable[Attempt]) -> dict[str, list[Attempt]]:
    by_sender = defaultdict(list)
    for path in paths:
        by_sender[path.sender].append(path)
    return by_sender
