"""How probes that run at once know of each other: by names in Linux's abstract socket namespace.

Like a port, such a name is seen by every user and container of a network namespace, and goes with its process.
"""

from __future__ import annotations

import contextlib
import errno
import os
import socket

_TURN = "turn"

_claimed: dict[str, socket.socket] = {}


def mark(listener: socket.socket) -> None:
    """Shows that a probe owns the socket. Done before it listens, so that it is never seen without the mark."""
    with contextlib.suppress(OSError):
        _claim(f"listener-{os.fstat(listener.fileno()).st_ino}")


def is_marked(inode: int) -> bool:
    try:
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as asker:
            asker.connect(_address(f"listener-{inode}"))
    except OSError:
        return False
    return True


def take_turn() -> bool:
    """Claims the node's GPUs and RDMA ports until the agent ends. False if another probe has them."""
    try:
        _claim(_TURN)
    except OSError as error:
        return error.errno != errno.EADDRINUSE
    return True


def yield_turn() -> None:
    if _TURN in _claimed:
        _claimed.pop(_TURN).close()


def _claim(name: str) -> None:
    if name not in _claimed:
        with contextlib.ExitStack() as unless_bound:
            claim = unless_bound.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
            claim.bind(_address(name))
            unless_bound.pop_all()
        _claimed[name] = claim


def _address(name: str) -> str:
    return f"\0ddpdoctor-{name}"
