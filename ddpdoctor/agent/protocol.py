"""The messages between the coordinator and an agent, and the format of saved measurements.

The coordinator starts Python with BOOTSTRAP and writes `startup_input(...)` to it. Each later line is a request, or
an empty heartbeat. The agent answers in frames, which can be told from a shell's banner and are short enough for
launchers that split long lines. It also sends a sign of life every second, whatever its operations are doing.
"""

from __future__ import annotations

import json
import marshal
import zlib
from importlib.util import MAGIC_NUMBER
from typing import Any, Literal, Tuple, TypedDict

# `python -c` puts the working folder on the path, where a stray socket.py would hide the real one.
BOOTSTRAP = (
    'import sys;sys.version_info<(3,8)and sys.exit("this Python is older than 3.8");'
    "sys.path=[p for p in sys.path if p];b=sys.stdin.buffer;exec(b.read(int(b.readline())))"
)
PACKAGE = "ddpdoctor_agent"
FRAME_MARK = b"@ddpdoctor "
HELLO = 0  # the id of the answer that an agent sends unasked, once it runs
ALIVE = -2  # the id of a sign of life
ALIVE_SECONDS = 1
SILENCE_SECONDS = 12  # a node from which nothing arrives for this long is lost
HEARTBEAT_SECONDS = 5
ORPHAN_SECONDS = 45  # an agent that receives nothing for this long has lost its coordinator
MAX_ANSWER_BYTES = 256 << 20

MEASUREMENTS_FORMAT = 1
LOST = "lost during"  # begins the reason in `unreachable`, for a node that was there at first
_MARSHAL_OF_PYTHON_3_8 = 4

FailureKind = Literal["error", "timeout", "died", "lost"]
Program = Tuple[str, bytes]  # the loader's source, and an archive of the other modules


class Settings(TypedDict):
    frame_bytes: int
    # Where all agents read one input: the variable that holds each one's node name.
    name_variable: str | None
    is_child: bool


class Request(TypedDict):
    id: int
    operation: str  # "module.function" in this package
    arguments: dict[str, Any]
    timeout: float
    child: str | None
    env: dict[str, str]


class Answer(TypedDict, total=False):
    id: int
    value: Any
    failure: FailureKind
    message: str
    output: str
    exit_status: int


class Hello(TypedDict):
    """Where the agent runs."""

    hostname: str
    python: str
    python_version: str
    system: str
    uid: int


class Measurements(TypedDict):
    """All that one run collected. Later releases read it again: keys may be added, and none changes its meaning."""

    ddpdoctor: Literal["measurements"]
    format: int
    kind: str  # "probe" or "hang"
    version: str
    started: float
    launcher: str
    inside_job: bool  # whether the agents had the job's variables, limits and container
    nodes: list[str]  # as the user named them
    agents: dict[str, Hello]
    unreachable: dict[str, str]  # node: why its agent did not start, or was lost
    settings: dict[str, Any]
    results: dict[str, Any]  # check: what it measured, most often by node
    skipped: dict[str, str]  # check: why it did not run
    crashed: dict[str, dict[str, str]]  # check: node: what went wrong
    gaps: list[str]


def pack(sources: dict[str, str]) -> Program:
    """Packs modules for the loader: their sources, and their bytecode for nodes that have this same Python."""
    named = {PACKAGE: "", **{f"{PACKAGE}.{name}": source for name, source in sources.items() if name != "loader"}}
    bytecode = {name: marshal.dumps(compile(text, f"<{name}>", "exec", optimize=0)) for name, text in named.items()}
    return sources["loader"], zlib.compress(marshal.dumps((MAGIC_NUMBER, named, bytecode), _MARSHAL_OF_PYTHON_3_8))


def startup_input(program: Program, settings: Settings) -> bytes:
    """What BOOTSTRAP reads: the size of the code to run, that code, and the archive that it loads."""
    loader, archive = program
    code = f"{loader}\nstart({PACKAGE!r}, {loader!r}, {len(archive)}, {settings!r})\n".encode()
    return b"%d\n%s%s\n" % (len(code), code, archive)  # srun passes on only whole lines


def encode_request(node: str, request: Request) -> bytes:
    return b"%s %s\n" % (node.encode(), _compact(request))


def decode_request(line: bytes, own_name: str) -> Request | None:
    """None for a heartbeat, and for a request to another node. An agent without a name takes every request."""
    node, _, body = line.partition(b" ")
    if not body or (own_name and node != own_name.encode()):
        return None
    request: Request = json.loads(body)
    return request


def encode_answer(own_name: str, answer: Answer, frame_bytes: int) -> list[bytes]:
    body = _compact(answer)
    pieces = [body[start : start + frame_bytes] for start in range(0, len(body), frame_bytes)]
    endings = [b"+"] * (len(pieces) - 1) + [b"."]
    return [FRAME_MARK + own_name.encode() + b" " + piece + end + b"\n" for piece, end in zip(pieces, endings)]


def frame_sender(line: bytes) -> str | None:
    """The node that wrote this line to a shared output, or None if it is no frame."""
    _, mark, frame = line.partition(FRAME_MARK)
    return frame.partition(b" ")[0].decode(errors="replace") if mark else None


class AnswerReader:
    """Joins one agent's frames."""

    def __init__(self) -> None:
        self._body = bytearray()

    def feed(self, line: bytes) -> Answer | None:
        """The answer that this line completes, if any. Raises ValueError for one that was damaged on the way."""
        frame = line.partition(FRAME_MARK)[2].partition(b" ")[2].rstrip(b"\r\n")
        if not frame:
            return None
        self._body += frame[:-1]
        if len(self._body) > MAX_ANSWER_BYTES:
            raise ValueError("an answer without an end")
        if frame.endswith(b"+"):
            return None
        body, self._body = self._body, bytearray()
        answer: Answer = json.loads(body)
        if not isinstance(answer, dict) or not isinstance(answer.get("id"), int):
            raise ValueError("not an answer")
        return answer


def _compact(message: object) -> bytes:
    return json.dumps(message, separators=(",", ":")).encode()
