"""The runtimes' sessions that work in a run, and what each of their agents is doing."""

from oversight.core.actors import actor_named, mark_heard
from oversight.core.errors import Refusal
from oversight.core.events import Event
from oversight.core.holds import finish
from oversight.core.mechanism import Given, Rule
from oversight.core.progress import mark_progress
from oversight.core.state import Session, State

STATUSES = ("working", "prompting", "idle", "stopped", "ended")


def is_imported(state: State) -> bool:
    sessions = state["sessions"].values()
    return bool(sessions) and all(session.get("imported") for session in sessions)


def require_session(state: State, event: Event, _: Given) -> None:
    if event["data"]["session"] not in state["sessions"]:
        raise Refusal("malformed", "That session is not attached.", "Attach it first.")


def _apply_attach(state: State, event: Event, _: Given) -> None:
    data = event["data"]
    known = state["sessions"].get(data["session"])
    state["sessions"][data["session"]] = Session(
        runtime=data["runtime"],
        id=data["id"],
        apart=data["apart"],
        process=data["process"],
        membership=data["membership"],
        open=True,
        imported=data.get("imported") is True,
        cursor=(known["cursor"] if known else {}) | data["cursor"],
    )
    if state["exited"]:
        state["outcome"], state["exited"] = None, False
    mark_progress(state, event)


def _apply_left(state: State, event: Event, _: Given) -> None:
    """A session's own run ends with it. Requests and approvals wait for it to resume."""
    key = event["data"]["session"]
    state["sessions"][key]["open"] = False
    for actor in state["actors"].values():
        if actor["session"] == key:
            actor["status"], actor["calls"] = "ended", {}
    if key == state["id"] and not state["outcome"]:
        if event["data"]["joined"]:
            finish(state, event, "completed")
        state["outcome"], state["exited"] = "completed", True
    state["failure"] = None


def _admit_agent(state: State, event: Event, given: Given) -> None:
    require_session(state, event, given)
    if event["data"]["status"] not in STATUSES:
        raise Refusal("malformed", "That is no status of an agent.", "Correct it.")


def _apply_agent(state: State, event: Event, _: Given) -> None:
    data = event["data"]
    actor = actor_named(state, data["actor"], event["at"])
    if data["status"] == "working" and actor["status"] != "working":
        mark_progress(state, event)
    actor["at"], actor["status"], actor["session"] = event["at"], data["status"], data["session"]
    actor["attested"] = state["sessions"][data["session"]]["apart"]
    actor["label"] = data["label"] or actor["label"]
    if actor["parent"] in (None, data["session"]):  # a runtime may name the real one only later
        actor["parent"] = data["parent"] or actor["parent"]
    if data["status"] != "prompting":
        actor["calls"] = {}
    if data["status"] == "stopped":
        mark_heard(state, data["actor"])
    failure = state["failure"]
    if failure and failure["actor"] == data["actor"] and data["status"] != "working":
        state["failure"] = None


def _apply_prompt(state: State, event: Event, _: Given) -> None:
    state["title"] = state["title"] or event["data"]["title"]
    for request in state["requests"]:
        if request["call"] and request["call"]["told"] and request["status"] == "denied":
            request["call"]["stands"] = False


RULES = {
    "attach": Rule(
        {
            "session": "name",
            "runtime": "name",
            "id": "text",
            "apart": "flag",
            "process": "name?",
            "membership": "amount",
            "cursor": "table",
        },
        _apply_attach,
    ),
    "left": Rule({"session": "name", "joined": "name?"}, _apply_left, require_session),
    "agent": Rule(
        {"session": "name", "actor": "name", "status": "name", "label": "text", "parent": "name?"},
        _apply_agent,
        _admit_agent,
    ),
    "prompt": Rule({"actor": "name", "title": "text"}, _apply_prompt),
}
