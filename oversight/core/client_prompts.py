"""What a client asks its own user. The boss can answer it only while its hook listens.

A prompt is a request that holds nothing: the client waits by itself. Its answer goes to the one
hook that recorded it, so no later call can use it.
"""

from collections.abc import Callable, Mapping
from typing import Any

from oversight.core.errors import Refusal
from oversight.core.events import LONGEST_WORDS, Event, check_shape
from oversight.core.holds import require_not_done, require_not_halted
from oversight.core.mechanism import Dependencies, Rule
from oversight.core.requests import find_request, new_request
from oversight.core.state import ClientPrompt, Pick, Question, Request, State
from oversight.i18n.message import fill, msg

MOST_OPEN, _MOST_KEPT = 30, 10

# Why no hook listens. Each takes the client's name.
UNHEARD = {
    "cannot": msg("{0} lets no hook answer this. Answer it in its own window."),
    "long": msg("It is too long to review here. Answer it in {0}'s own window."),
    "unwatched": msg("No dashboard was open to take it. Answer it in {0}'s own window."),
    "away": msg("{0} shows its own dialog now. Answer it there."),
    "late": msg("The time to answer here is over. Answer it in {0}'s own window."),
    "gone": msg("{0} stopped waiting for the desk. Answer it in its own window."),
}
ANSWERED_THERE = msg("It was answered in {0}'s own window.")
INTERRUPTED = msg("It was refused or interrupted in {0}'s own window.")
EXITED = msg("{0} has exited.")
_HALTED = msg("The run was stopped, so {0} was told no.")
_ENDINGS = {
    "taken": "",
    "there": ANSWERED_THERE,
    "interrupted": INTERRUPTED,
    "halted": _HALTED,
} | UNHEARD


def standing_prompts(state: State) -> list[Request]:
    """Those that a client still shows or holds back, whether or not the boss can answer them."""
    return [request for request in state["prompts"] if request["prompt"]["stands"]]


def open_prompts(state: State) -> list[Request]:
    return [request for request in state["prompts"] if request["status"] == "open"]


def _admit_prompt(state: State, event: Event, _: Dependencies) -> None:
    data = event["data"]
    require_not_done(state)
    for question in data["questions"]:
        check_shape("question", question, {"text": "text", "labels": "names", "multiple": "flag"})
    if data["unheard"] not in (None, *UNHEARD) or len(open_prompts(state)) >= MOST_OPEN:
        raise Refusal("malformed", msg("That prompt cannot be shown."), msg("Correct it."))


def _apply_prompt(state: State, event: Event, _: Dependencies) -> None:
    data, prompts = event["data"], state["prompts"]
    reason = "question" if data["questions"] else "permission"
    request = new_request(state, event, reason, data["text"])
    request["actor"], request["folder"] = data["actor"], data["folder"]
    request["prompt"] = ClientPrompt(
        client=data["client"],
        call=data["call"],
        said=data["said"],
        remark=data["remark"],
        questions=[
            Question(text=q["text"], labels=q["labels"], multiple=q["multiple"])
            for q in data["questions"]
        ],
        listener=data["listener"],
        until=data["until"],
        picks=[],
        stands=True,
    )
    if data["unheard"]:
        _withdraw(state, request, UNHEARD[data["unheard"]])
    for old in [r for r in prompts if not _awaits_hook(r)][:-_MOST_KEPT]:
        prompts.remove(old)
    prompts.append(request)


def _awaits_hook(request: Request) -> bool:
    return request["prompt"]["listener"] is not None


def _withdraw(state: State, request: Request, why: str) -> None:
    request["prompt"]["listener"] = None
    request["status"], request["note"] = "void", fill(why, request["prompt"]["client"])
    _mark_decision(state, request, status="void")


def _mark_decision(state: State, request: Request, **changes: Any) -> None:
    for decision in state["decisions"] if request["decision"] else ():
        if decision["number"] == request["decision"]:
            decision.update(changes)  # type: ignore[typeddict-item]


def close_prompts(state: State, why: str, is_over: Callable[[Request], bool]) -> None:
    for request in filter(is_over, standing_prompts(state)):
        request["prompt"]["stands"] = False
        _withdraw(state, request, why)


