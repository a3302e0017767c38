"""Timestamps of log lines, as seconds since the start of the year, because torch prints no year."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from datetime import datetime, timedelta
from functools import cached_property, lru_cache

from ddpdoctor.read.document import Document, Line

STAMP = re.compile(
    r"(?:\b[EWI](?P<month>\d\d?)(?P<day>\d\d) |\d{4}-(?P<month_>\d\d)-(?P<day_>\d\d)[T _])"
    r"(?P<hour>\d\d):(?P<minute>\d\d):(?P<second>\d\d)"
)
MINUTES = re.compile(r":\d\d:\d\d")  # far quicker to rule out than the whole
YEAR_START = datetime(2000, 1, 1)  # a leap year, so that every date exists
MAX_DISTANCE_LINES = 80


class Times:
    def __init__(self, lines: list[Line]) -> None:
        self._lines = lines

    def own(self, index: int) -> float | None:
        return _parse(self._lines[index].text)

    def near(self, index: int) -> float | None:
        """The time of this line or the next that has one. A traceback has none, but the launcher's next line has."""
        at = bisect_left(self._stamped, index)
        return self._time_if_near(at, index) if at < len(self._stamped) else None

    def after(self, index: int) -> float | None:
        """The time of this line or the next that has one, however far that is."""
        at = bisect_left(self._stamped, index)
        return self.own(self._stamped[at]) if at < len(self._stamped) else None

    def before(self, index: int) -> float | None:
        at = bisect_right(self._stamped, index) - 1
        return self._time_if_near(at, index) if at >= 0 else None

    def all_before(self, index: int, most: int) -> list[float]:
        """The times of up to `most` lines before this one, in their order."""
        at = bisect_left(self._stamped, index)
        times = (self.own(each) for each in self._stamped[max(0, at - most) : at])
        return [time for time in times if time is not None]

    def first(self) -> float | None:
        return self.near(0)

    def _time_if_near(self, at: int, index: int) -> float | None:
        return self.own(self._stamped[at]) if abs(self._stamped[at] - index) < MAX_DISTANCE_LINES else None

    @cached_property
    def _stamped(self) -> list[int]:
        return [index for index, line in enumerate(self._lines) if _stamp(line.text)]


def use_export_times(documents: list[Document]) -> None:
    """Gives lines the times that their exports have for them, if the job printed none of its own.

    The two are never mixed: a platform has its own time zone, and stamps buffered output when it arrives.
    """
    if any(_stamp(line.text) for document in documents for line in document.lines):
        return
    for document in documents:
        if origin := document.origin:
            times = (_parse(origin.of_line(line.number)[1] or "") for line in document.lines)
            document.printed_at |= {index: time for index, time in enumerate(times) if time}


def time_of_day(time: float) -> str:
    return f"{YEAR_START + timedelta(seconds=time):%H:%M:%S}"


def _stamp(text: str) -> re.Match[str] | None:
    return STAMP.search(text, 0, 160) if MINUTES.search(text, 0, 160) else None


def _parse(text: str) -> float | None:
    found = _stamp(text)
    return _seconds(found[0]) if found else None


@lru_cache(maxsize=1024)  # thousands of ranks fail within seconds
def _seconds(stamp: str) -> float | None:
    found = STAMP.match(stamp)
    assert found is not None
    month, day = int(found["month"] or found["month_"]), int(found["day"] or found["day_"])
    try:
        moment = datetime(YEAR_START.year, month, day, int(found["hour"]), int(found["minute"]), int(found["second"]))
    except ValueError:
        return None
    return (moment - YEAR_START).total_seconds()
