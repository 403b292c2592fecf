"""Hands a run's waiting messages to its agent."""

from contextlib import suppress

from oversight.core.errors import OversightError
from oversight.core.messages import due_messages, hooked_sessions, role_of
from oversight.engine.run import Run


def take_messages(run: Run, actor: str) -> list[str]:
    """Inside `changing`. They are recorded as told before anyone is, so none is told twice."""
    role = role_of(run.ledger.state, actor)
    due = due_messages(run.ledger.state, role)
    if due:
        addressed = {"role": role} if any("to" in message for message in due) else {}
        run.record(("delivered", {"actor": actor, "through": due[-1]["seq"], **addressed}))
    return [message["text"] for message in due]


def messages_for_a_command(run: Run, actor: str) -> list[str]:
    """Where there are hooks, they do this: only they can tell the main agent from the rest."""
    told, state = [], run.ledger.state
    if due_messages(state, role_of(state, actor)) and not hooked_sessions(state):
        with suppress(OversightError), run.changing():  # the command itself has succeeded
            told = take_messages(run, actor)
    return told
