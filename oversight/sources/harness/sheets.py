"""How a contract's terms, results and gate checks are shown."""

from collections.abc import Iterator

from oversight.core.panels import Check, Checklist, Row, Sheet, row
from oversight.i18n.message import msg, term
from oversight.sources.harness.contract import CommandResult, Contract, Terms
from oversight.sources.harness.memory import Pin, pins_of
from oversight.sources.wording import clipped, gist

_TERMS = {
    "intent": msg("Intent"),
    "acceptance": msg("Acceptance", context="contract"),
    "forbidden": msg("Forbidden"),
    "verify_commands": msg("Verify", context="contract"),
}
_OUTPUT_SHOWN = 200


def terms_sheet(pins: dict[str, Pin], terms: Terms | None) -> Sheet:
    """The terms as first seen, and beside each whatever differs today."""
    today = pins_of(terms) if terms else pins
    rows = [line for name in _TERMS for line in _term(_TERMS[name], pins[name], today[name])]
    if pins["forbidden"]["items"]:
        rows.append(row(msg("Note"), msg("The engine checks no prohibition against the files.")))
    return Sheet(title=msg("Contract, as first seen"), columns=[], rows=rows)


def _term(label: str, pinned: Pin, today: Pin) -> Iterator[Row]:
    for item in pinned["items"]:
        is_kept = item in today["items"]
        yield row(label if is_kept else msg("{0}, removed", label), item, bad=not is_kept)
    added = [item for item in today["items"] if item not in pinned["items"]]
    yield from (row(msg("{0}, added", label), item, bad=True) for item in added)
    if pinned["digest"] != today["digest"] and set(pinned["items"]) == set(today["items"]):
        yield row(
            msg("{0}, changed", label), msg("in its order, or past what is shown here"), bad=True
        )


def results_sheet(results: list[CommandResult]) -> Sheet:
    rows = [
        row(
            clipped(result.command, 300),
            msg("unknown") if result.exit_code is None else str(result.exit_code),
            gist(result.output[-_OUTPUT_SHOWN:], _OUTPUT_SHOWN),
            done=result.passed,
            bad=not result.passed,
        )
        for result in results
    ]
    return Sheet(
        title=msg("Last verification"),
        columns=[msg("Command"), msg("Exit"), msg("Output")],
        rows=rows,
    )


def gate_checklist(contract: Contract) -> Checklist:
    items = [
        Check(label=check.label, done=check.passed, detail="" if check.passed else term("failed"))
        for check in contract.gate_checks
    ]
    return Checklist(title=msg("Last gate"), items=items)
