"""Hides what tells one card from another, in every file. ddpdoctor's own redaction keeps serial numbers."""

from __future__ import annotations

import hashlib
import re
import secrets

SHORTEST = 8  # a shorter number would be found where it means something else

_UUID = rb"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_IN_NCCL_LOG = rb"(?<=fabric UUID )[0-9a-f]{2,}\.[0-9a-f]+|(?<=rack serial )\w+"
_IN_SMI_REPORT = re.compile(rb"<(\w*(?:serial|guid|pdi)\w*)>\s*(?:0x)?([\w-]+)\s*</\1>", re.IGNORECASE)


class HardwareIds:
    def __init__(self, smi_report: bytes) -> None:
        values = {
            value
            for _, value in _IN_SMI_REPORT.findall(smi_report)
            if len(value.strip(b"0")) and len(value) >= SHORTEST
        }
        serials = [rb"(?<![0-9a-wyz])%s(?![0-9a-z])" % re.escape(value) for value in sorted(values)]
        self._pattern = re.compile(b"|".join([_UUID, _IN_NCCL_LOG, *serials]), re.IGNORECASE)
        self._key = secrets.token_bytes(16)

    def replace(self, content: bytes) -> bytes:
        """A stand-in is as long as its original, so that a pickle stays whole."""
        return self._pattern.sub(self._stand_in, content)

    def _stand_in(self, found: re.Match[bytes]) -> bytes:
        if not found[0].strip(b"0-"):  # which says that the card is in no fabric
            return found[0]
        digits = iter(hashlib.shake_128(self._key + found[0].lower()).digest(len(found[0])))
        return re.sub(rb"\w", lambda _: b"%d" % (1 + next(digits) % 9), found[0])
