"""Listeners that say which node they are, and echo for a caller that knows the run's token.

The exchange: the caller sends OPENING; the listener answers with the token's first half and its node's name; the caller
sends a header with the second half, and a payload, which is echoed or counted.
"""

from __future__ import annotations

import contextlib
import selectors
import socket
import struct
import threading
import time
from typing import TypedDict

from . import other_probes
from .jobs import probed_ports
from .operations import Ports, Token, Word

# A TCPStore's VALIDATE and PING. Any version of a store survives it, and from torch 2.5 answers with STORE_ANSWER.
OPENING = bytes.fromhex("00cef7853c0dffffffff")
STORE_ANSWER = b"\xff\xff\xff\xff"
HEADER = struct.Struct("!16scI")  # half of the token, ECHO or COUNT, the payload's size
ECHO, COUNT = b"e", b"c"
COUNT_UNIT = 16384  # one byte is sent back for this many
MAX_ECHO = 1 << 18

# Callers send with the highest TTL, and listeners on a job's own ports take nothing much lower. A worker that waits
# for its store thus sees a lost packet and tries again, rather than joining us and dying when we close.
CALLER_TTL, MIN_TTL = 255, 192
_IP_MINTTL, _IPV6_MINHOPCOUNT = 21, 73

BIND_ATTEMPTS = 3

_servers: dict[int, _EchoServer] = {}
_ephemeral_ports: dict[tuple[str, str], int] = {}  # by token and node


class _BesideAProbe(TypedDict, total=False):
    probed: list[int]  # those of the ports asked for that another probe has


class Listening(_BesideAProbe):
    ephemeral: int
    named: list[int]  # those of the ports asked for that could be bound


def token_halves(token: str) -> tuple[bytes, bytes]:
    return token[:16].encode(), token[16:].encode()


def listen(token: Token, node: Word, ports: Ports) -> Listening:
    """May be called again, once the named ports have been released."""
    if (token, node) not in _ephemeral_ports:
        ephemeral = _listen_on(0)
        _ephemeral_ports[token, node] = ephemeral.getsockname()[1]
        _EchoServer([ephemeral], token, node).start()
    named: dict[int, socket.socket] = {}
    probed: list[int] = []
    for _ in range(BIND_ATTEMPTS):  # another probe may let a port go just after it was refused to us
        for port in set(ports) - {*named, *probed}:
            with contextlib.suppress(OSError):
                named[port] = _listen_on(port)
        if refused := list(set(ports) - {*named, *probed}):
            probed += probed_ports(refused)
    if named:
        server = _EchoServer(list(named.values()), token, node)
        server.start()
        _servers.update(dict.fromkeys(named, server))
    return Listening(ephemeral=_ephemeral_ports[token, node], named=sorted(named), probed=probed)


def release(ports: Ports) -> None:
    """Frees named ports as soon as they are tested: a job may be about to start."""
    for port in ports:
        if port in _servers:
            _servers.pop(port).release(port)


def bind(port: int) -> socket.socket:
    """A socket on all addresses, IPv6 too where there is any, that does not listen yet."""
    try:
        listener = socket.socket(socket.AF_INET6)
        listener.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 0)
    except OSError:
        listener = socket.socket(socket.AF_INET)
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, port != 0)
        listener.bind(("", port))
    except OSError:
        listener.close()
        raise
    return listener


def require_high_ttl(listener: socket.socket) -> None:
    listener.setsockopt(socket.IPPROTO_IP, _IP_MINTTL, MIN_TTL)
    if listener.family == socket.AF_INET6:
        listener.setsockopt(socket.IPPROTO_IPV6, _IPV6_MINHOPCOUNT, MIN_TTL)


def _listen_on(port: int) -> socket.socket:
    listener = bind(port)
    if port:
        other_probes.mark(listener)
        with contextlib.suppress(OSError):
            require_high_ttl(listener)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # its connections inherit this
    listener.listen(4096)
    listener.setblocking(False)
    return listener


class _EchoServer(threading.Thread):
    def __init__(self, listeners: list[socket.socket], token: str, node: str) -> None:
        super().__init__(daemon=True)
        public_half, self._secret = token_halves(token)
        self._greeting = public_half + node.encode() + b"\n"
        self._listeners = {listener.getsockname()[1]: listener for listener in listeners}
        self._selector = selectors.DefaultSelector()
        for listener in listeners:
            self._selector.register(listener, selectors.EVENT_READ)

    def release(self, port: int) -> None:
        listener = self._listeners.pop(port)
        self._selector.unregister(listener)
        listener.close()

    def run(self) -> None:
        while True:
            for key, _ in self._selector.select():
                assert isinstance(key.fileobj, socket.socket)
                if key.data is None:
                    self._accept(key.fileobj)
                else:
                    self._serve(key.fileobj, key.data, key.events)

    def _accept(self, listener: socket.socket) -> None:
        try:
            connection, _ = listener.accept()
            connection.setblocking(False)
        except OSError:
            time.sleep(0.01)  # out of descriptors until a caller hangs up
        else:
            self._selector.register(connection, selectors.EVENT_READ, _Exchange(self._greeting, self._secret))

    def _serve(self, connection: socket.socket, exchange: _Exchange, awaited: int) -> None:
        try:
            with contextlib.suppress(BlockingIOError):
                exchange.receive(connection.recv(1 << 16))
            with contextlib.suppress(BlockingIOError):
                if exchange.unsent:
                    exchange.unsent = exchange.unsent[connection.send(exchange.unsent) :]
        except OSError:
            self._selector.unregister(connection)
            connection.close()
            return
        wanted = selectors.EVENT_READ | (selectors.EVENT_WRITE if exchange.unsent else 0)
        if wanted != awaited:
            self._selector.modify(connection, wanted, exchange)


class _Exchange:
    def __init__(self, greeting: bytes, secret: bytes) -> None:
        self.unsent = b""
        self._greeting = greeting
        self._secret = secret
        self._received = b""
        self._counted: int | None = None

    def receive(self, data: bytes) -> None:
        """Raises ConnectionError when the caller hangs up or is not one of ours."""
        if not data:
            raise ConnectionError
        if self._counted is not None:
            return self._count(len(data))
        self._received += data
        if not OPENING.startswith(self._received[: len(OPENING)]):
            raise ConnectionError
        if len(self._received) >= len(OPENING):
            self.unsent, self._greeting = self.unsent + self._greeting, b""
        if len(self._received) >= len(OPENING) + HEADER.size:
            self._take_payload(self._received[len(OPENING) + HEADER.size :])
        return None

    def _take_payload(self, payload: bytes) -> None:
        secret, mode, size = HEADER.unpack_from(self._received, len(OPENING))
        if secret != self._secret or (mode != COUNT and size > MAX_ECHO):
            raise ConnectionError
        if mode == COUNT:
            self._count(len(payload))
        elif len(payload) >= size:  # in one piece, so that it goes back in packets of full size
            self.unsent, self._received = self.unsent + payload, b""

    def _count(self, size: int) -> None:
        units, self._counted = divmod((self._counted or 0) + size, COUNT_UNIT)
        self.unsent += b"." * units
