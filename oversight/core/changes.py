"""How a file differs between two states: in a session's changes, a preview or an undo."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from oversight.i18n.message import join, msg, plural, term
from oversight.i18n.text import visible

Status = Literal["added", "modified", "deleted", "renamed"]


class FileChange(NamedTuple):
    path: str
    status: Status
    added: int | None  # lines; None where they cannot be counted, as in a binary file
    removed: int | None
    patch: str = ""  # unified hunks, from the first `@@`; empty in a mere listing
    remark: str = ""  # our own words on what `patch` leaves out, or on whose change it is
    old_path: str = ""  # of a renamed file


class Diff(NamedTuple):
    files: tuple[FileChange, ...] = ()
    remarks: tuple[str, ...] = ()  # our own words on what is missing or uncertain
    summary: tuple[str, ...] = ()  # lines that stand above the files, such as a push's commits


class Turn(NamedTuple):
    """What the journal alone says of a turn's changes."""

    number: int  # from 1
    session: str
    prompt: str
    began_at: float
    ended_at: float | None
    files: tuple[FileChange, ...] = ()  # without counts or patches
    more: int = 0  # files that the journal does not name
    remarks: tuple[str, ...] = ()


def status_of(before: object, after: object) -> Status:
    return "added" if before is None else "deleted" if after is None else "modified"


def listing(turns: Iterable[Turn]) -> Diff:
    """The files that the turns changed, less those that they made and removed again."""
    files: dict[str, FileChange] = {}
    remarks: list[str] = []
    for turn in turns:
        for file in turn.files:
            first = files.pop(file.path, file)
            was, remains = first.status != "added", file.status != "deleted"
            if was or remains:
                status = status_of(was or None, remains or None)
                files[file.path] = file._replace(status=status, remark=file.remark or first.remark)
        remarks += turn.remarks
        if turn.more:
            more = plural("{0} more file", "{0} more files", turn.more)
            remarks.append(msg("Turn {0} changed {1}.", turn.number, more))
    return Diff(tuple(files[path] for path in sorted(files)), tuple(remarks))


def diff_lines(diff: Diff, patches: bool = True) -> list[str]:
    """As plain text that no terminal obeys: the remarks, a line for each file, then the patches."""
    lines = [*map(visible, diff.remarks + diff.summary), *map(_summary, diff.files)]
    for file in diff.files:
        if patches and file.patch:
            old = "/dev/null" if file.status == "added" else f"a/{file.old_path or file.path}"
            new = "/dev/null" if file.status == "deleted" else f"b/{file.path}"
            lines += ["", visible(f"--- {old}"), visible(f"+++ {new}")]
            for line in file.patch.removesuffix("\n").split("\n"):
                lines.append(visible(line[:1] + line[1:].expandtabs(4)))
    return lines


def _summary(file: FileChange) -> str:
    name = f"{file.old_path} -> {file.path}" if file.old_path else file.path
    counts = "" if file.added is None else f"+{file.added} -{file.removed}"
    remark = file.remark and msg("({0})", visible(file.remark))
    return join("  ", filter(None, (term(file.status), visible(name), counts, remark)))
