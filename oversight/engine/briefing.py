"""What an agent may do next."""

from oversight.core.holds import obstacle as obstacle
from oversight.core.mechanism import Task
from oversight.core.state import Request, State
from oversight.engine.features import mechanisms_in
from oversight.i18n.message import msg


def due_tasks(state: State) -> list[Task]:
    """What would move the run on. Under a lock, that is only its recovery."""
    from oversight.core.due import tasks_of  # most hooks need none

    return tasks_of(state, mechanisms_in(state))


def next_steps(state: State, role: str | None) -> list[str]:
    """The commands that are due, for one role or for any."""
    return [task.command for task in due_tasks(state) if role in (None, task.role)]


def _needs_draft(state: State, stage: str) -> bool:
    return any(mechanism.needs_draft(stage) for mechanism in mechanisms_in(state))


def standing_evidence(state: State, stage: str) -> list[str]:
    """The order from which a run was started is its draft, or a part of it."""
    return [state["order"]] if state["order"] and _needs_draft(state, stage) else []


def wait_command(request: Request, names_actor: bool = True) -> str:
    import shlex

    actor = request["actor"]
    is_named = names_actor and actor is not None and actor != request["role"]
    return f"oversight wait {request['id']}" + (f" --actor {shlex.quote(f'{actor}')}" * is_named)


def introduction(state: State) -> str:
    return msg(
        "You are working in the oversight run {0} ({1}), for a boss who watches it. `oversight "
        "brief {0} --as ROLE` says what you may do next. Before a step that is external, "
        "irreversible, private or uncertain, ask with `oversight ask {0} --as ROLE --reason "
        "REASON TEXT --wait 100`, and go ahead only on exit status 0.",
        state["id"],
        state["pipeline"]["name"],
    )
