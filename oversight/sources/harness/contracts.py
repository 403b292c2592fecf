"""Finds a workspace's contracts, in its folder, the ledger and our memory, and makes runs."""

import os
import time
from contextlib import suppress
from hashlib import sha256
from typing import NamedTuple

from oversight.core.errors import OversightError
from oversight.i18n.message import msg
from oversight.sources.files import names_in, read_bytes, status_of
from oversight.sources.harness import FOLDER, LEDGER
from oversight.sources.harness.contract import MOST_BYTES, NotAContract, parse_contract
from oversight.sources.harness.ledger import (
    SUFFIX,
    Entry,
    Ledger,
    entries_here,
    load_ledger,
    relative_paths,
)
from oversight.sources.harness.memory import Found, LedgerSummary, summarize_ledger
from oversight.sources.harness.task import PIPELINE, observe, observe_missing
from oversight.sources.observations import as_last_seen
from oversight.views.observed.observation import (
    Finding,
    Observation,
    Past,
    Reading,
    Remembered,
    blank_observation,
)

MOST_CONTRACTS = 500
# The engine writes a contract and then its hash, each in place. Most such pairs end within this.
_SETTLES_IN = 0.04


class _Files(NamedTuple):
    found: dict[str, Found]
    errors: dict[str, OversightError]

    def load(self, root: str, file: str) -> None:
        try:
            content, status = read_bytes(root, file, MOST_BYTES), status_of(root, file)
            if content is not None and status:
                contract = parse_contract(content, file)
                self.found[file] = Found(
                    file, contract, sha256(content).hexdigest(), status.st_mtime
                )
        except OversightError as error:
            self.errors[file] = error


def read_contracts(root: str, past: Past) -> Reading:
    earlier = {e.run["memory"]["file"]: e for e in past.values() if "file" in e.run["memory"]}
    warnings: list[Finding] = []
    listed = _listed(root, warnings)
    names = list(dict.fromkeys([*(f for f, e in earlier.items() if not e.is_gone), *listed]))
    _let_settle([*(os.path.join(root, file) for file in names), os.path.expanduser(LEDGER)])
    files = _Files({}, {})
    for file in names[:MOST_CONTRACTS]:
        files.load(root, file)
    ledger, ledger_error = _ledger()
    # Such a path may be any project's, so only the id in our own file can tell.
    for file in relative_paths(ledger, root)[:MOST_CONTRACTS] if ledger else ():
        if file not in files.found:
            files.load(root, file)
    ids = {file: e.run["memory"].get("id", "") for file, e in earlier.items()}
    ids |= {file: found.contract.id for file, found in files.found.items()}
    entries = entries_here(ledger, root, ids) if ledger else {}
    only_in_ledger = sorted(entries.keys() - set(names))
    for file in only_in_ledger[: max(0, MOST_CONTRACTS - len(names))]:
        files.load(root, file)
    names += only_in_ledger
    if len(names) > MOST_CONTRACTS:
        message = msg(
            "Only {0} of {1} Harness contracts are shown.", MOST_CONTRACTS, f"{len(names):,}"
        )
        warnings.append(Finding(kind="too_many_contracts", message=message))
    names = names[:MOST_CONTRACTS]
    runs: dict[str, Observation] = {}
    taken = {e.run["id"] for e in earlier.values()}
    for file in names:
        before = _same_contract(earlier.get(file), files.found.get(file))
        summary = summarize_ledger(entries.get(file, []), ledger, before)
        run_id = earlier[file].run["id"] if file in earlier else _id_for(file, taken)
        if run := _run(run_id, file, files, summary, before, entries.get(file), ledger_error):
            runs[run_id] = run
            taken.add(run_id)
        elif file in files.errors and not isinstance(files.errors[file], NotAContract):
            warnings.append(
                Finding(kind="unreadable_contract", message=msg("{0}.", files.errors[file]))
            )
    if ledger_error and runs:
        message = msg("{0}. Contracts are shown with their hashes unchecked.", ledger_error)
        warnings.append(Finding(kind="unreadable_ledger", message=message))
    return Reading(list(runs.values()), warnings, [os.path.join(root, file) for file in names])


def _same_contract(earlier: Remembered | None, found: Found | None) -> Observation | None:
    """A new contract may take the name of one that was finished and tidied away."""
    if (
        earlier
        and earlier.is_gone
        and found
        and found.contract.id != earlier.run["memory"].get("id")
    ):
        return None
    return earlier.run if earlier else None


def _run(
    run_id: str,
    file: str,
    files: _Files,
    summary: LedgerSummary,
    before: Observation | None,
    entries: list[Entry] | None,
    ledger_error: str,
) -> Observation | None:
    if file in files.found:
        return observe(run_id, files.found[file], summary, before)
    if not before and not entries:
        return None
    if file in files.errors:
        last = before or {**blank_observation(run_id, PIPELINE), "memory": {"file": file}}
        return as_last_seen(
            last, Finding(kind="unreadable", message=msg("{0}.", files.errors[file]))
        )
    # Tidying away a finished contract and its entry is no cheat.
    was_finished = before and before["state"] == "done" and not before["warnings"]
    was_only_in_ledger = before and "pins" not in before["memory"]
    if (was_finished or was_only_in_ledger) and not entries and not ledger_error:
        return None
    return observe_missing(run_id, file, summary, before)


def _id_for(file: str, taken: set[str]) -> str:
    """From the file's name, which an edit of the contract cannot change."""
    name = os.path.basename(file).removesuffix(SUFFIX)
    return file if name in taken or not name.strip() else name


def _listed(root: str, warnings: list[Finding]) -> list[str]:
    try:
        return [f"{FOLDER}/{name}" for name in names_in(root, FOLDER, SUFFIX)]
    except OversightError as error:
        # Many a `temp/` is a link to scratch space, and matters only to a user of the engine.
        if os.path.lexists(os.path.expanduser(LEDGER)):
            warnings.append(Finding(kind="unreadable_contract", message=msg("{0}.", error)))
        return []


def _ledger() -> tuple[Ledger | None, str]:
    try:
        return load_ledger(), ""
    except OversightError as error:
        return None, str(error)


def _let_settle(paths: list[str]) -> None:
    ages = []
    for path in paths[-MOST_CONTRACTS:]:
        with suppress(OSError, ValueError):
            ages.append(time.time() - os.lstat(path).st_mtime)
    if young := [age for age in ages if 0 <= age < _SETTLES_IN]:
        time.sleep(_SETTLES_IN - min(young))
