"""What becomes of one opened file, by its name, its place and its content."""

from __future__ import annotations

from typing import Literal, NamedTuple

from ddpdoctor.read import pods
from ddpdoctor.read.bundle_layout import own_file_kind
from ddpdoctor.read.credentials import is_credentials
from ddpdoctor.read.encoding import decode, is_binary
from ddpdoctor.read.exports import JOB_OUTPUT, is_export
from ddpdoctor.read.folder import content, names
from ddpdoctor.read.folder.by_name import MAY_HAVE_RUN
from ddpdoctor.read.folder.content import Text
from ddpdoctor.read.folder.held import ends_of
from ddpdoctor.read.folder.names import Kind, Place
from ddpdoctor.read.logs import WHOLE_BYTES
from ddpdoctor.read.passed_over import Reason
from ddpdoctor.read.record.names import is_report
from ddpdoctor.read.stream import Source

Fate = Literal[
    "output",
    "read",  # but it shows no output, so the search for some goes on
    "program",  # read if it was used
    "sibling",  # a text that is judged with those of like names
    "aside",  # output in a place where jobs seldom write
    "writing",  # notes and the like, which may be all that there is of a ticket
    "passed",
]


class Verdict(NamedTuple):
    fate: Fate
    reason: Reason = "other"  # if it is never read
    kind: Kind | None = None  # if its name misled
    text: Text | None = None


def judge(source: Source, name: str, place: Place | None, *, is_last_resort: bool) -> Verdict:
    """`name` is without that of its archive. As a last resort, a data file's name does not count."""
    kind = names.kind_of(name)
    is_data = names.is_data(name) and not is_last_resort
    if is_credentials(name, source.head):
        return Verdict("passed", "credentials")
    if kind in ("python", "script"):
        return Verdict("program", MAY_HAVE_RUN[kind])
    is_own = content.is_structured_output(name, source.head) and (not is_data or own_file_kind(source.head))
    if place and kind != "config" and not (place == "data" and (kind == "log" or is_own)):
        return _out_of_place(source, kind, place)
    head = decode(source.head)
    if kind in ("manual", "notes"):
        return Verdict("writing", "docs")
    if kind != "log" and content.OWN_REPORT.match(head) and not is_report(name, head):
        is_log = content.LOG_BELOW_REPORT.match(ends_of(source))
        return Verdict("output") if is_log else Verdict("writing", "report", "manual")
    if is_own or (not is_data and content.is_log_export(name, source.head)):
        return Verdict("output")
    if kind == "config":
        is_state = pods.is_kubectl_output(head) and content.shows_pods(decode(source.look_ahead(WHOLE_BYTES)))
        return Verdict("output") if is_state else Verdict("program", "launch")
    if is_binary(source) and not is_export(name, source.head):
        # A log in an unknown encoding looks binary, and its reader says so.
        may_be_log = kind in ("log", "ticket") or (kind == "unknown" and names.HINT.search(names.base_name(name)))
        return Verdict("read") if may_be_log else Verdict("passed", "binary")
    if kind == "log":
        return _log(source, place)
    if kind == "ticket" and not any(map(str.isdigit, names.base_name(name))):
        return Verdict("output" if Text(ends_of(source)).is_output else "read")
    if names.base_name(name).startswith("."):
        return Verdict("passed", "folder")
    if kind == "page":
        return _page(Text(ends_of(source)))
    if is_data:
        return _out_of_place(source, "unknown", "data")
    if content.is_json(head) or name.lower().endswith((".csv", ".tsv", ".xml")):
        return _table(head)
    return _text(Text(ends_of(source)), kind)


def _out_of_place(source: Source, kind: Kind, place: Place) -> Verdict:
    is_of_a_job = kind in ("log", "ticket") or (place != "docs" and kind in ("unknown", "table") and _is_output(source))
    return Verdict("aside" if is_of_a_job else "passed", place)


def _is_output(source: Source) -> bool:
    if content.is_structured_output(source.name, source.head) or content.is_log_export(source.name, source.head):
        return True
    return not is_binary(source) and not content.is_json(decode(source.head)) and Text(ends_of(source)).is_output


def _log(source: Source, place: Place | None) -> Verdict:
    """A name such as `experiment_log.txt` or `data/node1.txt` is less sure than `.log`."""
    if names.INSTALL_LOG.fullmatch(names.base_name(source.name)):
        return Verdict("writing")
    if source.name.lower().endswith(".txt"):
        text = Text(ends_of(source))
        if text.is_advice or (place and not text.is_output):
            return Verdict("writing", place or "docs")
    return Verdict("output" if source.head.strip() else "read")


def _page(text: Text) -> Verdict:
    if text.is_output and (text.is_letter or text.begins_as_output):
        return Verdict("output")
    return Verdict("read") if text.is_letter else Verdict("writing", "docs")


def _table(head: str) -> Verdict:
    if content.is_unknown_export(head):  # its reader says that it is not understood
        return Verdict("output")
    return Verdict("writing") if JOB_OUTPUT.search(head) else Verdict("passed", "data")


def _text(text: Text, kind: Kind) -> Verdict:
    if not text.is_surely_output and (program := text.kind_of_program):
        return Verdict("program", MAY_HAVE_RUN[program], program)
    return Verdict("sibling", "data" if kind == "table" else "docs" if text.is_advice else "other", text=text)
