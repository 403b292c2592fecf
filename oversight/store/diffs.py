"""Compares contents line by line. Git does it, far from any repository and its settings."""

import os
import tempfile
from collections.abc import Iterable

from oversight.core.changes import FileChange, status_of
from oversight.core.errors import OversightError
from oversight.i18n.message import msg
from oversight.store.files import naming
from oversight.store.git import run_git

LARGEST_COMPARED = 2 * 1024 * 1024
_PATIENCE = 30


def file_change(path: str, before: bytes | None, after: bytes | None) -> FileChange:
    """None stands for no such file."""
    return file_changes([(path, before, after)])[0]


def file_changes(files: Iterable[tuple[str, bytes | None, bytes | None]]) -> list[FileChange]:
    """Each file's path, and its contents before and after. Only one is in memory at a time."""
    found: list[FileChange] = []
    with (
        naming(tempfile.gettempdir(), msg("write to")),
        tempfile.TemporaryDirectory(prefix="oversight-diff-") as home,
    ):
        for side in "ab":
            os.mkdir(f"{home}/{side}")
        for number, (path, before, after) in enumerate(files):
            remark = _why_not_compared(before or b"", after or b"")
            count, status = None if remark else 0, status_of(before, after)
            found.append(FileChange(path, status, count, count, remark=remark))
            for side, content in () if remark else (("a", before), ("b", after)):
                with open(f"{home}/{side}/{number}", "wb") as file:
                    file.write(content or b"")
        for part in f"\n{_compare(home) if found else ''}".split("\ndiff --git a/a/")[1:]:
            number, patch = int(part.partition(" ")[0]), part[part.index("\n@@") + 1 :]
            added, removed = patch.count("\n+"), patch.count("\n-")
            found[number] = found[number]._replace(added=added, removed=removed, patch=patch)
    return found


def _why_not_compared(*contents: bytes) -> str:
    if any(b"\0" in content[:8000] for content in contents):
        return msg("binary")
    if max(map(len, contents)) > LARGEST_COMPARED:
        return msg("larger than {0} MB, so not compared", LARGEST_COMPARED >> 20)
    return ""


def _compare(home: str) -> str:
    env = {"PATH": os.environ.get("PATH", os.defpath), "HOME": home, "GIT_CONFIG_NOSYSTEM": "1"}
    words = ("diff", "--no-index", "--no-renames", "--text", "a", "b")
    said = run_git(home, *words, env=env | {"GIT_DIR": os.devnull}, timeout=_PATIENCE, fine=(0, 1))
    if said is None:
        raise OversightError(msg("Comparing files needs git, which failed or is not on the PATH."))
    return os.fsencode(said).decode(errors="backslashreplace")
