"""Takes what a Jupyter notebook's cells printed, and the code of those that ran."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass, field

from ddpdoctor.read.exports.fields import Record
from ddpdoctor.read.exports.json_walk import JsonWalk
from ddpdoctor.read.names import is_code

WRITES_FILE = re.compile(r"%%(?:writefile|file) +(?:\S*/)?([\w.-]{1,200})\s*$")
SHELL_CELL = re.compile(r"%%(?:bash|sh|script (?:ba)?sh)\b")
SHELL_LINE = re.compile(r"\s*!")
SETS_VARIABLE = re.compile(r"%(?:set_)?env +(\w+)[= ](.*)")


@dataclass
class _Cell:
    is_code: bool = False
    run: int | None = None  # counts the cells in the order in which they ran
    source: list[Record] = field(default_factory=list)
    output: list[Record] = field(default_factory=list)
    latest: object = None  # the output that printed last. All streams count as one, since they may share a line

    def print(self, piece: Record, output: object) -> None:
        if output != self.latest and self.output and not self.output[-1].text.endswith("\n"):
            self.output[-1].text += "\n"
        self.latest = output
        self.output.append(piece)


def notebook_files(text: str, gaps: list[str]) -> dict[str, list[Record]]:
    """Markdown is left out, since it may quote errors that never happened, and so are pictures and cells' values."""
    cells = [cell for cell in _cells(text, gaps) if cell.is_code and (cell.run is not None or cell.output)]
    if all(cell.run is not None for cell in cells):
        cells.sort(key=lambda cell: cell.run or 0)
    files = defaultdict(list, output=[line for cell in cells for line in _lines(cell.output)])
    if not files["output"]:
        gaps.append("the notebook was saved without its cells' output. Run it, and save it again")
    for cell in cells:
        _add_code(_lines(cell.source), files)
    return files


def _cells(text: str, gaps: list[str]) -> list[_Cell]:
    cells: dict[str | int, _Cell] = defaultdict(_Cell)
    errors: dict[tuple[str | int, ...], dict[str | int, Record]] = defaultdict(dict)
    values: set[tuple[str | int, ...]] = set()
    displays: list[tuple[tuple[str | int, ...], Record]] = []
    walk = JsonWalk(text)
    for kind, value in walk:
        if kind != "value" or len(walk.path) < 3 or walk.path[0] != "cells":
            continue
        cell, output = cells[walk.path[1]], tuple(walk.path[1:4])
        record = Record(value, line=walk.line_at(walk.start))
        match walk.path[2:]:
            case ["cell_type"]:
                cell.is_code = value == "code"
            case ["execution_count"]:
                cell.run = int(value) if re.fullmatch(r"[0-9]{1,9}", value) else None
            case ["source", *_]:
                cell.source.append(record)
            case ["outputs", _, "text", *_]:
                cell.print(record, "stream")
            case ["outputs", _, "data", "text/plain", *_]:  # how rich prints, also its tracebacks
                displays.append((output, record))
                cell.print(record, output)
            case ["outputs", _, "output_type"] if value == "execute_result":
                values.add(output)
            case ["outputs", _, "traceback", *_]:
                cell.print(record, tuple(walk.path))
                errors[output]["traceback"] = record
            case ["outputs", _, "ename" | "evalue" as key]:
                errors[output][key] = record
    for output, record in displays:
        record.text = "" if output in values else record.text
    for output, error in errors.items():
        if "traceback" not in error and "ename" in error:
            said = f"{error['ename'].text}: {error.get('evalue', Record('')).text}"
            cells[output[0]].print(Record(said, line=error["ename"].line), output)
    gaps += walk.gaps("output")
    return list(cells.values())


def _lines(pieces: list[Record]) -> list[Record]:
    """A record for each line, where a piece may hold several lines or part of one."""
    lines: list[tuple[int, list[str]]] = []
    is_open = False
    for piece in pieces:
        for part in re.findall(r"[^\n]*\n|[^\n]+", piece.text):
            if not is_open:
                lines.append((piece.line, []))
            lines[-1][1].append(part)
            is_open = not part.endswith("\n")
    return [Record("".join(parts).removesuffix("\n"), line=line) for line, parts in lines]


def _add_code(lines: list[Record], files: dict[str, list[Record]]) -> None:
    first = lines[0].text if lines else ""
    if written := WRITES_FILE.match(first):
        if is_code(written[1]):
            files[written[1]] = lines[1:]
    elif SHELL_CELL.match(first):
        files["cells.sh"] += lines[1:]
    else:
        continues = False
        for line in lines:
            if continues or SHELL_LINE.match(line.text):
                files["cells.sh"].append(Record(line.text.lstrip().removeprefix("!"), line=line.line))
                continues = line.text.endswith("\\")
            elif variable := SETS_VARIABLE.match(line.text):
                files["cells.sh"].append(Record(f"export {variable[1]}={variable[2]}", line=line.line))
            elif not line.text.startswith("%"):
                files["cells.py"].append(line)
