"""Moot-court records: a folder of hash-chained events that a clerk script keeps."""

import os

from oversight.sources.moot_court.discovery import find_records
from oversight.views.observed.observation import NO_PAST, Past, Reading

NAME = "moot-court"


def inputs(root: str) -> list[str]:
    return [os.path.join(root, folder, "events") for folder in find_records(root)]


def read(root: str, past: Past = NO_PAST) -> Reading:
    folders = find_records(root)
    if not folders and not past:
        return Reading([], [])
    from oversight.sources.moot_court.hearings import read_hearings  # most workspaces never need it

    return read_hearings(root, folders, past)
