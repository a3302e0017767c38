"""The geometry of the charts of step times, as SVG paths. Heights are in hundredths of the longest step."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate

from ddpdoctor.model import Period, StepTime
from ddpdoctor.model.text import runs

PARTS = ("computing", "input", "waiting")
LEVELS = (5, 10, 20, 40)  # percent of a step, from which each shade is used
MOST_COLUMNS, MOST_ROWS, NAMED_ROWS = 256, 64, 16
ROW_PIXELS, LEAST_PIXELS = 22, 5
LABEL_PIXELS = 15


@dataclass(frozen=True)
class Columns:
    """A column for each `size` ranks, which shows the latest of them."""

    count: int
    size: int
    longest: float
    paths: dict[str, str]
    markers: str


@dataclass(frozen=True)
class Label:
    text: str
    y: float  # in pixels
    culprit: bool


@dataclass(frozen=True)
class Heatmap:
    """A row for each `size` ranks, which shows the latest of them. Its width is in steps."""

    rows: int
    size: int
    width: int
    pixels: int
    paths: dict[int, str]  # by level
    labels: list[Label]
    longest: float
    step_path: str


def stacked(parts: Sequence[float], longest: float) -> list[tuple[str, float, float]]:
    """Each part's name, start and length."""
    lengths = [round(100 * each / longest, 2) if longest else 0 for each in parts]
    return list(zip(PARTS, (round(each, 2) for each in accumulate([0, *lengths[:-1]])), lengths, strict=True))


def columns(times: Sequence[StepTime]) -> Columns:
    size, longest = math.ceil(len(times) / MOST_COLUMNS), max(each.seconds for each in times)
    paths, markers = dict.fromkeys(PARTS, ""), ""
    groups = _groups(len(times), size)
    for x, group in enumerate(groups):
        time = max((times[at] for at in group), key=lambda each: (each.culprit, each.computing + each.input))
        for part, start, length in stacked((time.computing, time.input, time.waiting), longest):
            paths[part] += f"M{x} {100 - start:g}h1v{-length:g}h-1z" if length else ""
        markers += f"M{x + 0.5} -2v-7" if time.culprit else ""
    return Columns(len(groups), size, longest, paths, markers)


def heatmap(times: Sequence[StepTime], periods: Sequence[Period]) -> Heatmap:
    size, first = math.ceil(len(times) / MOST_ROWS), periods[0].first_step
    groups = _groups(len(times), size)
    longest, step_path = max(each.step_seconds for each in periods), ""
    paths: dict[int, str] = defaultdict(str)
    for period in periods:
        x = period.first_step - first
        step_path += f"M{x} 100h{period.steps}v{-100 * period.step_seconds / (longest or 1):.1f}H{x}z"
        levels = [_level(period.late[at] for at in group) for group in groups]
        for level in sorted(set(levels) - {0}):
            spans = runs(row for row, each in enumerate(levels) if each == level)
            paths[level] += "".join(f"M{x} {top}h{period.steps}V{bottom + 1}H{x}z" for top, bottom in spans)
    height = max(min(ROW_PIXELS, NAMED_ROWS * ROW_PIXELS // len(groups)), LEAST_PIXELS)
    width = periods[-1].first_step + periods[-1].steps - first
    labels = _labels(times, groups, height)
    return Heatmap(len(groups), size, width, height * len(groups), paths, labels, longest, step_path)


def _groups(total: int, size: int) -> list[range]:
    return [range(start, min(start + size, total)) for start in range(0, total, size)]


def _level(percents: Iterable[int]) -> int:
    latest = max(percents)
    return sum(latest >= each for each in LEVELS)


def _labels(times: Sequence[StepTime], groups: Sequence[range], height: int) -> list[Label]:
    """The culprits' first, and then as many others as have room."""
    wanted = []
    for row, group in enumerate(groups):
        time = next((times[at] for at in group if times[at].culprit), times[group[0]])
        wanted.append(Label(f"rank {time.rank}", (row + 0.5) * height, time.culprit))
    every = 1 if len(groups) <= NAMED_ROWS else 8
    placed: list[Label] = []
    for label in [each for each in wanted if each.culprit] + wanted[::every]:
        if all(abs(label.y - other.y) >= LABEL_PIXELS for other in placed):
            placed.append(label)
    return placed
