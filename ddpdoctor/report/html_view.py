"""The HTML view: one file that loads nothing, and needs its one script only for the copy buttons."""

import base64
import hashlib
import re
from functools import cache
from pathlib import Path

import jinja2
from markupsafe import Markup

from ddpdoctor.model import Report, text
from ddpdoctor.read.passed_over import other_notes, passed_over_lines
from ddpdoctor.report import charts, outline, step_charts, steps, why
from ddpdoctor.report.check_summary import summarise
from ddpdoctor.report.matrix import Matrix
from ddpdoctor.version import __version__

TEMPLATES = Path(__file__).parent / "templates"


def render_html(report: Report, *, name: str | None = None) -> str:
    """`name` says whose report it is, where there are many."""
    return render_page(
        "report.html",
        name=name,
        report=report,
        faults=outline.faults(report),
        checks=summarise(report.details.checks),
        matrix=Matrix(report.details.checks),
    )


def render_page(template: str, **values: object) -> str:
    page = _environment().get_template(template).render(values)
    # ASCII reads the same whatever encoding a pipe or a mail program assumes.
    return page.encode("ascii", "xmlcharrefreplace").decode("ascii")


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        finalize=_printable,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    script = (TEMPLATES / "copy.js").read_text(encoding="ascii")
    environment.globals.update(
        outline=outline,
        charts=charts,
        steps=steps,
        step_charts=step_charts,
        why=why,
        other_notes=other_notes,
        passed_over_lines=passed_over_lines,
        text=text,
        version=__version__,
        style=Markup((TEMPLATES / "style.css").read_text(encoding="ascii")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    environment.filters.update(prose=_prose, lines=_lines)
    return environment


def _printable(value: object) -> object:
    return text.printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _prose(words: str) -> Markup:
    parts = text.split_code(text.printable(" ".join(text.paragraphs(words))))
    return Markup().join(Markup("<code>{}</code>").format(part) if is_code else part for part, is_code in parts)


def _lines(words: str) -> Markup:
    """Keeps flags in one piece, which a browser would otherwise break after a hyphen."""
    parts = re.split(r"(?<!\S)(--?[\w-]{1,28})", text.printable_lines(words))
    return Markup().join(
        Markup("<span>{}</span>").format(part) if index % 2 else part for index, part in enumerate(parts)
    )
