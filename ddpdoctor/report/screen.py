"""Lines for a terminal. What it adds is ASCII, and it never boxes or wraps a command, so that one can be copied."""

from collections.abc import Sequence
from itertools import starmap

from rich.cells import cell_len, chop_cells, set_cell_size

from ddpdoctor.model.text import clip, paragraphs, printable, printable_lines
from ddpdoctor.report.outline import may_indent

NARROWEST, WIDEST = 40, 120
MOST_BULLETS = 12


def _painted(text: str, style: str) -> str:
    from rich.color import ColorSystem
    from rich.style import Style

    return Style.parse(style).render(text, color_system=ColorSystem.STANDARD)


class Screen:
    def __init__(self, width: int) -> None:
        self.width = max(NARROWEST, min(width, WIDEST))
        self.lines: list[list[tuple[str, str]]] = []  # each line's parts, as (text, style)
        self.first_command_end: int | None = None

    def append(self, block: "Screen") -> None:
        if block.lines:
            self.blank()
            self.lines.extend(block.lines)

    def blank(self) -> None:
        if self.lines and any(text for text, _ in self.lines[-1]):
            self.lines.append([])

    def heading(self, text: str) -> None:
        self.blank()
        self.say(text, style="bold")

    def line(self, *parts: tuple[str, str]) -> None:
        """One unwrapped line of (text, style) parts."""
        self.lines.append([(printable(text), style) for text, style in parts])

    def say(self, text: str, *, indent: int = 0, label: str = "", style: str = "", label_style: str = "") -> None:
        """A paragraph, wrapped so that it hangs beside its label."""
        label = printable(label)
        hang = " " * cell_len(label)
        for words in wrap(printable(text), max(self.width - indent - len(hang), 20)):
            self.lines.append([(" " * indent, ""), (label, label_style), (words, style)])
            label, label_style = hang, ""

    def prose(self, text: str, *, indent: int = 0, label: str = "", style: str = "") -> None:
        for paragraph in paragraphs(text):
            self.say(paragraph, indent=indent, label=label, style=style)
            label = " " * len(label)

    def excerpt(self, text: str, *, indent: int, label: str, lines: int, style: str = "") -> None:
        """Text of any length, without as much of its end as it takes to fit in `lines`."""
        room = max(self.width - indent - cell_len(label), 20)
        limit = room * lines
        text = printable(clip(text.strip(), 2 * limit))
        while len(wrap(clip(text, limit), room)) > lines:
            limit -= room // 8
        self.say(clip(text, limit), indent=indent, label=label, style=style, label_style="dim")

    def bullets(self, items: Sequence[str], *, heading: str) -> None:
        if items:
            self.heading(heading)
        for item in items[:MOST_BULLETS]:
            self.prose(item, indent=2, label="- ")
        if rest := len(items[MOST_BULLETS:]):
            self.say(f"and {rest:,} more, in --format html or json", indent=4, style="dim")

    def table(self, heads: Sequence[str], rows: Sequence[Sequence[str]], *, indent: int = 0) -> None:
        """For short cells, which are not wrapped."""
        cells = [[printable(cell) for cell in row] for row in (heads, *rows)]
        widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
        for number, row in enumerate(cells):
            self.line((" " * indent + "  ".join(map(set_cell_size, row, widths)), "" if number else "dim"))

    def command(self, command: str, *, indent: int) -> None:
        lines = printable_lines(command).split("\n")
        margin = " " * indent if may_indent(command) else ""
        self.lines.extend([(margin, ""), (line, "bold cyan")] for line in lines)
        self.first_command_end = self.first_command_end or len(self.lines)

    def render(self, *, color: bool) -> str:
        paint = _painted if color else lambda text, _: text
        return "".join("".join(starmap(paint, line)).rstrip(" ") + "\n" for line in self.lines)


def wrap(text: str, width: int) -> list[str]:
    """Breaks only at spaces, so flags and host names stay whole, unless a word is wider than a line."""
    lines = [""]
    for word in text.split(" "):
        joined = f"{lines[-1]} {word}" if lines[-1] else word
        if cell_len(joined) <= width:
            lines[-1] = joined
        elif word:
            lines[-1:] = filter(None, [lines[-1].rstrip(" "), *chop_cells(word, width)])
    return lines
