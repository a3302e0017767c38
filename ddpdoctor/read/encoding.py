"""Turns bytes into text, and tells text from binary data."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain

import webencodings

from ddpdoctor.read.stream import HEAD_BYTES, Source

CONTROL_CHARACTER = re.compile(r"[\x01-\x06\x0e-\x1a\x1c-\x1f]")  # without those that terminals use
BINARY_SIGNATURE = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8|%PDF|\x7fELF|PK\x03|\x93NUMPY|\x89HDF|\x80[\x02-\x05]")
BINARY_SUFFIXES = (".safetensors", ".pt", ".pth", ".ckpt", ".bin", ".distcp", ".gguf", ".arrow", ".parquet", ".pyc")
NULS_BETWEEN_LETTERS = re.compile(r"(?:[ -~]\0{1,3}){16}")
ISO_2022_SHIFT = "\x1b$"
MAX_CUT_BYTES = 4  # that are invalid merely because a file was cut at both ends
MAX_INVALID_SHARE = 0.25
CHECKED_BYTES = 1 << 20
TEXT_SUFFIXES = (".log", ".out", ".err", ".txt")
CONVERT = "Convert it: iconv -f ENCODING -t UTF-8 FILE > utf8.log (`file FILE` guesses the encoding)"


def decode(data: bytes) -> str:
    """The text of a file or of its start: UTF-8, unless a byte order mark says UTF-16. Bad bytes become U+FFFD."""
    return webencodings.decode(data, webencodings.UTF8, errors="replace")[0]


def is_binary(source: Source) -> bool:
    if BINARY_SIGNATURE.match(source.head) or source.name.endswith(BINARY_SUFFIXES):
        return True
    text = decode(source.head).replace("\0", "")
    return len(CONTROL_CHARACTER.findall(text)) > len(text) * 0.02


def encoding_fault(data: bytes) -> str | None:
    """Says so if a text is in an encoding that may hide a failure, judged by its start.

    Failures are printed in ASCII, so a log in Latin-1 or GBK hides none. Processes that share a file cut each other's
    characters, but then most characters beyond ASCII are still valid.
    """
    data = data[:CHECKED_BYTES]
    text = decode(data)
    invalid = text.count("\ufffd") - data.count("\ufffd".encode())
    valid = len(text) - len(text.encode("ascii", "ignore")) - invalid
    looks_like_ascii = ISO_2022_SHIFT in text or NULS_BETWEEN_LETTERS.search(text, 0, HEAD_BYTES)
    if invalid <= max(MAX_CUT_BYTES, valid, len(text) * MAX_INVALID_SHARE) and not looks_like_ascii:
        return None
    return f"its encoding is not understood (it is neither UTF-8 nor UTF-16 with a byte order mark). {CONVERT}"


def binary_log_gaps(source: Source) -> list[str]:
    """For a file that `is_binary`: its name may say that it is text, in an encoding that looks like none."""
    is_named_as_text = source.name.lower().endswith(TEXT_SUFFIXES) and not BINARY_SIGNATURE.match(source.head)
    return [f"{source.name}: it is binary, or its encoding is not understood. {CONVERT}."] * is_named_as_text


def read_text(source: Source, notes: list[str], limit: int, gaps: list[str] | None = None) -> str | Iterator[bytes]:
    """The whole text, or if it is over `limit` bytes, an iterator over chunks of it in UTF-8."""
    chunks = _utf8_chunks(source, notes)
    start = b""
    for chunk in chunks:
        start += chunk
        if len(start) > limit:
            break
    # The head still has its NULs.
    if gaps is not None and (fault := encoding_fault(start) or (b"\0" in source.head and encoding_fault(source.head))):
        gaps.append(f"{source.name}: {fault}.")
    return chain([start], chunks) if len(start) > limit else start.decode(errors="replace")


def _utf8_chunks(source: Source, notes: list[str]) -> Iterator[bytes]:
    """Each chunk ends at the end of a line, unless the line is longer than the chunk."""
    blocks = source.blocks(notes)
    # Decoding all of a large UTF-8 log would take longer than searching it.
    if webencodings.decode(source.head, webencodings.UTF8)[1] is not webencodings.UTF8:
        blocks = map(str.encode, webencodings.iter_decode(blocks, webencodings.UTF8, errors="replace")[0])
    unfinished = b""
    for data in blocks:
        if b"\0" in data:  # crashes and log rotation leave holes of NULs in real logs
            data = data.translate(None, b"\0")
        end = (data.rfind(b"\n") + 1) or (data.rfind(b"\r") + 1) or (data.rfind(b" ") + 1) or len(data)
        yield b"".join((unfinished, memoryview(data)[:end]))
        unfinished = data[end:]
    if unfinished:
        yield unfinished
