"""Finds the few files that are worth opening among thousands that could each be a log, by samples of like names."""

from __future__ import annotations

import os
import stat
from collections import Counter, defaultdict
from collections.abc import Iterable

from ddpdoctor.read.encoding import decode
from ddpdoctor.read.folder.content import Text, is_json, is_log_export, is_structured_output, plain_text
from ddpdoctor.read.folder.listing import Folder
from ddpdoctor.read.folder.names import HINT, Kind, kind_of
from ddpdoctor.read.stream import HEAD_BYTES

CROWD = 100  # files of one kind; fewer are all opened
SAMPLES = 4  # of a family: the files of a folder whose names differ only in their numbers
SMALL_FAMILY = 16
MISSES = 40  # families that are sampled in vain before the rest go by their names
HINTED_MISSES = 200  # the same for those with a word of logs in their names
NUMBERS = str.maketrans("", "", "0123456789abcdef-")  # with hashes and UUIDs


def thin_out(folders: list[Folder], kind: Kind) -> dict[str, list[str]]:
    """The files of that kind to open, by the name of their folder."""
    holding = [folder for folder in folders if kind in folder.files]
    under: Counter[str] = Counter()
    for folder in holding:
        under[folder.name.partition("/")[0]] += len(folder.files[kind])
    if under.total() <= CROWD:
        return {folder.name: folder.files[kind] for folder in holding}
    holding.sort(key=lambda each: (bool(each.place), under[each.name.partition("/")[0]], len(each.files[kind])))
    misses = {False: MISSES, True: HINTED_MISSES}
    spare = CROWD // 2  # for files whose first bytes show nothing, and which get a closer look
    chosen: dict[str, list[str]] = defaultdict(list)
    for folder in holding:
        is_for_logs = not folder.place and folder.name.endswith(("log/", "logs/", "dumps/"))
        if not (misses[False] or is_for_logs or HINT.search("/".join(folder.files[kind]).lower())):
            continue
        for family in _families(folder.files[kind]):
            is_hinted = is_for_logs or bool(HINT.search(family[0].lower()))
            if is_hinted and not folder.place and _is_named_as_output(family):
                chosen[folder.name] += family
            elif misses[is_hinted]:
                if any(may_be_output(folder.path + file) for file in _samples(family)):
                    chosen[folder.name] += family
                    continue
                misses[is_hinted] -= 1
                if len(family) <= min(spare, SMALL_FAMILY) and not folder.place:
                    chosen[folder.name] += family
                    spare -= len(family)
    return chosen


def may_be_output(path: str) -> bool:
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
    if is_json(decode(head)):
        return False
    text = Text(plain_text(head, end))
    return text.is_output and not text.is_prose


def _families(files: list[str]) -> Iterable[list[str]]:
    """The smallest first."""
    families: dict[str, list[str]] = defaultdict(list)
    for shape, file in zip("/".join(files).translate(NUMBERS).split("/"), files, strict=True):
        families[shape].append(file)
    return sorted(families.values(), key=len)


def _is_named_as_output(family: list[str]) -> bool:
    kind = kind_of(family[0])
    return kind == "log" or (kind == "ticket" and len(family) <= SMALL_FAMILY) or family[0].startswith("peers.jsonl")


def _samples(family: list[str]) -> list[str]:
    return family if len(family) <= SAMPLES else sorted(family)[:: len(family) // SAMPLES][:SAMPLES]
