"""Which finished turns the boss has read: an empty file for each, so two desks never clash.

Kept in the user's folder, so that no agent can mark its own question as read.
"""

import os
from collections.abc import Collection
from contextlib import suppress

from oversight.core.errors import OversightError
from oversight.store.files import names_in, naming, remove_file, write_whole
from oversight.store.folders import place_folder


def _folder(place: str) -> str:
    return os.path.join(place_folder(place), "read")


def read_marks(place: str) -> frozenset[str]:
    with suppress(OversightError):  # then every turn shows as unread
        return frozenset(names_in(_folder(place)))
    return frozenset()


def mark_read(place: str, run_id: str, marks: Collection[str]) -> None:
    """Each mark is `RUN@ANYTHING`. They replace the run's earlier ones."""
    folder = _folder(place)
    with naming(folder, "write"):
        for mark in marks:
            write_whole(os.path.join(folder, mark), b"", durable=False)
        for mark in read_marks(place).difference(marks):
            if mark.startswith(f"{run_id}@"):
                remove_file(os.path.join(folder, mark))
