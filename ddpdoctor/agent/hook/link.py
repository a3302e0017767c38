"""The socket to the watcher. Each packet is one message in JSON, so any thread may send without a lock."""

from __future__ import annotations

import _socket
import os
import select
from _json import encode_basestring

from .care import identity, out_of_the_way

SOCKET = "socket"
MAX_BYTES = 150_000  # of a message; the kernel's default limit is about 200 kB

_poll = select.poll  # bound now: gevent replaces it


class Link:
    def __init__(self, folder: str) -> None:
        first = _socket.socket(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
        self._socket = _socket.socket(_socket.AF_UNIX, _socket.SOCK_SEQPACKET, 0, out_of_the_way(first.detach()))
        try:
            self._socket.setblocking(False)
            self._socket.setsockopt(_socket.SOL_SOCKET, _socket.SO_SNDBUF, 4 * MAX_BYTES)
            self._socket.connect(os.path.join(folder, SOCKET))
        except OSError:
            self._socket.close()
            raise
        self._descriptor = self._socket.fileno()
        self._identity = identity(self._descriptor)
        self.lost = False

    def send(self, kind: str, **fields: object) -> bool:
        if not self._is_open():
            return False
        try:
            self._socket.send(_json({"kind": kind, **fields}).encode(errors="replace"), _socket.MSG_NOSIGNAL)
        except OSError as error:
            self.lost = self.lost or isinstance(error, ConnectionError)
            return False
        return True

    def receive(self, seconds: float | None) -> bytes | None:
        """A request, or None if none came in time. It is empty once no more can come."""
        waiting = _poll()
        waiting.register(self._descriptor, select.POLLIN)
        if not waiting.poll(None if seconds is None else max(seconds, 0) * 1000):
            return None
        try:
            return self._socket.recv(64) if self._is_open() else b""
        except BlockingIOError:
            return None
        except OSError:
            return b""

    def stop_receiving(self) -> None:
        if self._is_open():
            self._socket.shutdown(_socket.SHUT_RD)

    def keep_until_death(self) -> None:
        """The kernel then closes it, which tells the watcher when the process really ends."""
        self.lost = True
        self._socket.detach()

    def close_inherited(self) -> None:
        self.keep_until_death()
        if identity(self._descriptor) == self._identity:
            os.close(self._descriptor)

    def _is_open(self) -> bool:
        # The job may have closed our descriptor, and got its number for a file of its own.
        if not self.lost and identity(self._descriptor) != self._identity:
            self.keep_until_death()
        return not self.lost


def _json(value: object) -> str:
    if isinstance(value, str):
        return encode_basestring(value)
    if isinstance(value, (list, tuple)):
        if set(map(type, value)) == {int}:  # a fast job sends hundreds of these a second, with the GIL held
            return str(list(value))
        return f"[{','.join(map(_json, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{_json(str(key))}:{_json(each)}" for key, each in value.items()) + "}"
    return "null" if value is None else repr(value).lower()
