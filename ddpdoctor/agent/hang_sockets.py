"""The kernel's counters of a job's TCP connections, through sock_diag(7). It needs no privileges."""

from __future__ import annotations

import socket
import struct
from typing import NamedTuple, TypedDict

from .netlink import ESTABLISHED, LISTEN, SYN_SENT, tcp_table
from .system import open_files

# Of struct tcp_info: retransmits, probes, last_data_sent, last_data_recv, bytes_acked, bytes_received; then snd_wnd.
_INFO = struct.Struct("=2xBB40xI4xI64xQQ")
_SEND_WINDOW = struct.Struct("=228xI")


class Socket(NamedTuple):
    state: int
    local: tuple[str, int]
    peer: tuple[str, int]
    moved: int  # bytes that the peer acknowledged or sent
    retries: int  # retransmissions in a row
    quiet: float  # seconds since data last passed


class Traffic(TypedDict):
    """What passed between one process and one address while it was watched."""

    pid: int
    local: str
    peer: str
    is_store: bool
    moved: int
    quiet: float
    unanswered: int  # connections that kept retransmitting, with nothing acknowledged
    dialling: int | None  # a port to which it was trying to connect


def tcp_sockets() -> dict[int, Socket] | None:
    """By inode. None where the kernel does not tell."""
    try:
        return dict(socket_row(header, info) for header, info in tcp_table(ESTABLISHED, SYN_SENT, LISTEN))
    except (OSError, AttributeError, struct.error):
        return None


def socket_owners(pids: list[int]) -> dict[int, int]:
    return {int(link[8:-1]): pid for pid in pids for link in open_files(pid) if link.startswith("socket:[")}


def traffic(
    before: dict[int, Socket], after: dict[int, Socket], owners: dict[int, int], store_ports: list[int]
) -> list[Traffic]:
    """Connections to other programs on this node, such as a logger's, are left out."""
    holders = {(row.local, row.peer): owners.get(inode) for inode, row in after.items()}
    sums: dict[tuple[int, str, bool], Traffic] = {}
    for inode, row in after.items():
        if inode not in owners or row.state not in (ESTABLISHED, SYN_SENT):
            continue
        if holders.get((row.peer, row.local), 0) in (None, owners[inode]):
            continue
        pid, is_store = owners[inode], row.local[1] in store_ports or row.peer[1] in store_ports
        empty = Traffic(
            pid=pid,
            local=row.local[0],
            peer=row.peer[0],
            is_store=is_store,
            moved=0,
            quiet=row.quiet,
            unanswered=0,
            dialling=None,
        )
        total = sums.setdefault((pid, row.peer[0], is_store), empty)
        if row.state == SYN_SENT:
            total["dialling"] = row.peer[1]
            continue
        moved = row.moved - (before[inode].moved if inode in before else 0)
        total["moved"] += moved
        total["quiet"] = min(total["quiet"], row.quiet)
        total["unanswered"] += row.retries >= 3
    return list(sums.values())


def socket_row(header: bytes, info: bytes) -> tuple[int, Socket]:
    family, state, local_port, peer_port, local, peer = struct.unpack_from("!BB2xHH16s16s", header)
    (inode,) = struct.unpack("=I", header[-4:])
    info = info.ljust(_SEND_WINDOW.size, b"\0")
    retransmits, probes, sent, received, acknowledged, arrived = _INFO.unpack_from(info)
    # Probes of a closed window only mean that the peer does not read.
    retries = max(retransmits, probes if _SEND_WINDOW.unpack_from(info)[0] else 0)
    ends = (_address(family, local), local_port), (_address(family, peer), peer_port)
    return inode, Socket(state, *ends, acknowledged + arrived, retries, min(sent, received) / 1000)


def _address(family: int, packed: bytes) -> str:
    text = socket.inet_ntop(family, packed[:4] if family == socket.AF_INET else packed)
    return text[len("::ffff:") :] if text.startswith("::ffff:") and "." in text else text
