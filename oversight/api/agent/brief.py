"""Tells an agent where its run stands and what it may do next."""

from collections.abc import Iterator
from contextlib import suppress

from oversight.core.actors import same_actor, unheard_decisions
from oversight.core.commands import Result
from oversight.core.errors import OversightError
from oversight.core.holds import holds_of, shown_state
from oversight.core.mechanism import mechanisms_of
from oversight.core.pipeline import find_role
from oversight.core.requests import REASONS, is_live
from oversight.core.stages import current_stage
from oversight.core.state import Request, State, role_term, stage_term
from oversight.engine.briefing import due_tasks, next_steps, obstacle, wait_command
from oversight.engine.caller import Caller
from oversight.engine.context import Context
from oversight.engine.evidence import alterations
from oversight.engine.features import MECHANISMS
from oversight.engine.run import Run
from oversight.engine.workspace import Workspace
from oversight.i18n.formats import iso_time
from oversight.i18n.lines import printable
from oversight.i18n.message import join, msg, term
from oversight.i18n.translation import tr
from oversight.views.run_json import budgets_json
from oversight.views.run_text import gauge_text
from oversight.views.run_view import gauges_of

_MOST_NOTES = 3


def brief(context: Context, run: Run) -> Result:
    workspace, state = context.workspace, run.read()
    role = find_role(state["pipeline"], context.role) if context.role else None
    caller = Caller(context, run)
    actor = caller.acting()["actor"]
    noticed = alterations(workspace.root, state)
    if noticed or unheard_decisions(state) or run.needs_settling(workspace.environment()):
        # An agent must learn of a halt even when nothing can be written.
        with suppress(OversightError), run.changing(patience=1) as state:
            run.record_noticed(noticed)
            if unheard_decisions(state):
                run.record(("heard", {"actor": actor}))
        state = run.read()
    held, stage = run.distrust() or obstacle(state), current_stage(state)
    if pause := None if held else caller.pause():
        held, state = pause.refusal, pause.over(state)
    gauges = gauges_of(state, workspace.clock())
    steps, guidance = next_steps(state, role), _guidance(state, role)
    mine = _awaiting_pickup(state, actor)
    as_json = {
        "run": run.id,
        "state": shown_state(state),
        "holds": holds_of(state),
        "stage": stage["id"] if stage else None,
        "may_work": held is None,
        "why": str(held) if held else None,
        "next": steps,
        "advice": guidance,
        "requests": [{"id": r["id"], "answered": r["status"] != "open"} for r in mine],
        "budgets": budgets_json(gauges),
    }
    name, word = state["pipeline"]["name"], term(shown_state(state))
    lines = [
        msg("{0} ({1}) is {2}, at {3}.", run.id, name, word, stage_term(state, stage["id"]))
        if stage
        else msg("{0} ({1}) is {2}.", run.id, name, word),
        tr(msg("; ")).join(map(gauge_text, gauges)),
        *([held.why if due_tasks(state) else str(held)] if held else []),
        *guidance,
        *_turn_lines(state, steps),
        *([] if held else _work_lines(state, role)),
    ]
    for request in mine:
        if request["status"] == "open":
            lines.append(msg("Your request is waiting for the boss: {0}", wait_command(request)))
        else:
            lines.append(msg("Your request has an answer: {0}", wait_command(request)))
    return Result(as_json, lines)


def role_prompt(workspace: Workspace, run: Run, role: str) -> str:
    """All that a role's own session is told. It records nothing."""
    state = run.read()
    lines = [*_guidance(state, role), *_turn_lines(state, next_steps(state, role))]
    opening = f"You are {role} in the oversight run {run.id}."
    return "\n".join([opening, *map(printable, [*lines, *_work_lines(state, role)])])


def _awaiting_pickup(state: State, actor: str) -> list[Request]:
    unheard = {d["number"] for d in state["decisions"] if d["status"] == "written"}
    return [
        request
        for request in state["requests"]
        if request["actor"] and not request["call"] and same_actor(request["actor"], actor)
        if is_live(request) or request["decision"] in unheard - {None}
    ]


def _guidance(state: State, role: str | None) -> list[str]:
    if state["outcome"]:
        return []
    duty = state["pipeline"]["roles"].get(role or "", {"duty": ""})["duty"]
    advice = [line for m in mechanisms_of(state, MECHANISMS) for line in m.advice(role)]
    advice = [] if "halted" in holds_of(state) else advice
    you = [msg("You are {0}. {1}", role_term(state, role), term(duty))] if role and duty else []
    return [*you, *advice, *_news(state)]


def _news(state: State) -> list[str]:
    """What was said to the whole team. The answer to a request is for its asker alone."""
    lines = [
        msg(
            "The boss, {0} ({1}: {2}): {3}",
            iso_time(d["at"]),
            term(d["verb"]),
            d["subject"],
            d["note"] or msg("no note"),
        )
        for d in state["decisions"]
        if d["awaits"] != "answer" and d["verb"] != "halt" and (d["note"] or d["verb"] == "deny")
    ][-_MOST_NOTES:]
    if state["rejection"]:
        stage, role, note = state["rejection"]
        stage, role = stage_term(state, stage), role_term(state, role)
        lines.append(msg("Sent back at {0} by {1}: {2}", stage, role, note))
    return lines


def _turn_lines(state: State, steps: list[str]) -> list[str]:
    others = join(" and ", dict.fromkeys(role_term(state, task.role) for task in due_tasks(state)))
    if others and not steps:
        return [msg("It is the turn of {0}, not yours.", others)]
    return [msg("Next: {0}", command) for command in steps]


def _work_lines(state: State, role: str | None) -> Iterator[str]:
    stage, whose = current_stage(state), f"{state['id']} --as {role or 'ROLE'}"
    if stage and stage["reject_to"] and role in (None, *stage["by"]):
        yield msg("Or send it back: {0}", f"oversight reject {whose} --note TEXT")
    yield msg("If your work fails, do not retry: {0}", f"oversight fail {whose} --note TEXT")
    yield msg(
        "Before anything external, irreversible, private or uncertain, ask and wait for exit 0:"
    )
    yield f"  oversight ask {whose} --reason {'|'.join(REASONS)} TEXT --wait 600"
    if not state["usage"]:
        yield msg("Report usage: {0}", f"oversight spend {whose} --tokens N")
