"""The engine's ledger, which all of a user's projects share."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple, TypedDict

from oversight.core.errors import OversightError
from oversight.i18n.message import msg
from oversight.sources.fields import Fields
from oversight.sources.files import inside, json_of, read_bytes, status_of, text_of
from oversight.sources.harness import LEDGER
from oversight.sources.wording import clipped, some

MOST_BYTES = 16 * 2**20
MOST_ROWS = 50_000
SUFFIX = "-contract.json"

_OPENING = re.compile(r"(?<![^\r\n])```json[ \t]*[\r\n]")
_CLOSING = re.compile(r"(?<=[\r\n])```")


class Entry(NamedTuple):
    id: str
    path: str
    hash: str
    created_at: float | None


class Violation(TypedDict):
    at: float | None
    files: str


class Ledger(NamedTuple):
    entries: list[Entry]
    violations: dict[str, list[Violation]]  # by contract id


def load_ledger() -> Ledger | None:
    """None if the user has none. Raises OversightError if it cannot be read."""
    try:
        content = read_bytes(
            *os.path.split(os.path.realpath(os.path.expanduser(LEDGER))), MOST_BYTES
        )
    except OversightError as error:
        raise OversightError(msg("{0}: {1}", LEDGER, error)) from error
    if content is None:
        return None
    text = text_of(content, LEDGER)
    opening = _OPENING.search(text)
    closing = opening and _CLOSING.search(text, opening.end())
    if not opening or not closing:
        raise OversightError(msg("{0} has no whole json block", LEDGER))
    values = json_of(text[opening.end() : closing.start()], msg("The json block of {0}", LEDGER))
    if not isinstance(values, dict) or not isinstance(values.get("contracts"), list):
        raise OversightError(msg("{0} has no list of contracts", LEDGER))
    if any(isinstance(rows, list) and len(rows) > MOST_ROWS for rows in values.values()):
        raise OversightError(msg("{0} has more than {1} rows", LEDGER, f"{MOST_ROWS:,}"))
    ledger = Fields(values, "", [])
    violations = defaultdict(list)
    for violation in ledger.rows("violations"):
        violations[violation.text("contract_id")].append(_violation(violation))
    return Ledger([_entry(entry) for entry in ledger.rows("contracts")], violations)


def _entry(entry: Fields) -> Entry:
    return Entry(
        id=entry.text("id"),
        path=posixpath.normpath(entry.text("path").replace("\\", "/")),
        hash=entry.text("hash"),
        created_at=entry.time("created_at"),
    )


def _violation(violation: Fields) -> Violation:
    files = violation.values.get("files")
    named = (
        [clipped(f, 100) for f in files if isinstance(f, str)] if isinstance(files, list) else []
    )
    return Violation(at=violation.time("detected_at"), files=some(named))


def relative_paths(ledger: Ledger, root: str) -> list[str]:
    """The workspace's files that an entry names without saying where they are."""
    paths = dict.fromkeys(e.path for e in ledger.entries if not e.path.startswith(("/", "../")))
    return [path for path in paths if path.endswith(SUFFIX) and status_of(root, path)]


def entries_here(ledger: Ledger, root: str, ids: Mapping[str, str]) -> dict[str, list[Entry]]:
    """This workspace's entries by file, oldest first. `ids` has the id of each known file.

    A workspace that was moved keeps its old paths, so an entry with a known contract's id tells
    where it used to be. Paths are only compared: none outside the workspace is ever opened.
    """
    here = os.path.realpath(root).rstrip("/") + "/"
    by_id = defaultdict(list)
    for entry in ledger.entries:
        by_id[entry.id].append(entry.path)
    places, relative = {here: None}, set()
    for file, contract_id in ids.items():
        paths = by_id.get(contract_id, []) if contract_id else []
        # Two projects that use one name within a second share an id.
        if here + file not in paths:
            places |= {p.removesuffix(file): None for p in paths[:1] if p.endswith(f"/{file}")}
        relative |= {file} & set(paths)
    found = defaultdict(list)
    for entry in ledger.entries:
        file = next((entry.path[len(p) :] for p in places if entry.path.startswith(p)), "")
        if entry.path in relative:  # no place: only the id tells whose it is
            file = entry.path if entry.id == ids[entry.path] else ""
        if file.endswith(SUFFIX) and inside(root, file):
            found[file].append(entry)
    return found
