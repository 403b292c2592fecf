"""In the workspace's journal: who really typed a command, and which run a session has joined."""

from oversight.core.errors import Refusal
from oversight.core.events import Event
from oversight.core.lifecycle import is_run_id
from oversight.core.mechanism import Dependencies, Rule
from oversight.core.state import RECENT, Attestation, Member, State, remember
from oversight.i18n.message import msg

MOST_MEMBERS = 1000


def _apply_attest(state: State, event: Event, _: Dependencies) -> None:
    data = event["data"]
    attestation = Attestation(
        id=event["hash"][:16],
        at=event["at"],
        awake=event["awake"],
        words=data["words"],
        actor=data["actor"],
        session=data["session"],
        may_join=data["may_join"],
    )
    remember(state["attestations"], attestation)


def _apply_claim(state: State, event: Event, _: Dependencies) -> None:
    state["attestations"] = [a for a in state["attestations"] if a["id"] != event["data"]["id"]]


def _require_run_ids(state: State, event: Event, _: Dependencies) -> None:
    if not all(is_run_id(event["data"].get(key, "run")) for key in ("session", "run")):
        raise Refusal("malformed", msg("That is no run's id."), msg("Correct it."))


def _apply_joined(state: State, event: Event, _: Dependencies) -> None:
    members, session = state["members"], event["data"]["session"]
    before = members.pop(session, None)
    members[session] = Member(
        run=event["data"]["run"], before=before["run"] if before else None, number=event["seq"]
    )
    if len(members) > MOST_MEMBERS:
        del members[next(iter(members))]


def _require_posting(state: State, event: Event, _: Dependencies) -> None:
    if not is_run_id(event["data"]["run"]):
        raise Refusal("malformed", msg("That is no run's id."), msg("Correct it."))


def _apply_posted(state: State, event: Event, _: Dependencies) -> None:
    posts, data = state["posts"], event["data"]
    others = [run for run in posts.pop(data["actor"], ()) if run != data["run"]]
    if runs := others + [data["run"]] * data["holds"]:
        posts[data["actor"]] = runs[-RECENT:]
    if len(posts) > MOST_MEMBERS:
        del posts[next(iter(posts))]


RULES = {
    "posted": Rule(
        {"actor": "name", "run": "name", "holds": "flag"}, _apply_posted, _require_posting
    ),
    "attest": Rule(
        {"words": "names", "actor": "name?", "session": "name", "may_join": "flag"}, _apply_attest
    ),
    "claim": Rule({"id": "name"}, _apply_claim),
    "joined": Rule({"session": "name", "run": "name"}, _apply_joined, _require_run_ids),
}
