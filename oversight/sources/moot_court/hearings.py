"""Makes a run of each record in a workspace, and holds it against what was seen before."""

import os
from collections.abc import Container
from contextlib import suppress
from functools import lru_cache

from oversight.core.errors import OversightError
from oversight.i18n.message import msg
from oversight.sources.files import inside
from oversight.sources.moot_court import record_files
from oversight.sources.moot_court.chain import EVENTS, MOST_EVENTS, event_files
from oversight.sources.moot_court.discovery import LOCK
from oversight.sources.moot_court.hearing import PIPELINE, observe
from oversight.sources.moot_court.record import BrokenAtStart, Record, read_record
from oversight.sources.moot_court.tampering import detect_tampering
from oversight.sources.observations import as_last_seen
from oversight.views.observed.observation import (
    Finding,
    Observation,
    Past,
    Reading,
    Remembered,
    blank_observation,
    version_of,
)

MOST_RECORDS = 100


def read_hearings(root: str, found: list[str], past: Past) -> Reading:
    # The search has limits, so a record that was once seen is looked for by its folder.
    known = {e.run["memory"]["folder"]: e for e in past.values() if _is_there(root, e)}
    folders = list(dict.fromkeys([*known, *found]))
    runs: dict[str, Observation] = {}
    warnings, followed = [], []
    if len(folders) > MOST_RECORDS:
        message = msg("Only {0} of {1} moot-court records are shown.", MOST_RECORDS, len(folders))
        warnings.append(Finding(kind="too_many_records", message=message))
    for folder in folders[:MOST_RECORDS]:
        files = _files(root, folder)
        followed += files
        record = _load(root, folder, tuple(map(version_of, files)))
        here = known[folder].run if folder in known else None
        if isinstance(record, Record):
            run = _checked(record, _id_for(record.run_id, folder, here, runs), past, here)
            runs[run["id"]] = run
            continue
        finding = _failure(root, folder, record)
        claimed = record.claimed_id if isinstance(record, BrokenAtStart) else None
        if claimed and not here:
            run_id = _id_for(claimed, folder, here, runs)
            here = past[run_id].run if run_id in past else blank_observation(run_id, PIPELINE)
        if here and here["id"] not in runs:
            runs[here["id"]] = _unverified(here, folder, finding)
        elif os.path.lexists(os.path.join(root, folder, LOCK)):
            # Without the clerk's lock or a run's id, it is some other tool's `events/`.
            warnings.append(finding)
    return Reading(list(runs.values()), warnings, followed)


def _is_there(root: str, earlier: Remembered) -> bool:
    folder = earlier.run["memory"].get("folder")
    path = inside(root, folder) if folder and not earlier.is_gone else None
    return path is not None and any(os.path.lexists(f"{path}/{name}") for name in (EVENTS, LOCK))


def _id_for(run_id: str, folder: str, here: Observation | None, runs: Container[str]) -> str:
    """A copy of a record has the same id, and must not be held against the original."""
    of_a_copy = f"{run_id}@{folder}"
    return of_a_copy if run_id in runs or (here and here["id"] == of_a_copy) else run_id


def _unverified(last: Observation, folder: str, finding: Finding) -> Observation:
    chain = None if finding["kind"] == "unreadable" else "broken"
    return {
        **as_last_seen(last, finding),
        "title": last["title"] or msg("Hearing in {0}/", folder),
        "details": {**last["details"], "folder": folder, "chain": chain},
        "files": [],  # they can no longer be checked for private text
        "memory": {**last["memory"], "folder": folder},
    }


def _checked(record: Record, run_id: str, past: Past, here: Observation | None) -> Observation:
    run = observe(run_id, record)
    earlier = past[run_id].run if run_id in past else None
    is_other = here and here["details"].get("run_id", record.run_id) != record.run_id
    replaced = here if is_other else None
    run["memory"], found = detect_tampering(record, earlier, replaced)
    kinds = {finding["kind"] for finding in found}
    run["warnings"] = [*found, *(w for w in run["warnings"] if w["kind"] not in kinds)]
    return run


def _failure(root: str, folder: str, error: OversightError) -> Finding:
    if not isinstance(error, BrokenAtStart):
        return Finding(kind="unreadable", message=msg("The record in {0}/: {1}.", folder, error))
    with suppress(OversightError):
        if not event_files(os.path.join(root, folder)):
            return Finding(
                kind="events_removed", message=msg("{0}/ has lost all its events.", folder)
            )
    return Finding(kind="chain_broken", message=msg("The record in {0}/: {1}.", folder, error))


def _files(root: str, folder: str) -> list[str]:
    """Everything that a reading depends on. A folder's stamp tells of new files in it."""
    path = os.path.join(root, folder)
    own = ["", f"{EVENTS}/", record_files.STATE, f"{record_files.SUBMISSIONS}/"]
    own += record_files.draft_files(path)
    with suppress(OversightError):
        own += event_files(path)[: MOST_EVENTS + 1]
    around = [os.path.join(os.path.dirname(folder), ""), *record_files.session_files(folder)]
    around += record_files.markdown_files(root, folder)
    return [*(os.path.join(path, f) for f in own), *(os.path.join(root, f) for f in around)]


@lru_cache(maxsize=MOST_RECORDS)
def _load(root: str, folder: str, stamps: object) -> Record | OversightError:
    """`stamps` only keys the cache, so that one live hearing does not reread the others."""
    try:
        return read_record(root, folder)
    except OversightError as error:
        return error.with_traceback(None)
