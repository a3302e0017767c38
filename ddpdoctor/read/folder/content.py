"""Tells by its text whether a file is a job's output, a person's report of one, or something else."""

from __future__ import annotations

import io
import re
from functools import cached_property
from itertools import takewhile
from typing import Literal

from ddpdoctor.read import pods
from ddpdoctor.read.bundle_layout import is_bundle_start, own_file_kind
from ddpdoctor.read.encoding import decode
from ddpdoctor.read.exports import JOB_OUTPUT, is_export
from ddpdoctor.read.logs import LogReader
from ddpdoctor.read.prose import PERSONAL, SMALL_WORD
from ddpdoctor.read.record.names import is_record, is_report
from ddpdoctor.read.stream import Source

END_BYTES = 32 << 10  # of each end of a file
RULES_CHARACTERS = 4000  # of each end, in which every known message is looked for
OPENING_LINES = 20
PROSE_PER_PRINTED = 10  # a text with more sentences for each printed line only quotes those
TERMINAL_CODE = re.compile(r"\x1b\[[\d;?]{0,20}[A-Za-z]|\0")

ONLY_A_JOB_PRINTS = re.compile(
    r'\[rank\d+\]:|File "[^"\n]{1,400}", line \d|[EWI]\d{4} \d\d:\d\d:\d\d|\[[EWI]\d{0,4} \w+\.cpp:\d'
    r"|\] NCCL (?:INFO|WARN) |srun: |slurmstepd\S{0,80}: |Traceback \(most recent call last\)"
)
PRINTED = re.compile(
    r"""\W{0,3}(?:\d{2,4}[-/]\d\d[-/]\d{2,4}[T ])?\d\d:\d\d:\d\d\S*\ .{0,40}[A-Za-z]
    |\w{3}\ [ \d]\d\ \d\d:\d\d:\d\d\ |\[\ *\d+\.\d{6}\]\ |\W{0,3}(?:INFO|WARN|WARNING|ERROR|DEBUG|FATAL|CRITICAL)\b
    |(?:\S{1,80}:\ ){0,3}[\w.]{0,200}(?:Error|Exception|Warning|[Ee]rror|[Ff]atal):\ |Killed$|Segmentation\ fault
    |\W{0,3}(?i:step|epoch|iter|iteration)[\ :=\[]+\d
    |NAME\ +READY|LAST\ SEEN|Namespace:\ |Thread\ \d+\ \(""",
    re.VERBOSE,
)
PROGRESS = re.compile(r"""%\||[Ll]oss['"]?[:= ]+\d""")
ADVICE = re.compile(
    r"\b(?:if|when(?:ever)?|in case|should) (?:you|we|one) (?:ever |still )?(?:see|get|hit|encounter|run into)\b"
    r"|\byou (?:may|might|will) (?:see|get|hit)\b|^\W{0,4}(?:troubleshooting|faq|known issues|common errors)\b",
    re.IGNORECASE | re.MULTILINE,
)
LETTER = re.compile(r"\A\s*(?:Hi|Hello|Hey|Dear)\b|^(?:From|Subject): |Describe the bug", re.MULTILINE)
OF_A_JOB = re.compile(r"\b(?:gpus?|nodes?|ranks?|nccl|torchrun|ddp|slurm|training)\b", re.IGNORECASE)
OF_A_FAILURE = re.compile(r"\b(?:fail|crash|hang|hung|die[sd]|stuck|timed? ?out|killed|error)", re.IGNORECASE)
LAUNCH_LINE = re.compile(
    r"(?:torchrun|torch\.distributed\.(?:run|launch)|accelerate launch|deepspeed) +[-\\]|^#SBATCH |\sslots=\d",
    re.MULTILINE,
)
KUBECTL_KIND = re.compile(r"""kind["']?: *["']?(?:Pod|Event)(?:List)?\b""")
KUBECTL_STATE = re.compile(r"""\b(?:containerStatuses|involvedObject|resourceVersion|phase|uid|managedFields)["']?:""")
TIME = re.compile(r"\d\d:\d\d:\d\d|\b1\d{9}")
OWN_REPORT = re.compile(
    r"(?:PROBLEM(?: \d+ of \d+)?|HEALTHY|INCONCLUSIVE): .*\n(?:.*\n){0,3}(?:  Where  |Covered$|Left open$)"
    r"|## (?:Problem|Healthy|Inconclusive): .*\n\n(?:- \*\*Where|## )"
    r'|\{\s*"schema": \d+,\s*"(?:version|tickets)"|(?s:<!.* - ddpdoctor</title>)',
    re.MULTILINE,
)
# `run` writes a report into the job's log. In the terminal's form, what a report only quotes is indented.
LOG_BELOW_REPORT = re.compile(rf"[A-Z](?s:.*?)\n(?:ddpdoctor: |{ONLY_A_JOB_PRINTS.pattern})")
LOG_RECORD = re.compile(r'"(?:log|message|msg|MESSAGE|event)"\s*:\s*"')
LOG_FIELD = re.compile(r'"(?:stream|level|levelname|severity|asctime|@?timestamp|time|ts|rank|host|hostname)"\s*:')


