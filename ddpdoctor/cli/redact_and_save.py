"""What the commands do for `--redact` and `--save`, and what they tell the user of it."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from ddpdoctor.bundle.redact.key import SECRET_VARIABLE
from ddpdoctor.bundle.redact.mapping import mapping_path, summary, write_mapping
from ddpdoctor.bundle.redact.redactor import Redactor, new_redactor
from ddpdoctor.bundle.redact.reports import redact_report
from ddpdoctor.bundle.save import Draft, draft_bundle
from ddpdoctor.bundle.write import writing
from ddpdoctor.cli.options import Format, check_writable, emit
from ddpdoctor.cli.reading import reading_progress
from ddpdoctor.model.errors import InputError
from ddpdoctor.model.rule_schema import Rulebook
from ddpdoctor.model.text import count, printable
from ddpdoctor.pipeline import Diagnosis
from ddpdoctor.read.passed_over import describe

MAX_NOTES = 10
MAX_NAMES = 10
NAMES_CHARACTERS = 160


def emit_redacted(
    diagnosis: Diagnosis, rulebook: Rulebook, format: Format | None, output: Path | None, *, among_peers: bool = False
) -> None:
    redactor = new_redactor(rulebook, same_on_all_nodes=among_peers)
    emit(redact_report(diagnosis.report, diagnosis.evidence, redactor), format, output)
    print_redaction_summary(redactor, output)


def print_redaction_summary(redactor: Redactor, output: Path | None) -> None:
    if output is not None and output.is_file():
        with writing(mapping_path(output)):
            _print(*summary(redactor), _mapping_note(write_mapping(redactor, mapping_path(output))))
    elif sys.stderr.isatty():
        _print(*summary(redactor, shown=None))
    else:  # it may be going wherever the report goes
        _print(*summary(redactor, shown=0), "With -o FILE, the mapping is kept beside the report.")


def begin_bundle(output: Path, inputs: Sequence[Path], rulebook: Rulebook) -> AbstractContextManager[Draft]:
    check_writable(output, inputs)
    if output.exists() and any(path.is_dir() and output.resolve().is_relative_to(path.resolve()) for path in inputs):
        raise InputError(f"cannot write {output}: it is one of the inputs. Delete it, or save the bundle elsewhere")
    return draft_bundle(output, rulebook)


def finish_bundle(
    draft: Draft, diagnosis: Diagnosis, rulebook: Rulebook, *, redact: bool, among_peers: bool = False
) -> None:
    redactor = new_redactor(rulebook, same_on_all_nodes=among_peers) if redact else None
    with reading_progress() as progress:
        saved = draft.finish(diagnosis, redactor, others_save_too=among_peers, progress=progress)
    _print(f"Wrote {saved.path}: {count(saved.files, 'file')}, {_size(saved.path.stat().st_size)}.")
    _print(*(f"Left out, {describe(group, MAX_NAMES, NAMES_CHARACTERS)}" for group in saved.left_out))
    _print(*saved.notes[:MAX_NOTES])
    if redactor is None or saved.mapping is None:
        _print("It is not redacted: it holds every secret, name and address that its files do.")
        return
    _print(*summary(redactor), _mapping_note(saved.mapping))
    if redactor.key.is_public:
        _print(f"Without {SECRET_VARIABLE} set on every node, a guess at what a stand-in hides can be checked.")
    if not saved.same_diagnosis:
        _print("Warning: the redacted bundle is not diagnosed as its inputs are. Send their report with it.")
    _print("Redaction goes by patterns: look through the zip before you send it.")


def _mapping_note(mapping: Path) -> str:
    return f"The mapping is in {mapping}. Keep it, and do not send it."


def _size(size: int) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{-(-size // 1000)} kB"


def _print(*lines: str) -> None:
    for line in lines:
        print(printable(line), file=sys.stderr)
