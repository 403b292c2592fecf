"""Which journals have had usage added, so that a tally need not look at them all.

It lies in the workspace, where an agent's sandbox lets its commands write. It is only a hint.
"""

import os
from contextlib import suppress

from oversight.store.files import make_folder, open_plain, reader

_LARGEST = 256 * 1024


def _path(folder: str) -> str:
    # In a folder of its own, or each line would make a dashboard look at the whole workspace.
    return f"{folder}/spending/log"


def log_spending(folder: str, run_id: str, offset: int) -> None:
    """Before the line is appended at `offset`, so that no kill can hide it."""
    path = _path(folder)
    with suppress(OSError):
        make_folder(os.path.dirname(path))
        with suppress(FileNotFoundError):
            if os.stat(path).st_size > _LARGEST:
                os.unlink(path)
        flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW
        with open(open_plain(path, flags), "wb", buffering=0) as file:
            file.write(f"{run_id} {offset}\n".encode())


def read_spending_log(folder: str, position: list[int]) -> tuple[dict[str, int], list[int], bool]:
    """Each run's latest offset since `position`, the new position, and whether none is missed."""
    try:
        with reader(_path(folder)) as file:
            status = os.fstat(file.fileno())
            is_same = status.st_ino == position[0] and status.st_size >= position[1]
            start = file.seek(position[1] if is_same else 0)
            lines, end, _ = file.read(2 * _LARGEST).rpartition(b"\n")
    except OSError:
        return {}, [0, 0], not position[0]
    pairs = [line.partition(" ") for line in lines.decode("ascii", "replace").splitlines()]
    named = {
        run: int(offset) for run, _, offset in pairs if offset.isdecimal() and len(offset) < 20
    }
    reached = [status.st_ino, start + len(lines) + len(end)]
    return named, reached, is_same and len(named) == len({run for run, _, _ in pairs})
