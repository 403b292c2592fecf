"""Workspaces of the Harness engine: contracts in `temp/`, and the user's ledger."""

import os

from oversight.views.observed.observation import NO_PAST, Past, Reading

NAME = "harness"
FOLDER = "temp"
LEDGER = "~/.xuanzang/harness.md"


def inputs(root: str) -> list[str]:
    return [os.path.join(root, FOLDER), os.path.expanduser(LEDGER)]


def read(root: str, past: Past = NO_PAST) -> Reading:
    if not past and not any(map(os.path.lexists, inputs(root))):
        return Reading([], [])
    from oversight.sources.harness.contracts import read_contracts  # most workspaces never need it

    return read_contracts(root, past)
