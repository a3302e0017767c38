"""The signals of a job that changes as it runs: it gets slower, or uses ever more memory."""

from __future__ import annotations

from collections.abc import Iterator
from statistics import median

from ddpdoctor.checks.watch.host.wording import mebibytes
from ddpdoctor.checks.watch.job import Watcher, who
from ddpdoctor.checks.watch.speed import signals
from ddpdoctor.checks.watch.speed.growth import Growth, HostGrowth, gpu_growth, host_growth
from ddpdoctor.checks.watch.speed.slowdown import find_slowdown
from ddpdoctor.checks.watch.speed.steps import Mean, Window
from ddpdoctor.checks.watch.speed.stragglers import COMPARED_RANKS, MOST
from ddpdoctor.checks.watch.speed.training import Training
from ddpdoctor.model import Signal
from ddpdoctor.model.text import duration, name_nodes, short_duration


def slower(training: Training, window: Window) -> Signal | None:
    steps = training.steps
    if not (found := find_slowdown(steps, window)):
        return None
    was, now = (each.typical(steps.step_seconds) for each in (found.before, window))
    ranks = steps.ranks[:: max(len(steps.ranks) // COMPARED_RANKS, 1)]
    before, after = (
        Mean(*map(median, zip(*(steps.typical(rank, each) for rank in ranks), strict=True)))
        for each in (found.before, window)
    )
    added: dict[signals.Reason, float] = {"input": after.input - before.input, "cores": after.no_core - before.no_core}
    if not training.on_gpu:  # where the backward pass counts as waiting
        added |= {"waiting": after.waiting - before.waiting, "code": after.own - before.own}
    values = training.values(window) | {
        "percent": round(100 * (now / was - 1)),
        "before": short_duration(was),
        "when": f"since {training.moment(found.onset)}",
        "reason": next((reason for reason, seconds in added.items() if seconds >= MOST * (now - was)), "unknown"),
    }
    first, last = found.before.whole
    text = f"a step takes {short_duration(now)}, and took {short_duration(was)} in steps {first + 1:,} to {last:,}"
    return signals.SLOWER([training.quote(text, window.whole)], values)


def memory_signals(training: Training) -> Iterator[Signal]:
    """One for all nodes and one for all GPUs, with the figures of the one that has the least time left."""
    watchers = dict.fromkeys(rank.watcher for rank in training.ranks)
    hosts = {each: found for each in watchers if (found := host_growth(each.record.host, each.record.steps))}
    if hosts:
        yield _host_signal(training, hosts)
    gpus = {rank: rise for rank, each in enumerate(training.recorded) if (rise := gpu_growth(each))}
    if gpus:
        first = min(gpus, key=lambda rank: gpus[rank].seconds_left)
        rank, growth = training.ranks[first], gpus[first]
        text = f"between steps, the tensors of rank {rank.number} grew {_course(growth)}"
        values = _values(training, growth)
        values |= {"who": training.who(gpus), "limit": f"the GPU's {mebibytes(training.recorded[first].gpu_size)}"}
        yield signals.GPU_MEMORY_GROWS([rank.watcher.quote(text)], values)


def _host_signal(training: Training, hosts: dict[Watcher, HostGrowth]) -> Signal:
    watcher = min(hosts, key=lambda each: hosts[each].growth.seconds_left)
    growth, size, is_limit, pid = hosts[watcher]
    own = [rank for rank in training.ranks if rank.watcher is watcher]
    grower = [rank for rank in own if rank.final.pid == pid]
    loading = [rank for rank in own if any(each.pid == pid for each in rank.loaders)]
    most = f"; {'a data loader worker of ' * bool(loading)}{who(grower or loading)} grew the most"
    nodes = [each.node for each in hosts]
    values = _values(training, growth) | {"who": name_nodes(nodes, 4), "is_limit": is_limit, "in_loader": bool(loading)}
    values["limit"] = f"{'the limit of' if is_limit else 'all'} {mebibytes(size)}"
    text = f"the memory in use grew {_course(growth)}{most if grower or loading else ''}"
    # Where all nodes grow alike, none is at fault.
    culprits = nodes if set(nodes) != {rank.node for rank in training.ranks} else []
    return signals.MEMORY_GROWS([watcher.quote(text)], values, nodes=culprits)


def _values(training: Training, growth: Growth) -> signals.Values:
    seconds, unit = (60, "a minute") if growth.rate * 60 >= 10 else (3600, "an hour")
    return {
        "growth": f"{mebibytes(round(growth.rate * seconds))} {unit}",
        "time_left": duration(growth.seconds_left),
        "live": training.watched.state == "live",
    }


def _course(growth: Growth) -> str:
    return f"from {mebibytes(round(growth.first))} to {mebibytes(round(growth.last))} in {duration(growth.seconds)}"