def follow_agent(state: State, event: Event) -> None:
    """Before an `agent` event is applied. Only a listening hook outlasts other calls."""
    data = event["data"]
    if data["status"] == "prompting":
        return
    actor = state["actors"].get(data["actor"])
    started = actor["prompted_for"] if actor and "as_of" in data else ""

    def is_over(request: Request) -> bool:
        goes_on = data.get("goes_on") and _awaits_hook(request)
        is_own = request["actor"] == data["actor"]
        return is_own and (not goes_on or request["prompt"]["call"] == started)

    was_cut = data.get("turn_end") in ("interrupted", "error") or data["status"] == "stopped"
    close_prompts(state, INTERRUPTED if was_cut else ANSWERED_THERE, is_over)


def follow_result(state: State, event: Event) -> None:
    call = event["data"]["actor"], event["data"]["id"]
    for request in state["prompts"]:
        prompt = request["prompt"]
        if (request["actor"], prompt["call"]) == call and request["status"] == "denied":
            _mark_decision(state, request, is_defied=True)  # its user's yes came first
    close_prompts(state, ANSWERED_THERE, lambda r: (r["actor"], r["prompt"]["call"]) == call)


def picks_in(request: Request, document: Mapping[str, Any]) -> list[Pick]:
    """An approval's answer to each question. Refuses one that does not fit them."""
    questions, choice = request["prompt"]["questions"], document.get("choice")
    picks = document.get("picks") or ([] if choice is None else [[choice]])
    due = questions if document["verb"] == "approve" else []
    if isinstance(picks, list) and len(picks) == len(due) and all(map(_fits, picks, due)):
        return picks
    advice = msg(
        "Give one --answer for each question: an option's number, numbers such as 1,3 where it "
        "takes several, or your own words."
    )
    why = msg("That does not answer what {0} asks.", request["id"])
    raise Refusal("no-such-option", why, advice if due else msg("Leave the choice out."))


def _fits(pick: object, question: Question) -> bool:
    if isinstance(pick, str):
        return bool(pick.strip()) and len(pick) <= LONGEST_WORDS
    return (
        isinstance(pick, list)
        and all(type(n) is int and 0 < n <= len(question["labels"]) for n in pick)
        and 0 < len(pick) == len({*pick})
        and (question["multiple"] or len(pick) == 1)
    )


def worded(pick: Pick, labels: list[str]) -> str:
    return pick if isinstance(pick, str) else ", ".join(labels[number - 1] for number in pick)


def _admit_end(state: State, event: Event, _: Dependencies) -> None:
    request, how = find_request(state, event["data"]["request"]), event["data"]["how"]
    is_due = how != "taken" or request["status"] in ("approved", "denied")
    if "prompt" not in request or not _awaits_hook(request) or how not in _ENDINGS or not is_due:
        raise Refusal("outdated", msg("No hook waits on that prompt."), msg("Look again."))
    if how == "taken":
        require_not_halted(state)


def _apply_end(state: State, event: Event, _: Dependencies) -> None:
    request, how = find_request(state, event["data"]["request"]), event["data"]["how"]
    prompt = request["prompt"]
    prompt["stands"], prompt["listener"] = how in UNHEARD, None
    actor = state["actors"].get(request["actor"] or "")
    if actor and (how == "halted" or (how, request["status"]) == ("taken", "denied")):
        actor["calls"].pop(prompt["call"] or "", None)  # no result will come
    if how != "taken":
        _withdraw(state, request, _ENDINGS[how])
        return
    _mark_decision(state, request, status="obeyed", obeyed_by=request["actor"])
    if request["status"] == "approved":
        request["status"] = "spent"
        prompt["is_note_owed"] = bool(request["note"]) and not prompt["questions"]


def why_ended(how: str, client: str) -> str:
    return fill(_ENDINGS[how], client)


RULES = {
    "client_prompt": Rule(
        {
            "actor": "name",
            "client": "name",
            "call": "name?",
            "text": "text",
            "said": "text",
            "remark": "text",
            "folder": "text",
            "questions": "tables",
            "listener": "name?",
            "until": "amount?",
            "unheard": "name?",
        },
        _apply_prompt,
        _admit_prompt,
    ),
    "client_prompt_end": Rule(
        {"actor": "name", "client": "name", "request": "name", "how": "name"},
        _apply_end,
        _admit_end,
    ),
}
