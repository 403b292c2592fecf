"""How the state of one of our own runs is shown."""

from collections.abc import Mapping

from oversight.core.budgets import BURN_WINDOW, used
from oversight.core.clock import Stamp
from oversight.core.decisions import hold_to_reopen, require_closable
from oversight.core.errors import Refusal
from oversight.core.holds import holds_of, open_requests, shown_state
from oversight.core.progress import active_at
from oversight.core.state import Decision, Request, State
from oversight.core.units import show_budget
from oversight.mechanisms import MECHANISMS
from oversight.workspace.gauges import burn_slices, time_until_full
from oversight.workspace.views import (
    AgentView,
    Alarm,
    DecisionView,
    EvidenceView,
    Gauge,
    RequestView,
    RunView,
    StageView,
    Verb,
)

_SHORTEST_BURN_SPAN = 30.0


def run_view(
    state: State,
    workspace: State,
    position: tuple[int, str],
    alarms: tuple[Alarm, ...],
    now: Stamp,
) -> RunView:
    pipeline = state["pipeline"]
    stages = tuple(
        StageView(stage["id"], stage["label"], "done" if n < state["stage"] else "pending")
        if n != state["stage"]
        else StageView(stage["id"], stage["label"], "current")
        for n, stage in enumerate(pipeline["stages"])
    )
    is_lost = state["started_at"] is None
    return RunView(
        key=state["id"],
        id=state["id"],
        title=state["title"],
        pipeline=workspace["runs"].get(state["id"], "unknown") if is_lost else pipeline["name"],
        source="native",
        reach="cooperative",
        state=shown_state(state),
        position=position,
        unavailable=_unavailable(state),
        holds=tuple(holds_of(state)),
        hold_note=_hold_note(state, workspace),
        outcome=state["outcome"],
        stage=stages[min(state["stage"], len(stages) - 1)].id if stages else None,
        stages=stages,
        gauges=gauges_of(state, now),
        checklists=tuple(
            checklist
            for name, terms in pipeline["mechanisms"].items()
            for checklist in MECHANISMS[name].view(terms, state)
        ),
        requests=tuple(request_view(state, request) for request in open_requests(state)),
        alarms=alarms,
        decisions=tuple(_decision_view(d, workspace) for d in state["decisions"]),
        agents=tuple(
            AgentView(name, tuple(a["roles"]), False, a["at"], a["did"], a["tokens"])
            for name, a in sorted(state["actors"].items())
        ),
        evidence=tuple(
            EvidenceView(path, item["stage"], item["actor"], item["sha256"])
            for path, item in state["evidence"].items()
        ),
        started_at=state["started_at"],
        hold_digest=state["hold_digest"],
    )


def gauges_of(state: State, now: Stamp) -> tuple[Gauge, ...]:
    limits, active = state["limits"], active_at(state, now)
    is_running = shown_state(state) == "running"
    span = max(_SHORTEST_BURN_SPAN, min(BURN_WINDOW, active))
    burn = burn_slices(state["burn"], active, span)
    tokens, seconds = used(state, "tokens", now), used(state, "seconds", now)
    tokens_full = time_until_full(tokens, limits.get("tokens"), burn, span) if is_running else None
    time_full = None
    if is_running and seconds is not None and "seconds" in limits:
        time_full = max(0.0, limits["seconds"] - seconds)
    return (
        Gauge("tokens", tokens, limits.get("tokens"), "self-reported", burn, tokens_full),
        Gauge("seconds", seconds, limits.get("seconds"), "measured", (), time_full),
        Gauge("retries", used(state, "retries", now), limits.get("retries"), "measured"),
    )


def _unavailable(state: State) -> Mapping[Verb, str]:
    reasons: dict[Verb, str] = {}
    if state["halt"]:
        reasons["halt"] = f"{state['id']} is halted already."
    elif state["outcome"]:
        reasons["halt"] = f"{state['id']} is done."
    try:
        hold_to_reopen(state)
    except Refusal as refusal:
        reasons["reopen"] = refusal.why if refusal.rule == "not-held" else str(refusal)
    try:
        require_closable(state)
    except Refusal:
        reasons["close"] = f"{state['id']} is done."
    return reasons


def _hold_note(state: State, workspace: State) -> str:
    if state["halt"]:
        return state["halt"]["note"]
    if "halted" in holds_of(state):
        note = workspace["halt"]["note"] if workspace["halt"] else ""
        return f"all runs are halted: {note}" if note else "all runs are halted"
    return state["lock"] or ""


def request_view(state: State, request: Request) -> RequestView:
    budget, raise_to = request["budget"], request["raise_to"]
    if budget and raise_to is not None:
        by = show_budget(budget, raise_to - state["limits"][budget])
        approving = f"Approving raises the limit by {by}, to {show_budget(budget, raise_to)}"
    else:
        approving = f"Approving lets {request['actor']} do this once"
    denying = "halts the run" if request["reason"] == "budget" else "tells it no"
    return RequestView(
        id=request["id"],
        run=state["id"],
        digest=request["digest"],
        reason=request["reason"],  # type: ignore[arg-type]
        summary=request["text"],
        effect=f"{approving}; denying {denying}.",
        who=_who(request),
        attested=False,
        asked_at=request["at"],
    )


def _who(request: Request) -> str:
    actor, role = request["actor"] or "", request["role"]
    return f"{actor} as {role}" if role and role != actor else actor


def _decision_view(decision: Decision, workspace: State) -> DecisionView:
    # An echo proves nothing by itself: its note and signer come from the workspace's journal.
    echoed = (d for d in workspace["decisions"] if d["number"] == decision["echoes"])
    signed = next((d for d in echoed if d["verb"] == decision["verb"]), decision)
    return DecisionView(
        number=decision["number"],
        verb=decision["verb"],  # type: ignore[arg-type]
        subject=decision["subject"],
        note=signed["note"],
        at=decision["at"],
        signer=signed["signer"],
        status=decision["status"],
        obeyed_by=decision["obeyed_by"],
    )
