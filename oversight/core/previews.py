"""The preview that a held call's request keeps: rows of text, each of a kind."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal

from oversight.core.changes import FileChange
from oversight.core.errors import Refusal
from oversight.core.events import Data, check_shape
from oversight.i18n.message import join, msg

MOST_ROWS, LONGEST_ROW = 120, 240

Kind = Literal[
    "warn",  # must be seen before an approval
    "head",  # sums up the rows after it
    "loss",  # the same, of what git cannot bring back
    "note",
    "commit",
    "dropped",  # a commit that would be lost
    "file",
    "added",  # a line of the file before it
    "removed",
    "more",  # what a list leaves out
    "unlisted",  # the same, of a list of files
]
PreviewRow = tuple[str, str]

# Whatever an agent wrote stands after a mark, so that it cannot pass for words of ours.
PREVIEW_MARKS = {
    "warn": "! ",
    "commit": "  ● ",
    "dropped": "  ✗ ",
    "file": "  ",
    "added": "    + ",
    "removed": "    - ",
    "more": "    … ",
    "unlisted": "  … ",
}
_NOT_RUN = (
    r"(?i)(\.(md|rst|adoc|s?css|svg|png|jpe?g|gif|po)|\b(readme|licen[cs]e|changelog)(\.txt)?)$"
)
_GUARDING = r"(?i)auth(?!or)|authori[sz]|login|passw|secur|permi|crypt|secret|\.github/"
_TESTS = r"(^|[/ ])(tests?/|__tests__/|test_)|[._](test|spec)\.\w+$"


def distance_from_code(path: str) -> int:
    """0 for code and whatever is unknown, 1 for tests, 2 for docs, styles and pictures."""
    return 2 if re.search(_NOT_RUN, path) else int(bool(re.search(_TESTS, path)))


def most_telling_first(changes: Iterable[FileChange]) -> list[FileChange]:
    """Among equals, names that suggest a safeguard lead, then small edits, which are the easiest
    to overlook."""

    def rank(change: FileChange) -> tuple[int, bool, bool, bool, int]:
        distance = min(map(distance_from_code, (change.path, change.old_path or change.path)))
        size = len(change.patch) or 10**9
        is_ordinary = not re.search(_GUARDING, change.path)
        return distance, not change.removed, is_ordinary, change.status != "modified", size

    return sorted(changes, key=rank)


def check_preview(preview: Data) -> None:
    check_shape("preview", preview, {"said": "text"})
    rows = preview.get("rows")
    if not (
        isinstance(preview.get("sources"), list)
        and isinstance(rows, list)
        and len(rows) <= MOST_ROWS
        and all(isinstance(row, list) and len(row) == 2 for row in rows)
        and all(isinstance(text, str) and len(text) <= LONGEST_ROW for row in rows for text in row)
    ):
        raise Refusal("malformed", msg("This is not a preview."), msg("Correct it."))


def preview_lines(rows: Iterable[PreviewRow]) -> list[str]:
    return [PREVIEW_MARKS.get(kind, "") + text for kind, text in rows]


def gist_of(rows: Sequence[Sequence[str]]) -> str:
    """Only our own words and names: no line of a file, and no commit's subject."""
    totals = [text for kind, text in rows if kind in ("head", "loss")]
    return join(" · ", [text for kind, text in rows if kind == "warn" and totals] + totals)
