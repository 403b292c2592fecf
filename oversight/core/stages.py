"""Moving through a pipeline: completing a stage, sending it back, failing."""

from oversight.core.actors import (
    ACTING,
    admit_role,
    mark_heard,
    record_act,
    require_attested,
    same_actor,
    wrong_role,
)
from oversight.core.errors import WHAT_IS_DUE, Refusal
from oversight.core.events import Event
from oversight.core.evidence import admit_evidence, pin_evidence, retire_evidence
from oversight.core.excerpts import excerpt
from oversight.core.holds import finish, lock, require_not_done
from oversight.core.mechanism import Dependencies, Rule
from oversight.core.pipeline import Stage, find_stage, stage_ids
from oversight.core.progress import awaited_roles, mark_progress
from oversight.core.state import State, role_term, rules_version, stage_term
from oversight.i18n.message import fill, msg

_MOST_REMARKS = 3


def current_stage(state: State) -> Stage | None:
    stages = state["pipeline"]["stages"]
    return stages[state["stage"]] if state["stage"] < len(stages) else None


def rewind(state: State, stage_id: str) -> None:
    """Go back to a stage. Its signatures and those of every later stage no longer count.

    It never leads forward, whoever asks: that would skip the stages in between.
    """
    ids = stage_ids(state["pipeline"])
    state["stage"] = min(state["stage"], ids.index(stage_id))
    for later in ids[state["stage"] :]:
        state["signed"].pop(later, None)
    retire_evidence(state, ids[state["stage"] :])
    if "remarks" in state:
        state["remarks"] = [each for each in state["remarks"] if each[0] in state["signed"]]
    state["rewinds"] += 1


def _require_turn(state: State, event: Event) -> Stage:
    stage = current_stage(state)
    if stage is None:
        raise Refusal(
            "no-stages", msg("{0} has no stages.", state["id"]), msg("Use note, ask or spend.")
        )
    role = event["data"]["role"]
    if role not in stage["by"]:
        why = wrong_role(state, stage_term(state, stage["id"]), stage["by"], role)
        raise Refusal("wrong-role", why, WHAT_IS_DUE)
    return stage


def _admit_step(state: State, event: Event, deps: Dependencies) -> None:
    data = event["data"]
    admit_role(state, event, deps)
    named, current = find_stage(state["pipeline"], data["stage"]), current_stage(state)
    if current and named is not current:
        names = stage_term(state, named["id"]), state["id"], stage_term(state, current["id"])
        rule, why = "stage-order", msg("{0} cannot be reached yet: {1} is at {2}.")
        if named["id"] in state["signed"]:
            rule, why = "already-signed", msg("{0} is already done: {1} is at {2}.")
        raise Refusal(rule, fill(why, *names), WHAT_IS_DUE)
    stage = _require_turn(state, event)
    name, own_role = stage_term(state, stage["id"]), role_term(state, data["role"])
    if data["role"] not in awaited_roles(state):
        why = msg("{0} has signed {1}.", own_role, name)
        raise Refusal("already-signed", why, WHAT_IS_DUE)
    if len(stage["by"]) > 1:
        require_attested(state, event)
    for role, actor in state["signed"].get(stage["id"], {}).items():
        if same_actor(actor, data["actor"]):
            who, signed_as = role_term(state, actor), role_term(state, role)
            why = msg("{0} has signed {1} as {2}, and cannot sign it twice.", who, name, signed_as)
            raise Refusal("separation", why, msg("Have another agent sign as {0}.", own_role))
    if len({item["path"] for item in data["evidence"]}) < stage["evidence"]:
        why = msg("{0} needs {1} file(s) of evidence.", name, stage["evidence"])
        raise Refusal("evidence", why, WHAT_IS_DUE)
    admit_evidence(state, event)


def _apply_step(state: State, event: Event, _: Dependencies) -> None:
    data = event["data"]
    stage_id = state["pipeline"]["stages"][state["stage"]]["id"]
    record_work(state, event, msg("signed {0}", stage_term(state, stage_id)))
    state["signed"].setdefault(stage_id, {})[data["role"]] = data["actor"]
    pin_evidence(state, event, stage_id)
    state.pop("lifted", None)
    if data["note"].strip() and rules_version(state) >= 2:
        remark = [stage_id, data["role"], excerpt(data["note"], 1000)]
        state["remarks"] = [*state.get("remarks", ()), remark][-_MOST_REMARKS:]
    if not awaited_roles(state):
        state["stage"] += 1
        if stage_id in state["rejection"][:1]:
            state["rejection"] = []
        if current_stage(state) is None:
            finish(state, event, "completed")


def _admit_reject(state: State, event: Event, deps: Dependencies) -> None:
    admit_role(state, event, deps)
    stage = _require_turn(state, event)
    if stage["reject_to"] is None:
        raise Refusal(
            "no-rejection",
            msg("{0} cannot be sent back.", stage_term(state, stage["id"])),
            msg(
                "If the work has failed, use: oversight fail {0} --as ROLE --note TEXT", state["id"]
            ),
        )


def _apply_reject(state: State, event: Event, _: Dependencies) -> None:
    stage = state["pipeline"]["stages"][state["stage"]]
    record_work(state, event, msg("rejected {0}", stage_term(state, stage["id"])))
    state["rejection"] = [stage["id"], event["data"]["role"], event["data"]["note"][:2000]]
    rewind(state, stage["reject_to"] or stage["id"])
    if stage["reject_locks"]:
        lock(state, event, msg("failed {0}", stage_term(state, stage["id"])), event["data"]["note"])
    else:
        state["counters"]["retries"] += 1


def _admit_fail(state: State, event: Event, deps: Dependencies) -> None:
    require_not_done(state)
    admit_role(state, event, deps)


def _apply_fail(state: State, event: Event, _: Dependencies) -> None:
    record_act(state, event, msg("reported a failure"))
    if state["pipeline"]["failure_locks"]:
        lock(state, event, "failure", event["data"]["note"])
    else:
        finish(state, event, "failed")


def record_work(state: State, event: Event, did: str) -> None:
    record_act(state, event, did)
    mark_heard(state, event["data"]["actor"])
    mark_progress(state, event)


RULES = {
    "step": Rule(
        {**ACTING, "stage": "name", "evidence": "evidence", "note": "text"},
        _apply_step,
        _admit_step,
        is_work=True,
    ),
    "reject": Rule({**ACTING, "note": "text"}, _apply_reject, _admit_reject, is_work=True),
    "fail": Rule({**ACTING, "note": "text"}, _apply_fail, _admit_fail),
}
