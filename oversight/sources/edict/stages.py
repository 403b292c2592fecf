"""Which of Edict's stages a task is in, and whose turn it is."""

from oversight.i18n.message import msg
from oversight.sources.edict.history import AGENTS, DEPARTMENTS, Entry
from oversight.sources.fields import Fields
from oversight.sources.observations import strip
from oversight.views.observed.observation import ObservedStage

_STAGE_OF = {
    "Pending": "triage",
    "Taizi": "triage",
    "Zhongshu": "draft",
    "Menxia": "audit",
    "Assigned": "dispatch",
    "Next": "dispatch",
    "Doing": "execute",
    "Review": "review",
    "Done": "done",
}
STATES = frozenset(_STAGE_OF) | {"PendingConfirm", "Blocked", "Cancelled"}
_STAGES = tuple(dict.fromkeys(_STAGE_OF.values()))
_TURN = {
    "Pending": "taizi",
    "Taizi": "taizi",
    "Zhongshu": "zhongshu",
    "Menxia": "menxia",
    "Assigned": "shangshu",
    "Review": "shangshu",
}


def stage_of(task: Fields, history: list[Entry]) -> str | None:
    """A task that is blocked or cancelled keeps the stage at which it was last seen."""
    state = task.text("state")
    if state in _STAGE_OF or state not in STATES:
        return _STAGE_OF.get(state)
    if state == "PendingConfirm" and task.child("pending_confirm").text("target_state") == "Done":
        return "review"
    stops = [e for e in history if e.by == "boss" and e.what in ("stopped", "cancelled")]
    for entry in reversed(history):
        # `_prev_state` goes stale: it describes only the moment of the boss's last stop.
        seen = task.text("_prev_state") if stops and entry is stops[-1] else entry.state
        if seen in _STAGE_OF:
            return _STAGE_OF[seen]
    return _STAGE_OF.get(task.text("_prev_state"))


def stage_strip(stage: str | None, delegated: bool) -> list[ObservedStage]:
    """The stage strip. A delegated task is born in execution and has nothing before it."""
    stages = _STAGES[_STAGES.index("execute") :]
    if not delegated or (stage and stage not in stages):
        stages = _STAGES
    passed = stages if stage == "done" else stages[: stages.index(stage) if stage else 0]
    return strip(stages, None if stage == "done" else stage, passed)


def whose_turn(task: Fields, history: list[Entry]) -> str | None:
    state = task.text("state")
    if state == "PendingConfirm":
        return task.child("pending_confirm").text("confirm_by") or msg("the confirming agent")
    if state not in ("Next", "Doing"):
        return _TURN.get(state)
    # `org` is often a filler such as 执行中, and then the history knows better.
    candidates = [task.child("delegation").text("to"), task.text("org")]
    candidates += [e.who if e.what == "reported" else e.to for e in reversed(history)]
    named = (AGENTS.get(name, name) for name in candidates)
    return next((name for name in named if name in DEPARTMENTS), candidates[0] or msg("its agent"))
