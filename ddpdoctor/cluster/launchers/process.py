"""A link through a local process: a shell, ssh or kubectl."""

from __future__ import annotations

import asyncio
import contextlib
import os
import signal
from collections.abc import Mapping, Sequence

from ddpdoctor.cluster.launchers.base import Unreachable

MAX_LINE_BYTES = 1 << 20
KEPT_ERROR_BYTES = 2000
GRACE_SECONDS = 2


async def spawn(argv: Sequence[str], env: Mapping[str, str] | None) -> asyncio.subprocess.Process:
    """In a session of its own, so that Ctrl-C reaches only the coordinator, which then ends the agents in order."""
    pipe = asyncio.subprocess.PIPE
    return await asyncio.create_subprocess_exec(
        *argv, stdin=pipe, stdout=pipe, stderr=pipe, env=env, limit=MAX_LINE_BYTES, start_new_session=True
    )


class ProcessLink:
    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self._process = process
        self._errors = b""
        self._error_reader = asyncio.create_task(self._read_errors())

    @classmethod
    async def start(
        cls, argv: Sequence[str], startup_input: bytes, env: Mapping[str, str] | None = None
    ) -> ProcessLink:
        try:
            process = await spawn(argv, env)
        except OSError as error:
            raise Unreachable(f"cannot run {argv[0]}: {error.strerror}") from None
        link = cls(process)
        link.send(startup_input)
        return link

    def send(self, line: bytes) -> None:
        assert self._process.stdin is not None
        if not self._process.stdin.is_closing():
            self._process.stdin.write(line)

    async def receive(self) -> bytes:
        assert self._process.stdout is not None
        try:
            return await self._process.stdout.readline()
        except ValueError:  # longer than any frame, so it is noise
            return b"\n"

    async def close(self) -> str:
        assert self._process.stdin is not None
        self._process.stdin.close()
        try:
            await asyncio.wait([self._error_reader], timeout=GRACE_SECONDS)
            killed = not await self._exits_within(GRACE_SECONDS if self._error_reader.done() else 0.01)
        finally:
            # Also after it has exited: the ssh of a jump host, or a ProxyCommand, can outlive the ssh that started it.
            with contextlib.suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
        if killed:
            await self._exits_within(GRACE_SECONDS)
        self._error_reader.cancel()
        lines = [line.strip() for line in self._errors.decode(errors="replace").splitlines() if line.strip()]
        return " / ".join(lines[-3:]) or ("" if killed else f"exit status {self._process.returncode}")

    async def _exits_within(self, seconds: float) -> bool:
        with contextlib.suppress(asyncio.TimeoutError):
            await asyncio.wait_for(self._process.wait(), seconds)
        return self._process.returncode is not None

    async def _read_errors(self) -> None:
        assert self._process.stderr is not None
        while chunk := await self._process.stderr.read(65536):
            self._errors = (self._errors + chunk)[-KEPT_ERROR_BYTES:]
