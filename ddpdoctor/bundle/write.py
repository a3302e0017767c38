"""Streams inputs into a new zip, and ends it with the manifest."""

from __future__ import annotations

import json
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timezone
from pathlib import Path

import msgspec

from ddpdoctor.model import PassedOver
from ddpdoctor.model.errors import InputError
from ddpdoctor.read.bundle_layout import FOLDER, INPUTS, MANIFEST, Input, Manifest
from ddpdoctor.read.bundle_manifest import BundledSource
from ddpdoctor.read.stream import Source
from ddpdoctor.version import __version__

COMPRESSION_LEVEL = 3
LONGEST_PATH = 200
NOT_PORTABLE = re.compile(r"[^\w .,+=@/-]")


class BundleWriter:
    def __init__(self, archive: zipfile.ZipFile, shown_as: Path, manifest: Manifest) -> None:
        self._archive, self._shown_as, self.manifest = archive, shown_as, manifest
        self._taken: set[str] = set()
        self.size = 0

    def add(self, name: str, content: Iterable[bytes]) -> None:
        path = self._free_path(name)
        with writing(self._shown_as), self._archive.open(path, "w", force_zip64=True) as member:
            for piece in content:
                self.size += member.write(piece)
        self.manifest.inputs.append(Input(name, path))

    @contextmanager
    def last_added(self) -> Iterator[Source]:
        added = self.manifest.inputs[-1]
        with self._archive.open(added.path) as member:
            yield BundledSource(added.name, member)

    def list_omissions(self, groups: list[PassedOver], notes: list[str], rename: Callable[[str], str] = str) -> None:
        renamed = [replace(group, names=tuple(map(rename, group.names))) for group in groups]
        self.manifest.passed_over = renamed
        self.manifest.left_out = [name for group in renamed if group.reason == "binary" for name in group.names]
        self.manifest.notes = list(map(rename, notes))

    def _free_path(self, name: str) -> str:
        """An unused path in the zip that is safe to unzip on any system."""
        parts = NOT_PORTABLE.sub("_", name.replace("\\", "/"))[-LONGEST_PATH:].split("/")
        path = plain = "/".join(part for part in parts if part.strip(". ")) or "input"
        number = len(self._taken)
        while path.lower() in self._taken:
            number += 1
            path = f"{number}/{plain}"
        self._taken.add(path.lower())
        return INPUTS + path


@contextmanager
def new_bundle(path: Path, shown_as: Path) -> Iterator[BundleWriter]:
    """Errors call the file `shown_as`. The writer's manifest is saved as it is at the end."""
    saved = datetime.now(timezone.utc).isoformat(timespec="seconds")
    manifest = Manifest(version=__version__, saved=saved, inputs=[])
    with (
        writing(shown_as),
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=COMPRESSION_LEVEL) as archive,
    ):
        archive.writestr(FOLDER, b"")
        yield BundleWriter(archive, shown_as, manifest)
        archive.writestr(MANIFEST, json.dumps(msgspec.to_builtins(manifest), indent=1) + "\n")


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turns OSError into InputError, so that a full disk is not taken for a damaged input and merely noted."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None
