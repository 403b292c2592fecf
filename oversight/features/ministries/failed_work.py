"""Copies what a rollback takes away back beside the records, as evidence for the case."""

import os

from oversight.core.paths import name_matches
from oversight.core.state import State
from oversight.engine.evidence import inside
from oversight.features.ministries.rules.rollback import Rollback
from oversight.store.files import naming, write_chunks
from oversight.store.snapshots.repository import Store
from oversight.store.snapshots.trees import Entry

_LOGS = ("*.log", "log.*", "*[-_ .]log.*", "*[-_ .]log[-_ ]*", "*日志*")
_MOST_LOGS = 20


def failed_files(rules: Rollback, store: Store) -> dict[str, Entry]:
    """The files that this lock's rollback removes or reverts, as they were before it."""
    if not (restoring := rules.failed_work()):
        return {}
    stable = store.tree(restoring["to"])
    return {
        path: entry
        for path, entry in store.tree(restoring["replaced"]).items()
        if entry.kind == "file" and entry != stable.get(path)
    }


def logs_among(state: State, paths: list[str]) -> list[str]:
    """Those that were given as evidence, that the failure names, or that are named as logs are."""
    named = [path for path in paths if path in state["evidence"] or path in (state["lock"] or "")]
    logs = [path for path in paths if name_matches(path, _LOGS)]
    return [*dict.fromkeys(named + logs)][:_MOST_LOGS]


def keep_copy(root: str, state: State, store: Store, path: str, entry: Entry) -> str:
    """Gives the copy's path. The first copy of a lock's failure stands."""
    folder = state["pipeline"]["scope"][0]
    name = path.removeprefix(f"{folder}/").replace("/", "--")
    name = name.encode(errors="replace")[-160:].decode(errors="ignore")
    copy = os.path.normpath(f"{folder}/{state['id']}.failed-{state['locks']}.{name}")
    real = os.path.join(inside(root, os.path.join(root, folder)), os.path.basename(copy))
    if not os.path.lexists(real):
        with naming(real, "write"), store.reading([entry.blob]) as streams:
            write_chunks(real, next(streams))
    return copy
