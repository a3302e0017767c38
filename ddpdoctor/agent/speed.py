"""How fast one TCP stream reaches a peer. Python cannot fill a fast link: the figures are only for comparing."""

from __future__ import annotations

import contextlib
import selectors
import time

from . import echo
from .dial import CONNECT_SECONDS, open_socket, reset_on_close, socket_address
from .operations import Bytes, Endpoints, FewSeconds, Token

_BLOCK = bytes(1 << 18)


def measure(token: Token, targets: Endpoints, size: Bytes, seconds: FewSeconds) -> list[float | None]:
    """Megabits a second to each target in turn, sending `size` bytes or for `seconds`. None where that failed."""
    rates: list[float | None] = []
    for address, port in targets:
        try:
            rates.append(_transfer(token, address, port, size, seconds))
        except OSError:
            rates.append(None)
    return rates


def _transfer(token: str, address: str, port: int, size: int, seconds: float) -> float:
    with open_socket(address) as client, selectors.PollSelector() as selector:
        reset_on_close(client)
        client.settimeout(CONNECT_SECONDS)
        client.connect(socket_address(address, port))
        client.sendall(echo.OPENING)
        if not client.recv(1024).startswith(echo.token_halves(token)[0]):
            raise ConnectionError  # only an agent of this run is sent any data
        client.sendall(echo.HEADER.pack(echo.token_halves(token)[1], echo.COUNT, size))
        client.setblocking(False)
        selector.register(client, selectors.EVENT_READ | selectors.EVENT_WRITE)
        started, sent, arrived = time.monotonic(), 0, 0
        while arrived < size and time.monotonic() < started + seconds:
            selector.select(started + seconds - time.monotonic())
            with contextlib.suppress(BlockingIOError):
                if sent < size:
                    sent += client.send(_BLOCK[: size - sent])
                    if sent == size:
                        selector.modify(client, selectors.EVENT_READ)
            with contextlib.suppress(BlockingIOError):
                arrived += len(client.recv(4096)) * echo.COUNT_UNIT
        return round(arrived * 8 / 1e6 / (time.monotonic() - started), 1)
