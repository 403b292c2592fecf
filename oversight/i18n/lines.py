"""Lines for a terminal: ours are translated, and nobody else's can pass for ours."""

from oversight.i18n.language import tr, tr_field
from oversight.i18n.text import visible


class Final(str):
    """A line that is printed as it is: it is translated already, or holds somebody's own words."""


def printable(line: str) -> str:
    return visible(line if isinstance(line, Final) else tr(line))


def quoted(text: str) -> list[str]:
    """Many lines of somebody's text, set off so that none can pass for one of ours."""
    return [Final(f"  │ {line}") for line in visible(text, multiline=True).split("\n")]


def columns(rows: list[list[str]]) -> list[str]:
    """Rows aligned by the cells that their text takes on screen."""
    from rich.cells import cell_len

    rows = [[visible(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    return [
        Final("  ".join(c + " " * (w - cell_len(c)) for c, w in pairs).rstrip())
        for pairs in (zip(row, widths, strict=True) for row in rows)
    ]


def table(headings: list[str], rows: list[list[str]], *, is_headed: bool = True) -> list[str]:
    """Columns in the user's language. The catalogue knows by its heading whether one is ours."""
    rows = [[tr_field(c, f"|{h}") for c, h in zip(row, headings, strict=True)] for row in rows]
    return columns([[tr(heading, "label") for heading in headings]] * is_headed + rows)
