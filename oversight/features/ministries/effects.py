"""Takes the snapshot for a rollback, and keeps a run's records up to date."""

from typing import TYPE_CHECKING

from oversight.core.events import Action, Data
from oversight.core.state import rules_version
from oversight.engine.effects import Effects
from oversight.engine.run import Run
from oversight.engine.workspace import Workspace

if TYPE_CHECKING:
    from oversight.engine.opening import Opening
    from oversight.sources.task_order.adoption import Adopted

_ABOUT_FILES = frozenset({"step", "submit", "case", "packet", "packets", "packet-files"})


class MinistriesEffects(Effects):
    def apply_order(self, pipeline: Data, order: "Adopted") -> None:
        if order.wants_drill:
            self.make_pilot(pipeline)
        if order.prefix and "records" in pipeline:
            pipeline["records"]["prefix"] = order.prefix
        stages = {stage["id"] for stage in pipeline.get("stages", ())}
        if "spend" in pipeline and order.phases:
            pipeline["spend"]["phases"] = [
                {key: list(value) for key, value in phase._asdict().items() if value}
                for phase in order.phases
                if stages.issuperset(phase.stages)
            ]

    def make_pilot(self, pipeline: Data) -> bool:
        if "acceptance" in pipeline:
            pipeline["acceptance"]["pilot"] = True
        return "acceptance" in pipeline

    def plan_opening(self, workspace: Workspace, opening: "Opening") -> None:
        from oversight.features.ministries.opening import plan

        plan(opening)

    def before_step(self, workspace: Workspace, run: Run, step: Data) -> Data:
        terms = run.ledger.state["pipeline"]["mechanisms"].get("rollback")
        if not terms or step["stage"] != terms["snapshot_after"]:
            return step
        from oversight.features.ministries.rollback import with_snapshot

        return with_snapshot(workspace, run, step)

    def before_record(self, run: Run, action: Action) -> Action:
        if action[0] not in _ABOUT_FILES or rules_version(run.ledger.state) < 2:
            return action
        from oversight.features.ministries.outputs import with_findings

        return with_findings(run.root, run.ledger.state, action)

    def after_append(self, run: Run, kinds: set[str], has_news: bool) -> None:
        if has_news and "records" in run.ledger.state["slices"]:
            from oversight.features.ministries.records import render_records

            if moved := render_records(run.root, run.ledger.state):
                run.record_noticed(moved)
                render_records(run.root, run.ledger.state)  # they link to each other
