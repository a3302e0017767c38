"""Who serves a job's TCPStore and who is connected to it, from the kernel's tables. The store is not contacted.

Unless a launcher serves it, rank 0 does. Every rank stays connected to it for as long as it lives.
"""

from __future__ import annotations

from typing import Iterable, TypedDict

from .hang_sockets import Socket, tcp_sockets
from .netlink import ESTABLISHED, LISTEN
from .system import ancestors, has_thread, open_files

THIS_MACHINE = ("127.0.0.1", "::1", "localhost")
MAX_DIALLED_PORTS = 1024


class Store(TypedDict):
    """As one process tree sees it."""

    server: int | None  # the process of this tree that serves it
    is_shared: bool  # with any process outside this tree
    outsiders: list[str]  # the addresses at the other ends, where no process of a job on this node holds those
    abandoned: int  # connections to the server that only a dead rank's helpers hold
    dialled_ports: list[int]  # all that the tree is connected to, if it is not known which is the store's


class Connections:
    def __init__(self, pids: Iterable[int]) -> None:
        table = tcp_sockets() or {}
        self.are_known = bool(table)
        by_link = {f"socket:[{inode}]": row for inode, row in table.items()}
        self._of = {pid: [by_link[link] for link in open_files(pid) if link in by_link] for pid in pids}

    def established(self, pids: Iterable[int]) -> list[Socket]:
        return [row for pid in pids for row in self._of.get(pid, []) if row.state == ESTABLISHED]

    def served_by(self, pid: int) -> list[tuple[str, int]]:
        """Where it is its own client, as a store's server is. NCCL connects to itself too, but later."""
        if not has_thread(pid, "pt_tcpstore"):
            return []
        listening = {row.local[1] for row in self._of.get(pid, []) if row.state == LISTEN}
        return [row.peer for row in self.opened_by(pid) if row.peer[1] in listening]

    def opened_by(self, pid: int) -> list[Socket]:
        """Without those that it inherited."""
        inherited = set(self.established(ancestors(pid)))
        return [row for row in self.established([pid]) if row not in inherited]

    def store(self, tree: list[int], ports: list[int], leftovers: list[int], jobs: Iterable[int]) -> Store:
        """`leftovers` are orphaned helpers, which hold a dead rank's connections; `jobs` are all trees' processes."""
        rows = self.established(tree)
        peers = {row.peer for row in rows if row.local[1] in ports or row.peer[1] in ports}
        peers -= {row.local for row in self.established(tree)}
        strangers = peers - {row.local for row in self.established(jobs)}
        left = strangers & {row.local for row in self.established(leftovers)}
        return Store(
            server=next((pid for pid in tree if any(port in ports[-1:] for _, port in self.served_by(pid))), None),
            is_shared=bool(peers - left),
            outsiders=sorted({address for address, _ in strangers - left}),
            abandoned=sum(port not in ports for _, port in left),
            dialled_ports=[] if ports else list(dict.fromkeys(row.peer[1] for row in rows))[:MAX_DIALLED_PORTS],
        )
