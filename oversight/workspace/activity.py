"""What a run's agents are doing and, when nothing is happening, why."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from oversight.core.calls import loop_of
from oversight.core.events import Action
from oversight.core.holds import halts_in_force, shown_state
from oversight.core.progress import Stall, agents_at_work, waits_for_its_user
from oversight.core.state import Actor, Request, State
from oversight.store.processes import has_ended, is_running
from oversight.workspace.alarms import alarm, stall_alarm
from oversight.workspace.views import AgentView, Alarm

# From a runtime's name and a session's id, the command that takes the session up again.
Resume = Callable[[str, str], str | None]


class Quiet(NamedTuple):
    why: str | None
    activity: str
    alarm: Alarm | None = None


def agent_views(state: State) -> tuple[AgentView, ...]:
    actors = state["actors"]
    children: dict[str | None, list[str]] = {}
    for name in sorted(actors):
        parent = actors[name]["parent"]
        children.setdefault(parent if parent in actors else None, []).append(name)

    def branch(parent: str | None, depth: int) -> Iterator[AgentView]:
        for name in children.get(parent, ()):
            yield _agent_view(name, actors[name], depth)
            yield from branch(name, depth + 1) if depth < 50 else ()

    return tuple(branch(None, 0))


def _agent_view(name: str, actor: Actor, depth: int) -> AgentView:
    return AgentView(
        name=name,
        roles=tuple(actor["roles"]),
        attested=actor["attested"],
        last_at=actor["at"],
        last_did=actor["did"],
        tokens=actor["tokens"],
        label=actor["label"],
        depth=depth,
        status=actor["status"],
        inside=tuple(actor["calls"].values()),
    )


def _dead_sessions(state: State) -> list[str]:
    return [
        key
        for key, session in state["sessions"].items()
        if session["open"] and session["process"] and has_ended(session["process"])
    ]


def _was_working(state: State, key: str) -> bool:
    return any(state["actors"][name]["session"] == key for name in agents_at_work(state))


def quiet_exits(state: State) -> list[Action]:
    """Sessions that went away between two turns without saying so, which is no cause for alarm."""
    gone = (key for key in _dead_sessions(state) if not _was_working(state, key))
    return [("left", {"session": key, "joined": None}) for key in gone]


def _called(state: State, name: str) -> str:
    return state["actors"][name]["label"] or name


def _inside(state: State) -> list[str]:
    return [
        f"{_called(state, name)} is inside `{next(reversed(actor['calls'].values()))}`"
        for name, actor in reversed(state["actors"].items())
        if actor["calls"]
    ]


def quiet_of(state: State, stall: Stall | None) -> Quiet:
    run_id, shown = state["id"], shown_state(state)
    if shown == "halted":
        return Quiet("boss", _after_a_halt(state))
    if not state["outcome"] and (dead := _dead_sessions(state)):
        message = f"The process of {dead[0]} has died in the middle of its work."
        process = state["sessions"][dead[0]]["process"]
        return Quiet("dead", message, alarm(run_id, "dead", message, process))
    for name, actor in state["actors"].items():
        if actor["status"] == "prompting":
            message = f"{_called(state, name)} is asking for permission in its own window."
            return Quiet("user", message, alarm(run_id, "needs_user", message, actor["at"]))
    if shown != "running":
        return Quiet(None if shown == "done" else "boss", "")
    if loop := loop_of(state):
        message = f"`{loop['summary']}` has failed the same way {loop['times']} times."
        return Quiet("looping", message, alarm(run_id, "looping", message, loop["since_seq"]))
    if waits_for_its_user(state):
        return Quiet("user", "Idle until its user's next prompt.")
    inside = next(iter(_inside(state)), "")
    if stall is None:
        return Quiet(None, inside)
    why, cause = ("call", inside) if inside else ("silent", "")
    if state["sessions"] and not inside and not agents_at_work(state):
        why, cause = "user", "every agent has ended its turn"
    return Quiet(
        why, inside, stall_alarm(run_id, stall.who, stall.quiet_for, stall.since_seq, cause)
    )


def _after_a_halt(state: State) -> str:
    actors = state["actors"]
    obeyed = [_called(state, name) for name, a in actors.items() if a["status"] == "stopped"]
    unheard = [_called(state, n) for n in agents_at_work(state) if not actors[n]["calls"]]
    is_defied = any(halt["is_defied"] for halt in halts_in_force(state))
    heard = [f"Obeyed: {', '.join(obeyed)}"] if obeyed else []
    parts = [
        *(["Defied: a denied call ran"] if is_defied else heard),
        *(inside.replace(" is inside ", " is still inside ", 1) for inside in _inside(state)),
        *([f"Will stop at the next call: {', '.join(unheard)}"] if unheard else []),
    ]
    return "".join(f"{part}. " for part in parts).strip()


def unheard_note(state: State, request: Request, resume: Resume | None) -> str:
    """Empty while the asker waits for the answer."""
    call, actor = request["call"], state["actors"].get(request["actor"] or "")
    if not call or not actor or is_running(call["listener"]):
        return ""
    session = state["sessions"].get(actor["session"] or "")
    has_left = session and not session["open"]
    if actor["status"] == "ended" and not has_left:
        return "That sub-agent has finished, so only it could have used an approval."
    if shown_state(state) == "halted":
        return "The run is halted, so the agent hears nothing until you reopen it."
    if session and has_left:
        command = resume(session["runtime"], session["id"]) if resume else None
        how = f"Resume it with `{command}`" if command else "Resume it"
        return f"Its session has ended. {how}, and it is told your answer."
    if actor["status"] == "working":
        return "The agent has stopped waiting. It is told your answer at its next step."
    return "The agent's turn is over. Send it any prompt, and it is told your answer."
