"""Saves a run's scope, previews its restoration, restores it, and undoes that."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import NamedTuple

from oversight.core.errors import Refusal
from oversight.core.events import Action, Data
from oversight.core.paths import name_matches
from oversight.core.state import State
from oversight.core.team import at_work
from oversight.engine.features import MECHANISMS, mechanisms_in
from oversight.engine.run import Run
from oversight.engine.snapshot_stores import store_of
from oversight.engine.supervision.supervisor import SUPERVISOR
from oversight.engine.workspace import Workspace
from oversight.features.ministries.failed_work import failed_files, keep_copy, logs_among
from oversight.features.ministries.file_owners import Ownership
from oversight.features.ministries.rules.rollback import Rollback
from oversight.i18n.message import msg, term
from oversight.i18n.text import visible
from oversight.store.files import locked, names_in
from oversight.store.processes import has_ended
from oversight.store.snapshots.restoring import restore
from oversight.store.snapshots.trees import (
    Change,
    Entry,
    Tree,
    changes,
    digest_of,
    is_draft,
    is_folder,
    scan,
)

_MOST_NAMED = 20


class Plan(NamedTuple):
    changes: list[Change]
    left: list[str]  # paths that differ, and may be the work of…
    others: list[str]  # …these runs
    newer: list[str]  # paths that an undo leaves, as they have changed since the rollback
    unsaved: list[str]  # folders that stay, as they hold what no snapshot can
    copies: tuple[str, ...] = ()  # of the logs that it took away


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
    """The step after which the scope is saved, with its snapshot."""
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
        why = msg("The pipeline {0} keeps no snapshots.", state["pipeline"]["name"])
        raise Refusal("no-snapshot", why, msg("There is nothing to roll back to."))

    def plan(self, *, undo: bool = False, now: Tree | None = None) -> Plan:
        rules = self._rules()
        wanted = self.store.tree(rules.target(undo))
        now = scan(self.workspace.root, self.scope) if now is None else now
        kept = [p for m in mechanisms_in(rules.state) for p in m.kept_files()]
        since = rules.own["snapshot"]["at"] if rules.own["snapshot"] else 0
        whole = changes(now, wanted, lambda path: name_matches(path, kept))
        newer = self._changed_since(rules, now, whole) if undo else set()
        restored = {c.path for c in whole if not is_folder(c.before or c.after)} - newer
        ours = self._also | (self._restored(rules, wanted) & restored if undo else set())
        ownership = Ownership(self.workspace, self.run, since, ours)
        left = {change.path for change in whole if ownership.is_left(change.path)}
        unsaved = {c.path for c in whole if c.after is None and self._holds_unsaved(c, now)}
        spared = left | newer | unsaved
        safe = changes(now, wanted, lambda path: path in spared or name_matches(path, kept))
        return Plan(safe, sorted(left), ownership.others, sorted(newer - left), sorted(unsaved))

    def _rolled_back_to(self, rules: Rollback) -> Tree:
        last = rules.own["unfinished"] or rules.own["undoable"][-1]
        return self.store.tree(last["replaced" if last["undo"] else "to"])

    def _restored(self, rules: Rollback, replaced: Tree) -> set[str]:
        return {c.path for c in changes(self._rolled_back_to(rules), replaced, lambda _: False)}

    def _changed_since(self, rules: Rollback, now: Tree, whole: list[Change]) -> set[str]:
        """An undo replaces only what the snapshot also holds, so it can never lose anything."""
        snapshot, is_cut_short = self._rolled_back_to(rules), bool(rules.own["unfinished"])
        return {
            path
            for path, before, after in whole
            if before != snapshot.get(path) and not (is_folder(before) and is_folder(after))
            if before or not is_cut_short
        }

    def _holds_unsaved(self, change: Change, now: Tree) -> bool:
        """A repository's .git, say, or a socket."""
        folder = os.path.join(self.workspace.root, change.path)
        names = names_in(folder) if is_folder(change.before) else []
        return any(f"{change.path}/{name}" not in now and not is_draft(name) for name in names)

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
            copies = [] if undo else self._copy_logs(plan)
            counts = {"changed": len(plan.changes), "left": len(plan.left)}
            named = {"copies": copies, "paths": [] if undo else _named(plan.changes)}
            run.submit(("restored", acting | counts | {k: v for k, v in named.items() if v}))
        return plan._replace(copies=tuple(copies))

    def _failed_files(self) -> dict[str, Entry]:
        rules = self._rules()
        kept = [p for m in mechanisms_in(rules.state) for p in m.kept_files()]
        failed = failed_files(rules, self.store)
        return {path: entry for path, entry in failed.items() if not name_matches(path, kept)}

    def _copy(self, path: str, entry: Entry) -> str:
        return keep_copy(self.workspace.root, self.run.ledger.state, self.store, path, entry)

    def _copy_logs(self, plan: Plan) -> list[str]:
        failed = self._failed_files()
        logs = logs_among(self.run.ledger.state, sorted(failed.keys() - {*plan.left}))
        return [self._copy(path, failed[path]) for path in logs]

    def as_it_failed(self, paths: list[str]) -> list[str]:
        """The same files, with a copy in place of each that the rollback removed or reverted."""
        root, rules = self.workspace.root, rules_of(self.run.read())
        failed = self._failed_files() if paths and rules and rules.own["result"] else {}
        names = (os.path.relpath(os.path.realpath(path), root) for path in paths)
        return [
            os.path.join(root, self._copy(name, failed[name])) if name in failed else path
            for path, name in zip(paths, names, strict=True)
        ]

    def require_restored(self, action: Action) -> None:
        """A review is of the files as they are, not of the journal's word for them."""
        rules = rules_of(self.run.read())
        if rules is None or not rules.own["result"] or rules.state["lock"] is None:
            return
        with _recording_refusal(self.run, action):
            if differing := self.plan().changes:
                why = msg("{0} has changed since the rollback.", differing[0].path)
                by = term(rules.terms["by"], "role")
                again = msg("Have {0} run this again: oversight rollback {1}", by, self.run.id)
                raise Refusal("rollback-differs", why, again)


def _named(changed: list[Change]) -> list[str]:
    """The first few, marked as a diff would. A file's name need not be valid text."""
    marked = (f"{'-' if not c.after else '~' if c.before else '+'} {c.path}" for c in changed)
    return [visible(line)[:300] for line in islice(marked, _MOST_NAMED)]


def _require_no_call_in_flight(state: State) -> None:
    # A launched role's calls are judged one by one, so its supervisor's long call says nothing.
    launched = {launch["supervisor"] for launch in at_work(state)}
    for name, actor in state["actors"].items():
        if name in launched:
            continue
        session = state["sessions"].get(actor["session"] or "")
        if not session or (session["process"] and has_ended(session["process"])):
            continue
        is_supervised = session["runtime"] == "exec" and name != os.environ.get(SUPERVISOR)
        for call, summary in actor["calls"].items():
            if is_supervised or call in actor["working_calls"]:
                who = actor["label"] or term(name, "role")
                why = msg("{0} is still inside `{1}`.", who, summary)
                raise Refusal("call-in-flight", why, msg("Try again when that call has ended."))
