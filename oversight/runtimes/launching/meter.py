"""Keeps a run's gauges true for a session whose hooks may not be running."""

import os
import time
from contextlib import suppress

from oversight.core.errors import Refusal
from oversight.engine.hook.recorder import SignalRecorder
from oversight.engine.hook.signals import Signal
from oversight.engine.run import LOCK_PATIENCE, Run
from oversight.engine.sessions.membership import Placement, join, session_run_id
from oversight.engine.workspace import Workspace
from oversight.i18n.message import msg
from oversight.runtimes import Runtime
from oversight.runtimes.headless import Session

_PROGRESS_EVERY = 20.0


class Meter:
    """It reads on from the same cursor as the hooks, so nothing is counted twice."""

    def __init__(self, run: Run, works_in: Run, runtime: Runtime, folder: str) -> None:
        self._runs, self._run, self._folder = {run, works_in}, works_in, folder
        self._workspace = Workspace(run.root)
        self._runtime = runtime.for_engine()._replace(read_turn=lambda *_: None)
        self._noted = time.monotonic()

    def count(self, session: Session, *, has_ended: bool) -> None:
        signal = Signal("other", session.id, self._folder, session.transcript, pid=os.getpid())
        signal = signal._replace(kind="session_end") if has_ended else signal
        workspace, key = self._workspace, session_run_id(self._runtime.name, session.id)
        with suppress(Refusal):  # a busy lock: the next count catches up
            recorder = SignalRecorder(workspace, self._runtime, signal, key, self._placement(key))
            with recorder.changing(patience=LOCK_PATIENCE if has_ended else 1) as state:
                recorder.record_signal(state)

    def _placement(self, key: str) -> Placement:
        """Our run, unless a hook has since moved the session on."""
        workspace = self._workspace
        workspace.own.ledger.catch_up()
        if key not in workspace.own.ledger.state["members"]:
            join(workspace, key, self._run.id)
        member = workspace.own.ledger.state["members"][key]
        if not (run := workspace.open(member["run"])).is_present():
            raise Refusal("exists", msg("A hook is still starting its run."), msg("Count again."))
        return Placement(run, member["number"], member["before"] or key)

    def note_progress(self) -> None:
        """So that the dashboard calls no run stalled which we see moving."""
        if time.monotonic() - self._noted < _PROGRESS_EVERY:
            return
        self._noted = time.monotonic()
        for run in self._runs:
            with suppress(Refusal), run.changing(patience=1):
                run.record(("changed", {"path": msg("the runtime's transcript"), "ago": 0}))
