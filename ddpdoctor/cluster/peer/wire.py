"""The control connection: its sockets, its messages, and their signatures.

The leader sends first, so a follower sends nothing to another program. Each side sends MAGIC and a random number. From
these and the shared secret, which may be empty, both derive the key that signs every later message and its position.
"""

from __future__ import annotations

import asyncio
import contextlib
import hmac
import os
import socket
import struct
from typing import Annotated, TypeVar

import msgspec

from ddpdoctor.agent import echo
from ddpdoctor.agent.dial import reset_on_close, socket_address
from ddpdoctor.model.addresses import address_kind
from ddpdoctor.network.peer_record import Member

MAGIC = b"ddpdoctor peer 1"
SECRET_VARIABLE = "DDPDOCTOR_SECRET"
# Packets stay within the 576 bytes that every path carries, so an MTU black hole can be reported through it.
SEGMENT_BYTES = 500
MAX_OPENING_BYTES = 1 << 16  # of a message before a node has joined
MAX_MESSAGE_BYTES = 1 << 22
MAX_UNSENT_BYTES = 1 << 25
OPENING_SECONDS = 10
HEARTBEAT_SECONDS = 3
SILENCE_SECONDS = 12

NONCE_BYTES = 16
HEADER = struct.Struct("!I32s")  # the size and the signature

Text = Annotated[str, msgspec.Meta(max_length=2000)]


class _Message(msgspec.Struct, tag=True, frozen=True):
    """The tag, which is the name of the class unless it is given, and the names of the fields go over the wire."""


class Heartbeat(_Message, tag="Beat", frozen=True):
    """Keeps the connection alive. A follower's first one proves that it knows the secret."""


class Digest(msgspec.Struct, frozen=True):
    """Of one mark of a job's identity."""

    value: Annotated[bytes, msgspec.Meta(max_length=64)]
    decisive: bool


Marks = Annotated[dict[str, Digest], msgspec.Meta(max_length=32)]


class Welcome(_Message, frozen=True):
    identity: bytes
    name: Text
    purpose: Text
    master_port: int
    marks: Marks | None = None  # None from the first release, which does not answer a Join either


class Join(_Message, frozen=True):
    member: Member
    patience: Annotated[float, msgspec.Meta(ge=0, le=1e9)]  # the seconds that it will still wait
    marks: Marks | None = None  # None from the first release


class Admitted(_Message, frozen=True):
    pass


class TurnedAway(_Message, frozen=True):
    """The leader takes this node for one of another job. It may say so later too, when the rank's owner comes."""

    why: Text
    timed_out: bool = False  # it did fit, but its wait must not end that of a job which may not be its own


class Waiting(_Message, frozen=True):
    """Who is missing. Empty once the wait is over."""

    text: Text


class Ping(_Message, tag="Roll", frozen=True):
    """The leader asks whether a follower is still there, and gets the same in return."""


class Start(_Message, frozen=True):
    """Start your agent. These are the nodes of the run, the only ones that it may be told to contact."""

    hosts: list[Text]


class Line(_Message, frozen=True):
    """To or from the agent."""

    data: bytes


class Stop(_Message, frozen=True):
    """From the leader: end your agent. From a follower: it has ended, with this error output."""

    words: Text = ""


class End(_Message, frozen=True):
    status: Annotated[int, msgspec.Meta(ge=0, le=125)]
    titles: Annotated[list[Text], msgspec.Meta(max_length=10)]


Message = Heartbeat | Welcome | Join | Admitted | TurnedAway | Waiting | Ping | Start | Line | Stop | End
M = TypeVar("M", bound=Message)
_decoder: msgspec.msgpack.Decoder[Message] = msgspec.msgpack.Decoder(Message)


class ChannelError(Exception):
    """The connection is of no more use. The message says why."""


class WrongSignature(ChannelError):
    pass


