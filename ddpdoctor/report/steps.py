"""The few rows that stand for the step times of any number of ranks."""

from collections.abc import Sequence
from statistics import median

from msgspec import Struct

from ddpdoctor.model import StepTime
from ddpdoctor.model.text import short_duration, shorten

HEADING = "Where a step goes"
HEADS = ("", "computing", "input", "waiting", "")
ALL_ROWS = 8  # of more ranks, only the latest are shown
LATEST_ROWS = 4


class Row(Struct, frozen=True):
    name: str
    computing: float
    input: float
    waiting: float
    culprit: bool = False

    @property
    def parts(self) -> tuple[float, float, float]:
        return self.computing, self.input, self.waiting


def rows(times: Sequence[StepTime]) -> list[Row]:
    if len(times) <= ALL_ROWS:
        return list(map(_row, times))
    latest = sorted(times, key=lambda each: (not each.culprit, -each.computing - each.input))
    shown = max(min(sum(each.culprit for each in times), LATEST_ROWS), 1)
    rest = [each for each in latest[shown:] if not each.culprit] or latest[shown:]
    computing, waiting_for_data, waiting = map(median, zip(*(_row(each).parts for each in rest), strict=True))
    return [*map(_row, latest[:shown]), Row(f"median of {len(rest):,} others", computing, waiting_for_data, waiting)]


def table(times: Sequence[StepTime], name_width: int) -> list[list[str]]:
    return [
        [shorten(row.name, name_width), *map(short_duration, row.parts), "late" * row.culprit] for row in rows(times)
    ]


def _row(time: StepTime) -> Row:
    return Row(f"rank {time.rank} on {time.node}", time.computing, time.input, time.waiting, time.culprit)
