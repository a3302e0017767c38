"""Reads a bundle's manifest, and words the notes and errors about a bundle."""

from __future__ import annotations

import json
import re

import msgspec

from ddpdoctor.model.errors import InputError
from ddpdoctor.model.text import listing
from ddpdoctor.read.bundle_layout import FORMAT, Manifest
from ddpdoctor.read.passed_over import SavedGroup
from ddpdoctor.read.stream import Source, Unreadable

MAX_MANIFEST_BYTES = 64 << 20

STAND_IN_NOTE = re.compile(r"\A(?P<bundle>.*): redacted, so its names and addresses are stand-ins \(set (?P<set>.*)\)")


class BundledSource(Source):
    """A file in a bundle."""

    damage_message = "the bundle is damaged ({}); copy or save it again"


class RedactedSource(BundledSource):
    """A file in a redacted bundle."""


def damaged(how: object) -> Unreadable:
    return Unreadable(BundledSource.damage_message.format(how))


def read_manifest(source: Source, bundle: str) -> Manifest:
    try:
        content = json.loads(source.read(MAX_MANIFEST_BYTES))
        format = content.get("format") if isinstance(content, dict) else None
        if isinstance(format, int) and format > FORMAT:
            raise InputError(
                f"{bundle} is a bundle of format {format}, from a newer ddpdoctor; "
                f"this one reads up to format {FORMAT}. Upgrade ddpdoctor to open it"
            )
        return msgspec.convert(content, Manifest)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise damaged(f"its manifest cannot be read: {error}") from None


def manifest_notes(bundle: str, manifest: Manifest, earlier: list[str]) -> list[str]:
    """The report's notes on a bundle. Raises Unreadable if its stand-ins differ from those of an `earlier` note."""
    notes = list(manifest.notes)
    notes += map(SavedGroup.of, manifest.passed_over)
    if manifest.left_out and not manifest.passed_over:
        notes.append(f"{listing(manifest.left_out, 20)}: skipped, binary and not a log")
    if manifest.stand_ins is None:
        return notes
    for other in filter(None, map(STAND_IN_NOTE.fullmatch, earlier)):
        if other["set"] != manifest.stand_ins:  # one node under two names would look like a fault
            raise Unreadable(
                f"it has other stand-ins than {other['bundle']}, so their nodes cannot be matched. "
                "Explain it alone, or save both with the same DDPDOCTOR_SECRET"
            )
    return [*notes, f"{bundle}: redacted, so its names and addresses are stand-ins (set {manifest.stand_ins})"]
