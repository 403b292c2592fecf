"""Tells a contract's rules what a call reads, and keeps the contracts' record up to date."""

import os
from typing import TYPE_CHECKING

from oversight.core.events import Action, Data
from oversight.core.stages import current_stage
from oversight.core.state import rules_version
from oversight.engine.briefing import due_tasks
from oversight.engine.effects import Effects
from oversight.engine.run import Run
from oversight.engine.workspace import Workspace
from oversight.features.harness.rules.shapes import CLAIM_STANDS, SENT_BACK
from oversight.features.harness.rules.verdict import ruling
from oversight.i18n.message import join, msg

if TYPE_CHECKING:
    from oversight.engine.opening import Opening
    from oversight.guard.call import Verdict

_MOST_READS = 200


class HarnessEffects(Effects):
    task_inputs = ("sentence", "contract")

    def plan_opening(self, workspace: Workspace, opening: "Opening") -> None:
        from oversight.features.harness.opening import plan

        plan(workspace, opening)

    def finish_opening(self, workspace: Workspace, run: Run, opening: "Opening") -> None:
        from oversight.features.harness.opening import finish

        finish(workspace, run, opening)

    def describe_call(self, root: str, verdict: "Verdict", call: Data) -> Data:
        """Adds what it reads in the workspace, and our commands in it."""
        reads = [path[len(root) + 1 :] for path in verdict.reads if path.startswith(f"{root}/")]
        # Ours come first, so that no long list hides them.
        reads.sort(key=lambda path: not path.lower().startswith(".oversight"))
        del reads[_MOST_READS:]
        folders = [
            path
            for path in filter(None, {*reads, *call["writes"]})
            if os.path.isdir(real := os.path.join(root, path))
            or ("." not in os.path.basename(path) and not os.path.lexists(real))
        ]
        ours = [[word and word[:200] for word in words[:40]] for words in verdict.ours if words]
        outside = [path for path in verdict.reads if not path.startswith(f"{root}/")][:_MOST_READS]
        found = call | {"reads": reads, "folders": sorted(folders), "ours": ours}
        return found | {"reads_outside": outside} if outside else found

    def after_attested(self, workspace: Workspace, run: Run, actor: str, role: str | None) -> None:
        """A role under a contract binds this very agent. A definer may lead several at once."""
        if role not in (None, "definer") and not run.ledger.state["outcome"]:
            from oversight.engine.sessions.assignments import assign

            assign(workspace, actor, run.id)

    def before_record(self, run: Run, action: Action) -> Action:
        (kind, data), state = action, run.ledger.state
        if kind != "contract-gate" or "look" not in data or rules_version(state) < 2:
            return action
        own = state["slices"]["contract"]
        return kind, data | {"ruling": ruling(own, own["clauses"], data)} if own[
            "clauses"
        ] else data

    def object_to_ending(self, run: Run, actor: str, words: str, *, may_go_on: bool) -> str | None:
        state = run.ledger.state
        own, stage = state["slices"]["contract"], current_stage(state)
        if rules_version(state) < 2 or state["outcome"] or not (own["clauses"] and stage):
            return None
        from oversight.features.harness.rules.claims import claimed_success

        earlier = own.get("claims", {}).get(actor)
        if earlier == CLAIM_STANDS or not claimed_success(state, actor, stage["id"], words):
            return None
        rule = SENT_BACK if may_go_on and not earlier else CLAIM_STANDS
        why = msg("Success was claimed, but the gate has not passed {0}.", run.id)
        run.record(("refused", {"actor": actor, "action": "stop", "rule": rule, "why": why}))
        if rule == CLAIM_STANDS:
            return None
        roles = state["actors"][actor]["roles"]
        due = [task.command for task in due_tasks(state) if task.role in roles]
        if due:
            return join(" ", (why, msg("Finish the work if need be, and then run: {0}", due[0])))
        truth = msg("Say where it stands instead. This tells you: oversight brief {0}", run.id)
        return join(" ", (why, truth))

    def after_append(self, run: Run, kinds: set[str], has_news: bool) -> None:
        if has_news or "blocked" in kinds:
            from oversight.features.harness.record import render_contracts

            render_contracts(run.root, run.ledger.state)
