"""Keeps the built-in rules as JSON in the user's cache folder: parsing their YAML takes longer than a diagnosis."""

from __future__ import annotations

import contextlib
import os
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path

import msgspec

from ddpdoctor.model import rule_schema
from ddpdoctor.model.rule_schema import Rulebook


def stamp(rules: Path, declarations: list[Path]) -> bytes:
    """Changes whenever a file does that the parsed rules depend on."""
    stats = [(path.name, path.stat()) for path in (*declarations, Path(rule_schema.__file__))]
    return msgspec.json.encode([(name, s.st_size, s.st_mtime_ns) for name, s in (*stats, *sorted(_files(str(rules))))])


def fetch(rules: Path, current: bytes) -> Rulebook | None:
    try:
        with _path(rules).open("rb") as file:
            return msgspec.json.decode(file.read(), type=Rulebook) if file.readline() == current + b"\n" else None
    except (OSError, RuntimeError, msgspec.DecodeError):  # RuntimeError: the user has no home folder
        return None


def store(rules: Path, current: bytes, rulebook: Rulebook) -> None:
    from ddpdoctor.model.files import replace_file

    with contextlib.suppress(OSError, RuntimeError):
        path = _path(rules)
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, current + b"\n" + msgspec.json.encode(rulebook))


def _path(rules: Path) -> Path:
    return _cache_folder() / f"rules-{zlib.crc32(bytes(rules)):08x}.json"


def _cache_folder() -> Path:
    if sys.platform == "linux":  # where the answer is simple, and not worth the time of an import
        return Path(os.environ.get("XDG_CACHE_HOME", "").strip() or Path.home() / ".cache", "ddpdoctor")
    from platformdirs import user_cache_path

    return user_cache_path("ddpdoctor")


def _files(folder: str) -> Iterator[tuple[str, os.stat_result]]:
    """pathlib takes three times as long for hundreds of files."""
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir():
                yield from _files(entry.path)
            elif not entry.name.startswith("."):
                yield entry.path, entry.stat()
