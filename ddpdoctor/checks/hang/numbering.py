"""Completes the ranks and sizes that each node reported, with what takes all nodes to know."""

from __future__ import annotations

from collections.abc import Sequence

from ddpdoctor.agent.hang_jobs import ProcessTree

MAX_RANKS, MAX_LOCAL_RANKS = 1 << 20, 1 << 10


def drop_absurd_sizes(trees: Sequence[ProcessTree]) -> bool:
    """Returns whether a world size was one."""
    absurd = [tree for tree in trees if not 0 <= (tree["world_size"] or 0) <= MAX_RANKS]
    for tree in absurd:
        tree["world_size"] = None
    for tree in trees:
        if not 0 <= (tree["local_size"] or 0) <= MAX_LOCAL_RANKS:
            tree["local_size"] = None
    return bool(absurd)


def number_lightning(trees: Sequence[ProcessTree]) -> None:
    """Lightning's rank is NODE_RANK * devices + LOCAL_RANK, and no variable holds the number of devices."""
    sizes = {tree["world_size"] for tree in trees if tree.get("is_lightning")}
    if len(sizes) != 1 or not (size := sizes.pop()) or any(tree["is_launcher"] for tree in trees):
        return
    # A first process whose children have all exited shows no sign of Lightning, and has no LOCAL_RANK.
    places = [(each, tree["node_rank"], each["local_rank"] or 0) for tree in trees for each in tree["workers"]]
    possible = [
        devices
        for devices in range(1, min(size, MAX_LOCAL_RANKS) + 1)
        if size % devices == 0
        and all(
            local < devices
            and (node or 0) < size // devices
            and (not worker.get("is_confirmed") or worker["rank"] == (node or 0) * devices + local)
            for worker, node, local in places
        )
    ]
    if not possible:
        return
    for worker, node, local in places:
        worker["local_rank"] = local
        if not worker.get("is_confirmed"):
            worker["rank"] = (node or 0) * possible[0] + local if len(possible) == 1 or not node else None
    for tree in trees:
        tree["is_lightning"], tree["world_size"] = True, size
        tree["local_size"] = possible[0] if len(possible) == 1 else None
