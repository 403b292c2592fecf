"""Lines for a terminal: ours are translated, and nobody else's can pass for ours."""

from oversight.i18n.message import term
from oversight.i18n.text import visible
from oversight.i18n.translation import tr


def printable(line: str) -> str:
    return visible(tr(line))


def quoted(text: str) -> list[str]:
    """Many lines of somebody's text, set off so that none can pass for one of ours."""
    return [f"  │ {line}" for line in visible(tr(text), multiline=True).split("\n")]


def columns(rows: list[list[str]], right: tuple[int, ...] = ()) -> list[str]:
    """Rows aligned by the cells that their text takes on screen, the columns `right` flush so."""
    from rich.cells import cell_len

    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def padded(column: int, cell: str) -> str:
        padding = " " * (widths[column] - cell_len(cell))
        return padding + cell if column in right else cell + padding

    return ["  ".join(padded(*each) for each in enumerate(row)).rstrip() for row in rows]


def table(headings: list[str], rows: list[list[str]], right: tuple[int, ...] = ()) -> list[str]:
    return columns([[*map(term, headings)], *rows], right)
