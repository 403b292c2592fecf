"""Finds the run in which a runtime's session works, making or changing it when needed."""

from contextlib import suppress
from typing import Any, NamedTuple

from oversight.core.actors import seat_of
from oversight.core.errors import OversightError, Refusal
from oversight.core.events import Data
from oversight.core.excerpts import excerpt
from oversight.core.hashing import sha256
from oversight.core.holds import holds_of
from oversight.core.state import State
from oversight.engine.briefing import obstacle
from oversight.engine.hook.signals import Signal
from oversight.engine.run import Run
from oversight.engine.workspace import Workspace
from oversight.i18n.message import msg
from oversight.store.config.settings import usable_settings

_TITLE, _KEPT_PROMPT, _MASKED_PROMPT = 80, 400, 8000  # characters


def _short(text: str, length: int) -> str:
    # Hashed, since some runtimes' ids begin with the time and so all begin alike.
    return sha256(text.encode(errors="backslashreplace")).hexdigest()[:length]


def session_run_id(runtime: str, session: str) -> str:
    """Names the session, its own run and its main agent."""
    return f"{runtime.partition('-')[0]}-{_short(session, 10)}"


def actor_name(run_id: str, agent: str | None) -> str:
    return run_id if agent is None else f"{run_id}/{_short(agent, 6)}"


def _kept(prompt: str) -> str:
    from oversight.store.masking import mask

    return excerpt(mask(prompt[:_MASKED_PROMPT]), _KEPT_PROMPT)


def _title(words: str, branch: str | None) -> str:
    title = excerpt(words, _TITLE)
    return f"{title} · {branch}" if title and branch else title


def session_title(prompt: str, branch: str | None) -> str:
    return _title(_kept(prompt), branch)


def prompt_fields(prompt: str, branch: str | None = None) -> Data:
    """What the journal keeps of a prompt. `branch` is for the title."""
    words = _kept(prompt)
    return {"title": _title(words, branch), **({"words": words} if words[_TITLE:] else {})}


def may_leave(state: State) -> bool:
    """Joining another run must be no way out of a hold."""
    held = obstacle(state)
    if held and held.rule == "done":
        return state["outcome"] in ("completed", "partial") and "halted" not in holds_of(state)
    return held is None


class Placement(NamedTuple):
    run: Run
    membership: int  # changes each time that the session joins a run
    before: str | None  # where it worked until then


def find_placement(workspace: Workspace, key: str, signal: Signal, wanted: str | None) -> Placement:
    """`wanted` is the run that OVERSIGHT_RUN names."""
    member = workspace.own.ledger.state["members"].get(key)
    run = workspace.open(member["run"] if member else key)
    is_present = run.is_present()
    target = run.id
    if seat_of(run.ledger.state, key):
        pass  # its last tokens count in that run too
    elif wanted and wanted != run.id and (not member or signal.kind == "session_start"):
        with suppress(OversightError):  # `joining_problem` tells the agent
            other = workspace.run(wanted)
            if not other.ledger.state["outcome"] and (not is_present or may_leave(run.read())):
                target = other.id
    elif run.id != key and has_ended(run, signal):
        target = key
    if target != run.id:
        join(workspace, key, target)
        member, run = workspace.own.ledger.state["members"][key], workspace.open(target)
    if run.id == key and not run.is_present():
        _start_session(workspace, key)
        run = workspace.open(key)
    if not member:
        return Placement(run, 0, None)
    return Placement(run, member["number"], member["before"] or key)


def has_ended(run: Run, signal: Signal) -> bool:
    """A run that was closed or failed keeps its agents stopped until their user speaks again."""
    if not run.ledger.state["outcome"]:
        return False
    state = run.read()
    is_users_turn = signal.kind == "session_start" or (signal.kind == "prompt" and signal.text)
    return may_leave(state) or (bool(is_users_turn) and not state["halt"])


def joining_problem(workspace: Workspace, placement: Placement, wanted: str | None) -> str | None:
    """Work that was meant for a run's rules must not go ahead outside them."""
    if wanted and not placement.membership and wanted != placement.run.id:
        try:
            workspace.run(wanted)
        except OversightError as error:
            return msg("OVERSIGHT_RUN names a run that cannot be joined. {0}", error)
    return None


def join(workspace: Workspace, key: str, run_id: str) -> None:
    with workspace.own.changing() as own:
        member = own["members"].get(key)
        if (member["run"] if member else key) != run_id:
            workspace.own.record(("joined", {"session": key, "run": run_id}))


def _start_session(workspace: Workspace, key: str) -> None:
    from oversight.engine.pipelines import load_pipeline

    try:
        limits = usable_settings(workspace.root)[0].session_limits
        workspace.start(key, load_pipeline("session"), limits=limits)
    except Refusal as refusal:
        if refusal.rule != "exists":  # another of its hooks was quicker
            raise


def hand_over(workspace: Workspace, placement: Placement, key: str) -> dict[str, Any]:
    """Take the session out of the run that it came from, with how far its usage was counted."""
    before = placement.before
    if before in (None, placement.run.id) or not (old := workspace.open(before)).is_present():
        return {}
    with old.changing() as state:
        session = state["sessions"].get(key)
        if session and session["open"]:
            old.record(("left", {"session": key, "joined": placement.run.id}))
    return session["cursor"] if session else {}
