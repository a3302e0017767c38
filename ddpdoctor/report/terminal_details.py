"""The lower part of the terminal view: checks, matrix, timeline, differences and ranks."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rich.cells import cell_len, set_cell_size

from ddpdoctor.model import Difference, Event, RankState, Report, Status, StepTime
from ddpdoctor.model.text import name_nodes, name_ranks, printable, shorten
from ddpdoctor.report import outline, steps, why
from ddpdoctor.report.screen import Screen

if TYPE_CHECKING:
    from ddpdoctor.report.check_summary import CheckSummary
    from ddpdoctor.report.matrix import Matrix

MOST_OUTCOMES, MOST_EVENTS, MOST_DIFFERENCES, MOST_VALUES, MOST_STATES = 4, 10, 8, 4, 12
CELL = 5
STATUS_STYLES: dict[Status | None, str] = {
    "ok": "green",
    "warn": "yellow",
    "fail": "bold red",
    "crashed": "bold magenta",
    "skipped": "dim",
    None: "dim",
}


def show_details(screen: Screen, report: Report) -> None:
    details = report.details
    if details.rank_states:
        _rank_states(screen, details.rank_states)
    show_steps(screen, details.step_times)
    if details.checks:
        from ddpdoctor.report.check_summary import summarise
        from ddpdoctor.report.matrix import Matrix

        _checks(screen, summarise(details.checks))
        if matrix := Matrix(details.checks):
            _matrix(screen, matrix)
    if details.timeline:
        _timeline(screen, details.timeline)
    if details.differences:
        _differences(screen, details.differences)
    if facts := outline.job_facts(report.job):
        screen.heading("Job")
        screen.say(", ".join(facts), indent=2)


def show_steps(screen: Screen, times: list[StepTime]) -> None:
    if times:
        screen.heading(steps.HEADING)
        screen.table(steps.HEADS, steps.table(times, name_width=max(screen.width - 46, 14)), indent=2)


def show_trace(screen: Screen, report: Report) -> None:
    for heading, items in why.sections(report.why):
        screen.heading(heading)
        for title, lines in items:
            screen.say(title, indent=2, style="cyan")
            for text, place in lines:
                screen.say(text, indent=4, label="- ")
                if place:
                    screen.line((f"      {place}", "dim"))


def _more(screen: Screen, number: int, indent: int = 2) -> None:
    if number > 0:
        screen.say(f"and {number:,} more", indent=indent, style="dim")


def _checks(screen: Screen, summaries: list[CheckSummary]) -> None:
    screen.heading("Checks")
    name_width = max(len(summary.name) for summary in summaries)
    for summary in summaries:
        status = summary.status.upper() if summary.status in ("fail", "crashed") else summary.label
        text = f"{summary.name:{name_width}}  {summary.tally}"
        screen.say(text, indent=2, label=f"{status:8}", label_style=STATUS_STYLES[summary.status])
        outcomes, left_out = summary.sample(MOST_OUTCOMES)
        for outcome in outcomes:
            mark = "" if outcome.status == summary.label else f"({outcome.status}) "
            where = "" if outcome.where == summary.everywhere else f"{outcome.where}: "
            style = "dim" if outcome.status == "ok" else ""
            screen.excerpt(mark + where + outcome.detail, indent=10, label="- ", lines=3, style=style)
        _more(screen, left_out, indent=12)


def _matrix(screen: Screen, matrix: Matrix) -> None:
    grid = matrix.grid(max(4, (screen.width - 30) // CELL))
    room = screen.width - CELL * len(grid.rows) - 6
    labels = [shorten(printable(label), room) for label in grid.labels]
    label_width = min(room, max(map(cell_len, labels)))
    # Columns carry the nodes' names where those fit, and otherwise the numbers of their rows.
    named = (label_width + 2) * (len(labels) + 1) + 2 <= screen.width and label_width <= 12
    width = max(CELL, label_width + 2) if named else CELL
    heads = labels if named else [str(number) for number in range(1, len(labels) + 1)]
    screen.heading("Node to node")
    screen.say(matrix.caption, indent=2, style="dim")
    margin = " " * (label_width + (4 if named else 6))
    screen.line((margin + "".join(set_cell_size(head, width) for head in heads), ""))
    for head, label, row in zip(heads, labels, grid.rows, strict=True):
        name = set_cell_size(label, label_width)
        cells = ((f"{cell.word:{width}}", STATUS_STYLES[cell.status]) for cell in row)
        screen.line((f"  {name}  " if named else f"  {head:>2} {name} ", ""), *cells)
    if grid.legend:
        screen.say(grid.legend, indent=2, style="dim")


def _timeline(screen: Screen, events: list[Event]) -> None:
    screen.heading("Timeline")
    shown = events[:MOST_EVENTS]
    times = [shorten(event.time or "", 26) for event in shown]
    width = max(map(len, times))
    for time, event in zip(times, shown, strict=True):
        text = f"{event.where}: {event.text}" if event.where else event.text
        screen.excerpt(text, indent=2, label=f"{time:{width}}  " if width else "- ", lines=2)
    _more(screen, len(events) - MOST_EVENTS)


def _differences(screen: Screen, differences: list[Difference]) -> None:
    screen.heading("Differences between nodes")
    for difference in differences[:MOST_DIFFERENCES]:
        screen.say(difference.name, indent=2)
        values = outline.rarest_first(difference)
        for value, nodes in values[:MOST_VALUES]:
            screen.excerpt(f"{name_nodes(nodes, 4)}: {value}", indent=4, label="- ", lines=2)
        _more(screen, len(values) - MOST_VALUES, indent=6)
    _more(screen, len(differences) - MOST_DIFFERENCES)


def _rank_states(screen: Screen, states: list[RankState]) -> None:
    screen.heading("Where the ranks are")
    for state in outline.culprits_first(states)[:MOST_STATES]:
        who = name_ranks(state.ranks, 4) + (" (culprit)" if state.culprit else "")
        style = "bold red" if state.culprit else ""
        screen.excerpt(f"{who}: {outline.activity(state)}", indent=2, label="- ", lines=3, style=style)
    _more(screen, len(states) - MOST_STATES)
