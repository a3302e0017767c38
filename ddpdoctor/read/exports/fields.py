"""Finds the message, time and host among a record's fields, whichever platform named them."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from datetime import datetime, timezone
from functools import lru_cache
from typing import Any, Literal

from msgspec import Struct

Role = Literal["message", "trace", "time", "host", "stream", "file", "rank", "labels", "id"]

# The best name comes first. They are compared in lower case, and without punctuation or what precedes their last dot.
LOG_MESSAGES = ("textpayload", "log", "message", "msg", "line", "raw", "logmessage", "logentry")
ANY_TEXTS = ("content", "text", "body", "data", "event")  # which data sets have too
NAMES: dict[Role, tuple[str, ...]] = {
    "message": LOG_MESSAGES + ANY_TEXTS,
    "trace": ("excinfo", "exception", "traceback", "stacktrace", "stack", "error"),
    "time": (
        *(
            "tsns",
            "timeunixnano",
            "timestamp",
            "realtimetimestamp",
            "timegenerated",
            "timegeneratedutc",
            "date",
            "time",
            "datetime",
        ),
        *("ts", "asctime", "timestamputc", "dateutc", "timeutc"),
    ),
    # A pod is a node of the job, and its machine may hold several.
    "host": (
        *("podname", "pod", "k8spodname", "taskname", "hostname", "host", "nodename", "node", "computer"),
        *("resourcename", "instancename", "instance", "instanceid"),
    ),
    "stream": ("logstreamname", "logstream"),
    "file": ("filename", "path", "filepath", "source"),
    "rank": ("rank",),
    "id": ("eventid", "insertid", "cursor", "ptr", "id"),
    "labels": ("labels", "tags"),
}
ROLES = {name: (role, place) for role, names in NAMES.items() for place, name in enumerate(names)}
MAX_DEPTH = 4
HOST = re.compile(r"(?!localhost\b)(\w[\w.-]{0,252})(?::\d+)?")
# In Graylog `source` is the host. Elsewhere it is a file, a stream or a language.
NUMBERED_HOST = re.compile(r"(?!python)[a-z][a-z_-]{0,60}\d[\w-]{0,60}(?:\.[\w-]{1,60}){0,6}(?<!\.py)")
LOG_FILE = re.compile(r"/\S{1,400}\.(?:log|out|err|txt)")
LABEL = re.compile(r"""(?<![\w.])([\w.]{1,60})["']?(?::|=)\s?["']?([\w.-]{1,253})""")
ISO_TIME = re.compile(
    r"(\d{4})[-/](\d\d)[-/](\d\d)[T ]+(\d\d?:\d\d:\d\d)(?:[.,](\d+))? ?(?:Z|UTC|([+-]\d\d):?(\d\d)?)?"
)
KIBANA_TIME = re.compile(r"([A-Z][a-z]{2}) (\d\d?), (\d{4}) @ (.*)")
EPOCH_TIME = re.compile(r"(\d{10})(\d{3}|\d{6}|\d{9})?(?:\.(\d+))?")
MONTHS = "JanFebMarAprMayJunJulAugSepOctNovDec"
NANOSECONDS = 10**9


class Record(Struct, gc=False):
    text: str
    time: int | None = None  # nanoseconds since 1970
    host: str = ""
    stream: str = ""
    id: str = ""
    line: int = 0  # in the export
    spans_lines: bool = False  # each line of `text` has a line of its own there
    follows: bool = False  # it is only text, and belongs with the record before it
    has_message: bool = True


@lru_cache(maxsize=4096)
def plain_name(key: str, parent: str = "") -> str:
    """`@message` is `message`, and `kubernetes.pod.name` is `podname`."""
    if key == "@log":  # in Logs Insights, the name of the log group
        return ""
    *outer, last = f"{parent}.{key}".lower().replace("/", ".").split(".")
    return re.sub(r"[\W_]", "", outer[-1] + last if last == "name" else last)


@lru_cache(maxsize=4096)
def role_of(key: str) -> Role | None:
    return ROLES.get(plain_name(key), (None,))[0]


def record_of(fields: Mapping[str, Any]) -> Record:
    found: dict[Role, tuple[int, Any]] = {}
    _search(fields, "", 0, found)
    own = {role: value for role, (_, value) in found.items()}
    text, time, host = own.get("message", ""), own.get("time"), own.get("host", "")
    # A collector often stores its own record, with the pod's name, as the platform's message.
    if text.startswith('{"') and (inner := record_in(text)):
        text, time, host = inner.text, time or inner.time, inner.host or host
    if (trace := own.get("trace")) and trace not in text:
        text = f"{text.rstrip()}\n{trace}" if text else trace
    if "rank" in own and text:
        text = "\n".join(f"[rank{own['rank']}]: {line}" for line in text.rstrip("\n").split("\n"))
    stream = own.get("stream") or own.get("file", "")
    return Record(text, time, host, stream, own.get("id", ""), has_message="message" in own or "trace" in own)


def record_in(line: str) -> Record | None:
    """The record in a line of JSON. A config that a program prints is none, whatever keys lie deep within it."""
    try:
        fields = json.loads(line, strict=False)
        if isinstance(fields, dict) and any(role_of(key) in ("message", "trace") for key in _with_texts(fields)):
            return record_of(fields)
    except (ValueError, RecursionError):
        pass
    return None


def _with_texts(fields: Mapping[str, Any]) -> list[str]:
    return [key for key, value in fields.items() if isinstance(value, str)]


def _search(fields: Mapping[str, Any], parent: str, depth: int, found: dict[Role, tuple[int, Any]]) -> None:
    for key, value in fields.items():
        if isinstance(value, dict) and "stringValue" in value:  # OpenTelemetry
            value = value["stringValue"]
        elif key == "attributes" and isinstance(value, list):
            value = {str(pair.get("key")): pair.get("value") for pair in value if isinstance(pair, dict)}
        if isinstance(value, dict):
            if depth < MAX_DEPTH:
                _search(value, key, depth + 1, found)
        elif known := ROLES.get(plain_name(key, parent)):
            role, place = known
            if key == "source" and NUMBERED_HOST.fullmatch(str(value)):
                role, place = "host", len(NAMES["host"])
            if role == "labels":
                if depth < MAX_DEPTH:
                    _search(_host_labels(str(value)), "", MAX_DEPTH, found)
                continue
            # The platform's time is the outer one, while a pod's name lies deeper than its machine's.
            order = depth * 100 + place if role == "time" else place * 100 + depth + (10_000 if value == "" else 0)
            if (role not in found or order < found[role][0]) and (usable := _usable(role, value)) is not None:
                found[role] = order, usable


@lru_cache(maxsize=1024)
def _host_labels(text: str) -> dict[str, str]:
    """Loki's `{pod="a"}` and Datadog's `pod_name:a`."""
    return {key: value for key, value in LABEL.findall(text) if role_of(key) == "host"}


def _usable(role: Role, value: object) -> object:
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], str):  # Elasticsearch's `fields`
        value = value[0]
    if role == "time":
        return parse_time(str(value)) if isinstance(value, str | int | float) else None
    if role == "rank":
        return value if re.fullmatch(r"[0-9]{1,7}", str(value)) else None
    if role == "message" and isinstance(value, list) and value:  # journalctl, for a line with colours
        are_bytes = all(isinstance(byte, int) and 0 <= byte < 256 for byte in value)
        return bytes(value).decode(errors="replace") if are_bytes else None
    if not isinstance(value, str):
        return None
    if role == "file":
        return value if LOG_FILE.fullmatch(value) else None
    if role == "host":
        return _host(value)
    return value if value or role == "message" else None


