"""Records of a job of any size whose ranks wait for each other at the end of each step."""

import random
from collections import defaultdict

from ddpdoctor.agent.hook.steps import is_kept
from ddpdoctor.read.record.speed import Place, Point, RankSteps
from tests.checks.watch import composed

STEP, TRANSFER, BEGAN = 0.1, 0.002, 10
FORWARD = (("forward", "/job/model.py", 20),)
DECODE = (("decode", "/job/data.py", 41),)


def usual_places(_):
    return [Place(hits=400, phase="own", frames=FORWARD), Place(hits=100, phase="waiting")]


def records(size=4, steps=200, added=lambda rank, step: {}, *, per_node=2, noise=0.01, seed=0, **options):
    """`added` gives what a step has besides: `collections`, or seconds of `work`, `input`, `no_core`, `transfer`.

    `places` gives a rank's samples, `node` and `process` more fields by the node's name and by the rank, and `memory`
    a step's MiB on the GPU. The other options are fields of each rank's steps.
    """
    places, memory = options.pop("places", usual_places), options.pop("memory", lambda rank, step: 0)
    node_fields, process_fields = options.pop("node", lambda _: {}), options.pop("process", lambda _: {})
    usual, draw = options.pop("step", STEP), random.Random(seed)
    points, totals, elapsed = [[] for _ in range(size)], [[0.0] * 4 for _ in range(size)], 0.0
    for step in range(1, steps + 1):
        parts = [defaultdict(float, added(rank, step)) for rank in range(size)]
        own = [usual * (1 + noise * draw.random()) + each["work"] + each["input"] + each["no_core"] for each in parts]
        seconds = max(own) + TRANSFER + parts[0]["transfer"]
        elapsed += seconds
        for rank, (total, part) in enumerate(zip(totals, parts, strict=True)):
            more = (part["input"] + 1e-4, seconds - own[rank], part["no_core"], part["collections"] / 1e6)
            total[:] = map(sum, zip(total, more, strict=True))
            if is_kept(step, steps):
                points[rank].append(Point(step, *(round(each * 1e6) for each in (elapsed, *total)), memory(rank, step)))
    end, found = BEGAN + elapsed + 1, []
    for first in range(0, size, per_node):
        numbers, node = range(first, min(first + per_node, size)), f"node{first // per_node}"
        ranks = [composed.rank(each, size, moved=end, until=end, **process_fields(each)) for each in numbers]
        timed = [
            RankSteps(
                pid=each.pid,
                time=composed.at(BEGAN),
                points=tuple(points[each.rank]),
                places=tuple(places(each.rank)),
                **options,
            )
            for each in ranks
        ]
        fields = {"header": {"addresses": (f"10.0.{first // per_node // 250}.{first // per_node % 250 + 1}",)}}
        found.append(composed.record(node, ranks, when=end, steps=timed, **fields | node_fields(node)))
    return found


def slow_loader(rank, seconds=0.031, first=0):
    """The options of `records` for a rank that decodes slowly from that step on."""

    def places(number):
        return [*usual_places(number), Place(hits=120, phase="input", frames=DECODE)][: 2 + (number == rank)]

    return {"added": lambda number, step: {"input": seconds * (number == rank and step > first)}, "places": places}
