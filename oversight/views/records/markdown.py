"""Sheets as Markdown, in which an agent's text stays text. It is shared, so secrets are masked."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote

from oversight.core.panels import MARKS, Row, Sheet
from oversight.i18n.text import visible
from oversight.store.masking import mask


def escaped(text: str) -> str:
    shown = visible(mask(text))
    # An underscore inside a word is no emphasis, and file names are full of them.
    return re.sub(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", shown)


def sheet_lines(sheets: Iterable[Sheet], folder: str | None) -> Iterator[str]:
    """Evidence is linked relative to `folder`, where the document will lie, or else only named."""
    for sheet in sheets:
        yield from ("", f"## {escaped(sheet['title'])}", "")
        rows = [(MARKS[row["mark"]], _cells(row, folder)) for row in sheet["rows"]]
        if not sheet["columns"]:
            for mark, (label, *texts) in rows:
                yield " ".join(filter(None, (f"- **{label}:**", *texts, mark)))
            continue
        is_marked = any(mark for mark, _ in rows)
        heads = [""] * is_marked + list(map(escaped, sheet["columns"]))
        yield f"| {' | '.join(heads)} |"
        yield "|---" * len(heads) + "|"
        yield from (f"| {' | '.join([mark] * is_marked + cells)} |" for mark, cells in rows)


def _cells(row: Row, folder: str | None) -> list[str]:
    cells, file = list(map(escaped, row["cells"])), row["file"]
    if file is None:
        return cells
    link = escaped(file)
    if folder is not None:
        target = posixpath.relpath(f"/{file}", f"/{folder}")
        link = f"[{link}]({quote(target, errors='backslashreplace')})"
    is_named = row["cells"][-1] in (file, "")
    return [*cells[:-1], link if is_named else f"{cells[-1]} ({link})"]
