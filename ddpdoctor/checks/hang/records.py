"""The records that `ddpdoctor hang` got from a watched job: how they are saved, and what they stand in for."""

from __future__ import annotations

import base64
import zlib
from collections.abc import Iterable, Mapping
from contextlib import suppress

from msgspec.structs import replace

from ddpdoctor.agent.hang_records import MAX_BYTES
from ddpdoctor.agent.hang_watch import ENDED_STATES, Sample, SampledFrame, Watch
from ddpdoctor.agent.protocol import Measurements
from ddpdoctor.checks.hang.result import SavedRecord
from ddpdoctor.read.measurements import validate
from ddpdoctor.read.record.layout import Process, Record, StackId
from ddpdoctor.read.record.lines import decode, encode

LEAST_PATIENCE = 2  # seconds. A watcher reads the ranks' counts once a second


def to_save(answers: Mapping[str, list[str]]) -> list[SavedRecord]:
    """One copy of each watcher's record, best the one that it gave itself. `answers` are the agents', by node."""
    own: dict[str, SavedRecord] = {}
    copies: dict[str, SavedRecord] = {}
    for node, packed in answers.items():
        for records in map(_unpacked, packed):
            for record in records:
                if not record.damage:  # cut by a limit
                    is_own = record is records[0]
                    saved = SavedRecord(node=node if is_own else None, lines=encode(record).decode())
                    (own if is_own else copies)[record.header.id] = saved
    return list((copies | own).values())


def _unpacked(packed: str) -> list[Record]:
    with suppress(ValueError, zlib.error):
        return decode(zlib.decompressobj().decompress(base64.b64decode(packed), MAX_BYTES).splitlines(), "a watcher")
    return []


def saved_records(measurements: Measurements, seconds: float) -> list[Record]:
    """With the nodes named as the user named them. Who asks has no more patience than the `seconds` of --watch."""
    saved = validate(measurements["results"].get("records", []), list[SavedRecord], "the hang command")
    read = [
        (each["node"], record)
        for each in saved
        for record in decode(each["lines"].encode(errors="replace").splitlines(), "the hang command")
    ]
    names = {record.header.node: node for node, record in read if node}
    patience = max(seconds, LEAST_PATIENCE)
    return [
        replace(
            record,
            header=replace(record.header, node=node or names.get(record.header.node, record.header.node)),
            peers=[replace(peer, node=names.get(peer.node, peer.node)) for peer in record.peers],
            snapshots=[replace(each, patience=min(each.patience, patience)) for each in record.snapshots],
            abandoned=False,
        )
        for node, record in read
    ]


def live_processes(records: Iterable[Record]) -> list[tuple[Record, Process]]:
    return [
        (record, process)
        for record in records
        for snapshot in record.snapshots[-1:]
        for process in snapshot.processes
        if not process.exit
    ]


def has_moved(records: Iterable[Record], seconds: float) -> bool:
    """Whether some rank's counts changed in the last `seconds`."""
    return any(
        process.moved and record.snapshots[-1].time - process.moved < max(seconds, LEAST_PATIENCE)
        for record, process in live_processes(records)
    )


def cover_all_ranks(records: list[Record], watches: Mapping[str, Watch]) -> bool:
    """Whether the hook is in every rank that was found. In a container, a rank has another pid for its watcher."""
    ranks = [(record.header.node, each) for record, each in live_processes(records) if each.role == "rank"]
    pids, numbers = {(node, each.pid) for node, each in ranks}, {(node, each.rank) for node, each in ranks}
    return bool(ranks) and all(
        (node, worker["pid"]) in pids or (node, worker["rank"]) in numbers or _has_ended(watch, worker["pid"])
        for node, watch in watches.items()
        for tree in watch["families"]
        for worker in tree["workers"]
    )


def _has_ended(watch: Watch, pid: int) -> bool:
    return all(sample["state"] in ENDED_STATES for sample in watch["looks"].get(str(pid), [])[-1:])


def lend_stacks(records: list[Record], watches: Mapping[str, Watch]) -> None:
    """Gives the hook's samples to the processes of which py-spy has no stack."""
    for record, process in live_processes(records):
        watch = watches.get(record.header.node)
        if watch is None or not any(sample.stack for sample in process.samples):
            continue
        if all(sample["stack"] is None for sample in watch["looks"].get(str(process.pid), [])):
            watch["looks"][str(process.pid)] = [
                Sample(
                    state=sample.state,
                    cpu_seconds=sample.cpu_seconds,
                    blocked_in=sample.blocked_in,
                    stack=_lend(sample.stack, record, watch),
                    holding_gil=_lend(sample.holding_gil, record, watch),
                )
                for sample in process.samples
            ]


def _lend(stack: StackId | None, record: Record, watch: Watch) -> int | None:
    frames = [
        SampledFrame(function=frame.function, file=frame.file, line=frame.line, code=frame.code)
        for frame in record.stacks.get(stack or "", ())
    ]
    if frames and frames not in watch["stacks"]:
        watch["stacks"].append(frames)
    return watch["stacks"].index(frames) if frames else None
