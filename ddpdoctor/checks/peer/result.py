"""Reads and merges the records that the nodes of one peer-mode run saved."""

from __future__ import annotations

from collections.abc import Sequence

from ddpdoctor.agent.protocol import Measurements
from ddpdoctor.model.errors import InputError
from ddpdoctor.network.peer_record import MAX_SIZE, PeerRecord, PeerRecords, has_master_address
from ddpdoctor.read.measurements import validate


def merge_saved(saved: Sequence[Measurements]) -> list[Measurements]:
    """Adds every node's latest record to the measurements of the largest rendezvous. Other runs are left alone."""
    from_peers = [run for run in saved if "peer" in run["results"]]
    if len(from_peers) < 2:
        return list(saved)
    latest: dict[tuple[str, int | None], tuple[PeerRecord, Measurements]] = {}
    for run in sorted(from_peers, key=lambda run: run["started"]):
        for record in peer_records_in(run):
            latest[record["me"]["name"].rpartition("@")[2], record["me"]["rank"]] = record, run
    ordered = sorted(latest.values(), key=lambda pair: _leader_first(pair[0]))
    merged = ordered[0][1].copy()
    merged["results"] = merged["results"] | {"peer": {"views": [record for record, _ in ordered]}}
    return [merged, *(run for run in saved if "peer" not in run["results"])]


def peer_records_in(measurements: Measurements) -> list[PeerRecord]:
    records = validate(measurements["results"]["peer"], PeerRecords, "peer mode")["views"]
    if not records or any(record["role"] == "led" and not record["members"] for record in records):
        raise InputError("the measurements in peer mode are damaged: they name no node")
    members = (member for record in records for member in (record["me"], *record["members"]))
    if not all(1 <= member["least"] <= member["most"] <= MAX_SIZE for member in members):
        raise InputError(f"the measurements in peer mode are damaged: a job's size is not from 1 to {MAX_SIZE}")
    return records


def _leader_first(record: PeerRecord) -> tuple[int, bool, int, str]:
    """Of two nodes that each led alone, the one at the master address comes first."""
    return -len(record["members"]), not has_master_address(record), record["me"]["rank"] or 0, record["me"]["name"]
