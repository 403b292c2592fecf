"""`probe`: takes one runtime through the gates, or prints the matrix."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager

from rich.cells import cell_len

from oversight.core.commands import ERROR, REFUSED, STILL_WAITING, USAGE, Result
from oversight.core.holds import holds_of
from oversight.engine.context import Context
from oversight.features.ladder.gates.candidate import Candidate
from oversight.features.ladder.gates.own_hearing import OwnHearing
from oversight.features.ladder.prober import GATES, Prober, begin
from oversight.features.ladder.results import matrix_of, probe_of
from oversight.features.ladder.rules.matrix import Cell, Matrix
from oversight.features.ladder.rules.results import PASSING, kind_term
from oversight.features.ladder.site import Site
from oversight.i18n.lines import table
from oversight.i18n.message import join, msg
from oversight.i18n.translation import tr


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
        return _mistake(msg("name the runtime to probe"))
    if candidate is not None and not (candidate and case):
        return _mistake(msg("--candidate DIR needs --case FILE"))
    if case is not None and (up_to or "G5") != "G5":
        return _mistake(msg("only G5 uses a candidate or a case, so leave out --up-to"))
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
    context.warn(msg("Started {0}. To stop it: oversight halt {1}", site.run.id, site.run.id))
    with _interruptible():
        for gate in Prober(site, client, key).gates(up_to, hearing):
            context.say(_cell_line(_cells(site)[gate["gate"]]))
    return _conclusion(site)


def _mistake(mistake: str) -> Result:
    return Result(warnings=[msg("oversight probe: error: {0}", mistake)], status=USAGE)


def _notice(runtime: str, up_to: str) -> Iterator[str]:
    if up_to == "g0":
        yield msg("G0 asks no model, and spends no tokens of your {0} account.", runtime)
        return
    yield msg("This spends tokens of your {0} account, on gates G1 to {1}.", runtime, up_to.upper())
    if up_to >= "g3":
        commands = msg(", and at G5 to run the clerk's commands") * (up_to == "g5")
        yield msg("From G3 the client is allowed to write in a fresh folder{0}.", commands)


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
        or Cell(site.runtime, label, "NOT_RUN", msg("The probe ended before it."))
        for gate, label in results.labels.items()
    }


def _conclusion(site: Site) -> Result:
    state, cells = site.run.read(), _cells(site)
    review = state["slices"]["ladder"]["review"]
    request = review and review["request"]
    gates = [_cell_json(*each) for each in cells.items()]
    as_json = {"run": site.run.id, "runtime": site.runtime, "gates": gates, "request": request}
    lines = [_cell_line(cell) for cell in cells.values() if not cell.record]
    lines += ["", msg("The evidence: oversight status {0}", site.run.id)]
    if request:
        lines.append(msg("Read it, then sign the review: oversight approve {0} (or deny)", request))
        return Result(as_json, lines, status=STILL_WAITING)
    if all(cell.result in PASSING for cell in cells.values() if cell.record):
        return Result(as_json, lines)
    return Result(as_json, lines, status=REFUSED if "halted" in holds_of(state) else ERROR)


def _cell_line(cell: Cell) -> str:
    why = cell.why
    if cell.record and (trouble := cell.record["trouble"]) and cell.result != "NOT_VERIFIED":
        why = msg("({0} trouble) {1}", kind_term(trouble), why)
    widths = zip(map(tr, (cell.label, cell.text, why)), (11, 18, 0), strict=True)
    return "  ".join(text + " " * (width - cell_len(text)) for text, width in widths)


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
        yield join(": ", (f"{runtime} {', '.join(gates)} ({run})", why))
    runs = [c.run for cells in matrix.cells.values() for c in cells.values() if c.record]
    yield (
        msg("The evidence: oversight status {0}", runs[0])
        if runs
        else msg("Begin with: oversight probe RUNTIME")
    )
