"""What only watching can tell about a contract: its first terms, and how often it was vetoed.

The engine stores a new hash after any edit, and keeps only the last verdict.
"""

import json
from collections.abc import Iterator
from hashlib import sha256
from typing import NamedTuple, TypedDict, cast

from oversight.i18n.message import join, msg
from oversight.sources.harness.contract import Contract, Terms
from oversight.sources.harness.ledger import Entry, Ledger, Violation
from oversight.sources.wording import clipped, gist, some
from oversight.views.observed.observation import Moment, Observation

MOST_VIOLATIONS = 100
_LONGEST_PINNED = 300
# A verify writes its file at once, so a write this much later was another command's.
_WRITTEN_WITHIN = 0.1


class Found(NamedTuple):
    file: str
    contract: Contract
    digest: str
    mtime: float


class LedgerSummary(TypedDict):
    """What the ledger has on one file."""

    entries: int
    id: str
    created_at: float | None
    hash: str | None  # None: there is none to compare
    violations: list[Violation]  # the latest
    violation_count: int


class Pin(TypedDict):
    digest: str
    items: list[str]  # the start of each


class Memory(TypedDict):
    file: str
    id: str
    booked: LedgerSummary
    pins: dict[str, Pin]
    terms: str  # a digest of the terms as they last were
    digest: str
    mtime: float
    changed_at: float | None  # the file's time, once it has been seen to change
    verified_at: float | None
    gate: str  # a digest of the last verdict and its checks
    others: str  # a digest of what a scan or the agent sets
    flags: list[str]
    vetoes: int


def digest_of(value: object) -> str:
    return sha256(json.dumps(value).encode()).hexdigest()[:32]


def summarize_ledger(
    entries: list[Entry], ledger: Ledger | None, before: Observation | None
) -> LedgerSummary:
    """The ledger loses updates, so what it once had on this file is not forgotten."""
    last = before["memory"].get("booked") if before else None
    ids = dict.fromkeys(entry.id for entry in entries)
    violations = [v for i in ids for v in ledger.violations.get(i, [])] if ledger else []
    count = len(violations)
    if last and not entries:
        return cast(LedgerSummary, {**last, "hash": None})
    if last:
        lost = [v for v in last["violations"] if v not in violations]
        violations, count = [*lost, *violations], max(count + len(lost), last["violation_count"])
    return LedgerSummary(
        entries=len(entries),
        id=entries[-1].id if entries else "",
        created_at=entries[-1].created_at if entries else None,
        hash=entries[0].hash if entries else None,  # the engine keeps only the first up to date
        violations=violations[-MOST_VIOLATIONS:],
        violation_count=count,
    )


def pins_of(terms: Terms) -> dict[str, Pin]:
    return {
        name: Pin(digest=digest_of(items), items=[clipped(i, _LONGEST_PINNED) for i in items])
        for name, items in terms._asdict().items()
    }


def changed_terms(memory: Memory, terms: Terms) -> list[str]:
    pins = memory["pins"]
    return [name for name, pin in pins_of(terms).items() if pin["digest"] != pins[name]["digest"]]


def remember(found: Found, summary: LedgerSummary, last: Memory | None) -> Memory:
    contract = found.contract
    memory = Memory(
        file=found.file,
        id=contract.id,
        booked=summary,
        pins=last["pins"] if last else pins_of(contract.terms),
        terms=digest_of(contract.terms),
        digest=found.digest,
        mtime=found.mtime,
        changed_at=last and (last["changed_at"] if found.mtime == last["mtime"] else found.mtime),
        verified_at=contract.modified_at,
        gate=digest_of([contract.gate_result, contract.gate_checks]),
        others=digest_of([contract.terms, contract.risk_flags, contract.agent_proposed_status]),
        flags=[gist(flag) for flag in contract.risk_flags],
        vetoes=last["vetoes"] if last else 0,
    )
    memory["vetoes"] += contract.gate_result == "FAIL" and _was_gated(memory, last)
    return memory


def _was_gated(now: Memory, last: Memory | None) -> bool:
    """A repeated gate writes the same verdict, so a write that nothing else explains is one."""
    if last is None or now["gate"] != last["gate"]:
        return True
    if now["digest"] == last["digest"]:
        return now["mtime"] != last["mtime"]
    verified_at = now["verified_at"]
    if verified_at is None or verified_at == last["verified_at"] or now["others"] != last["others"]:
        return False
    return last["mtime"] <= verified_at < now["mtime"] - _WRITTEN_WITHIN


def moments_since(contract: Contract, now: Memory, last: Memory | None) -> Iterator[Moment]:
    """What happened since the last look and leaves no time in the files but their own."""
    at = now["mtime"]
    if last and now["terms"] != last["terms"]:
        names = changed_terms(now, contract.terms)
        texts = (
            msg("{0} is now {1}", n, gist(" | ".join(getattr(contract.terms, n)), 500))
            for n in names
        )
        text = join("; ", texts) or msg("the terms are back as first seen")
        yield Moment(at=at, who="unknown", what="edited", text=text)
    if now["flags"] != (last["flags"] if last else []):
        yield Moment(at=at, who="scanner", what="scanned", text=some(now["flags"]) or msg("clean"))
    # A verdict that a later verify has overtaken is older than the file, by how much is unknown.
    gated_at = None if contract.has_stale_gate else at
    if now["vetoes"] > (last["vetoes"] if last else 0):
        failed = some([check.label for check in contract.gate_checks if not check.passed])
        yield Moment(
            at=gated_at,
            who="judge",
            what="vetoed",
            text=msg("veto {0}: {1}", now["vetoes"], failed),
        )
    elif contract.gate_result == "PASS" and (not last or now["gate"] != last["gate"]):
        yield Moment(at=gated_at, who="judge", what="passed", text=msg("the gate"))
