"""Who can move a run on, and how: the one source of every next step."""

from collections.abc import Sequence

from oversight.core.errors import WHAT_IS_DUE, Refusal
from oversight.core.holds import obstacle, open_requests
from oversight.core.mechanism import Mechanism, Task
from oversight.core.progress import awaited_roles
from oversight.core.stages import current_stage
from oversight.core.state import State, roles_term
from oversight.i18n.message import join, msg

WAIT = "--wait 100"  # a client ends a command that takes two minutes
_STOPS = ("halted", "failed-locked")


def tasks_of(state: State, mechanisms: Sequence[Mechanism]) -> list[Task]:
    """What would move the run on. Under a lock, that is only its recovery."""
    if obstacle(state, to_recover=True):
        return []
    tasks = [task for mechanism in mechanisms for task in mechanism.tasks()]
    tasks = [task for task in tasks if task.recovers == (state["lock"] is not None)]
    stage = current_stage(state)
    if stage is None or state["lock"] is not None or any(task.is_first for task in tasks):
        return tasks
    if any(request["options"] for request in open_requests(state)):
        return tasks  # the next stage waits for the boss's pick, even where requests pause nothing
    needs_draft = not state["order"] and any(m.needs_draft(stage["id"]) for m in mechanisms)
    flags = " --evidence FILE" * (stage["evidence"] or needs_draft)
    step = f"oversight step {state['id']} {stage['id']}"
    return [*(Task(role, f"{step} --as {role}{flags}") for role in awaited_roles(state)), *tasks]


def is_launched(state: State) -> bool:
    """Whether `oversight run` starts each role when its turn comes, so that none need wait."""
    team = state.get("team")
    return bool(team and team["process"])


def wait_advice(state: State) -> str:
    """For a run that only the boss can move on."""
    if is_launched(state):
        return msg("End your turn. You will be called if you are needed again.")
    return msg("To wait for that: {0}", f"oversight wait {state['id']} {WAIT}")


def next_lines(state: State, tasks: Sequence[Task], role: object) -> list[str]:
    """What an agent in this role, or in none, is told of the tasks that are due."""
    own = [task for task in tasks if task.role == role]
    steps = [msg("Next: {0}", task.command) for task in own or tasks]
    if own or not tasks or not isinstance(role, str):
        return steps
    others = roles_term(state, dict.fromkeys(task.role for task in tasks))
    turn = msg("It is the turn of {0}, not yours.", others)
    return [turn, wait_advice(state)] if is_launched(state) else [turn, *steps]


def advised(
    refusal: Refusal, state: State, mechanisms: Sequence[Mechanism], role: object
) -> Refusal:
    """The refusal with what is due as its next step, if it asks for that or a stop is its cause."""
    is_asked, held = refusal.next_step == WHAT_IS_DUE, obstacle(state)
    is_held = held is not None and held.next_step == refusal.next_step
    if is_held and refusal.rule == "waiting" and is_launched(state):
        return Refusal(refusal.rule, refusal.why, wait_advice(state))
    if not (is_asked or (is_held and refusal.rule in _STOPS)):
        return refusal
    tasks = tasks_of(state, mechanisms)
    lines = next_lines(state, [t for t in tasks if t.role == role][:1] or tasks[:1], role)
    if held:
        lines = [held.next_step, *(lines or [wait_advice(state)] * (held.rule in _STOPS))]
    return Refusal(refusal.rule, refusal.why, join(" ", lines) or msg("Nothing is due."))
