"""Hand-kept `org/` folders: a task order in Markdown, and the files that it calls for."""

import os

from oversight.workspace.observation import Reading

NAME = "org"
FOLDER = "org"


def inputs(root: str) -> list[str]:
    folder = os.path.join(root, FOLDER)
    if not os.path.isdir(folder):
        return [folder]
    from oversight.sources.task_order.folder import watched  # most workspaces never need it

    return [folder, *(os.path.join(root, path) for path in watched(root))]


def read(root: str) -> Reading:
    if not os.path.isdir(os.path.join(root, FOLDER)):
        return Reading([], [])
    from oversight.sources.task_order.folder import read_folder

    return read_folder(root)
