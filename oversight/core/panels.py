"""What a mechanism or a source shows, in shapes that every screen knows how to draw."""

from typing import Literal, NotRequired, TypedDict

Mark = Literal["done", "open", "bad", ""]
# A row of the timeline: what was done, its particulars, and its tone.
Words = tuple[str, str, Literal["plain", "good", "ask", "bad", "boss"]]
MARKS = {"done": "✓", "open": "·", "bad": "✗", "": ""}


class Check(TypedDict):
    label: str
    done: bool | None  # None: unknown
    detail: str  # "1/2", "alice", or ""
    failed: NotRequired[bool]  # it was tried and fell short, which is worse than not yet done


class Checklist(TypedDict):
    """Short enough for one line beside the stages."""

    title: str
    items: list[Check]


class Row(TypedDict):
    mark: Mark
    cells: list[str]
    file: str | None  # the evidence behind it, relative to the workspace


class Sheet(TypedDict):
    """A table. With no columns, each row is a label and its text."""

    title: str
    columns: list[str]
    rows: list[Row]


def row(*cells: str, done: bool | None = None, bad: bool = False, file: str | None = None) -> Row:
    mark: Mark = "bad" if bad else "" if done is None else "done" if done else "open"
    return Row(mark=mark, cells=list(cells), file=file)
