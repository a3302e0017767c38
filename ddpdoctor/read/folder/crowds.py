"""Finds the few files that are worth opening among thousands that could each be a log, by samples of like names."""

from __future__ import annotations

import os
import stat
from collections import defaultdict
from functools import lru_cache
from heapq import nlargest, nsmallest
from itertools import takewhile

from ddpdoctor.read.encoding import decode
from ddpdoctor.read.folder.content import Text, is_json, is_log_export, is_structured_output, plain_text
from ddpdoctor.read.folder.listing import Folder
from ddpdoctor.read.folder.names import HINT, Kind, kind_of
from ddpdoctor.read.record.names import RECORD_FILES
from ddpdoctor.read.stream import HEAD_BYTES

CROWD = 100  # files of one kind; fewer are all opened
SAMPLES = 4  # of a family: the files of a folder whose names differ only in their numbers
SMALL_FAMILY = 16
MISSES = 40  # families that are sampled in vain before the rest go by their names
HINTED_MISSES = 100  # the same for those with a word of logs in their names
MAX_FAMILIES = 300  # of one folder
SHORT_NAME = 20  # characters
LOGS_WORDS = (".log", ".out", ".err", "stdout", "stderr", "slurm", "_dump_", "rank_")
NUMBERS = str.maketrans("", "", "0123456789abcdef-")  # with hashes and UUIDs


def thin_out(folders: list[Folder], kind: Kind) -> dict[str, list[str]]:
    """The files of that kind to open, by the name of their folder."""
    holding = [(folder, folder.files[kind]) for folder in folders if kind in folder.files]
    if sum(len(files) for _, files in holding) <= CROWD:
        return {folder.name: files for folder, files in holding}
    under: dict[str, int] = defaultdict(int)
    for folder, files in holding:
        under[folder.top] += len(files)
    holding.sort(key=lambda each: (each[0].place is not None, under[each[0].top], len(each[1])))
    misses = {False: MISSES, True: HINTED_MISSES}
    spare = CROWD // 2  # for files whose first bytes show nothing, and which get a closer look
    chosen: dict[str, list[str]] = defaultdict(list)
    for folder, files in holding:
        is_for_logs = not folder.place and folder.name.endswith(("log/", "logs/", "dumps/"))
        if not (misses[False] or is_for_logs or len(files) > CROWD or any(map(_is_hinted, files))):
            continue
        for family in _families(files):
            is_hinted = is_for_logs or _is_hinted(family[0])
            if is_hinted and not folder.place and _is_named_as_output(family[0], len(family) <= SMALL_FAMILY):
                chosen[folder.name] += family
            elif misses[is_hinted]:
                if any(may_be_output(folder.path + file, kind) for file in _samples(family)):
                    chosen[folder.name] += family
                    continue
                misses[is_hinted] -= 1
                if kind in ("unknown", "page") and len(family) <= min(spare, SMALL_FAMILY) and not folder.place:
                    chosen[folder.name] += family
                    spare -= len(family)
    return chosen


def may_be_output(path: str, kind: Kind) -> bool:
    """A quick look at both ends."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            return False
        with open(path, "rb") as file:
            head = file.read(HEAD_BYTES)
            file.seek(max(len(head), status.st_size - HEAD_BYTES))
            end = file.read(HEAD_BYTES)
    except OSError:
        return False
    if is_structured_output(path, head) or is_log_export(path, head):
        return True
    if kind == "config" or is_json(decode(head)):
        return False
    text = Text(plain_text(head, end))
    return text.is_output and not text.is_prose


def _families(files: list[str]) -> list[list[str]]:
    """The smallest first. Of very many, those with the shortest names, as logs have, or with words of logs."""
    joined = "/".join(files)
    shapes = joined.translate(NUMBERS).split("/")
    kept = set(shapes)
    if len(kept) == 1:
        return [files]
    if len(kept) > MAX_FAMILIES:
        by_length = sorted(kept, key=len)
        longest = len(by_length[MAX_FAMILIES])
        kept = set(sorted(takewhile(lambda shape: len(shape) <= longest, by_length), key=_shortest)[:MAX_FAMILIES])
        short = {file for file in files if len(file) <= SHORT_NAME and _is_hinted(file)}
        kept.update(file.translate(NUMBERS) for file in sorted(short, key=_shortest)[:MAX_FAMILIES])
        for word in (word for word in LOGS_WORDS if word in joined):
            kept.update(shape for shape, file in zip(shapes, files, strict=True) if word in file)
    families: dict[str, list[str]] = defaultdict(list)
    for shape, file in zip(shapes, files, strict=True):
        if shape in kept:
            families[shape].append(file)
    return [
        families[shape]
        for shape in sorted(kept, key=lambda shape: (len(families[shape]) > SMALL_FAMILY, *_shortest(shape)))
    ]


def _shortest(name: str) -> tuple[int, str]:
    return len(name), name


@lru_cache(maxsize=1024)  # thousands of folders may hold the same names
def _is_hinted(file: str) -> bool:
    return bool(HINT.search(file.lower()))


@lru_cache(maxsize=1024)
def _is_named_as_output(file: str, are_few: bool) -> bool:
    kind = kind_of(file)
    return kind == "log" or (kind == "ticket" and are_few) or file.startswith(RECORD_FILES)


def _samples(family: list[str]) -> list[str]:
    """The same ones on every file system."""
    if len(family) > CROWD:
        return [*nsmallest(SAMPLES // 2, family), *nlargest(SAMPLES // 2, family)]
    return sorted(family)[:: max(1, len(family) // SAMPLES)][:SAMPLES]
