"""Keeps private text out of the journal, and lets only unchanged deliverables be approved."""

from typing import TYPE_CHECKING

from oversight.core.errors import Refusal
from oversight.core.events import Action
from oversight.engine.effects import Effects
from oversight.engine.evidence import alterations
from oversight.engine.run import Run
from oversight.features.hearing.withholding import screened
from oversight.i18n.message import msg

if TYPE_CHECKING:
    from oversight.engine.opening import Opening
    from oversight.engine.workspace import Workspace


class HearingEffects(Effects):
    task_inputs = ("case",)

    def plan_opening(self, workspace: "Workspace", opening: "Opening") -> None:
        from oversight.features.hearing.opening import plan

        plan(workspace, opening)

    def finish_opening(self, workspace: "Workspace", run: Run, opening: "Opening") -> None:
        from oversight.features.hearing.opening import finish

        finish(run, opening)

    def before_record(self, run: Run, action: Action) -> Action:
        return screened(action, run.ledger.state, run.root, run.folder, run.call)

    def before_approval(self, run: Run, request_id: str) -> None:
        """A review card vouches for files, which the boss reads as they are now."""
        state = run.read()
        delivery = state["slices"]["hearing"]["delivery"]
        if delivery and delivery["request"] == request_id:
            paths = list(delivery["files"].values())
            statuses = {path: state["evidence"][path]["status"] for path in paths}
            statuses |= {
                new["path"]: new["status"] for _, new in alterations(run.root, state, paths)
            }
            if changed := [path for path, status in statuses.items() if status != "pinned"]:
                why = msg("{0} has changed since it was delivered.", changed[0])
                raise Refusal("stale", why, msg("Put it back as it was, or deny the review."))
