"""`contract scan`, `verify`, `gate` and `output`."""

import os

from oversight.core.commands import DONE, ERROR, STILL_WAITING, Result
from oversight.core.errors import OversightError
from oversight.core.events import Data
from oversight.core.holds import open_requests
from oversight.core.panels import MARKS
from oversight.engine.caller import Caller
from oversight.engine.context import Context
from oversight.engine.run import Run
from oversight.features.harness.attachments import Attachments
from oversight.features.harness.commands.terms import with_advice
from oversight.features.harness.gate import gating, rescans, scanning
from oversight.features.harness.record import contract_of
from oversight.features.harness.rules import views
from oversight.features.harness.rules.shapes import Verification
from oversight.features.harness.rules.verdict import (
    cause_line,
    check_names,
    comparisons,
    current,
    failed_checks,
    failed_hidden,
    output_head,
    some,
)
from oversight.features.harness.scan import Inspector
from oversight.features.harness.turn_check import require_turn
from oversight.i18n.lines import quoted
from oversight.i18n.message import join, msg, term
from oversight.i18n.translation import tr

_VERDICTS = {
    "passed": (msg("The gate has passed the work."), DONE),
    "vetoed": (msg("Vetoed. The work goes back to its executor."), ERROR),
    "asked": (msg("No verdict yet: the boss is asked to accept what is flagged."), STILL_WAITING),
    "again": (
        msg("No verdict: another contract's work changed the tree after verification."),
        ERROR,
    ),
}


def _in_turn(context: Context, run: str, kind: str, **data: object) -> Caller:
    caller = Caller(context, run)
    require_turn(caller.run, kind, caller.acting() | data)
    return caller


def _result(caller: Caller, status: int, extra: Data, *lines: str) -> Result:
    asked = [request["id"] for request in open_requests(caller.run.ledger.state)]
    extra = {"request": asked[-1] if asked else None} | extra
    return with_advice(caller, *lines, **extra)._replace(status=status)


def _findings(run: Run, *, is_scan: bool = False) -> tuple[Data, list[str]]:
    state = run.ledger.state
    own = contract_of(state).own
    assert own["clauses"]
    flags, points = views.flags_of(own), views.confidence(state, own, own["clauses"])
    marks = {True: MARKS["done"], False: MARKS["bad"], None: MARKS["open"]}
    lines = [
        msg("{0} ({1}): {2}", term(flag["level"]), term(flag["rule"], "rule"), flag["why"])
        for flag in flags
    ]
    is_new_round = is_scan and own["verdict"] == "vetoed" and not current(own)
    for point in points:
        done, evidence = point.done, point.evidence
        if is_new_round and point.key in ("commands", "gate"):
            done, evidence = None, msg("not yet in this round; in the last, {0}", evidence)
        lines.append(f"{marks[done]} " + join(": ", (point.label, evidence)))
    return {
        "flags": [{k: v for k, v in flag.items() if k != "mark"} for flag in flags],
        "checklist": [{"label": p.label, "done": p.done, "evidence": p.evidence} for p in points],
    }, lines


def scan(context: Context, *, run: str, path: list[str], ask: bool, watch: bool) -> Result:
    caller = _in_turn(context, run, "contract-scan", ask=ask)
    inspector = Inspector(caller.workspace, caller.run)
    found = scanning(inspector, inspector.start.now(), to_ask=ask)
    caller.submit("contract-scan", found | {"ask": ask})
    as_json, lines = _findings(caller.run, is_scan=True)
    if path:
        bars = {each: _bar(inspector, context.path(each)) for each in path}
        lines = [bar or msg("{0} may be written.", each) for each, bar in bars.items()]
        status = ERROR if any(bars.values()) else DONE
        return caller.result(*lines, status=status, **as_json, barred=bars)
    result = _result(caller, DONE, as_json, *lines)
    if watch:
        context.show(result)
        for data in rescans(caller.workspace, caller.run):
            caller.submit("contract-scan", data)
            as_json, lines = _findings(caller.run, is_scan=True)
            context.show(caller.result("", *lines, **as_json))
        result = Result()
    if ask and as_json["flags"]:
        return result._replace(status=STILL_WAITING)
    is_red = any(flag["level"] == "red" for flag in as_json["flags"])
    return result._replace(status=ERROR if is_red else DONE)


def _bar(inspector: Inspector, typed: str) -> str | None:
    real = os.path.realpath(typed)
    path = real.removeprefix(f"{inspector.root}/")
    bar = inspector.zones.bar(path, os.path.isdir(real) or typed.endswith("/"))
    return bar[1] if bar else None


