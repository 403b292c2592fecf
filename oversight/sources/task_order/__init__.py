"""Hand-kept `org/` folders: a task order in Markdown, and the files that it calls for."""

import os

from oversight.core.errors import OversightError
from oversight.views.observed.observation import NO_PAST, Past, Reading

NAME = "org"
FOLDER = "org"


def inputs(root: str) -> list[str]:
    folder = os.path.join(root, FOLDER)
    if not _may_hold_orders(root):
        return [folder]
    from oversight.sources.task_order.folder import watched  # most workspaces never need it

    return [folder, *(os.path.join(root, path) for path in watched(root))]


def read(root: str, past: Past = NO_PAST) -> Reading:
    if not _may_hold_orders(root):
        return Reading([], [])
    from oversight.sources.task_order.folder import read_folder

    return read_folder(root)


def _may_hold_orders(root: str) -> bool:
    """Many an `org/` is a Java package or a folder of notes."""
    if not os.path.isdir(os.path.join(root, FOLDER)):
        return False
    from oversight.sources.files import names_in
    from oversight.sources.task_order.versions import newest_versions

    try:
        return bool(newest_versions(names_in(root, FOLDER)))
    except OversightError:  # the reading reports it
        return True
