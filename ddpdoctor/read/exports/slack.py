"""Takes the text of the messages in a Slack export, or in an answer of Slack's API, as it was typed."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass, field

from ddpdoctor.model.text import listing
from ddpdoctor.read.exports.fields import Record, parse_time
from ddpdoctor.read.exports.json_walk import JsonWalk

# Slack makes a link of whatever looks like one, `train.py` and `10.0.0.1:29500` included.
MARKUP = re.compile(r"<([@#!]|[a-z][a-z+]{1,20}:)([^<>|\s]{1,2000})(?:\|([^<>\n]{0,2000}))?>")
ENTITIES = {"&lt;": "<", "&gt;": ">", "&amp;": "&"}
ENTITY = re.compile("|".join(ENTITIES))
FENCE = re.compile(r"\n?```\n?")


@dataclass
class _Message:
    time: int | None = None
    text: list[Record] = field(default_factory=list)
    blocks: list[Record] = field(default_factory=list)
    attached: list[Record] = field(default_factory=list)
    files: dict[str | int, dict[str | int, Record]] = field(default_factory=lambda: defaultdict(dict))


def slack_records(text: str, gaps: list[str]) -> list[Record]:
    messages = _messages(text, gaps)
    if all(message.time for message in messages):
        messages.sort(key=lambda message: message.time or 0)
    records, missing = [], []
    for message in messages:
        # A person's blocks repeat the text. An app's are the message, and its text only announces them.
        own = [*message.text, *message.blocks, *message.attached]
        for file in message.files.values():
            content = file.get("plain_text") or file.get("preview")
            own += filter(None, [content])
            if not content or ("plain_text" not in file and file.get("lines_more", Record("0")).text != "0"):
                missing.append(file["name"].text if "name" in file else "a file")
        for record in own:
            record.time = message.time
        records += own
    if missing:
        gaps.append(f"Slack's exports hold at most the start of a file. Download {listing(missing, 3)} and add it")
    return records


def _messages(text: str, gaps: list[str]) -> list[_Message]:
    messages: list[_Message] = []
    depth: int | None = None  # of the keys of the message at hand
    walk = JsonWalk(text)
    for kind, value in walk:
        path = walk.path
        if kind == "open":
            if value == "{" and (len(path) < 2 or (len(path) <= 3 and path[-2] in ("messages", "matches"))):
                messages.append(_Message())
                depth = len(path)
        elif depth is not None:
            _add(messages[-1], path[depth:] if kind == "value" else ["text"], value, walk.line_at(walk.start))
    gaps += walk.gaps("messages")
    return [message for message in messages if message.text or message.blocks or message.attached or message.files]


def _add(message: _Message, path: list[str | int], value: str, line: int) -> None:
    match path:
        case ["ts"]:
            message.time = parse_time(value)
        case ["text"] if value:
            message.text.append(Record(_as_typed(value), line=line))
        case ["blocks", _, "text", "text"] | ["blocks", _, "fields", _, "text"]:
            if not any(_as_typed(value) == each.text for each in message.text):
                message.blocks.append(Record(_as_typed(value), line=line))
        case (
            ["attachments", _, "pretext" | "title" | "text"]
            | ["attachments", _, "fields", _, "value"]
            | ["attachments", _, "blocks", _, "text", "text"]
        ):
            message.attached.append(Record(_as_typed(value), line=line))
        case ["files", index, "name" | "preview" | "plain_text" | "lines_more" as key]:
            message.files[index][key] = Record(value, line=line)


def _as_typed(text: str) -> str:
    text = MARKUP.sub(_without_markup, FENCE.sub("\n```\n", text).removeprefix("\n"))
    return ENTITY.sub(lambda found: ENTITIES[found[0]], text)


def _without_markup(found: re.Match[str]) -> str:
    start, target, label = found.groups()
    return "@someone" if start in "@!" else label or start + target
