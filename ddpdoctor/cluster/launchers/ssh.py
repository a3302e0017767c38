"""One ssh login to each node, with the user's own configuration, jump hosts and host keys."""

from __future__ import annotations

import asyncio
import errno
import math
import shutil
import socket
import subprocess

from ddpdoctor.cluster.command import AgentCommand
from ddpdoctor.cluster.launchers.base import Launcher, Link
from ddpdoctor.cluster.launchers.process import ProcessLink
from ddpdoctor.cluster.options import NodeOptions
from ddpdoctor.model.errors import InputError

CONNECT_SECONDS = 10
FAN_OUT_THROUGH_A_JUMP_HOST = 8  # by default, sshd starts to refuse logins when ten are under way
SLOW_LOGIN_SECONDS = 4
KEEPALIVE = {"TCP_KEEPIDLE": 2, "TCP_KEEPINTVL": 2, "TCP_KEEPCNT": 5}
SERVER_ALIVE_SECONDS = 3
LEAST_SSHD_SILENCE_SECONDS = 15


class SshLauncher(Launcher):
    name = "ssh"

    def __init__(self, nodes: list[str], options: NodeOptions) -> None:
        if not shutil.which("ssh"):
            raise InputError("ssh is not installed here: install it, or choose another way with --launcher")
        super().__init__(nodes, options)
        # ssh's keepalives end it even if we are killed. They cannot tell a lost node from an sshd that waits for PAM,
        # so they cut a login short only behind a jump host, where `watch_start` cannot reach the node.
        self._sshd_silence = max(options.timeout, LEAST_SSHD_SILENCE_SECONDS)
        if _has_jump_host(_settings(nodes[-1])):
            self.fan_out = FAN_OUT_THROUGH_A_JUMP_HOST
            self._sshd_silence = max(options.timeout / 4, LEAST_SSHD_SILENCE_SECONDS)

    async def connect(self, node: str, command: AgentCommand) -> Link:
        settings = {
            "BatchMode": "yes",  # many logins at once cannot share a terminal for their prompts
            "ConnectTimeout": math.ceil(min(CONNECT_SECONDS, self.options.timeout)),
            "ClearAllForwardings": "yes",
            "RemoteCommand": "none",
            "ControlMaster": "no",  # a shared connection that is there is used, but a new one would outlive the run
            "ServerAliveInterval": SERVER_ALIVE_SECONDS,
            "ServerAliveCountMax": math.ceil(self._sshd_silence / SERVER_ALIVE_SECONDS) - 1,
        }
        flags = [f"-o{name}={value}" for name, value in settings.items()]
        return await ProcessLink.start(["ssh", "-T", *flags, "--", node, command.shell], command.startup_input)

    async def watch_start(self, node: str) -> str | None:
        await asyncio.sleep(SLOW_LOGIN_SECONDS)
        settings = await asyncio.to_thread(_settings, node)
        if not settings or _has_jump_host(settings) or not settings.get("port", "").isdecimal():
            return None
        host, port = settings.get("hostname", node), int(settings["port"])
        return f"{host} stopped answering on port {port}" if await _stops_answering(host, port) else None


def _settings(node: str) -> dict[str, str] | None:
    """Those that the user's configuration gives for the node. None if ssh is too slow to say."""
    try:
        done = subprocess.run(["ssh", "-G", "--", node], stdin=subprocess.DEVNULL, capture_output=True, timeout=5)
    except subprocess.TimeoutExpired:
        return None
    return dict(line.partition(" ")[::2] for line in done.stdout.decode(errors="replace").splitlines())


def _has_jump_host(settings: dict[str, str] | None) -> bool:
    return settings is None or "proxyjump" in settings or "proxycommand" in settings


async def _stops_answering(host: str, port: int) -> bool:
    """Holds one idle connection, whose keepalives the host's kernel answers however slow its sshd and shell are."""
    try:
        reader, writer = await asyncio.wait_for(asyncio.open_connection(host, port), CONNECT_SECONDS)
    except asyncio.TimeoutError:
        return True
    except OSError as error:
        return error.errno == errno.EHOSTUNREACH
    try:
        connection = writer.get_extra_info("socket")
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for name, value in KEEPALIVE.items():
            if hasattr(socket, name):
                connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
        while await reader.read(4096):
            pass
    except OSError as error:
        return error.errno in (errno.ETIMEDOUT, errno.EHOSTUNREACH)
    finally:
        writer.close()
    return False
