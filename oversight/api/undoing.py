"""Previews an undo, and carries out a signed one, while no agent works in its folder."""

import os

from oversight.core.decisions import Document
from oversight.core.errors import Refusal
from oversight.core.events import Data
from oversight.core.holds import shown_state
from oversight.core.sessions import IN_A_TURN
from oversight.core.turn_snapshots import turns_in
from oversight.core.undo import turns_named
from oversight.engine.decisions.submitting import Receipt, file_of
from oversight.engine.run import LOCK_PATIENCE, Run
from oversight.engine.sessions.snapshots import end_turn, folder_of
from oversight.engine.sessions.turns import unheard_changes
from oversight.engine.undo import write_undo
from oversight.engine.workspace import Workspace
from oversight.i18n.message import join, msg, plural
from oversight.runtimes import read_turn
from oversight.store.files import locked
from oversight.store.processes import has_ended
from oversight.store.snapshots import undo_lock
from oversight.store.snapshots.reverting import Reversal
from oversight.views.model import UndoPlan
from oversight.views.undo import plan_of


def plan_undo(
    workspace: Workspace, run: Run, turn: int | None, *, redo: bool, may_write: bool
) -> tuple[UndoPlan, Reversal]:
    """Changes no file. If it `may_write`, it records the end of a turn of which no hook told."""
    _require_rest(workspace, run, None, may_write=may_write)
    plan, reversal = plan_of(workspace, run, turn, redo=redo)
    for other in map(workspace.open, workspace.run_ids()):
        _require_rest(workspace, other, reversal.root, may_write=may_write)
    return plan, reversal


def submit_undo(workspace: Workspace, run: Run, document: Document, decision: Data) -> Receipt:
    with run.changing():
        run.check(("decision", decision | {"replaced": "to be saved", "written": "to be saved"}))
    terms = document["undo"]
    with locked(os.path.join(workspace.folder, undo_lock.NAME), LOCK_PATIENCE):
        first, redo = terms["turns"][0], terms["redo"]
        plan, reversal = plan_undo(workspace, run, first, redo=redo, may_write=True)
        require_no_conflict(plan)
        if (plan.terms, plan.digest) != (terms, document["digest"]):
            why = msg("This is no longer what your preview showed.")
            raise Refusal("undo-outdated", why, msg("Nothing was changed. Look again."))
        write_undo(workspace, run, reversal, terms, decision)
    turns, files = turns_named(terms["turns"]), plural("{0} file", "{0} files", terms["count"])
    command = f"oversight undo {run.id}"
    if terms["redo"]:
        again = f"{command} --turn {first}"
        said = msg("Took back the undo of {0}: {1}. To undo again: {2}", turns, files, again)
    else:
        said = msg("Undid {0}: {1}. To take that back: {2} --redo", turns, files, command)
    return Receipt(said, file_of(run), signed=True)


def require_no_conflict(plan: UndoPlan) -> None:
    if plan.conflicts:
        why = msg("Later work conflicts with this. {0}.", join("; ", plan.conflicts))
        advice = msg("Nothing was changed. Set that work aside, and try again.")
        raise Refusal("undo-conflict", why, advice)


def _at_work(workspace: Workspace, run: Run) -> set[str]:
    """The sessions in a turn, less those whose transcript or process says that it is over."""
    state = run.read()
    if not any(actor["status"] in IN_A_TURN for actor in state["actors"].values()):
        return set()
    env = workspace.environment()
    state = run.current(env, unheard_changes(state, read_turn, env.now))
    is_stopped = shown_state(state) in ("halted", "done")  # so that no new call is let through
    keys = {
        actor["session"]
        for actor in state["actors"].values()
        if actor["status"] in IN_A_TURN and (actor["calls"] or not is_stopped)
    }
    return {
        key
        for key, session in state["sessions"].items()
        if key in keys and not session.get("imported")
        if not (session["process"] and has_ended(session["process"]))
    }


def _require_rest(workspace: Workspace, run: Run, folder: str | None, *, may_write: bool) -> None:
    """Of its sessions in the folder, or with None of all. A turn that is over gets its snapshot,
    or else it could not be undone, and what the undo writes would pass for its work."""
    at_work, spans = _at_work(workspace, run), turns_in(run.ledger.state)["open"]
    for session in sorted(at_work | spans.keys()):
        there = folder_of(workspace, spans[session]["folder"] if session in spans else ".")
        if folder not in (None, os.path.realpath(there)):
            continue
        if session in at_work:
            why = msg("The agent of {0} is at work in that folder.", run.id)
            raise Refusal("at-work", why, msg("Wait for its turn to end, or halt it."))
        if may_write:
            end_turn(workspace, run, session, is_late=True, read_turn=read_turn)
