"""Lists what a redaction replaced: as a file that the user keeps, and as a summary."""

from __future__ import annotations

import json
import os
import tempfile
from pathlib import Path

from ddpdoctor.bundle.redact.redactor import Redactor
from ddpdoctor.model.text import count, listing, natural_key

KINDS = {"host": "host name", "address": "address", "user": "user name", "gpu": "GPU UUID"}
SHOWN_OF_EACH_KIND = 6


def mapping_path(redacted: Path) -> Path:
    return redacted.with_name(f"{redacted.name}.mapping.json")


def write_mapping(redactor: Redactor, path: Path) -> Path:
    """Writes the mapping as a new file that only its owner can read. Secrets are only counted."""
    replaced = [
        {"kind": kind, "stand_in": stand_in, "original": original}
        for kind in KINDS
        for original, stand_in in _pairs(redactor, kind)
    ]
    content = {"ddpdoctor": "mapping", "stand_ins": redactor.key.fingerprint, "secrets": redactor.secrets}
    descriptor, draft = tempfile.mkstemp(prefix=".ddpdoctor-", dir=path.parent)
    try:
        with os.fdopen(descriptor, "w") as file:
            file.write(json.dumps(content | {"replaced": replaced}, indent=1) + "\n")
        os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)
    return path


def summary(redactor: Redactor, *, shown: int | None = SHOWN_OF_EACH_KIND) -> list[str]:
    """The lines of the summary, with `shown` originals of each kind, or all if that is None."""
    sizes = {noun: len(redactor.replaced[kind]) for kind, noun in KINDS.items()} | {"secret": redactor.secrets}
    counts = [count(size, noun).replace("addresss", "addresses") for noun, size in sizes.items() if size]
    lines = [f"Replaced {listing(counts)}." if counts else "Found nothing to replace."]
    if shown == 0:
        return lines
    for kind in KINDS:
        pairs = _pairs(redactor, kind)
        lines += [f"  {original} -> {stand_in}" for original, stand_in in pairs[:shown]]
        if shown and pairs[shown:]:
            lines.append(f"  and {len(pairs) - shown} more")
    if redactor.names.kept:
        lines.append(f"Kept, because logs use them as words too: {listing(sorted(redactor.names.kept), 8)}.")
    return lines


def _pairs(redactor: Redactor, kind: str) -> list[tuple[str, str]]:
    return sorted(redactor.replaced[kind].items(), key=lambda pair: natural_key(pair[0]))
