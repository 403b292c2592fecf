"""Checks every journal of a workspace, on all cores if there is enough to share out."""

import os
from collections.abc import Iterator
from contextlib import suppress

from oversight.core.state import ALL
from oversight.engine.workspace import Workspace
from oversight.views.records.check import Checked, check_run

# A process takes this much at a time, and none is started for less than two such shares.
_SHARE = 4 * 1024 * 1024
_MOST_PROCESSES = 8


def check_all(workspace: Workspace) -> list[Checked]:
    own = check_run(workspace.open(ALL), workspace.deps)
    ids = workspace.all_ids()
    shares = list(_shares(workspace, ids))
    results = _in_processes(workspace.root, shares) or _check_these(workspace.root, ids)
    return [own, *sorted(results, key=lambda result: result.id)]


def _shares(workspace: Workspace, ids: list[str]) -> Iterator[list[str]]:
    """The longest first, so that all finish together."""
    sizes = dict.fromkeys(ids, 0)
    for run_id in ids:
        with suppress(OSError):
            sizes[run_id] = os.stat(workspace.run_folders.paths_of(run_id)[0]).st_size
    share, total = [], 0
    for run_id in sorted(ids, key=sizes.__getitem__, reverse=True):
        share.append(run_id)
        if (total := total + sizes[run_id]) >= _SHARE:
            yield share
            share, total = [], 0
    if share:
        yield share


def _in_processes(root: str, shares: list[list[str]]) -> list[Checked] | None:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    if (count := min(cores or 1, len(shares), _MOST_PROCESSES)) < 2:
        return None
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

    # A sandbox may allow no semaphores.
    with suppress(OSError, NotImplementedError, BrokenExecutor), ProcessPoolExecutor(count) as pool:
        done = pool.map(_check_these, [root] * len(shares), shares)
        return [result for results in done for result in results]
    return None


def _check_these(root: str, ids: list[str]) -> list[Checked]:
    workspace = Workspace(root)
    workspace.own.ledger.catch_up()
    return [check_run(workspace.open(run_id), workspace.deps) for run_id in ids]
