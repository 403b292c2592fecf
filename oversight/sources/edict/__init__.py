"""Edict's task board, in its JSON mode."""

import os

from oversight.views.observed.observation import NO_PAST, Past, Reading

NAME = "edict"
TASKS = "data/tasks_source.json"
AUDIT = "data/audit_log.json"


def inputs(root: str) -> list[str]:
    return [os.path.join(root, TASKS), os.path.join(root, AUDIT)]


def read(root: str, past: Past = NO_PAST) -> Reading:
    if not os.path.lexists(os.path.join(root, TASKS)):
        return Reading([], [])
    from oversight.sources.edict.board import read_board  # most workspaces never need it

    return read_board(root)
