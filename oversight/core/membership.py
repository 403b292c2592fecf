"""Who really typed a command, which run a session has joined, and for which role it was started."""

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


def _admit_of_team(state: State, event: Event, _: Dependencies) -> None:
    from oversight.core import team  # which the hooks of other runs never need

    team.admit(state, event)


def _apply_of_team(state: State, event: Event, _: Dependencies) -> None:
    from oversight.core import team

    team.apply(state, event)


_LAUNCH = {"launch": "name", "role": "name"}
_OF_TEAM = {
    "team": {"process": "name", "words": "texts", "roles": "table"},
    "team_stop": {"why": "text"},
    "launch": {**_LAUNCH, "runtime": "name", "model": "text", "supervisor": "name", "due": "name"},
    "seated": {**_LAUNCH, "session": "name"},
    "launch_retry": {"launch": "name", "said": "text"},
    "launch_end": {"launch": "name", "ending": "name", "said": "text"},
    "stuck": {"role": "name", "text": "text"},
}

RULES = {
    **{kind: Rule(shape, _apply_of_team, _admit_of_team) for kind, shape in _OF_TEAM.items()},
    "posted": Rule(
        {"actor": "name", "run": "name", "holds": "flag"}, _apply_posted, _require_posting
    ),
    "attest": Rule(
        {"words": "names", "actor": "name?", "session": "name", "may_join": "flag"}, _apply_attest
    ),
    "claim": Rule({"id": "name"}, _apply_claim),
    "joined": Rule({"session": "name", "run": "name"}, _apply_joined, _require_run_ids),
}
