"""A contract's state is what its files claim. These are the reasons to doubt the claim."""

from oversight.i18n.message import msg, plural, term
from oversight.sources.harness.contract import Contract
from oversight.sources.harness.memory import LedgerSummary, Memory, changed_terms
from oversight.sources.wording import some

MOST_VETOES = 3


def state_of(contract: Contract) -> str:
    if contract.gate_result == "FAIL":
        return "vetoed"
    if contract.verifier_status == "fail":
        return "verify_failed"
    if contract.gate_result == "PASS":
        return "passed"
    return "verified" if contract.verifier_status == "pass" else "open"


def ledger_warnings(summary: LedgerSummary) -> dict[str, str]:
    found = {}
    if violations := summary["violations"]:
        files = some(list(dict.fromkeys(violation["files"] for violation in violations)), "; ")
        scans = plural("{0} scan", "{0} scans", summary["violation_count"])
        found["red_violation"] = msg("{0} found a red zone touched: {1}.", scans, files)
    if summary["entries"] > 1:
        found["recreated"] = msg(
            "A contract of this name was created {0} times.", summary["entries"]
        )
    return found


def contract_warnings(contract: Contract, memory: Memory) -> dict[str, str]:
    state, results, checks = state_of(contract), contract.results, contract.gate_checks
    found = {}
    if changed := changed_terms(memory, contract.terms):
        found["terms_changed"] = msg("Changed since it was first seen: {0}.", ", ".join(changed))
    if memory["booked"]["hash"] not in (None, memory["digest"]):
        found["hash_mismatch"] = msg("{0} does not match its hash in the ledger.", memory["file"])
    found |= ledger_warnings(memory["booked"])
    if contract.has_stale_gate:
        found["stale_gate"] = msg(
            "The gate's verdict is out of date: verify now says {0}.", contract.verifier_status
        )
    if state in ("passed", "verified"):
        ran = [result.command for result in results]
        if not results or not all(result.passed for result in results):
            why = msg("a command failed") if results else msg("no command has a result")
            found["pass_without_verify"] = msg("It claims to be {0}, yet {1}.", term(state), why)
        elif ran != contract.terms.verify_commands:
            found["other_commands_verified"] = msg(
                "The commands that passed are not the contract's."
            )
    if contract.gate_result == "PASS" and not (checks and all(check.passed for check in checks)):
        found["pass_without_gate"] = msg("It claims the gate's PASS without its checks all passed.")
    if memory["vetoes"] >= MOST_VETOES and state != "passed":
        found["third_veto"] = msg(
            "Vetoed {0} times or more. The engine never escalates.", MOST_VETOES
        )
    return found
