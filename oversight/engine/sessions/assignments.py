"""Binds an agent to the run in which it holds a role, wherever the rest of its session works.

A session belongs to one run at a time, and its sub-agents may each hold a role in another.
"""

from oversight.engine.hook.signals import Signal
from oversight.engine.sessions.membership import Placement, actor_name, has_ended
from oversight.engine.workspace import Workspace


def assign(workspace: Workspace, actor: str, run_id: str) -> None:
    with workspace.own.changing() as own:
        if own["posts"].get(actor, [])[-1:] != [run_id]:
            workspace.own.record(("posted", {"actor": actor, "run": run_id, "holds": True}))


def find_assignment(workspace: Workspace, key: str, signal: Signal) -> Placement | None:
    """The agent's latest run that is not over, or else that of the agent that started it."""
    agents = [signal.agent, *filter(None, [signal.parent])]
    for actor in (actor_name(key, agent) for agent in agents):
        for run_id in reversed(list(workspace.own.ledger.state["posts"].get(actor, ()))):
            run = workspace.open(run_id)
            if run.is_present() and not has_ended(run, signal):
                return Placement(run, 0, None)
            with workspace.own.changing():
                workspace.own.record(("posted", {"actor": actor, "run": run_id, "holds": False}))
    return None
