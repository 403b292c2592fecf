"""Two roles, worn by two different actors, must both sign before the work may begin."""

from typing import TypedDict

from oversight.core.actors import require_attested, same_actor
from oversight.core.errors import Refusal
from oversight.core.events import Event
from oversight.core.panels import Check, Checklist
from oversight.core.pipeline import Pipeline, find_stage, stage_ids
from oversight.core.state import State
from oversight.core.tables import Table


class Terms(TypedDict):
    signatures: dict[str, str]  # role: the stage at which it signs
    before: str


def parse(table: Table, pipeline: Pipeline) -> Terms:
    table.only("signatures", "before")
    ids = stage_ids(pipeline)
    before = table.choice("before", ids)
    signatures = table.table("signatures")
    signatures.only(*pipeline["roles"])
    if len(signatures.values) != 2:
        raise table.error("signatures", "must give two roles, each with the stage that it signs")
    for role in signatures.values:
        stage = signatures.choice(role, ids[: ids.index(before)])
        if role not in find_stage(pipeline, stage)["by"]:
            raise signatures.error(role, f"{role} is not among the roles that complete {stage}")
    return Terms(signatures=dict(signatures.values), before=before)


def _signers(terms: Terms, state: State) -> dict[str, str | None]:
    return {
        role: state["signed"].get(stage, {}).get(role)
        for role, stage in terms["signatures"].items()
    }


def admit(terms: Terms, state: State, event: Event) -> None:
    if event["kind"] != "step":
        return
    data, signers = event["data"], _signers(terms, state)
    ids = stage_ids(state["pipeline"])
    stage = find_stage(state["pipeline"], data["stage"])["id"]
    missing = [role for role, actor in signers.items() if actor is None]
    if missing and ids.index(stage) >= ids.index(terms["before"]):
        raise Refusal(
            "dual-signature",
            f"{stage} needs the dual signature, and {' and '.join(missing)} must still sign.",
            f"See what comes first with: oversight brief {state['id']}",
        )
    if terms["signatures"].get(data["role"]) != stage:
        return
    require_attested(state, event)
    for role, actor in signers.items():
        if role != data["role"] and actor is not None and same_actor(actor, data["actor"]):
            raise Refusal(
                "dual-signature",
                f"{actor} has signed as {role}, and one actor cannot give both signatures.",
                f"Have another agent sign as {data['role']}.",
            )


def view(terms: Terms, state: State) -> list[Checklist]:
    items = [
        Check(
            label=role, done=actor is not None, detail="" if actor in (None, role) else f"{actor}"
        )
        for role, actor in _signers(terms, state).items()
    ]
    return [Checklist(title="Dual sign", items=items)]
