"""Starts `oversight run` for a desk, in a process that outlives it."""

import os
import subprocess
import sys
import threading
from contextlib import suppress

from oversight.api.team import preview
from oversight.core.errors import OversightError
from oversight.core.state import State
from oversight.engine.workspace import Workspace
from oversight.i18n.message import msg
from oversight.store.files import make_folder, naming
from oversight.store.processes import process_name
from oversight.views.model import TeamPlan

# -P, or a module in the workspace, which agents write to, could stand in for one of ours.
_OVERSIGHT = [sys.executable, "-P", "-u", "-m", "oversight"]
_POLL_SECONDS = 0.1
_LAST_BYTES = 2000  # of its output, for the cause of a failure


def plan_team(root: str, words: tuple[str, ...]) -> TeamPlan:
    run, lines, warnings = preview(root, [*words])
    state = _state_of(root, run)
    if state and state["outcome"]:
        raise OversightError(msg("{0} has ended. Give another id to do its task again.", run))
    return TeamPlan(run, words, tuple(lines), tuple(warnings), state is not None)


def start_team(root: str, plan: TeamPlan) -> None:
    """Returns once the process leads the run, or has ended well."""
    if plan_team(root, plan.words) != plan._replace(workspace=""):
        raise OversightError(msg("What would be launched has changed. Look it over again."))
    workspace = Workspace(root)
    log = os.path.join(workspace.memory_folder, "teams", f"{plan.run}.log")
    command = [*_OVERSIGHT, "-C", root, "run", *plan.words]
    with naming(log, "write"):
        make_folder(os.path.dirname(log))
        with open(log, "ab") as output:
            begins = output.tell()
            child = subprocess.Popen(
                command,
                cwd=root,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
    name, reaper = process_name(child.pid), threading.Thread(target=child.wait, daemon=True)
    reaper.start()
    while reaper.is_alive() and _leader(root, plan.run) != name:
        reaper.join(_POLL_SECONDS)
    if child.returncode:
        raise OversightError(
            msg("The team did not start. {0}", _last_words(log, begins, child.returncode))
        )


def _state_of(root: str, run_id: str) -> State | None:
    with suppress(OversightError):
        return Workspace(root).run(run_id).ledger.state
    return None


def _leader(root: str, run_id: str) -> str | None:
    state = _state_of(root, run_id)
    return state["team"]["process"] if state and "team" in state else None


def _last_words(log: str, begins: int, status: int) -> str:
    with open(log, "rb") as output:
        output.seek(max(begins, os.path.getsize(log) - _LAST_BYTES))
        lines = output.read().decode(errors="replace").strip().splitlines()
    return lines[-1] if lines else msg("exit {0}", status)
