"""`probe`: takes one runtime through the gates, or prints the matrix."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager

from oversight.core.commands import ERROR, REFUSED, STILL_WAITING, USAGE, Result
from oversight.core.holds import holds_of
from oversight.engine.context import Context
from oversight.features.ladder.gates.candidate import Candidate
from oversight.features.ladder.gates.own_hearing import OwnHearing
from oversight.features.ladder.prober import GATES, Prober, begin
from oversight.features.ladder.results import matrix_of, probe_of
from oversight.features.ladder.rules.matrix import Cell, Matrix
from oversight.features.ladder.rules.results import PASSING
from oversight.features.ladder.site import Site
from oversight.i18n.lines import table


def probe(
    context: Context,
    *,
    runtime: str | None,
    up_to: str | None,
    candidate: str | None,
    case: str | None,
    limit: list[tuple[str, float]],
) -> Result:
    if not runtime and (up_to or candidate or case or limit):
        return _mistake("name the runtime to probe")
    if candidate is not None and not (candidate and case):
        return _mistake("--candidate DIR needs --case FILE")
    if case is not None and (up_to or "G5") != "G5":
        return _mistake("only G5 uses a candidate or a case, so leave out --up-to")
    workspace = context.workspace
    if not runtime:
        matrix = matrix_of(workspace)
        return Result({"runtimes": _matrix_json(matrix)}, [*_matrix_lines(matrix)])
    workspace.require_initialised()
    up_to = (up_to or GATES[-1]).lower()
    case = None if case is None else context.path(case or os.curdir)
    hearing = (
        Candidate(workspace.root, context.path(candidate), case)
        if candidate and case
        else OwnHearing(case)
    )
    context.warn(*_notice(runtime, up_to))
    key = context.unlocked_key()
    site, client = begin(workspace, runtime, dict(limit), context.warn)
    context.warn(f"Started {site.run.id}. To stop it: oversight halt {site.run.id}")
    with _interruptible():
        for gate in Prober(site, client, key).gates(up_to, hearing):
            context.say(_cell_line(_cells(site)[gate["gate"]]))
    return _conclusion(site)


def _mistake(mistake: str) -> Result:
    return Result(warnings=[f"oversight probe: error: {mistake}"], status=USAGE)


def _notice(runtime: str, up_to: str) -> Iterator[str]:
    if up_to == "g0":
        yield f"G0 asks no model, and spends no tokens of your {runtime} account."
        return
    yield f"This spends tokens of your {runtime} account, on gates G1 to {up_to.upper()}."
    if up_to >= "g3":
        commands = ", and at G5 to run the clerk's commands" * (up_to == "g5")
        yield f"From G3 the client is allowed to write in a fresh folder{commands}."


@contextmanager
def _interruptible() -> Iterator[None]:
    """Being told to end, or losing the terminal, must end the client too."""
    ending = (signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
    before = {number: signal.signal(number, signal.default_int_handler) for number in ending}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _cells(site: Site) -> dict[str, Cell]:
    results = probe_of(site.run.read())
    assert results is not None
    return {
        gate: results.cell(gate)
        or Cell(site.runtime, label, "NOT_RUN", "The probe ended before it.")
        for gate, label in results.labels.items()
    }


def _conclusion(site: Site) -> Result:
    state, cells = site.run.read(), _cells(site)
    review = state["slices"]["ladder"]["review"]
    request = review and review["request"]
    gates = [_cell_json(*each) for each in cells.items()]
    as_json = {"run": site.run.id, "runtime": site.runtime, "gates": gates, "request": request}
    lines = [_cell_line(cell) for cell in cells.values() if not cell.record]
    lines += ["", f"The evidence: oversight status {site.run.id}"]
    if request:
        lines.append(f"Read it, then sign the review: oversight approve {request} (or deny)")
        return Result(as_json, lines, status=STILL_WAITING)
    if all(cell.result in PASSING for cell in cells.values() if cell.record):
        return Result(as_json, lines)
    return Result(as_json, lines, status=REFUSED if "halted" in holds_of(state) else ERROR)


def _cell_line(cell: Cell) -> str:
    trouble = cell.record and cell.record["trouble"]
    why = (
        f"({trouble} trouble) {cell.why}" if trouble and cell.result != "NOT_VERIFIED" else cell.why
    )
    return f"{cell.label:<11}  {cell.text:<18}  {why}"


def _cell_json(gate: str, cell: Cell) -> dict[str, object]:
    record = cell.record
    return {
        "gate": gate.upper(),
        "result": cell.result,
        "summary": cell.why,
        "run": cell.run,
        "trouble": record["trouble"] if record else None,
        "cause": record["cause"] if record else None,
        "mixed": record["mixed"] if record else [],
        "inputs": record["inputs"] if record else [],
        "evidence": record["notes"] if record else [],
    }


def _matrix_json(matrix: Matrix) -> list[dict[str, object]]:
    return [
        {
            "runtime": runtime,
            "version": client["version"] if (client := matrix.client(runtime)) else None,
            "package_version": client["package_version"] if client else None,
            "gates": [_cell_json(*each) for each in cells.items()],
        }
        for runtime, cells in matrix.cells.items()
    ]


def _matrix_lines(matrix: Matrix) -> Iterator[str]:
    sheet = matrix.table()
    yield from table(sheet["columns"], [row["cells"] for row in sheet["rows"]])
    remarks: dict[tuple[str, str | None, str], list[str]] = {}
    for runtime, cells in matrix.cells.items():
        for gate, cell in cells.items():
            if cell.record and cell.result != "PASS":
                remarks.setdefault((runtime, cell.run, cell.why), []).append(gate.upper())
    yield ""
    for (runtime, run, why), gates in remarks.items():
        yield f"{runtime} {', '.join(gates)} ({run}): {why}"
    runs = [c.run for cells in matrix.cells.values() for c in cells.values() if c.record]
    yield (
        f"The evidence: oversight status {runs[0]}"
        if runs
        else "Begin with: oversight probe RUNTIME"
    )
