"""Saves a run's scope, previews its restoration, restores it, and undoes that."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from oversight.core.errors import Refusal
from oversight.core.events import Action, Data
from oversight.core.mechanism import mechanisms_of
from oversight.core.paths import name_matches
from oversight.core.state import State
from oversight.mechanisms import MECHANISMS
from oversight.mechanisms.rollback import Rollback
from oversight.procedures.neighbours import Ownership
from oversight.procedures.supervise import SUPERVISOR
from oversight.store.files import locked
from oversight.store.processes import has_ended
from oversight.store.restoring import restore
from oversight.store.trees import Change, Tree, changes, digest_of, scan
from oversight.workspace.run import Run
from oversight.workspace.stores import store_of
from oversight.workspace.workspace import Workspace


class Plan(NamedTuple):
    changes: list[Change]
    left: list[str]  # paths that differ, and may be the work of…
    others: list[str]  # …these runs


def rules_of(state: State) -> Rollback | None:
    return Rollback("rollback", state, MECHANISMS) if "rollback" in state["slices"] else None


@contextmanager
def _recording_refusal(run: Run, action: Action) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        with run.changing():
            run.record_refusal(action, refusal)
        raise


def with_snapshot(workspace: Workspace, run: Run, step: Data) -> Data:
    """The step, with a snapshot if it is one after which the scope is saved."""
    rules = rules_of(run.ledger.state)
    if rules is None or step["stage"] != rules.terms["snapshot_after"]:
        return step
    with _recording_refusal(run, ("step", step)):
        with run.changing() as state:
            run.check(("step", step | {"snapshot": "to be taken"}))
        snapshot, _ = store_of(workspace, run).take(workspace.root, state["pipeline"]["scope"])
    return step | {"snapshot": snapshot}


class Restorer:
    def __init__(self, workspace: Workspace, run: Run, also: Collection[str] = ()) -> None:
        self.workspace = workspace
        self.run = run
        self.store = store_of(workspace, run)
        self.scope = run.ledger.state["pipeline"]["scope"]
        self._also = set(also)

    def _rules(self) -> Rollback:
        state = self.run.read()
        if rules := rules_of(state):
            return rules
        why = f"The pipeline {state['pipeline']['name']} keeps no snapshots."
        raise Refusal("no-snapshot", why, "There is nothing to roll back to.")

    def plan(self, *, undo: bool = False, now: Tree | None = None) -> Plan:
        rules = self._rules()
        wanted = self.store.tree(rules.target(undo))
        now = scan(self.workspace.root, self.scope) if now is None else now
        kept = [p for m in mechanisms_of(rules.state, MECHANISMS) for p in m.kept_files()]
        since = rules.own["snapshot"]["at"] if rules.own["snapshot"] else 0
        ours = self._also | (self._restored(rules, now, wanted) if undo else set())
        ownership = Ownership(self.workspace, self.run, since, ours)
        whole = changes(now, wanted, lambda path: name_matches(path, kept))
        left = {change.path for change in whole if ownership.is_left(change.path)}
        safe = changes(now, wanted, lambda path: path in left or name_matches(path, kept))
        return Plan(safe, sorted(left), ownership.others)

    def _restored(self, rules: Rollback, now: Tree, replaced: Tree) -> set[str]:
        """The files that the rollback being undone put back, and that nobody has changed since."""
        last = rules.own["unfinished"] or rules.own["undoable"][-1]
        if last["undo"]:
            last = last | {"to": last["replaced"]}
        snapshot = self.store.tree(last["to"])
        return {
            change.path
            for change in changes(snapshot, replaced, lambda _: False)
            if now.get(change.path) == change.before
            if (change.before or change.after or [""])[0] != "folder"
        }

    def preview(self, acting: Data) -> Plan:
        with _recording_refusal(self.run, ("rollback", acting)):
            plan = self.plan()
        self.run.submit(("previewed", {**acting, "digest": digest_of(plan.changes)}))
        return plan

    def carry_out(self, acting: Data, *, undo: bool) -> Plan:
        root, run = self.workspace.root, self.run
        begin = {**acting, "undo": undo}
        with locked(os.path.join(run.folder, "rollback.lock"), 0):
            with _recording_refusal(run, ("rollback", begin)):
                rules = self._rules()
                with run.changing() as state:
                    unchanged = {"replaced": "to be taken", "digest": rules.own["previewed"] or "-"}
                    run.check(("rollback", begin | unchanged))
                    _require_no_call_in_flight(state)
                replaced, now = self.store.take(root, self.scope)
                plan = self.plan(undo=undo, now=now)
            run.submit(
                ("rollback", begin | {"replaced": replaced, "digest": digest_of(plan.changes)})
            )
            restore(root, self.scope, self.store, plan.changes)
            counts = {"changed": len(plan.changes), "left": len(plan.left)}
            run.submit(("restored", acting | counts))
        return plan

    def require_restored(self, action: Action) -> None:
        """A review is of the files as they are, not of the journal's word for them."""
        rules = rules_of(self.run.read())
        if rules is None or not rules.own["result"] or rules.state["lock"] is None:
            return
        with _recording_refusal(self.run, action):
            if differing := self.plan().changes:
                raise Refusal(
                    "rollback-differs",
                    f"{differing[0].path} has changed since the rollback.",
                    f"Have {rules.terms['by']} run this again: oversight rollback {self.run.id}",
                )


def _require_no_call_in_flight(state: State) -> None:
    for name, actor in state["actors"].items():
        session = state["sessions"].get(actor["session"] or "")
        if not session or (session["process"] and has_ended(session["process"])):
            continue
        is_supervised = session["runtime"] == "exec" and name != os.environ.get(SUPERVISOR)
        for call, summary in actor["calls"].items():
            if is_supervised or call in actor["working_calls"]:
                raise Refusal(
                    "call-in-flight",
                    f"{actor['label'] or name} is still inside `{summary}`.",
                    "Try again when that call has ended.",
                )
