"""Tells the processes that are ranks from launchers, and from helpers such as data loader workers."""

from __future__ import annotations

import os
import re

from .hang_memory import default_groups
from .hang_settings import RANK_VARIABLES, SIZE_VARIABLES, first_number, is_like_lightning_child, number
from .hang_spawn import is_forked, is_spawned, start_order
from .hang_store import Connections
from .jobs import backend_of, has_torch, live_jobs
from .system import ancestors, environment, has_thread, process_ids, read_link, read_text, stat_fields

LAUNCHER = re.compile(
    r"(?:^| )(torchrun|torch\.distributed\.(?:run|launch)|accelerate(?:[-.][\w.]+)?|deepspeed(?:\.launcher\.\w+)?)$"
)


def is_python(pid: int) -> bool:
    return os.path.basename(read_link(f"/proc/{pid}/exe")).startswith(("python", "platform-python"))


class Processes:
    """This node's, at one moment."""

    def __init__(self, *, read_memory: bool = True) -> None:
        self.programs = {process["pid"]: process["program"] for process in live_jobs()}
        launchers = {pid for pid, program in self.programs.items() if LAUNCHER.search(program)}
        self.hidden = {pid for pid in launchers if not environment(pid)}
        self.launchers = launchers - self.hidden
        self.parent = {pid: int(fields[1]) for pid in process_ids() if (fields := stat_fields(pid))}
        pythons = [pid for pid in self.parent if pid not in self.launchers and pid != os.getpid() and is_python(pid)]
        self._above = {pid: ancestors(pid) for pid in pythons}
        self.variables = {pid: environment(pid) for pid in pythons}
        self._members = {pid for pid in pythons if self._launcher(pid) or has_torch(pid)}
        self.backends = {pid: backend for pid in self._members if (backend := backend_of(pid))}
        self.connections = Connections(self._members | self.launchers)
        # Those with a process group. Older releases of torch give its threads no names.
        self.grouped = set(self.backends) or (self._grouped_by_memory() if read_memory else set())

        self.lightning = {pid for pid in pythons if self._is_lightning_child(pid)}
        self.lightning |= {self.parent[pid] for pid in self.lightning} & self._members
        self.ranks = {*self.grouped, *self.lightning, *self._joining_spawned_ranks()}
        self.ranks |= {pid for pid in self._members if self._is_starting_rank(pid)}
        self.early = {pid for pid in pythons if self._may_be_early_rank(pid)}
        self.wrappers = {pid for pid in self.parent if self._is_idle_wrapper(pid)}
        parents = {*pythons, *launchers}
        orphans = (pid for pid in self._members - self.ranks if self.parent[pid] not in parents)
        self.leftovers = [pid for pid in orphans if is_spawned(pid)]

    def children(self, pid: int) -> list[int]:
        return [child for child, parent in self.parent.items() if parent == pid]

    def root(self, pid: int) -> int:
        """Its launcher, or else the topmost process with torch above it, or else itself."""
        if pid in self.wrappers:
            return self.parent[pid]
        return self._launcher(pid) or [pid, *self._member_ancestors(pid)][-1]

    def helpers(self, pid: int) -> list[int]:
        """The descendants that are neither ranks nor those of another rank."""
        nearest = {other: next((up for up in above if up in self.ranks), None) for other, above in self._above.items()}
        return [other for other, rank in nearest.items() if rank == pid and other not in self.ranks]

    def has_met_all(self, pid: int) -> bool:
        """Whether every rank has been there. Gloo starts its workers after that, and the store's server its group."""
        return has_thread(pid, "pt_gloo") or (pid in self.grouped and bool(self.connections.served_by(pid)))

    def _grouped_by_memory(self) -> set[int]:
        connected = (pid for pid in self._members if not self._launcher(pid) and self.connections.opened_by(pid))
        found = set(default_groups(connected))
        # What a rank has forked has a copy of its group, also once that rank has exited.
        forked = {pid for pid in found if is_forked(pid)}
        return found - {pid for pid in forked if self.parent[pid] not in self._members or found & {*self._above[pid]}}

    def _launcher(self, pid: int) -> int | None:
        return next((other for other in self._above[pid] if other in self.launchers), None)

    def _member_ancestors(self, pid: int) -> list[int]:
        above, launcher = self._above[pid], self._launcher(pid)
        return [other for other in (above[: above.index(launcher)] if launcher else above) if other in self._members]

    def _has_rank_below(self, pid: int) -> bool:
        return any(pid in self._above[rank] for rank in self.ranks)

    def _is_lightning_child(self, pid: int) -> bool:
        variables, parent = self.variables[pid], self.parent[pid]
        if not is_like_lightning_child(variables) or is_spawned(pid) or self._launcher(pid):
            return False
        if parent not in self._members:  # which has exited
            return pid in self._members and "RANK" not in variables
        if "LOCAL_RANK" in self.variables[parent]:
            return False
        # A launcher of the script's own is no rank itself, and starts local rank 0 too.
        others = [self.variables.get(child, {}).get("LOCAL_RANK") for child in self.children(parent)]
        return parent in self.grouped or (pid not in self.grouped and "0" not in others)

    def _joining_spawned_ranks(self) -> list[int]:
        """Those of `mp.spawn` and its like until all have met: the first to join, and all started after it."""
        ranks: list[int] = []
        spawned = [pid for pid in self._members if self.parent[pid] in self._members and is_spawned(pid)]
        for parent in {self.parent[pid] for pid in spawned}:
            siblings = [pid for pid in spawned if self.parent[pid] == parent]
            if self.grouped.intersection(self._above[siblings[0]]) or any(map(self.has_met_all, siblings)):
                continue
            ports = [port for pid in (parent, *siblings) for _, port in self.connections.served_by(pid)]
            ports += filter(None, [number(self.variables[siblings[0]].get("MASTER_PORT"))])
            joining = [pid for pid in siblings if any(row.peer[1] in ports for row in self.connections.opened_by(pid))]
            joining += self.grouped.intersection(siblings)
            if joining:
                # Also those that have not loaded torch yet.
                siblings = [pid for pid in self.children(parent) if pid in self._above and is_spawned(pid)]
                order = [pid for pid in start_order(parent, self.children(parent), siblings) if pid] or joining
                ranks += order[min(map(order.index, joining)) :]
        return ranks

    def _is_starting_rank(self, pid: int) -> bool:
        """A rank without backend threads (before its process group, or of an old torch)."""
        variables = self.variables[pid]
        if self._member_ancestors(pid) or self._has_rank_below(pid) or is_forked(pid):
            return False
        if self._launcher(pid):
            return "LOCAL_RANK" in variables
        return "TORCHELASTIC_RUN_ID" not in variables and (first_number(variables, SIZE_VARIABLES) or 0) > 1

    def _may_be_early_rank(self, pid: int) -> bool:
        """It has a rank's variables but no torch yet. So has any other Python in a pod or a batch script."""
        variables = self.variables[pid]
        if pid in self._members or pid in self.ranks or "MASTER_PORT" not in variables or is_spawned(pid):
            return False
        if first_number(variables, RANK_VARIABLES) is None or self._member_ancestors(pid) or self._has_rank_below(pid):
            return False
        words = read_text(f"/proc/{pid}/cmdline").split("\0")
        return pid not in ancestors(os.getpid()) and "ddpdoctor" not in map(os.path.basename, words[:3])

    def _is_idle_wrapper(self, pid: int) -> bool:
        """A launcher's child that is no Python and has no rank below it, as under `torchrun --no-python`."""
        is_below_launcher = self.parent[pid] in self.launchers and pid not in self._above
        return is_below_launcher and "LOCAL_RANK" in environment(pid) and not self._has_rank_below(pid)
