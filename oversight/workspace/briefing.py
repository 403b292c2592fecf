"""What an agent may do next."""

import shlex

from oversight.core.errors import Refusal
from oversight.core.holds import require_free
from oversight.core.progress import awaited_roles
from oversight.core.stages import current_stage, step_command
from oversight.core.state import Request, State


def obstacle(state: State) -> Refusal | None:
    """The refusal that any work would meet now."""
    try:
        require_free(state)
    except Refusal as refusal:
        return refusal
    return None


def next_steps(state: State, role: str | None) -> list[str]:
    """The commands that would move the run on, for one role or for any."""
    stage = current_stage(state)
    if stage is None:
        return []
    return [step_command(state, stage, r) for r in awaited_roles(state) if role in (None, r)]


def wait_command(request: Request) -> str:
    actor = request["actor"]
    is_named = actor is not None and actor != request["role"]
    return f"oversight wait {request['id']}" + (f" --actor {shlex.quote(f'{actor}')}" * is_named)


def introduction(state: State) -> str:
    run_id = state["id"]
    return (
        f"You are working in the oversight run {run_id} ({state['pipeline']['name']}), for a boss "
        f"who watches it. `oversight brief {run_id} --as ROLE` says what you may do next. Before a "
        f"step that is external, irreversible, private or uncertain, ask with `oversight ask "
        f"{run_id} --as ROLE --reason REASON TEXT --wait 100`, and go ahead only on exit status 0."
    )
