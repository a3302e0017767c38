"""Confines the TCP connections of this thread and its later forks to some addresses.

Gloo and NCCL connect to whatever their store and their peers tell them, in native code and in formats that change. So
the kernel is asked to hold each `connect` until a thread of ours has looked at its address: see seccomp_unotify(2).
That needs no privileges, but Linux 5.5. It holds against what a peer says, not against code that runs here.
"""

from __future__ import annotations

import contextlib
import errno
import ipaddress
import os
import re
import socket
import struct
import threading
from typing import Iterable

FIRST_UNPRIVILEGED_PORT = 1024

_SYSCALLS = {"x86_64": (317, 42), "aarch64": (277, 203)}  # seccomp and connect
_PR_SET_NO_NEW_PRIVS, _SET_MODE_FILTER = 38, 1
_SPEC_ALLOW, _NEW_LISTENER = 4, 8
_RECEIVE, _SEND = 0xC0502100, 0xC0182101
_CONTINUE = 1
_NOTIFICATION = struct.Struct("QII16x6Q")  # its id, the thread, flags, and the call's arguments
_RESPONSE = struct.Struct("QqiI")  # the id, a value, an error and flags

refused: list[str] = []  # the first few, as address and port
_permitted: set[str] = set()


def confine(addresses: Iterable[str]) -> None:
    """Loopback stays open, and privileged ports are closed. Does nothing where the kernel cannot."""
    is_first = not _permitted
    _permitted.update(addresses)
    if is_first and _permitted and (listener := _install_filter()) >= 0:
        threading.Thread(target=_supervise, args=(listener,), daemon=True).start()


def _install_filter() -> int:
    """Returns the descriptor on which the calls are announced, or -1."""
    system = os.uname()
    release = [int(number) for number in re.findall(r"\d+", system.release)[:2]]
    if system.sysname != "Linux" or release < [5, 5] or system.machine not in _SYSCALLS:
        return -1
    try:
        import ctypes
    except ImportError:
        return -1
    seccomp, connect = _SYSCALLS[system.machine]
    # Load the call's number; unless it is `connect`, skip one; return USER_NOTIF; return ALLOW.
    steps = [(0x20, 0, 0, 0), (0x15, 0, 1, connect), (0x06, 0, 0, 0x7FC00000), (0x06, 0, 0, 0x7FFF0000)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    libc = ctypes.CDLL(None)
    libc.prctl(*map(ctypes.c_long, (_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)))
    return int(libc.syscall(*map(ctypes.c_long, (seccomp, _SET_MODE_FILTER, _SPEC_ALLOW | _NEW_LISTENER)), program))


def _supervise(listener: int) -> None:
    import fcntl

    while True:
        # The caller may be killed at any moment, which fails either request.
        with contextlib.suppress(FileNotFoundError, InterruptedError):
            announced = fcntl.ioctl(listener, _RECEIVE, bytes(_NOTIFICATION.size))
            number, thread, _, descriptor, pointer, *_ = _NOTIFICATION.unpack(announced)
            verdict = (0, _CONTINUE) if _permits(thread, descriptor, pointer) else (-errno.EPERM, 0)
            fcntl.ioctl(listener, _SEND, _RESPONSE.pack(number, 0, *verdict))


def _permits(thread: int, descriptor: int, pointer: int) -> bool:
    try:
        if not os.getxattr(f"/proc/{thread}/fd/{descriptor}", "system.sockprotoname").startswith(b"TCP"):
            return True  # such as the resolver's
        with open(f"/proc/{thread}/mem", "rb", buffering=0) as memory:
            target = os.pread(memory.fileno(), 24, pointer)
        (family,), (port,) = struct.unpack_from("H", target), struct.unpack_from("!H", target, 2)
        address = ipaddress.ip_address(target[4:8] if family == socket.AF_INET else target[8:24])
    except (OSError, ValueError, OverflowError, struct.error):  # a system that forbids the look must still be probed
        return True
    address = getattr(address, "ipv4_mapped", None) or address
    if family == socket.AF_UNSPEC:  # disconnects
        return True
    if (address.is_loopback or str(address) in _permitted) and port >= FIRST_UNPRIVILEGED_PORT:
        return True
    if len(refused) < 8:
        refused.append(f"{address}, port {port}")
    return False
