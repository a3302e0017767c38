"""A process's rank and world size as torch itself holds them, however the script came by them.

They are read from the `c10d::ProcessGroup` objects on its heap, which are known by their first word: the address of
the class's virtual table. That needs the same right as py-spy, and does not pause the process.
"""

from __future__ import annotations

import os
import struct
import time
from typing import Iterable, Iterator, NamedTuple

from .system import read_text, within

SEARCH_SECONDS = 10
_LIBRARY, _VIRTUAL_TABLE = "/libtorch_cpu.so", b"_ZTVN4c10d12ProcessGroupE"
_TABLE_HEADER_BYTES = 16  # an object points past these
_CHUNK_BYTES, _OBJECT_BYTES = 4 << 20, 40
_MAX_TABLE_BYTES = 64 << 20
_SMALL = 1 << 20  # no count or rank is larger, and no address is smaller
_ELF_64_LITTLE_ENDIAN, _DYNAMIC_SYMBOLS = b"\x7fELF\x02\x01", 11


class Membership(NamedTuple):
    size: int
    rank: int


def default_groups(pids: Iterable[int]) -> dict[int, Membership]:
    """Of those processes for which it could be read."""
    # Torch's library may be on the file system that hangs.
    groups = within(SEARCH_SECONDS, lambda pid: _default_group(int(pid)), map(str, pids))
    return {int(pid): group for pid, group in groups.items() if group}


def _default_group(pid: int) -> Membership | None:
    """That is the largest group, so the whole heap must be seen. None if it cannot be, or the answer is in doubt."""
    regions = [line.split(maxsplit=5) for line in read_text(f"/proc/{pid}/maps").splitlines()]
    named = [(fields[5], [int(end, 16) for end in fields[0].split("-")]) for fields in regions if len(fields) == 6]
    try:
        path, (base, _) = next(region for region in named if region[0].endswith(_LIBRARY))
        table = base + _symbol_offset(f"/proc/{pid}/root{path}", _VIRTUAL_TABLE) + _TABLE_HEADER_BYTES
        objects = _objects(pid, [(start, end) for name, (start, end) in named if name == "[heap]"], table)
        groups = set(filter(None, map(membership, objects)))
    except (StopIteration, OSError, ValueError, LookupError, OverflowError, ImportError, AttributeError, struct.error):
        return None
    largest = [group for group in groups if group.size == max(groups).size]
    return largest[0] if len(largest) == 1 else None


def membership(data: bytes) -> Membership | None:
    """The object holds its table, two reference counts (a word each, or later one for both), its store, then these."""
    _, first, second, third = struct.unpack_from("<4Q", data)
    has_wide_counts = 0 < second < _SMALL
    store = third if has_wide_counts else second
    rank, size = struct.unpack_from("<2i", data, 32 if has_wide_counts else 24)
    is_alive = 0 < first & 0xFFFFFFFF < _SMALL and store >= _SMALL and store % 8 == 0
    return Membership(size, rank) if is_alive and 0 <= rank < size <= _SMALL else None


def _objects(pid: int, regions: list[tuple[int, int]], table: int) -> Iterator[bytes]:
    import ctypes

    read = ctypes.CDLL(None).process_vm_readv
    word, span = ctypes.c_size_t, ctypes.c_size_t * 2
    chunk = bytearray(_CHUNK_BYTES + _OBJECT_BYTES)
    here = ctypes.addressof(ctypes.c_char.from_buffer(chunk))
    pointer, deadline = struct.pack("<Q", table), time.monotonic() + SEARCH_SECONDS
    wanted = pointer.rstrip(b"\0")  # a heap is full of zeros, which would slow the search
    for start, end in regions:
        for address in range(start, end, _CHUNK_BYTES):
            size = min(len(chunk), end - address)
            if read(pid, span(here, size), word(1), span(address, size), word(1), word(0)) != size:
                raise OSError("the heap cannot be read")
            if time.monotonic() > deadline:
                raise TimeoutError
            at = -1
            while 0 <= (at := chunk.find(wanted, at + 1, size)) <= size - _OBJECT_BYTES:
                if at % 8 == 0 and chunk.startswith(pointer, at):
                    yield bytes(chunk[at : at + _OBJECT_BYTES])


def _symbol_offset(path: str, name: bytes) -> int:
    """From the start of a shared library; see elf(5). It is not mapped, or this process would seem to run torch."""
    with open(path, "rb") as file:

        def read(start: int, size: int) -> bytes:
            return os.pread(file.fileno(), min(size, _MAX_TABLE_BYTES), start)

        magic, start, count = struct.unpack("<6s34xQ12xH", read(0, 62))
        if magic != _ELF_64_LITTLE_ENDIAN:
            raise ValueError("not a 64-bit library")
        sections = list(struct.iter_unpack("<4xI16xQQI20x", read(start, count * 64)))
        _, start, size, link = next(each for each in sections if each[0] == _DYNAMIC_SYMBOLS)
        values: dict[int, int] = dict(struct.iter_unpack("<I4xQ8x", read(start, size)))
        _, start, size, _ = sections[link]
        return values[read(start, size).index(b"\0" + name + b"\0") + 1]
