"""Separates the logs of several nodes that were pasted one after the other into one file."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import pairwise

from ddpdoctor.read.clock import Times
from ddpdoctor.read.document import Document, Line
from ddpdoctor.read.names import document_from_name

HEADING = re.compile(r"==> (.{1,255}) <==$")  # as head and tail print
LAUNCHERS_LAST_LINE = re.compile(r"={60}$|\S*(?:SignalException|Rendezvous\w+Error|Dist(?:Store|Network)Error)\b")
LAUNCHERS_FIRST_LINE = "Setting OMP_NUM_THREADS environment variable"
HOST_ROW = re.compile(r"\s*host\s*: (\S+)")
BANNER_LINES = 2  # that come before that first line
SHORTEST_RUN_LINES = 12  # launchers that start together print their banners closer than this
TOLERANCE_SECONDS = 2


def split_pasted(document: Document) -> list[Document]:
    """A document for each node's log. Runs of one node, and nodes that wrote to one file at once, stay together."""
    lines = document.lines
    headings = [index for index, line in enumerate(lines) if line.text.startswith("==>") and HEADING.match(line.text)]
    if headings:
        return [_section(document, lines[start:end]) for start, end in pairwise(sorted({0, *headings, len(lines)}))]
    if document.node or not document.whole or any(line.stream or line.text.startswith("[pod/") for line in lines):
        return [document]
    parts = [lines[start:end] for start, end in pairwise([0, *_possible_starts(lines), len(lines)])]
    logs = parts[:1]
    for part in parts[1:]:
        if _is_from_another_node(logs[-1], part):
            logs.append(part)
        else:
            logs[-1] += part
    return [replace(document, lines=own) for own in logs] if len(logs) > 1 else [document]


def _section(document: Document, lines: list[Line]) -> Document:
    heading = HEADING.match(lines[0].text)
    return replace(
        document_from_name(heading[1]) if heading else document, name=document.name, lines=lines, origin=document.origin
    )


def _possible_starts(lines: list[Line]) -> list[int]:
    """The indexes at which another log may begin: after a launcher's last line, and at its first."""
    starts = [0]
    for index, line in enumerate(lines[:-1]):
        if LAUNCHERS_FIRST_LINE in line.message and index - starts[-1] > SHORTEST_RUN_LINES:
            starts.append(index - BANNER_LINES)
        elif LAUNCHERS_LAST_LINE.match(line.message) and not lines[index + 1].message.endswith("FAILED"):
            starts.append(index + 1)
    return starts[1:50]


def _is_from_another_node(earlier: list[Line], later: list[Line]) -> bool:
    """Whether `later` began before `earlier` ended, or, without times, is a log of its own that names another host."""
    ended, began = Times(earlier).before(len(earlier) - 1), Times(later).first()
    if ended is not None and began is not None:
        return began < ended - TOLERANCE_SECONDS
    hosts = [{row[1] for line in part if (row := HOST_ROW.match(line.message))} for part in (earlier, later)]
    is_only_a_summary = "torch.distributed.elastic" in next((line.text for line in later if line.text), "")
    return all(hosts) and hosts[0].isdisjoint(hosts[1]) and not is_only_a_summary
