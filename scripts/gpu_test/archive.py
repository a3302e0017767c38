"""Writes a run's folder as one zip in the layout of a bundle, with ddpdoctor's own redaction.

`ddpdoctor bundle` would judge all the files as one job, and leave out the watchers' reports.
"""

from __future__ import annotations

import contextlib
import getpass
import io
import json
import re
import socket
import time
from collections.abc import Iterator
from pathlib import Path

from ddpdoctor.agent.interfaces import list_interfaces
from ddpdoctor.bundle.redact import inputs
from ddpdoctor.bundle.redact.redactor import Redactor, new_redactor
from ddpdoctor.bundle.write import new_bundle
from ddpdoctor.read.bundle_layout import own_file_kind
from ddpdoctor.read.sources import visit_sources
from ddpdoctor.read.stream import Source
from ddpdoctor.rulebook.load import load_rules
from gpu_test.hardware_ids import HardwareIds
from gpu_test.machine import SMI_REPORT

LONGEST_LOG = 2 << 20  # NCCL can repeat a warning without end


def write_archive(folder: Path, output: Path, deadline: float) -> list[str]:
    """Returns what was left out, and why. No file goes in that could not be redacted."""
    notes: list[str] = []
    files = _read(folder, notes)
    redactor = new_redactor(load_rules())
    redactor.names.learn("hosts", socket.gethostname())
    hardware = HardwareIds(b"".join(content for name, content in files.items() if name.endswith(SMI_REPORT)))

    @contextlib.contextmanager
    def leaving_out(name: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            del files[name]
            notes.append(f"{name}: left out: {type(error).__name__}: {error}")

    learnt_by = (time.monotonic() + deadline) / 2
    for name, content in list(files.items()):
        with leaving_out(name):
            source = _source(name, content, learnt_by)
            if own_file_kind(source.head) == "measurements":
                inputs.learn_measurements(json.loads(content), redactor)
            inputs.learn(source, redactor)
    own_names = _own_names(redactor)
    draft = output.with_name(f".{output.name}.new")
    try:
        with new_bundle(draft, output) as writer:
            for name, content in list(files.items()):
                redacted = None
                with leaving_out(name):
                    pieces = inputs.redacted(_source(name, content, deadline), redactor, notes)
                    redacted = hardware.replace(b"".join(pieces))
                if redacted is not None:
                    redacted, missed = own_names.subn(lambda found: b"x" * len(found[0]), redacted)
                    notes += [f"{name}: redaction missed a name or address of this machine, now xxx"] * bool(missed)
                    writer.add(redactor.text(name), [redacted])
            writer.manifest.stand_ins = redactor.key.fingerprint
            writer.manifest.notes += [hardware.replace(redactor.text(note).encode()).decode() for note in notes]
        draft.replace(output)
    finally:
        draft.unlink(missing_ok=True)
    if redactor.names.kept:
        notes.append(f"Kept, because logs use them as words too: {', '.join(sorted(redactor.names.kept))}")
    return notes


def _read(folder: Path, notes: list[str]) -> dict[str, bytes]:
    """With bundles unpacked. The results come first, and then the oldest folder, in case the time runs out."""
    files: dict[str, bytes] = {}
    for entry in sorted(folder.iterdir(), key=lambda path: (path.is_dir(), path.stat().st_mtime)):
        paths = [entry] if entry.is_file() else sorted(filter(Path.is_file, entry.rglob("*")))
        for path in paths if not entry.name.startswith(".") else []:
            name = path.relative_to(folder).as_posix()

            def add(source: Source, name: str = name) -> None:
                if name.endswith(".zip"):
                    name = f"{name.removesuffix('.zip')}-{Path(source.name).name}"
                files[name.removesuffix(".gz")] = _shortened(name, b"".join(source.blocks(notes)))

            visit_sources([path], add, notes)
    return files


def _shortened(name: str, content: bytes) -> bytes:
    if len(content) <= LONGEST_LOG or not name.endswith((".log", ".txt")):
        return content
    head, tail = content[: LONGEST_LOG // 2].rpartition(b"\n")[0], content[-LONGEST_LOG // 2 :].partition(b"\n")[2]
    return b"%s\n[%d bytes left out]\n%s" % (head, len(content) - len(head) - len(tail), tail)


def _source(name: str, content: bytes, deadline: float) -> Source:
    if time.monotonic() > deadline:
        raise TimeoutError("the deadline has passed")
    return Source(name, io.BytesIO(content))


def _own_names(redactor: Redactor) -> re.Pattern[bytes]:
    """Those of this machine's names and addresses that redaction means to hide: not root, localhost or 127.0.0.1."""
    names = [socket.gethostname()]
    with contextlib.suppress(OSError, KeyError):
        names.append(getpass.getuser())
    with contextlib.suppress(OSError):
        names += [address.partition("/")[0] for each in list_interfaces() for address in each["addresses"]]
    # A name of a few letters is also a flag or a part of a number, where redaction rightly leaves it.
    hidden = [re.escape(name.encode()) for name in names if len(name) > 4 and redactor.text(name) != name]
    return re.compile(rb"(?<![a-zA-Z0-9])(?:%s)(?![a-zA-Z0-9])" % b"|".join([*hidden, b"(?!)"]))
