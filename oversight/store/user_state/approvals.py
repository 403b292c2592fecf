"""How often the boss has approved each class of call in a workspace.

Kept in the user's folder, so that no agent can have a grant suggested.
"""

import os
from collections import Counter
from contextlib import suppress

from oversight.core.errors import OversightError
from oversight.store.files import locked, read_bytes, write_whole
from oversight.store.folders import place_folder

_MOST_KEPT = 1000


def _path(place: str) -> str:
    return os.path.join(place_folder(place), "approvals")


def _latest(place: str) -> list[str]:
    """One class a line: a class is printable."""
    with suppress(OSError, OversightError):
        return read_bytes(_path(place), 4 * 1024 * 1024).decode(errors="replace").splitlines()
    return []


def approvals_in(place: str) -> Counter[str]:
    return Counter(_latest(place))


def note_approval(place: str, covers: str, *, starts_over: bool = False) -> None:
    """The decision stands even if this cannot be written."""
    with suppress(OSError, OversightError), locked(f"{_path(place)}.lock", 1):
        kept = [*_latest(place)[1 - _MOST_KEPT :], covers]
        text = "\n".join(each for each in kept if not (starts_over and each == covers))
        write_whole(_path(place), text.encode(errors="replace"), durable=False)
