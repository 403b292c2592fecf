"""`contract scan`, `verify`, `gate` and `output`."""

import os
from argparse import Namespace

from oversight.cli.act import act_json, advice
from oversight.cli.context import Caller, our_run, root_of, typed_path
from oversight.cli.output import DONE, ERROR, STILL_WAITING, quoted, report, warn
from oversight.core.errors import OversightError
from oversight.core.events import Data
from oversight.core.holds import open_requests
from oversight.core.panels import MARKS
from oversight.engine.run import Run
from oversight.engine.workspace import Workspace
from oversight.features.harness.attachments import Kept
from oversight.features.harness.gate import gating, rescans, scanning
from oversight.features.harness.opening import require_turn
from oversight.features.harness.record import contract_of
from oversight.features.harness.rules import views
from oversight.features.harness.rules.verdict import current, failed_checks, some
from oversight.features.harness.scan import Inspector
from oversight.i18n.language import tr

_VERDICTS = {
    "passed": ("The gate has passed the work.", DONE),
    "vetoed": ("Vetoed. The work goes back to its executor.", ERROR),
    "asked": ("No verdict yet: the boss is asked to accept what is flagged.", STILL_WAITING),
    "again": ("No verdict: another contract's work changed the tree after verification.", ERROR),
}


def _begin(args: Namespace, kind: str, **data: object) -> tuple[Workspace, Run, Caller]:
    workspace = Workspace(root_of(args))
    run, caller = our_run(workspace, args.run), Caller(args, workspace)
    require_turn(run, kind, caller.acting(run) | data)
    return workspace, run, caller


def _report(args: Namespace, run: Run, extra: Data, *lines: str) -> None:
    if run.unrendered:
        warn(f"The journal has it, but the record could not be written. {run.unrendered}")
    asked = [request["id"] for request in open_requests(run.ledger.state)]
    as_json = act_json(run) | {"request": asked[-1] if asked else None} | extra
    report(args, as_json, *lines, *advice(run))


def _findings(run: Run) -> tuple[Data, list[str]]:
    state = run.ledger.state
    own = contract_of(state).own
    assert own["clauses"]
    flags, points = views.flags_of(own), views.confidence(state, own, own["clauses"])
    marks = {True: MARKS["done"], False: MARKS["bad"], None: MARKS["open"]}
    lines = [f"{flag['level']} ({flag['rule']}): {flag['why']}" for flag in flags]
    lines += (f"{marks[point.done]} {tr(point.label)}: {point.evidence}" for point in points)
    return {
        "flags": [{k: v for k, v in flag.items() if k != "mark"} for flag in flags],
        "checklist": [{"label": p.label, "done": p.done, "evidence": p.evidence} for p in points],
    }, lines


def scan(args: Namespace) -> int:
    workspace, run, caller = _begin(args, "contract-scan", ask=args.ask)
    inspector = Inspector(workspace, run)
    found = scanning(inspector, inspector.start.now(), to_ask=args.ask)
    caller.submit(run, "contract-scan", found | {"ask": args.ask})
    as_json, lines = _findings(run)
    if args.path:
        bars = {path: _bar(inspector, typed_path(args, workspace, path)) for path in args.path}
        lines = [bar or f"{path} may be written." for path, bar in bars.items()]
        report(args, act_json(run) | as_json | {"barred": bars}, *lines)
        return ERROR if any(bars.values()) else DONE
    _report(args, run, as_json, *lines)
    for data in rescans(workspace, run) if args.watch else ():
        caller.submit(run, "contract-scan", data)
        as_json, lines = _findings(run)
        report(args, act_json(run) | as_json, "", *lines)
    if args.ask and as_json["flags"]:
        return STILL_WAITING
    return ERROR if any(flag["level"] == "red" for flag in as_json["flags"]) else DONE


def _bar(inspector: Inspector, typed: str) -> str | None:
    real = os.path.realpath(typed)
    path = real.removeprefix(f"{inspector.root}/")
    bar = inspector.zones.bar(path, os.path.isdir(real) or typed.endswith("/"))
    return bar[1] if bar else None


def verify(args: Namespace) -> int:
    from oversight.features.harness.verify import alone, verification

    workspace, run, caller = _begin(args, "contract-verifying")
    with alone(workspace, "verification", args.wait):
        data = verification(workspace, run, caller.acting(run))
        if data is None:
            caller.join(run)
            asked = "The guard holds a command for the boss. Once answered, verify again."
            _report(args, run, {"passed": None, "checks": [], "moved": []}, asked)
            return STILL_WAITING
        caller.submit(run, "contract-verified", data)
    own = contract_of(run.ledger.state).own
    assert own["clauses"]
    assert own["verification"]
    lines = failed_checks(own["clauses"], own["verification"])
    if data["moved"]:
        lines.append(f"It does not count: {some(data['moved'])} changed while it ran.")
    pairs = zip(own["clauses"]["verify"], data["failures"], strict=True)
    checks = [{"command": command, "passed": not how, "failure": how} for command, how in pairs]
    extra = {"passed": not lines, "checks": checks, "moved": data["moved"]}
    _report(args, run, extra, *lines or ["Every check is green."])
    return ERROR if lines else DONE


def gate(args: Namespace) -> int:
    workspace, run, caller = _begin(args, "contract-gate")
    verified = current(contract_of(run.ledger.state).own)
    caller.submit(run, "contract-gate", gating(workspace, run))
    own = contract_of(run.ledger.state).own
    (headline, status), (as_json, lines) = _VERDICTS[f"{own['verdict']}"], _findings(run)
    causes = own["causes"] if own["verdict"] == "vetoed" else []
    said = _output_of(run) if verified else None
    if causes:
        lines = [f"{rule}: {why}" for rule, why in causes] + lines[len(as_json["flags"]) :]
    if said and verified and any(verified["failures"]):
        lines += ["The output, for the judge and the boss alone:", *quoted(said)]
    as_json |= {
        "verdict": own["verdict"],
        "causes": [{"rule": rule, "why": why} for rule, why in causes],
        "output": said,
    }
    _report(args, run, as_json, headline, *lines)
    return status


def _output_of(run: Run) -> str | None:
    verification = contract_of(run.ledger.state).own["verification"]
    content = Kept(run.folder).get(verification["output"], "log.gz") if verification else None
    return None if content is None else content.decode(errors="backslashreplace")


def output(args: Namespace) -> int:
    run = our_run(Workspace(root_of(args)), args.run)
    if (said := _output_of(run)) is None:
        raise OversightError(f"{run.id} has no verification, or its output is gone or was edited")
    return report(args, {"run": run.id, "output": said}, *quoted(said))
