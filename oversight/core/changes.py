"""How a file differs between two states: in a session's changes, a preview or an undo."""

from typing import Literal, NamedTuple


class FileChange(NamedTuple):
    path: str
    status: Literal["added", "modified", "deleted", "renamed"]
    added: int | None  # lines; None where they cannot be counted, as in a binary file
    removed: int | None
    patch: str = ""  # unified hunks, from the first `@@`; empty in a mere listing
    remark: str = ""  # our own words on what `patch` leaves out, or on whose change it is
    old_path: str = ""  # of a renamed file


class Diff(NamedTuple):
    files: tuple[FileChange, ...] = ()
    remarks: tuple[str, ...] = ()  # our own words on what is missing or uncertain