def is_structured_output(name: str, head: bytes) -> bool:
    """Whether it is a dump, a record, measurements, a bundle, kubectl's output or a log in JSON."""
    text = decode(head)
    if own_file_kind(head) or is_bundle_start(head) or is_record(name, text) or is_report(name, text):
        return True
    if text.lstrip()[:1] in ("", "{", "\0") or head.startswith(b"\x80"):
        from ddpdoctor.read.dumps import is_dump

        if is_dump(name, head) or '"extraInfo"' in text or re.match(r'\s*\{\s*"message":\s*\{\s*"message"', text):
            return True
    if "apiVersion" in text and shows_pods(text):
        return True
    first = text.partition("\n")[0]
    return bool(first.startswith("{") and LOG_RECORD.search(first) and LOG_FIELD.search(first))


def shows_pods(text: str) -> bool:
    """Whether YAML or JSON has pods or events as the cluster keeps them, and not merely a manifest."""
    return bool(KUBECTL_KIND.search(text) and KUBECTL_STATE.search(text))


def is_log_export(name: str, head: bytes) -> bool:
    """Notebooks and Word files are read as exports too, but most are not about this job."""
    return not name.lower().endswith((".ipynb", ".docx")) and is_export(name, head)


def is_unknown_export(head: str) -> bool:
    """Whether a table's rows are the lines of a log, each with its time. A data set has a whole error in one cell."""
    rows = [row for row in head.splitlines() if JOB_OUTPUT.search(row)]
    return len(rows) > 1 and len(TIME.findall(head)) >= len(rows) and not any("\\n " in row for row in rows)


def is_json(text: str) -> bool:
    """Not for a log in which some lines are JSON."""
    return bool(re.match(r'\s*(?:\{\s*["}]|\[\s*[\[{"\]])', text)) and not re.search(r'\n[^\s\[\]{}"]', text)


def plain_text(start: bytes, end: bytes = b"") -> str:
    """The two ends of a file, without colours. An end in UTF-16 keeps its ASCII."""
    return TERMINAL_CODE.sub("", f"{decode(start)}\n{decode(end)}" if end else decode(start))


class Text:
    """The ends of a text file."""

    def __init__(self, text: str) -> None:
        self._text = text
        lines = [line for raw in text.splitlines() if (line := raw.strip()[:300])]
        self._unknown = [line for line in lines if not (PRINTED.match(line) or PROGRESS.search(line))]
        self._printed = len(lines) - len(self._unknown)
        self.is_surely_output = bool(ONLY_A_JOB_PRINTS.search(text))
        self._opening = list(takewhile(lambda line: not _is_printed(line), lines[:OPENING_LINES]))
        self.begins_as_output = bool(lines) and not self._opening

    @cached_property
    def _prose(self) -> int:
        return sum(map(_is_sentence, self._unknown))

    @property
    def is_prose(self) -> bool:
        return 2 * self._prose > len(self._unknown) + self._printed

    @property
    def is_output(self) -> bool:
        return self.is_surely_output or (self._printed > 0 and self._prose < self._printed * PROSE_PER_PRINTED)

    @property
    def is_advice(self) -> bool:
        """Whether it begins by telling its reader what to do about an error. Programs do that too, further down."""
        return any(map(ADVICE.search, self._opening))

    @property
    def is_letter(self) -> bool:
        start = self._text[:RULES_CHARACTERS]
        return bool(LETTER.search(start) and (OF_A_JOB.search(start) or self.is_surely_output))

    @property
    def is_account(self) -> bool:
        """Whether somebody tells how a job of theirs failed."""
        lines = self._text[:RULES_CHARACTERS].splitlines()
        return len(self._text) < END_BYTES and any(
            PERSONAL.search(line) and OF_A_JOB.search(line) and OF_A_FAILURE.search(line) for line in lines
        )

    @property
    def kind_of_program(self) -> Literal["python", "script"] | None:
        """Whether it is a program, a file of commands or a hostfile, though its name does not say so."""
        if self._text.startswith("#!"):
            return "python" if "python" in self._text.partition("\n")[0] else "script"
        is_plain = not (self.is_output or self.is_prose or self.is_advice or self.is_letter)
        return "script" if is_plain and LAUNCH_LINE.search(self._text) else None

    def has_known_lines(self, reader: LogReader) -> bool:
        """Whether the rules know one of its lines, or it shows pods. This takes far longer than the other tests."""
        if self._prose >= PROSE_PER_PRINTED:
            return False
        text = self._text
        ends = f"{text[:RULES_CHARACTERS]}\n{text[-RULES_CHARACTERS:]}" if text[2 * RULES_CHARACTERS :] else text
        log = reader.log(reader.document(Source("", io.BytesIO(ends.encode(errors="replace"))), []))
        lines = log.document.lines
        known = (
            match.rule.role != "hint" and (match.column == 0 or not _is_sentence(lines[index].message[: match.column]))
            for index, match in log.matches
        )
        return bool(any(known) or log.exceptions or log.failed_workers or pods.read_pods(log.document))


def _is_printed(line: str) -> bool:
    return bool(PRINTED.match(line) or PROGRESS.search(line) or ONLY_A_JOB_PRINTS.match(line))


def _is_sentence(line: str) -> bool:
    words = line.split()
    return len(words) > 3 and 5 * sum(map(str.isalpha, words)) >= 3 * len(words) and bool(SMALL_WORD.search(line))
