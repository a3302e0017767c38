"""Extracts the text and attachments of an e-mail, and the e-mails of an mbox."""

from __future__ import annotations

import email
import email.errors
import email.policy
import re
from collections.abc import Iterator
from email.message import MIMEPart
from html.parser import HTMLParser
from itertools import pairwise
from typing import cast

from ddpdoctor.read.encoding import decode
from ddpdoctor.read.exports import converted

LINE_BREAKING_TAGS = ("br", "p", "div", "li", "tr", "pre")
MBOX_SEPARATOR = re.compile(rb"^From \S{1,400} .{0,100}\d\d:\d\d.{0,100}\n(?=[\w-]{1,80}:)", re.MULTILINE)
ESCAPED_FROM = re.compile(rb"^>(?=>{0,50}From )", re.MULTILINE)
CUT = (email.errors.InvalidBase64PaddingDefect, email.errors.InvalidBase64LengthDefect)
MAIL_ERRORS = (RecursionError, ValueError, LookupError, AttributeError)  # the last two also from malformed headers


def mbox_messages(content: bytes) -> Iterator[bytes]:
    """The `mailbox` module reads only from a path, and so from no archive or pipe."""
    if content.startswith((b"\xff\xfe", b"\xfe\xff", b"\xef\xbb\xbf")):
        content = decode(content).encode()
    spans = [found.span() for found in MBOX_SEPARATOR.finditer(content)] or [(0, 0)]
    for (_, start), (end, _) in pairwise([*spans, (len(content), 0)]):
        yield ESCAPED_FROM.sub(b"", re.sub(rb"(?<=\n)\r?\n\Z", b"", content[start:end]))


def mail_files(content: bytes) -> Iterator[tuple[str, bytes]]:
    """Each part's name and content. In place of what cannot be read stands a file that says so."""
    try:
        parts = mail_parts(content)
    except MAIL_ERRORS as error:
        yield "message", _unreadable(f"could not be read: {error}")
        return
    for name, part in parts.items():
        try:
            yield name, part_content(part)
        except MAIL_ERRORS as error:
            yield f"{name}/text", _unreadable(f"could not be read: {error}")
    if any(isinstance(defect, CUT) for part in parts.values() for defect in part.defects):
        yield "damage", _unreadable("its base64 is cut or damaged, so text may be missing")


def _unreadable(why: str) -> bytes:
    return converted.write([], gaps=[f"{why}. Save the log as a text file"])


def mail_parts(content: bytes) -> dict[str, MIMEPart]:
    """The parts by unique names: `message` for what the sender wrote, and file names for the attachments."""
    parts: dict[str, MIMEPart] = {}
    duplicates: set[MIMEPart] = set()  # the same text in another format
    # Not iter_attachments(): it takes a log that is attached inline for a second body, and skips it.
    for part in email.message_from_bytes(content, policy=email.policy.default).walk():
        if part.get_content_type() == "multipart/alternative":
            duplicates |= {each for each in part.walk() if not each.get_filename()} - {part.get_body(("plain", "html"))}
        if not part.is_multipart() and part not in duplicates:
            name = part.get_filename() or ("message" if part.get_content_maintype() == "text" else "attachment")
            parts[name if name not in parts else f"{len(parts) + 1}/{name}"] = part
    return parts


def part_content(part: MIMEPart) -> bytes:
    """An attachment as it was sent, or a message as plain text in UTF-8. Raises LookupError for an unknown charset."""
    if part.get_filename() or part.get_content_maintype() != "text":
        return cast(bytes, part.get_payload(decode=True))
    part.set_param("charset", part.get_content_charset("utf-8"))  # the library's default is ASCII
    text: str = part.get_content()
    if part.get_content_subtype() == "html":
        parser = _HtmlText()
        parser.feed(text)
        parser.close()
        text = "".join(parser.pieces)
    elif str(part.get_param("format")).lower() == "flowed":
        text = text.replace(" \r\n", " ").replace(" \n", " ")
    return text.encode(errors="replace")


class _HtmlText(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag in LINE_BREAKING_TAGS:
            self.pieces.append("\n")

    def handle_data(self, data: str) -> None:
        self.pieces.append(data)
