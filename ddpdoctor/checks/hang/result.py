"""What `ddpdoctor hang` saves."""

from __future__ import annotations

from typing import TypedDict

from ddpdoctor.agent.hang_watch import Watch


class SavedRecord(TypedDict):
    """The record of one of the job's watchers."""

    node: str | None  # where it was asked, as the user named that; None if the leading watcher passed it on
    lines: str


class HangResult(TypedDict):
    hidden: dict[str, int]  # node: how many launchers there belong to other users
    addresses: dict[str, list[str]]  # of each node, with or without a job
    watch: dict[str, Watch]
    reached: dict[str, dict[str, bool]]  # node: peer: whether a new connection worked
    records: list[SavedRecord]  # none unless the job runs under `ddpdoctor watch`
