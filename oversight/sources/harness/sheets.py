"""How a contract's terms, results and gate checks are shown."""

from collections.abc import Iterator

from oversight.core.panels import Check, Checklist, Row, Sheet, row
from oversight.sources.harness.contract import CommandResult, Contract, Terms
from oversight.sources.harness.memory import Pin, pins_of
from oversight.sources.wording import clipped, gist

_TERMS = {
    "intent": "Intent",
    "acceptance": "Acceptance",
    "forbidden": "Forbidden",
    "verify_commands": "Verify",
}
_OUTPUT_SHOWN = 200


def terms_sheet(pins: dict[str, Pin], terms: Terms | None) -> Sheet:
    """The terms as first seen, and beside each whatever differs today."""
    today = pins_of(terms) if terms else pins
    rows = [line for name in _TERMS for line in _term(_TERMS[name], pins[name], today[name])]
    if pins["forbidden"]["items"]:
        rows.append(row("Note", "The engine checks no prohibition against the files."))
    return Sheet(title="Contract, as first seen", columns=[], rows=rows)


def _term(label: str, pinned: Pin, today: Pin) -> Iterator[Row]:
    for item in pinned["items"]:
        is_kept = item in today["items"]
        yield row(label if is_kept else f"{label}, removed", item, bad=not is_kept)
    added = [item for item in today["items"] if item not in pinned["items"]]
    yield from (row(f"{label}, added", item, bad=True) for item in added)
    if pinned["digest"] != today["digest"] and set(pinned["items"]) == set(today["items"]):
        yield row(f"{label}, changed", "in its order, or past what is shown here", bad=True)


def results_sheet(results: list[CommandResult]) -> Sheet:
    rows = [
        row(
            clipped(result.command, 300),
            "unknown" if result.exit_code is None else str(result.exit_code),
            gist(result.output[-_OUTPUT_SHOWN:], _OUTPUT_SHOWN),
            done=result.passed,
            bad=not result.passed,
        )
        for result in results
    ]
    return Sheet(title="Last verification", columns=["Command", "Exit", "Output"], rows=rows)


def gate_checklist(contract: Contract) -> Checklist:
    items = [
        Check(
            label=check.label,
            done=check.passed,
            detail="" if check.passed else "failed",
        )
        for check in contract.gate_checks
    ]
    return Checklist(title="Last gate", items=items)