@lru_cache(maxsize=4096)  # which also lets the records of one host share its name
def _host(text: str) -> str | None:
    return host[1] if (host := HOST.fullmatch(text.strip('" '))) else None


@lru_cache(maxsize=256)
def parse_time(text: str) -> int | None:
    """Nanoseconds since 1970. A time without a zone counts as UTC. A date such as 3/1/2026 is not guessed at."""
    text = text.strip()
    if epoch := EPOCH_TIME.fullmatch(text):
        time = int(epoch[1]) * NANOSECONDS + _fraction((epoch[2] or "") + (epoch[3] or ""))
        return time if time < 1 << 63 else None
    if kibana := KIBANA_TIME.fullmatch(text):
        text = f"{kibana[3]}-{MONTHS.find(kibana[1]) // 3 + 1:02}-{kibana[2]:0>2} {kibana[4]}"
    iso = ISO_TIME.fullmatch(text)
    seconds = iso and _seconds(*iso.group(1, 2, 3, 4, 6, 7))
    return seconds * NANOSECONDS + _fraction(iso[5] or "") if iso and seconds else None


def format_time(time: int) -> str:
    return f"{_format_seconds(time // NANOSECONDS)}.{time % NANOSECONDS // 10**6:03}Z"


def _fraction(digits: str) -> int:
    return int(digits[:9].ljust(9, "0"))


@lru_cache(maxsize=256)
def _seconds(year: str, month: str, day: str, clock: str, hours: str | None, minutes: str | None) -> int | None:
    try:
        moment = datetime.fromisoformat(f"{year}-{month}-{day}T{clock:0>8}{hours or '+00'}:{minutes or '00'}")
    except ValueError:
        return None
    return int(moment.timestamp()) if 1970 < moment.year < 2262 else None


@lru_cache(maxsize=256)
def _format_seconds(seconds: int) -> str:
    return f"{datetime.fromtimestamp(seconds, timezone.utc):%Y-%m-%dT%H:%M:%S}"