class Channel:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        ends = (writer.get_extra_info(end) or [""] for end in ("peername", "sockname"))
        self.address, self.own_address = (str(end[0]).removeprefix("::ffff:") for end in ends)
        self._reader, self._writer = reader, writer
        self._own_key = self._their_key = os.urandom(32)
        self.own_salt = self.their_salt = b""  # for each side's marks, so that neither can be replayed or sent back
        self._sent = self._received = 0
        self._heartbeats: asyncio.Task[None] | None = None

    @property
    def is_local(self) -> bool:
        """Whether the other end is on this machine."""
        return self.address == self.own_address or address_kind(self.address) == "loopback"

    async def open_as_leader(self, secret: bytes) -> None:
        nonce = os.urandom(NONCE_BYTES)
        self._writer.write(MAGIC + nonce)
        nonces = nonce + await self._their_nonce()
        own_key, self._their_key = derive_keys(secret, nonces)
        self.own_salt, self.their_salt = derive_keys(b"marks", nonces)
        try:
            await self.expect(Heartbeat)
        except WrongSignature:
            # Signed with no real key: the caller learns of the mismatch and nothing of the secret.
            self.send(Heartbeat())
            raise
        self._own_key = own_key

    async def open_as_follower(self, secret: bytes) -> None:
        theirs, nonce = await self._their_nonce(), os.urandom(NONCE_BYTES)
        self._writer.write(MAGIC + nonce)
        self._their_key, self._own_key = derive_keys(secret, theirs + nonce)
        self.their_salt, self.own_salt = derive_keys(b"marks", theirs + nonce)
        self.send(Heartbeat())

    def keep_alive(self) -> None:
        async def send_heartbeats() -> None:
            while True:
                await asyncio.sleep(HEARTBEAT_SECONDS)
                self.send(Heartbeat())

        self._heartbeats = asyncio.create_task(send_heartbeats())

    def send(self, message: Message) -> None:
        """Never blocks, and does nothing once the connection has gone."""
        if self._writer.transport.get_write_buffer_size() > MAX_UNSENT_BYTES:
            self._writer.transport.abort()
        if not self._writer.is_closing():
            body = msgspec.msgpack.encode(message)
            self._writer.write(HEADER.pack(len(body), sign(self._own_key, self._sent, body)) + body)
            self._sent += 1

    async def receive(self, limit: int = MAX_MESSAGE_BYTES, seconds: float = SILENCE_SECONDS) -> Message:
        size, signature = HEADER.unpack(await self._read(HEADER.size, seconds))
        if size > limit:
            raise ChannelError(f"a message of {size} bytes is too large")
        body = await self._read(size, seconds)
        if not hmac.compare_digest(signature, sign(self._their_key, self._received, body)):
            raise WrongSignature("a message had the wrong signature")
        self._received += 1
        try:
            return _decoder.decode(body)
        except (msgspec.DecodeError, ValueError, RecursionError):
            raise ChannelError("a message was not understood; do all nodes have the same ddpdoctor?") from None

    async def expect(self, kind: type[M]) -> M:
        message = await self.receive(MAX_OPENING_BYTES, OPENING_SECONDS)
        if not isinstance(message, kind):
            raise ChannelError("a message came out of turn")
        return message

    def close(self) -> None:
        if self._heartbeats:
            self._heartbeats.cancel()
        self._writer.close()

    async def _their_nonce(self) -> bytes:
        opening = await self._read(len(MAGIC) + NONCE_BYTES, OPENING_SECONDS)
        if not opening.startswith(MAGIC):
            raise ChannelError("it is not ddpdoctor")
        return opening[len(MAGIC) :]

    async def _read(self, size: int, seconds: float) -> bytes:
        try:
            return await asyncio.wait_for(self._reader.readexactly(size), seconds)
        except asyncio.TimeoutError:
            raise ChannelError(f"nothing came through the connection for {seconds:g} s") from None
        except (asyncio.IncompleteReadError, OSError):
            raise ChannelError("the connection was closed") from None


def own_secret() -> bytes:
    return os.fsencode(os.environ.get(SECRET_VARIABLE, "").strip())


def listen(port: int, *, hidden: bool) -> socket.socket:
    """A hidden listener ignores packets with an ordinary TTL, such as those of a worker that looks for its store."""
    listener = echo.bind(port)
    keep_packets_small(listener)
    if hidden:
        echo.require_high_ttl(listener)
    return listener


def count_ignored(listener: asyncio.Server) -> int:
    """How many packets a hidden listener has ignored, by the kernel's count of its drops."""
    so_meminfo, drops_at = 55, 32
    try:
        counts = listener.sockets[0].getsockopt(socket.SOL_SOCKET, so_meminfo, drops_at + 4)
        return int(struct.unpack_from("I", counts, drops_at)[0])
    except (OSError, struct.error):
        return 0


async def connect(address: str, port: int, seconds: float) -> Channel:
    is_ipv6 = ":" in address
    ttl = (socket.IPPROTO_IPV6, socket.IPV6_UNICAST_HOPS) if is_ipv6 else (socket.IPPROTO_IP, socket.IP_TTL)
    try:
        with contextlib.ExitStack() as unless_connected:
            caller = unless_connected.enter_context(socket.socket(socket.AF_INET6 if is_ipv6 else socket.AF_INET))
            caller.setblocking(False)
            caller.setsockopt(*ttl, echo.CALLER_TTL)
            keep_packets_small(caller)
            connecting = asyncio.get_running_loop().sock_connect(caller, socket_address(address, port))
            await asyncio.wait_for(connecting, seconds)
            if caller.getsockname() == caller.getpeername():  # the kernel chose this very port as the source
                reset_on_close(caller)
                raise ConnectionRefusedError
            channel = Channel(*await asyncio.open_connection(sock=caller))
            unless_connected.pop_all()
            return channel
    except (OSError, asyncio.TimeoutError):
        raise ChannelError("no connection") from None


def keep_packets_small(one: socket.socket) -> None:
    with contextlib.suppress(OSError):
        one.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        one.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, SEGMENT_BYTES)


def derive_keys(secret: bytes, nonces: bytes) -> tuple[bytes, bytes]:
    return hmac.digest(secret, b"leader" + nonces, "sha256"), hmac.digest(secret, b"follower" + nonces, "sha256")


def sign(key: bytes, position: int, body: bytes) -> bytes:
    return hmac.digest(key, position.to_bytes(8, "big") + body, "sha256")
