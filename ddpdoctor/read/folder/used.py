"""Chooses the code, scripts and configs that a job's output shows to have been used."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ddpdoctor.read.folder.held import Held
from ddpdoctor.read.folder.launch_files import LaunchFiles
from ddpdoctor.read.folder.mentions import Index, code_lines, files_named
from ddpdoctor.read.folder.names import NOT_IN_USE
from ddpdoctor.read.folder.shown import Shown, started_by
from ddpdoctor.read.launch import SCRIPT_WORDS
from ddpdoctor.read.logs import LogReader

USUAL_ENTRIES = ("train.py", "main.py", "finetune.py", "pretrain.py", "run.py", "repro.py", "script.py")
IMPORT = re.compile(r"^(?:from +\.*([\w.]*) +import +\(?([\w, ]*)|import +([\w.]+))", re.MULTILINE)
TOP_LEVEL = re.compile(r"^(?:(?:async +)?(?:def|class) +(\w+)|(if __name__)|[^\s#)@])", re.MULTILINE)
MAX_IMPORTERS = 20
FEW_SCRIPTS = 3


def used_programs(files: list[Held], shown: Shown, reader: LogReader) -> dict[Held, None]:
    """In the order in which to read them."""
    python = [file for file in files if file.kind == "python"]
    launch_files = LaunchFiles([file for file in files if file.kind != "python"], shown, reader)
    used = launch_files.used()
    index = Index(python)
    code = index.find(shown.files)
    started = [path for launch in launch_files.launches_in(used) for path in started_by(launch)]
    for file in used:
        code += index.find([*files_named(code_lines(file.text)), *started], file)
    if not (code or started or shown.entries):
        code = _likely_entries(python, has_output=shown.has_output)
    code += [module for file in code[:MAX_IMPORTERS] for module in _imported_setup(file, index)]
    return dict.fromkeys(sorted(used, key=lambda file: file.name) + code)


def _likely_entries(python: list[Held], *, has_output: bool) -> list[Held]:
    """Where nothing names the script: the only one, as a ticket has it, or in a folder without output, the few."""
    depth = min((len(file.folders) for file in python), default=0)
    in_use = (file for file in python if not NOT_IN_USE.search("/".join([*file.folders, file.base_name]).lower()))
    top = [file for file in in_use if len(file.folders) == depth]
    usual = [file for name in USUAL_ENTRIES for file in top if file.base_name == name]
    if has_output:
        return usual if depth == 0 and len(python) == 1 else []
    return python if len(python) == 1 else usual[:1] or (top if len(top) <= FEW_SCRIPTS else [])


def _imported_setup(importer: Held, index: Index) -> Iterator[Held]:
    """The modules that it imports, if they set up the process group on import or in a function that it names."""
    paths = []
    for package, names, module in IMPORT.findall(importer.text):
        folder = (package or module).replace(".", "/")
        paths += [f"{folder}.py", *(f"{folder}/{name.strip()}.py".lstrip("/") for name in names.split(","))]
    for path in paths:
        for file in index.find([path], importer):
            is_it = f"/{file.name}".endswith(f"/{path}")
            if is_it and any(name is None or f"{name}(" in importer.text for name in _setting_up(file.text)):
                yield file


def _setting_up(code: str) -> Iterator[str | None]:
    """The functions and classes that touch the process group's settings, and None for other top-level statements."""
    if any(word in code for word in SCRIPT_WORDS):
        starts = list(TOP_LEVEL.finditer(code))
        for start, end in zip(starts, [*(each.start() for each in starts[1:]), len(code)], strict=False):
            if not start[2] and any(word in code[start.start() : end] for word in SCRIPT_WORDS):
                yield start[1]
