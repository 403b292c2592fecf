"""A pipeline as a run holds it: checked, and with every default filled in."""

from typing import Any, NotRequired, TypedDict

from oversight.core.errors import Refusal
from oversight.core.tables import suggest
from oversight.i18n.message import msg
from oversight.i18n.text import name_key


class Role(TypedDict):
    name: str
    aliases: list[str]
    duty: str


class Stage(TypedDict):
    id: str
    label: str
    by: list[str]  # every one of these roles must sign it
    evidence: int  # how many files it needs
    reject_to: str | None
    reject_locks: bool
    quiet: float | None
    expects: NotRequired[dict[str, str]]  # by role, what good work looks like


class Pipeline(TypedDict):
    name: str
    roles: dict[str, Role]  # empty: any role name will do
    stages: list[Stage]
    separate: list[list[str]]
    limits: dict[str, float]
    raise_by: dict[str, float]
    scope: list[str]
    requests_pause: bool
    failure_locks: bool
    stop_losses: list[str]  # the limits that lock the run, not halt it, if the boss will not raise
    facts: list[str]  # the names that a mechanism may ask for
    mechanisms: dict[str, Any]


def empty_pipeline() -> Pipeline:
    """What a journal folds under until its first line names a pipeline."""
    return Pipeline(
        name="unknown",
        roles={},
        stages=[],
        separate=[],
        limits={},
        raise_by={},
        scope=[],
        requests_pause=True,
        failure_locks=True,
        stop_losses=[],
        facts=[],
        mechanisms={},
    )


def stage_ids(pipeline: Pipeline) -> list[str]:
    return [stage["id"] for stage in pipeline["stages"]]


def find_role(pipeline: Pipeline, typed: str) -> str:
    """The id of the role that `typed` names, by id, display name or alias."""
    roles = pipeline["roles"]
    if not roles:
        return typed
    wanted = name_key(typed)
    for role_id, role in roles.items():
        if wanted in map(name_key, (role_id, role["name"], *role["aliases"])):
            return role_id
    raise Refusal(
        "unknown-role",
        msg("{0} has no role {1}.", pipeline["name"], repr(typed)),
        suggest(typed, roles),
    )


def find_stage(pipeline: Pipeline, typed: str) -> Stage:
    """The stage that `typed` names, by id or label."""
    wanted = name_key(typed)
    for stage in pipeline["stages"]:
        if wanted in (name_key(stage["id"]), name_key(stage["label"])):
            return stage
    raise Refusal(
        "unknown-stage",
        msg("{0} has no stage {1}.", pipeline["name"], repr(typed)),
        suggest(typed, stage_ids(pipeline)),
    )
