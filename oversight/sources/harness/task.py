"""Turns one contract into an observed run."""

from collections.abc import Iterator
from typing import cast

from oversight.i18n.message import msg
from oversight.sources.fields import left_out
from oversight.sources.harness import checks, sheets
from oversight.sources.harness.contract import Contract
from oversight.sources.harness.memory import Found, LedgerSummary, Memory, moments_since, remember
from oversight.sources.observations import strip
from oversight.sources.wording import findings, gist, some
from oversight.views.observed.observation import (
    Moment,
    Observation,
    ObservedBudget,
    ObservedFile,
    blank_observation,
)

PIPELINE = "harness"
STAGES = ("contract", "execute", "verify", "gate")
# Each state's stage, and who should write to the contract next. An executor's work leaves no
# trace in these files, so silence during it is no sign of a stall.
_POSITIONS = {
    "open": ("execute", None),
    "verify_failed": ("verify", None),
    "verified": ("gate", "judge"),
    "vetoed": ("gate", None),
    "passed": ("gate", None),
}


def observe(
    run_id: str, found: Found, summary: LedgerSummary, before: Observation | None
) -> Observation:
    contract, last = found.contract, _memory(before)
    memory = remember(found, summary, last)
    state = checks.state_of(contract)
    stage, working = _POSITIONS[state]
    if state == "open" and contract.agent_proposed_status == "candidate_pass":
        stage, working = "verify", "verifier"
    reached = set(STAGES[: STAGES.index(stage)])
    if contract.verifier_status != "pass":  # a gate can run with no verify, or after a failed one
        reached.discard("verify")
    times = (contract.created_at, contract.modified_at, memory["changed_at"])
    return {
        **blank_observation(run_id, PIPELINE),
        "title": gist(" ".join(contract.terms.intent), 200),
        "state": "done" if state == "passed" else "running",
        "outcome": "completed" if state == "passed" else None,
        "source_state": state,
        "stage": stage,
        "stages": strip(STAGES, None if state == "passed" else stage, {*reached, stage}),
        "budgets": _vetoes(memory["vetoes"]),
        "started_at": contract.created_at,
        "progress_at": max(filter(None, times), default=None),
        "working": working,
        "warnings": findings(checks.contract_warnings(contract, memory))
        + left_out(contract.problems),
        "checklists": [sheets.gate_checklist(contract)] if contract.gate_checks else [],
        "sheets": [
            sheets.terms_sheet(memory["pins"], contract.terms),
            *([sheets.results_sheet(contract.results)] if contract.results else []),
        ],
        "facts": _facts(contract, memory),
        "details": _details(found.file, contract.id, summary) | _claims(found, summary),
        "files": [ObservedFile(path=found.file, label=msg("contract"))],
        "history": [*_recorded(contract, summary), *moments_since(contract, memory, last)],
        "memory": dict(memory),
    }


def observe_missing(
    run_id: str, file: str, summary: LedgerSummary, before: Observation | None
) -> Observation:
    last = _memory(before)
    contract_id = summary["id"] or (last["id"] if last else "")
    found = {"file_missing": msg("{0} is gone.", file), **checks.ledger_warnings(summary)}
    return {
        **blank_observation(run_id, PIPELINE),
        "title": before["title"] if before else "",
        "source_state": "missing",
        "stages": strip(STAGES, None, ()),
        "budgets": _vetoes(last["vetoes"] if last else None),
        "started_at": before["started_at"] if before else summary["created_at"],
        "warnings": findings(found),
        "sheets": [sheets.terms_sheet(last["pins"], None)] if last else [],
        "details": {**_details(file, contract_id, summary), "file_present": False},
        "history": list(_violations(summary)),
        "memory": {**(last or {}), "file": file, "id": contract_id, "booked": summary},
    }


def _memory(before: Observation | None) -> Memory | None:
    """None until the contract itself has been read once."""
    return cast(Memory, before["memory"]) if before and "pins" in before["memory"] else None


def _vetoes(count: int | None) -> dict[str, ObservedBudget]:
    return {"vetoes": {"used": count, "limit": checks.MOST_VETOES, "basis": "inferred"}}


def _facts(contract: Contract, memory: Memory) -> dict[str, str]:
    results, claim = contract.results, contract.agent_proposed_status
    passed = sum(result.passed for result in results)
    facts = {
        "Commands": msg("{0} of {1} passed", passed, len(results)) if results else "",
        "Agent says": "" if claim == "pending" else gist(claim, 40),
        "Risk flags": some(memory["flags"]),
        "Hash": msg("not checked: no ledger entry") if memory["booked"]["hash"] is None else "",
    }
    return {label: value for label, value in facts.items() if value}


def _details(file: str, contract_id: str, summary: LedgerSummary) -> dict[str, object]:
    return {
        "file": file,
        "contract_id": gist(contract_id, 300) or None,
        "ledger_entries": summary["entries"],
        "violations": summary["violation_count"] if summary["entries"] else None,
    }


def _claims(found: Found, summary: LedgerSummary) -> dict[str, object]:
    contract = found.contract
    passed = sum(result.passed for result in contract.results)
    return {
        "file_present": True,
        "agent_proposed_status": gist(contract.agent_proposed_status) or None,
        "verifier_status": contract.verifier_status,
        "gate_result": contract.gate_result,
        "hash_matches_ledger": None if summary["hash"] is None else summary["hash"] == found.digest,
        "commands_passed": passed,
        "commands_failed": len(contract.results) - passed,
        "failed_gate_checks": [gist(c.check) for c in contract.gate_checks if not c.passed],
        "risk_colours": contract.risk_colours,
    }


def _recorded(contract: Contract, summary: LedgerSummary) -> Iterator[Moment]:
    yield Moment(at=contract.created_at, who="definer", what="created", text=gist(contract.id))
    yield from _violations(summary)
    if contract.modified_at:
        passed = sum(result.passed for result in contract.results)
        text = msg("{0} of {1} commands passed", passed, len(contract.results))
        yield Moment(at=contract.modified_at, who="verifier", what="verified", text=text)


def _violations(summary: LedgerSummary) -> Iterator[Moment]:
    for violation in summary["violations"]:
        text = msg("a red zone: {0}", violation["files"])
        yield Moment(at=violation["at"], who="scanner", what="blocked", text=text)
