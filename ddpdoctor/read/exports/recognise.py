"""Tells exports from data files and plain logs by their first 4 KB."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from ddpdoctor.read.exports import HEADER_ROWS, JOB_OUTPUT, Form
from ddpdoctor.read.exports.fields import LOG_MESSAGES, parse_time, plain_name, role_of

# With the first character of its value. Logs Insights and Azure give the names of their fields as values.
JSON_KEY = r'"(?:field|name)"\s*:\s*"([@\w.]{1,80})"|"([@\w./-]{1,80})"\s*:\s*(\S)'
PLATFORMS_OWN = {
    *("textPayload", "jsonPayload", "insertId", "ingestionTime", "logStreamName", "@message", "__CURSOR"),
    "resourceLogs",
}
OTHER_FILES = {"ddpdoctor", "apiVersion", "involvedObject", "extraInfo", "pg_config", "log_history", "schema"}
DATA_SETS = {"label", "prompt", "completion", "author", "sender", "speaker", "role", "username", "split", "commit"}

ISO = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d{1,9})?(?:Z|[+-]\d\d:\d\d)?"
GRAFANA = rf"(?P<time>\d{{13}})\t{ISO}(?:\t|$)"
LOGCLI = rf'(?P<time>{ISO}) (?P<labels>\{{(?:\w+="(?:[^"\\]|\\.)*"(?:, )?)*\}})(?: |$)'
AWS_TAIL = r"(?P<time>\d{4}-\d\d-\d\dT[\d:]{8}(?:\.\d{6})?\+00:00) (?P<logstream>\w[^\s:*]*)(?: |$)"
TIME_ONLY = rf"(?P<time>{ISO})(?:[ \t]|$)"
PREAMBLE = r"(?:Common labels|Line limit|Total bytes processed)\b|https?://\S+/loki/|[\d/]{10} [\d:]{8} (?:http|Common)"


class CsvHeader(NamedTuple):
    line: int
    separator: str
    is_quoted: bool  # a cell that holds a quote is put in quotes, so that their number is even


def json_form(name: str, head: str) -> Form | None:
    found = re.findall(JSON_KEY, head)
    keys = {named or key for named, key, _ in found}
    if "cell_type" in keys or (name.lower().endswith(".ipynb") and keys & {"cells", "nbformat", "metadata"}):
        return "notebook"
    if re.search(r'"ts"\s*:\s*"\d{10}\.\d{6}"', head) and "text" in keys:
        return "slack"
    if re.search(r'"type"\s*:\s*"message"', head) and keys & {"user", "bot_id", "client_msg_id", "subtype"}:
        return "slack"
    # A long message puts its other keys out of sight.
    if head.startswith("[") and re.search(r'"text"\s*:\s*"(?:[^"\\]|\\.){3000}', head) and _is_slacks(name, head):
        return "slack"
    if keys & OTHER_FILES:
        return None
    if keys & PLATFORMS_OWN or re.search(r'"values"\s*:\s*\[\s*\[\s*"\d{19}"', head):
        return "json"
    # Docker's own files and a program's mixed output are in order already, and the reader of lines takes any size.
    if re.match(r'\{"log": ?".*, ?"stream": ?"std\w+"(?:, ?"time": ?"[^"]*")?\}\r?$', head, re.MULTILINE):
        return None
    if re.match(r"\{.*\}\r?\n", head) and re.search(r"\n[^{\s`]", head):
        return None
    if _are_a_logs(named or key for named, key, start in found if start not in ("{", "[")):
        return "json"
    if not {plain_name(key) for key in keys}.isdisjoint(LOG_MESSAGES) and JOB_OUTPUT.search(head):
        return "json"
    # The first message is so long that its time is out of sight.
    return "json" if re.search(r'"(?:message|line|Content)"\s*:\s*"(?:[^"\\]|\\.){3000}', head) else None


def _is_slacks(name: str, head: str) -> bool:
    return bool(re.search(r"\d{4}-\d\d-\d\d\.json$", name) or ("```" in head and JOB_OUTPUT.search(head)))


def csv_header(head: str) -> CsvHeader | None:
    rows = [(number, row) for number, row in enumerate(re.split(r"\r\n?|\n", head), 1) if row.strip(" ,;\t")]
    for number, row in rows[:HEADER_ROWS]:
        for separator in "|" if row.startswith("|") else ",;\t":
            cells = [cell.strip() for cell in next(csv.reader([row], delimiter=separator, skipinitialspace=True))]
            if all(len(cell) < 120 and cell.count(" ") < 4 for cell in cells) and _are_a_logs(cells, in_table=True):
                return CsvHeader(number, separator, separator != "|" and f'{separator}"' in head)
    return None


def _are_a_logs(keys: Iterable[str], *, in_table: bool = False) -> bool:
    """A time and a text are not enough: web pages and chats for training have them too."""
    keys = list(keys)
    names, roles = set(map(plain_name, keys)), set(map(role_of, keys))
    if PLATFORMS_OWN.intersection(keys):
        return "message" in roles
    if not roles >= {"message", "time"}:
        return False
    if roles & {"host", "stream"} or "service" in names or (in_table and names == {"date", "content"}):
        return True
    return not names.isdisjoint(LOG_MESSAGES) and names.isdisjoint(DATA_SETS)


def stamped_layout(name: str, head: str) -> str | None:
    """The pattern of what precedes each message, if the text needs more than that its times be stripped."""
    lines = [line.rstrip("\r") for line in re.sub(r"\x1b\[[\d;]*m", "", head).split("\n")]
    lines = [line for line in lines[:-1] or lines if line.strip() and not re.match(PREAMBLE, line)]
    stamped = [line for line in lines if re.match(TIME_ONLY, line) or re.match(GRAFANA, line)]
    if not stamped or stamped[0] != lines[0]:
        return None
    for layout in (GRAFANA, LOGCLI, AWS_TAIL):
        found = [match for line in stamped if (match := re.match(layout, line))]
        if len(found) == len(stamped) and (layout != AWS_TAIL or _name_streams(found)):
            return layout
    times = [parse_time(match["time"]) or 0 for line in stamped if (match := re.match(TIME_ONLY, line))]
    steps = [later - earlier for earlier, later in pairwise(times) if later != earlier]
    is_newest_first = len(steps) > (len(stamped) < len(lines)) and max(steps) < 0
    is_from_s3 = re.search(r"(?:^|/)\d{6}$", name)  # whose parts need not be in order
    return TIME_ONLY if is_newest_first or is_from_s3 or re.match(PREAMBLE, head) else None


def _name_streams(lines: list[re.Match[str]]) -> bool:
    """Whether the word after each time is a stream's name, and not a level or the first word of a message."""
    words = [line for line in lines if line["logstream"].isalpha()]
    names = {line["logstream"] for line in words}
    if len(names) > 2 or any(name.isupper() for name in names):
        return False
    if words and all(line.string[line.end() : line.end() + 1].isdigit() for line in words):
        return False
    in_milliseconds = all(re.search(r"(?:000|:\d\d)\+", line["time"]) for line in lines)  # as CloudWatch keeps them
    return in_milliseconds or all("/" in line["logstream"] for line in lines)
