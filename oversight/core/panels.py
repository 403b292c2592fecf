"""What a mechanism or a source shows, in shapes that every screen knows how to draw."""

from typing import TypedDict


class Check(TypedDict):
    label: str
    done: bool | None  # None: unknown
    detail: str  # "1/2", "alice", or ""


class Checklist(TypedDict):
    title: str
    items: list[Check]
