"""How a client's own prompts are shown."""

import os

from oversight.core.client_prompts import standing_prompts, why_ended
from oversight.core.excerpts import excerpt
from oversight.core.state import Request, State
from oversight.i18n.message import join, msg
from oversight.store.processes import is_running
from oversight.views.model import PromptView, QuestionView, RequestView


def why_unanswerable(request: Request) -> str:
    """Empty while its hook listens, and once that has taken the answer."""
    prompt = request["prompt"]
    if request["status"] == "open" and not is_running(prompt["listener"]):
        return why_ended("gone", prompt["client"])
    return request["note"] if request["status"] == "void" else ""


def as_prompt(view: RequestView, request: Request, root: str) -> RequestView:
    prompt = request["prompt"]
    client, questions = prompt["client"], prompt["questions"]
    why_not = why_unanswerable(request)
    effect = msg("{0} asks its user this. A yes covers it once.", client)
    if questions:
        effect = msg("{0} asks its user this. Denying declines to answer.", client)
    is_elsewhere = view.folder and view.folder != root and not questions
    return view._replace(
        effect=join(" ", filter(None, (prompt["remark"], why_not or effect))),
        options=tuple(questions[0]["labels"]) if len(questions) == 1 else (),
        where=os.path.relpath(view.folder or "", os.path.dirname(root)) if is_elsewhere else "",
        last_words=prompt["said"],
        prompt=PromptView(
            client,
            tuple(QuestionView(q["text"], tuple(q["labels"]), q["multiple"]) for q in questions),
            prompt["until"],
            why_not,
            prompt["stands"],
        ),
    )


def shown_prompts(state: State) -> list[Request]:
    """Those that await an answer, and the last withdrawn, so that its card can say why."""
    if not state["prompts"]:
        return []
    over = [r for r in state["prompts"] if r["status"] == "void" and not r["prompt"]["stands"]]
    standing = [] if state["outcome"] else standing_prompts(state)
    return [r for r in standing if r["status"] in ("open", "void")] + over[-1:]


def asking_note(state: State, actor: str, who: str) -> tuple[str, str, object]:
    """What an agent asks its user: in brief, for an alarm unless the card has it, and its mark."""
    lead = msg("{0} is asking for permission in its own window.", who)
    own = [request for request in standing_prompts(state) if request["actor"] == actor]
    if not own:
        return lead, lead, state["actors"][actor]["at"]
    request = next(filter(why_unanswerable, own), own[0])
    brief = msg("{0} asks: {1}", who, excerpt(request["text"], 100))
    if not (why := why_unanswerable(request)):
        return brief, "", None
    told = msg("{0} asks: “{1}” {2}", who, excerpt(request["text"], 400), why)
    return lead if not request["prompt"]["questions"] else brief, told, request["id"]
