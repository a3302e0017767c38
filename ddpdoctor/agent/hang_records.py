"""Asks the watchers of a job that runs under `ddpdoctor watch` for their records, which needs no py-spy or ptrace."""

from __future__ import annotations

import base64
import os
import socket
import struct
import time
import zlib
from concurrent.futures import ThreadPoolExecutor

from .hang_jobs import chosen_trees
from .operations import Pid
from .system import environment

FOLDER_VARIABLE = "DDPDOCTOR_WATCH"
SOCKET_NAME = "records.sock"
ANSWER_SECONDS = 20
MAX_WATCHERS = 64
MAX_BYTES = 200 << 20  # that one watcher may send
MAX_PACKED_BYTES = 16 << 20  # of all of a node's watchers: in base64, that still fits what peer mode allows


def fetch(pids: list[Pid]) -> list[str]:
    """What each watcher sent, its own record first, in zlib and base64. `pids` choose among the trees of `find`."""
    trees = chosen_trees(pids)
    members = [pid for tree in trees for pid in (tree["pid"], *(worker["pid"] for worker in tree["workers"]))]
    folders = {environment(pid).get(FOLDER_VARIABLE, ""): pid for pid in reversed(members)}
    # The job may have a /tmp of its own, as in a container.
    paths = [f"/proc/{pid}/root{folder}" for folder, pid in folders.items() if os.path.isabs(folder)][:MAX_WATCHERS]
    with ThreadPoolExecutor(max(len(paths), 1)) as pool:
        answers = sorted(filter(None, pool.map(ask, paths)), key=len)
    packed, room = [], MAX_PACKED_BYTES
    for answer in answers:  # the leader's is the largest, and its start can be read without its end
        packed.append(base64.b64encode(answer[:room]).decode())
        room -= min(len(answer), room)
    return packed


def ask(folder: str) -> bytes:
    """Compressed. Empty unless a watcher of this same user answers: another's could say anything of any node."""
    packer, pieces = zlib.compressobj(3), []
    deadline, size = time.monotonic() + ANSWER_SECONDS, 0
    try:
        with socket.socket(socket.AF_UNIX) as watcher:
            watcher.settimeout(ANSWER_SECONDS)
            descriptor = os.open(folder, os.O_PATH | os.O_DIRECTORY)
            try:
                if os.lstat(SOCKET_NAME, dir_fd=descriptor).st_uid != os.geteuid():
                    return b""
                watcher.connect(short_path(descriptor))
            finally:
                os.close(descriptor)
            while is_own_user(watcher) and size < MAX_BYTES and (piece := watcher.recv(1 << 20)):
                size += len(piece)
                pieces.append(packer.compress(piece))
                watcher.settimeout(max(deadline - time.monotonic(), 0.001))
    except OSError:
        pass  # what came before is still of use
    return b"".join(pieces) + packer.flush() if size else b""


def short_path(folder_descriptor: int) -> str:
    """A socket's path may have only 107 bytes."""
    return f"/proc/self/fd/{folder_descriptor}/{SOCKET_NAME}"


def is_own_user(connection: socket.socket) -> bool:
    credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, struct.calcsize("3I"))
    return bool(struct.unpack("3I", credentials)[1] == os.geteuid())