def verify(context: Context, *, run: str, wait: float) -> Result:
    from oversight.features.harness.verify import exclusively, verification

    caller = _in_turn(context, run, "contract-verifying")
    with exclusively(caller.workspace, "verification", wait):
        data = verification(caller.workspace, caller.run, caller.acting())
        if data is None:
            caller.join()
            asked = msg("The guard holds a command for the boss. Once answered, verify again.")
            extra: Data = {"passed": None, "checks": [], "moved": []}
            return _result(caller, STILL_WAITING, extra, asked)
        caller.submit("contract-verified", data)
    own = contract_of(caller.run.ledger.state).own
    assert own["clauses"]
    assert own["verification"]
    lines = failed_checks(own["clauses"], own["verification"])
    if data["moved"]:
        lines.append(msg("It does not count: {0} changed while it ran.", some(data["moved"])))
    pairs = zip(check_names(own["clauses"]), data["failures"], strict=True)
    checks = [{"command": command, "passed": not how, "failure": how} for command, how in pairs]
    extra = {"passed": not lines, "checks": checks, "moved": data["moved"]}
    status = ERROR if lines else DONE
    tests, told = _tests(own["verification"])
    doubts = (flag["why"] for flag in views.flags_of(own) if flag["mark"].startswith("t"))
    lines = [*(lines or [msg("Every check is green.")]), *told, *doubts]
    return _result(caller, status, extra | tests, *lines)


def _tests(verification: Verification | None) -> tuple[Data, list[str]]:
    if not verification or "tests" not in verification:
        return {}, []
    tests = [{"compared": each["done"], "summary": each["words"]} for each in verification["tests"]]
    return {"tests": tests}, comparisons(verification)


def gate(context: Context, *, run: str) -> Result:
    caller = _in_turn(context, run, "contract-gate")
    verified = current(contract_of(caller.run.ledger.state).own)
    caller.submit("contract-gate", gating(caller.workspace, caller.run))
    own = contract_of(caller.run.ledger.state).own
    (headline, status), (as_json, lines) = _VERDICTS[f"{own['verdict']}"], _findings(caller.run)
    causes = own["causes"] if own["verdict"] == "vetoed" else []
    said = _output_of(caller.run) if verified else None
    if any(card["kind"] == "broken" for card in own["cards"]):
        headline = msg("Vetoed, but a hidden check may be broken, so the boss is asked first.")
    elif causes and any(card["kind"] == "escalate" for card in own["cards"]):
        headline = msg("Vetoed. The boss is asked whether the work may go on.")
    if causes:
        lines = [cause_line(*cause) for cause in causes] + lines[len(as_json["flags"]) :]
    tests, told = _tests(verified)
    as_json, lines = as_json | tests, lines + told
    shown = len(own["clauses"]["verify"]) if own["clauses"] else 0
    if said and verified and any(verified["failures"][:shown]):
        lines += [msg("The output, for the judge and the boss alone:"), *_quoted(caller.run, said)]
    if own["clauses"] and failed_hidden(own["clauses"], verified):
        lines.append(msg("A hidden check's output is for the boss alone."))
    as_json |= {
        "verdict": own["verdict"],
        "causes": [{"rule": rule, "why": why} for rule, why in causes],
        "output": said,
    }
    return _result(caller, status, as_json, headline, *lines)


def _output_of(run: Run, *, with_hidden: bool = False) -> str | None:
    verification = contract_of(run.ledger.state).own["verification"]
    content = (
        Attachments(run.folder).get(verification["output"], "log.gz") if verification else None
    )
    if content and with_hidden and verification and "hidden_output" in verification:
        more = Attachments(run.folder, is_private=True).get(verification["hidden_output"], "log.gz")
        content = more and b"\n".join((content, more))
    return None if content is None else content.decode(errors="backslashreplace")


def _quoted(run: Run, said: str) -> list[str]:
    """The output is kept in English, but the line above each command's part is ours."""
    own = contract_of(run.ledger.state).own
    assert own["clauses"]
    assert own["verification"]
    pairs = zip(check_names(own["clauses"]), own["verification"]["failures"], strict=False)
    for number, (command, failure) in enumerate(pairs, 1):
        head = output_head(number, command, failure)
        said = said.replace(head, tr(head), 1)
    return quoted(said)


def output(context: Context, *, run: str) -> Result:
    found = context.run(run)
    if (said := _output_of(found, with_hidden=True)) is None:
        raise OversightError(
            msg("{0} has no verification, or its output is gone or was edited", found.id)
        )
    return Result({"run": found.id, "output": said}, _quoted(found, said))
