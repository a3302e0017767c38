"""Errors of the node's GPUs: Xids from the kernel's log, and ECC errors and lost cards from nvidia-smi."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from ddpdoctor.agent.gpus import parse_xids, run_nvidia_smi
from ddpdoctor.agent.nvidia_smi import lost_cards, parse_report
from ddpdoctor.agent.system import list_folder, open_files, read_text
from ddpdoctor.read.record.host import HostEvent
from ddpdoctor.watch.host.journal import Journal

# nvidia-smi takes locks in the driver that the job needs too. It is first run once the job has made its contexts.
FIRST_QUERY_SECONDS = 60
QUERY_SECONDS = 900
MIN_QUERY_SECONDS = 30
DEADLINE_SECONDS = 60
MAX_RECORDS = 2000  # of the kernel's log, at a time


class Cards:
    """Which GPUs the job's processes have had open."""

    def __init__(self, root: str = "") -> None:
        self._root = root
        folder = f"{root}/proc/driver/nvidia/gpus"
        self.present = bool(list_folder(folder)) or os.path.exists(f"{root}/dev/nvidiactl")
        self._folder = folder
        self._minors: dict[str, str] | None = None
        self._opened: set[str] = set()

    def follow(self, pids: Sequence[int]) -> None:
        if self._minors is None:
            self._minors = {
                bus.lower(): minor[1]
                for bus in list_folder(self._folder)
                if (minor := re.search(r"Device Minor:\s*([0-9]+)", read_text(f"{self._folder}/{bus}/information")))
            }
        prefix = f"{self._root}/dev/nvidia"
        self._opened |= {link[len(prefix) :] for pid in pids for link in open_files(pid) if link.startswith(prefix)}

    def used(self, bus: str) -> bool:
        """An Xid's address lacks the function. Where the driver does not number its cards, any may be the job's."""
        if not self._minors:
            return bool(self._opened)
        return any(name.startswith(bus) and minor in self._opened for name, minor in self._minors.items())


class Xids:
    """Most systems let only root read the kernel's log; then there are none."""

    def __init__(self, journal: Journal, cards: Cards, now: float, root: str = "") -> None:
        self._journal, self._cards, self._read = journal, cards, now
        self._log: int | None = None
        try:
            self._log = os.open(f"{root}/dev/kmsg", os.O_RDONLY | os.O_NONBLOCK)
            os.lseek(self._log, 0, os.SEEK_END)
        except OSError:
            self.close()

    def sample(self, now: float) -> None:
        for xid in parse_xids(self._new_records(), 0):
            bus = xid["bus"]
            used = self._cards.used(bus)
            self._journal.add_event(
                HostEvent(
                    time=now, after=self._read, kind="xid", subject=bus, used=used, number=xid["code"], text=xid["text"]
                )
            )
        self._read = now

    def close(self) -> None:
        if self._log is not None:
            os.close(self._log)
            self._log = None

    def _new_records(self) -> str:
        records: list[bytes] = []
        for _ in range(MAX_RECORDS if self._log is not None else 0):
            try:
                records.append(os.read(self._log or 0, 8192))
            except BrokenPipeError:  # a record was overwritten meanwhile
                continue
            except OSError:
                break
            if not records[-1]:
                break
        return b"".join(records).decode(errors="replace")


class Driver:
    def __init__(self, journal: Journal, cards: Cards, now: float) -> None:
        self._journal, self._cards = journal, cards
        self._due, self._asked = now + FIRST_QUERY_SECONDS, 0.0
        self._answered: float | None = None
        self._errors: dict[str, int] = {}
        self._hung = False
        self.slowed: dict[
            str, tuple[str, ...]
        ] = {}  # why the clocks of the job's cards were held down, when last asked

    def sample(self, now: float, *, thorough: bool) -> None:
        """After a query that hung there is no other for a long time, since each would stay stuck in the driver."""
        if now < self._due and (not thorough or self._hung or now - self._asked < MIN_QUERY_SECONDS):
            return
        self._asked, self._due = now, now + QUERY_SECONDS
        outcome, printed = run_nvidia_smi(DEADLINE_SECONDS)
        self._hung = outcome == "hung"
        hanging = HostEvent(time=now, after=self._answered, kind="gpu-hanging", used=self._cards.used(""), text=printed)
        self._journal.set_states(["gpu-hanging"], "", [hanging] if self._hung else [], now)
        lost, gpus = lost_cards(printed), parse_report(printed)[1]
        for bus in lost:
            state = HostEvent(time=now, after=self._answered, kind="gpu-lost", used=self._cards.used(bus))
            self._journal.set_states(["gpu-lost"], bus, [state], now)
        for gpu in gpus:
            bus, errors = gpu["bus"], gpu["uncorrected_errors"] or 0
            if bus in lost:
                continue
            self._journal.set_states(["gpu-lost"], bus, [], now)
            if (new := errors - self._errors.get(bus, 0)) > 0:
                used = self._cards.used(bus)
                self._journal.add_event(
                    HostEvent(time=now, after=self._answered, kind="ecc", subject=bus, used=used, number=new)
                )
            self._errors[bus] = errors
        if gpus:
            self._answered = now
        # A card cools down once the job has left it.
        if at_work := [gpu for gpu in gpus if self._cards.used(gpu["bus"]) and "gpu_idle" not in gpu["slowed_by"]]:
            self.slowed = {gpu["bus"]: tuple(gpu["slowed_by"]) for gpu in at_work if gpu["slowed_by"]}
