"""A record as a file of JSON lines, each of which can be read without those after it.

A header line starts a record, so several may follow each other in one file. The last line counts those before it, which
shows any loss, and repeats the header, in case the first is the one that is lost.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Literal

import msgspec
from msgspec.structs import replace

from ddpdoctor.model.errors import InputError
from ddpdoctor.model.text import count
from ddpdoctor.read.record.host import HostEvent, HostSample
from ddpdoctor.read.record.layout import (
    FORMAT,
    Header,
    Output,
    Pause,
    Peer,
    Process,
    Record,
    Snapshot,
    StackFrame,
    StackId,
    stack_ids,
)
from ddpdoctor.read.record.numbers import MAX_RANKS, Count, Seconds, Small
from ddpdoctor.read.record.speed import NodeSpeed, RankSteps

FILE_NAME = "record.jsonl"
MAX_DAMAGED_LINES = 10_000  # in one file; reading ends there

_FORMAT = re.compile(rb'\{\s*"ddpdoctor":\s*"record",\s*"format":\s*(\d{1,9})\b')


class End(msgspec.Struct):
    lines: Count  # of this record, before this one
    header: Header


class Line(msgspec.Struct, kw_only=True, omit_defaults=True):
    """Holds one part. A line of a later release that has none of these is passed over."""

    ddpdoctor: Literal["record"] | None = None
    format: int | None = None
    header: Header | None = None
    snapshot: Snapshot | None = None
    of_snapshot: Small | None = None  # the number of this snapshot, or of the one that this process belongs to
    process: Process | None = None
    stack_id: StackId | None = None
    stack: tuple[StackFrame, ...] | None = None
    pause: Pause | None = None
    peer: Peer | None = None
    host: HostSample | None = None
    host_event: HostEvent | None = None
    output: Output | None = None
    steps: RankSteps | None = None
    speed: NodeSpeed | None = None
    damage: str | None = None  # in a copy: what could not be read of the original
    abandoned: bool | None = None  # in a copy: whether the original was, when it was copied
    end: End | None = None


_DECODER = msgspec.json.Decoder(Line)


def encode(record: Record) -> bytes:
    lines = list(_lines(record))
    return msgspec.json.Encoder().encode_lines([*lines, Line(end=End(len(lines), record.header))])


def _lines(record: Record) -> Iterator[Line]:
    yield Line(
        ddpdoctor="record", format=FORMAT, header=record.header, damage=record.damage, abandoned=record.abandoned
    )
    unwritten = dict(record.stacks)
    for number, snapshot in enumerate(record.snapshots):
        yield Line(snapshot=replace(snapshot, processes=()), of_snapshot=number)
        for process in snapshot.processes:
            for each in sorted(stack_ids(process) & unwritten.keys()):
                yield Line(stack_id=each, stack=unwritten.pop(each))
            yield Line(process=process, of_snapshot=number)
    for steps in record.steps:
        if steps.stack in unwritten:
            yield Line(stack_id=steps.stack, stack=unwritten.pop(steps.stack))
        yield Line(steps=steps)
    if record.speed:
        yield Line(speed=record.speed)
    yield from (Line(peer=each) for each in record.peers)
    yield from (Line(pause=each) for each in record.pauses)
    yield from (Line(host_event=each) for each in record.host_events)
    yield from (Line(host=each) for each in record.host)
    yield from (Line(output=each) for each in record.output)


def decode(lines: Iterable[bytes], source: str) -> list[Record]:
    """Reads every line that is whole, and says in `damage` what was lost."""
    return decode_all(lines, source)[0]


def decode_all(lines: Iterable[bytes], source: str) -> tuple[list[Record], bool]:
    """The records, and whether there was also something of which not even the header could be read."""
    builders = [_Builder()]
    damaged = 0
    for text in filter(bytes.strip, lines):
        line = _decode_line(text, source)
        if builders[-1].is_over(line):
            builders.append(_Builder())
        builders[-1].add(line)
        damaged += line is None
        if damaged > MAX_DAMAGED_LINES:
            break
    records = [builder.finish(source) for builder in builders]
    return [record for record in records if record], None in records


def _decode_line(text: bytes, source: str) -> Line | None:
    if (stated := _FORMAT.match(text)) and int(stated[1]) > FORMAT:
        raise InputError(f"{source} was saved by a newer ddpdoctor (format {int(stated[1])}): upgrade to read it")
    try:
        line = _DECODER.decode(text)
        if line.snapshot:
            msgspec.convert(line.snapshot.traffic or (), list[_TrafficBounds])
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None
    return None if line.process and not _has_possible_groups(line.process) else line


class _TrafficBounds(msgspec.Struct):
    moved: Count
    quiet: Seconds
    unanswered: Count


def _has_possible_groups(process: Process) -> bool:
    for group in process.groups:
        if not all(step for _, _, step in group.members):
            return False
        spans = [span for arguments in group.members if (span := range(*arguments))]
        if sum(map(len, spans)) > MAX_RANKS or not all(0 <= span[at] < MAX_RANKS for span in spans for at in (0, -1)):
            return False
    return True


class _Builder:
    def __init__(self) -> None:
        self._end: End | None = None
        self._lines = self._damaged = 0
        self._first = Line()
        self._parts: list[Line] = []
        self._snapshots: dict[int | None, Snapshot] = {}
        self._processes: dict[int | None, list[Process]] = {}

    def is_over(self, following: Line | None) -> bool:
        """Whether that line belongs to the next record, whose own header may be damaged."""
        if self._end or following is None:
            return self._end is not None
        if following.end:
            return self._first.header is not None and following.end.header.id != self._first.header.id
        if following.header:
            return self._lines > 0
        return following.snapshot is not None and following.of_snapshot in self._snapshots

    def add(self, line: Line | None) -> None:
        self._lines += 1
        if line is None:
            self._damaged += 1
        elif line.header:
            self._first = line
        elif line.end:
            self._end = line.end
        elif line.snapshot:
            self._snapshots[line.of_snapshot] = line.snapshot
        elif line.process:
            self._processes.setdefault(line.of_snapshot, []).append(line.process)
        else:
            self._parts.append(line)

    def finish(self, source: str) -> Record | None:
        header = self._first.header or (self._end.header if self._end else None)
        if header is None:
            return None
        parts = self._parts
        return Record(
            header=header,
            snapshots=[
                replace(snapshot, processes=tuple(self._processes.get(number, ())))
                for number, snapshot in self._snapshots.items()
            ],
            stacks={line.stack_id: line.stack for line in parts if line.stack_id and line.stack is not None},
            pauses=[line.pause for line in parts if line.pause],
            peers=[line.peer for line in parts if line.peer],
            host=[line.host for line in parts if line.host],
            host_events=[line.host_event for line in parts if line.host_event],
            output=[line.output for line in parts if line.output],
            steps=[line.steps for line in parts if line.steps],
            speed=next((line.speed for line in parts if line.speed), None),
            source=source,
            damage=self._damage() or self._first.damage,
            abandoned=self._first.abandoned,
        )

    def _damage(self) -> str | None:
        if self._end is None:
            return "its end is missing"
        orphans = sum(len(each) for number, each in self._processes.items() if number not in self._snapshots)
        lost = max(self._damaged + orphans, self._end.lines + 1 - self._lines)
        return f"{count(lost, 'line')} could not be read" if lost else None
