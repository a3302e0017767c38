"""Puts an export's records back into the logs that they came from, each in the order in which it was written."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, groupby, islice, pairwise

from ddpdoctor.read.exports.fields import Record

Writer = tuple[str, str]  # a host and a stream; either may be empty
Message = list[Record]  # a record, and the lines without a time that follow it in the file

# Lines that only come in this order: a traceback's first two, torchrun's table, and the frames of a C++ stack.
SEQUENCES = re.compile(
    r'(Traceback \(most recent)|(File ")|( time +: )|( host +: )|( rank +: )|( exitcode +: )|( error_file: )'
    r"|frame #(\d{1,3}):"
)
COUNTED = re.compile(r"(\d\d:\d\d:\d\d)|(?:step|iter\w*|epoch)[ =:]{1,2}(\d{1,9})", re.IGNORECASE)
MOST_COMPARED = 20_000


def logs_of(records: Iterable[Record], *, usually_newest_first: bool) -> dict[Writer, list[Record]]:
    """The platform's habit decides only where neither the times nor the lines do."""
    logs = _by_writer(records)
    directions = {writer: _direction(messages) for writer, messages in logs.items()}
    overall, usual = sum(directions.values()), -1 if usually_newest_first else 1
    return {
        writer: list(chain.from_iterable(_in_order(messages, directions[writer] or overall, usual)))
        for writer, messages in sorted(logs.items())
    }


def trend(numbers: Iterable[int]) -> int:
    """How many more of them rise than fall."""
    return sum((later > earlier) - (later < earlier) for earlier, later in pairwise(numbers))


def _by_writer(records: Iterable[Record]) -> dict[Writer, list[Message]]:
    """Pages may overlap, so a record with an id is taken once."""
    logs: dict[Writer, list[Message]] = defaultdict(list)
    seen: set[int] = set()
    message: Message = []
    for record in records:
        if record.id:
            key = hash((record.id, record.time, record.host, record.stream, record.text))
            if key in seen:
                continue
            seen.add(key)
            record.id = ""
        if record.follows and message:
            message.append(record)
        else:
            message = [record]
            logs[record.host, record.stream].append(message)
    return logs


def _direction(messages: list[Message]) -> int:
    """Negative if the newest come first, and 0 if the times do not tell."""
    return trend(message[0].time for message in messages if message[0].time)


def _in_order(messages: list[Message], direction: int, usual: int) -> Iterable[Message]:
    above = [messages.pop(0)] if messages[0][0].follows else []  # a title stays on top
    if (direction or _by_sequences([messages]) or _by_counts(messages) or usual) < 0:
        messages.reverse()
    for earlier, later in pairwise(messages):
        later[0].time = later[0].time or earlier[0].time
    messages = sorted(_with_pages_in_order(messages), key=_time)
    # A platform that sorts by time alone may leave equal times oldest first, though the rest is newest first.
    if _by_sequences(same for _, same in groupby(messages, key=_time)) < 0:
        messages.reverse()
        messages.sort(key=_time)
    return above + messages


def _time(message: Message) -> int:
    return message[0].time or 0


def _with_pages_in_order(messages: list[Message]) -> list[Message]:
    """Pages that were fetched from the end backward. Sorting alone would swap equal times at their edges."""
    starts = [index for index, (earlier, later) in enumerate(pairwise(map(_time, messages)), 1) if later < earlier]
    pages = [messages[start:end] for start, end in pairwise([0, *starts, len(messages)])][::-1]
    are_apart = all(_time(earlier[-1]) <= _time(later[0]) for earlier, later in pairwise(pages))
    return list(chain.from_iterable(pages)) if are_apart else messages


def _by_sequences(groups: Iterable[Iterable[Message]]) -> int:
    """Positive if the groups read forward, and negative if backward."""
    steps = (later - earlier for group in groups for earlier, later in pairwise(map(_place_in_sequence, group)))
    return sum(islice((step for step in steps if abs(step) == 1), MOST_COMPARED))


def _place_in_sequence(message: Message) -> int:
    """Only neighbours in one sequence differ by one."""
    found = SEQUENCES.search(message[0].text, 0, 200)
    if found is None or found.lastindex is None:
        return -10
    return 100 + int(found[8]) if found[8] else found.lastindex + 10 * (found.lastindex > 2)


def _by_counts(messages: list[Message]) -> int:
    """Positive if the clocks and steps in the lines themselves rise."""
    found = [each for message in messages[:MOST_COMPARED] if (each := COUNTED.search(message[0].text, 0, 200))]
    series = ([int(each[group].replace(":", "")) for each in found if each[group]] for group in (1, 2))
    return sum(map(trend, series))
