"""Where a process spends its time, from many samples that py-spy takes without pausing it."""

from __future__ import annotations

import json
import subprocess
from collections import Counter
from typing import Any, Literal, Tuple, TypedDict

from .hang_stacks import Stack

RATE = 50  # samples a second
LONGEST_SECONDS = 30
PARTS = 4
MAX_PLACES = 24
_SPARE_SECONDS = 5
_WAITS = ("/torch/distributed/distributed_c10d.py", "/torch/autograd/", "/torch/nn/parallel/distributed.py")
_LOADS = ("/torch/utils/data/dataloader.py", "/torch/utils/data/_utils/fetch.py")
_WORKER = "/torch/utils/data/_utils/worker.py"

Phase = Literal["own", "input", "waiting", "idle"]
_Sample = Tuple[Phase, Stack]


class Place(TypedDict):
    hits: int
    phase: Phase  # the whole backward pass counts as `waiting`
    frames: list[tuple[str, str, int]]  # a few, innermost first; none for all other places


class Profile(TypedDict):
    is_worker: bool  # of a data loader
    places: list[Place]
    parts: list[dict[str, int]]  # the samples of each phase, in each part of the time


def profile(py_spy: str, pid: int, seconds: float) -> Profile | None:
    seconds = min(max(int(seconds), 1), LONGEST_SECONDS)
    argv = [py_spy, "record", "--nonblocking", "--idle", "--full-filenames", "--format=speedscope"]
    argv += [f"--pid={pid}", f"--rate={RATE}", f"--duration={seconds}", "--output=/dev/stdout"]
    try:
        done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds + _SPARE_SECONDS)
        printed = done.stdout.decode(errors="replace")  # between its own messages
        return summarise(_main_stacks(json.JSONDecoder().raw_decode(printed, printed.index("{"))[0], pid))
    except (OSError, ValueError, LookupError, TypeError, StopIteration, subprocess.TimeoutExpired):
        return None


def summarise(stacks: list[Stack]) -> Profile:
    is_worker = any(file.endswith(_WORKER) for stack in stacks for _, file, _ in stack)
    samples = [_reduce(stack, is_worker) for stack in stacks if stack]
    counts = Counter(samples)
    kept = Counter(dict([each for each in counts.most_common() if each[0][1]][:MAX_PLACES]))
    for (phase, _), hits in (counts - kept).items():
        kept[phase, ()] += hits
    cuts = [len(samples) * part // PARTS for part in range(PARTS + 1)]
    return Profile(
        is_worker=is_worker,
        places=[Place(hits=hits, phase=phase, frames=list(frames)) for (phase, frames), hits in kept.items()],
        parts=[dict(Counter(phase for phase, _ in samples[start:end])) for start, end in zip(cuts, cuts[1:])],
    )


def _main_stacks(recorded: dict[str, Any], pid: int) -> list[Stack]:
    frames = [(each["name"], each["file"], each["line"]) for each in recorded["shared"]["frames"]]
    main = next(each for each in recorded["profiles"] if "MainThread" in each["name"] or f" {pid} " in each["name"])
    return [tuple(frames[index] for index in reversed(sample)) for sample in main["samples"]]


def _reduce(stack: Stack, is_worker: bool) -> _Sample:
    if is_worker:  # a forked one has its rank's frames below its own
        stack = stack[: next((at for at, frame in enumerate(stack) if frame[1].endswith(_WORKER)), 0)]
    is_loading = any(file.endswith(_LOADS) for _, file, _ in stack)
    if is_worker and not is_loading:
        return "idle", ()
    if any(part in stack[0][1] for part in _WAITS):
        return "waiting", ()
    outside = [frame for frame in stack if "/torch/" not in frame[1] and not frame[1].startswith("<")]
    installed = [frame for frame in outside if "-packages/" in frame[1]]
    own = [frame for frame in outside if "-packages/" not in frame[1] and "/python3" not in frame[1]]
    return "input" if is_loading else "own", tuple(dict.fromkeys([stack[0], *(own or installed)[:1]]))
