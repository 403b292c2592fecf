"""Who can move a run on, and how: the one source of every next step."""

from collections.abc import Sequence

from oversight.core.errors import Refusal
from oversight.core.holds import require_free
from oversight.core.mechanism import Mechanism, Task
from oversight.core.progress import awaited_roles
from oversight.core.stages import current_stage
from oversight.core.state import State
from oversight.i18n.message import join, msg


def obstacle(state: State, *, to_recover: bool = False) -> Refusal | None:
    """The refusal that any work would meet now."""
    try:
        require_free(state, to_recover=to_recover)
    except Refusal as refusal:
        return refusal
    return None


def tasks_of(state: State, mechanisms: Sequence[Mechanism]) -> list[Task]:
    """What would move the run on. Under a lock, that is only its recovery."""
    if obstacle(state, to_recover=True):
        return []
    tasks = [task for mechanism in mechanisms for task in mechanism.tasks()]
    tasks = [task for task in tasks if task.recovers == (state["lock"] is not None)]
    stage = current_stage(state)
    if stage is None or state["lock"] is not None or any(task.is_first for task in tasks):
        return tasks
    needs_draft = not state["order"] and any(m.needs_draft(stage["id"]) for m in mechanisms)
    flags = " --evidence FILE" * (stage["evidence"] or needs_draft)
    step = f"oversight step {state['id']} {stage['id']}"
    return [*(Task(role, f"{step} --as {role}{flags}") for role in awaited_roles(state)), *tasks]


def next_step(state: State, mechanisms: Sequence[Mechanism], role: object) -> str:
    """What a refusal advises: the role's own task if it has one, else the first of anybody's."""
    tasks = tasks_of(state, mechanisms)
    if own := [task for task in tasks if task.role == role]:
        return msg("Next: {0}", own[0].command)
    if tasks:
        return join(" ", [msg("Next: {0}", tasks[0].command)])
    held = obstacle(state)
    return held.next_step if held else msg("Nothing is due.")
