"""Runs a contract's commands, one verification at a time, and notices a tree that moves."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import count, zip_longest

from oversight.core.actors import same_actor
from oversight.core.errors import Refusal
from oversight.core.events import Data
from oversight.core.holds import require_not_done, require_not_halted
from oversight.engine.run import Run
from oversight.engine.workspace import Workspace
from oversight.features.harness.baseline import Tree
from oversight.features.harness.checks import Ran, Runner, checks_in, verdict_on
from oversight.features.harness.reports.judging import ReportJudge
from oversight.features.harness.rules.verdict import check_names, output_head
from oversight.features.harness.scan import Inspector
from oversight.features.harness.turn_check import require_turn
from oversight.guard.call import Verdict
from oversight.i18n.message import join, msg, term
from oversight.store.files import locked

RESCAN_GAP = 0.5
_REST_FACTOR = 10  # a slow scan is repeated less often
_MOST_MOVED = 50


@contextmanager
def exclusively(workspace: Workspace, name: str, patience: float) -> Iterator[None]:
    """Not the lock of any journal, so a halt and every other command go on meanwhile."""
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(os.path.join(workspace.folder, f"{name}.lock"), patience))
        except Refusal:
            why = msg(
                "A {0} is under way in this workspace, and there is one at a time.", term(name)
            )
            raise Refusal("one-at-a-time", why, msg("Try again when it has ended.")) from None
        yield


class Rescans:
    """Paces the scans that nobody asked for one by one."""

    def __init__(self, inspector: Inspector) -> None:
        self._inspector = inspector
        self._due = time.monotonic() + RESCAN_GAP

    def if_due(self) -> Tree | None:
        if (began := time.monotonic()) < self._due:
            return None
        tree = self._inspector.start.now()
        ended = time.monotonic()
        self._due = ended + max(RESCAN_GAP, (ended - began) * _REST_FACTOR)
        return tree


def _moved(before: Tree, after: Tree) -> set[str]:
    """By ctime too, so that a change that was undone in time still shows."""
    paths = {*before.touched, *after.touched, *before.changes, *after.changes}
    sides = [(tree.touched, tree.changes) for tree in (before, after)]
    return {p for p in paths if len({(t.get(p), c.get(p)) for t, c in sides}) > 1}


def _cleared(run: Run, acting: Data, text: str, verdict: Verdict) -> bool | None:
    """The boss's answer on commands that the guard holds, used up here. None: just asked."""
    for request in reversed(run.ledger.state["requests"]):
        if request["text"] == text and same_actor(request["actor"] or "", acting["actor"]):
            if (status := request["status"]) not in ("approved", "denied"):
                break
            run.submit(("pickup", {"actor": acting["actor"], "request": request["id"]}))
            return status == "approved"
    run.submit(("ask", {**acting, "reason": verdict.reason, "text": text, "folder": "."}))
    return None


def _barred(run: Run, inspector: Inspector, acting: Data, tree: Tree) -> list[str | None] | None:
    """For each command, why it may not run. None while the boss is being asked."""
    commands = inspector.clauses["verify"]
    verdicts = [verdict_on(inspector.root, inspector.clauses, command) for command in commands]
    pairs = zip(commands, verdicts, strict=True)
    held = [(command, verdict) for command, verdict in pairs if verdict.verdict == "ask"]
    bars = {"deny": msg("the guard denies it")}
    if held:
        lines = (msg("{0}\n# {1}", command, verdict.why) for command, verdict in held)
        text = join("\n", [msg("Run as verification, on the tree {0}:", tree.id[:12]), *lines])
        if (is_cleared := _cleared(run, acting, text, held[0][1])) is None:
            return None
        bars |= {} if is_cleared else {"ask": msg("the boss denied it")}
    return [bars.get(verdict.verdict) for verdict in verdicts]


def require_live(run: Run) -> None:
    state = run.read()
    require_not_halted(state)
    require_not_done(state)


def verification(workspace: Workspace, run: Run, acting: Data) -> Data | None:
    """The event that reports it, or None while the boss is asked. Call it `exclusively`."""
    require_turn(run, "contract-verifying", acting)
    inspector = Inspector(workspace, run)
    clauses, before = inspector.clauses, inspector.start.now()
    reports = inspector.own["start"] and inspector.own["start"].get("reports")
    judge = ReportJudge(inspector, before, reports) if reports else None
    if (bars := _barred(run, inspector, acting, before)) is None:
        return None
    run.submit(("contract-verifying", acting))
    look, rescans = inspector.look(before), Rescans(inspector)
    moved: set[str] = set()

    def meanwhile() -> None:
        require_live(run)
        # Tests may make files and remove them. One that would steer them is another matter.
        if tree := rescans.if_due():
            moved.update(filter(inspector.is_test_setup, _moved(before, tree)))

    checks = checks_in(clauses)
    with closing(Runner(workspace.root, clauses, inspector.private, meanwhile)) as runner:
        runs = [
            Ran(bar) if bar else runner.run(check, compares=judge is not None)
            for check, bar in zip_longest(checks, bars)
        ]
    meanwhile()
    paths = sorted(moved | _moved(before, inspector.start.now()))
    data: Data = {"look": look, "failures": [ran.failure for ran in runs]}
    if judge:
        found = [*map(judge.judge, count(1), checks, runs)]
        look["flags"] += (each.flag for each in found if each.flag)
        data |= {"failures": [f.failure for f in found], "tests": [f.compared for f in found]}
    heads = map(output_head, count(1), check_names(clauses), data["failures"])
    output = [next(heads).encode(errors="backslashreplace") + ran.output for ran in runs]
    if hidden := output[len(bars) :]:
        data["hidden_output"] = inspector.private.put(b"\n".join(hidden), "log.gz")
    return data | {
        "output": inspector.kept.put(b"\n".join(output[: len(bars)]), "log.gz"),
        "moved": paths[:_MOST_MOVED],
        "crossed": inspector.are_others_work(paths),
    }
