"""Replaces the UUIDs of GPUs, which tell one card from every other."""

from __future__ import annotations

import re

from ddpdoctor.bundle.redact.key import Key

# CUDA_VISIBLE_DEVICES may name a card by the start of its UUID.
_UUID = re.compile(r"(?:GPU|MIG)-([0-9a-f]{8}(?:-?[0-9a-f]){0,24})(?![0-9A-Za-z])")


class GpuReplacer:
    def __init__(self, key: Key, replaced: dict[str, str]) -> None:
        self._key, self._replaced = key, replaced

    def replace(self, text: str) -> str:
        return _UUID.sub(self._stand_in, text) if "GPU-" in text or "MIG-" in text else text

    def _stand_in(self, found: re.Match[str]) -> str:
        """Each digit depends only on those up to it, so the start of a UUID still names the same card."""
        if found[0] not in self._replaced:
            digits = (
                "-" if digit == "-" else f"{(int(digit, 16) + self._key.number(f'GPU {found[1][:at]}')) % 16:x}"
                for at, digit in enumerate(found[1])
            )
            self._replaced[found[0]] = found[0][:4] + "".join(digits)
        return self._replaced[found[0]]
