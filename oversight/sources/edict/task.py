"""Turns one row of the board into an observed run."""

import os
from datetime import UTC, datetime

from oversight.core.panels import Check, Checklist
from oversight.i18n.formats import show_dollars
from oversight.i18n.message import msg, term
from oversight.sources.edict.history import DEPARTMENTS, PROGRESS_KEPT, Entry, merge
from oversight.sources.edict.stages import STATES, stage_of, stage_strip, whose_turn
from oversight.sources.fields import Fields, left_out
from oversight.sources.files import status_of
from oversight.sources.wording import findings
from oversight.views.observed.observation import (
    Finding,
    Moment,
    Observation,
    ObservedAgent,
    ObservedFile,
    blank_observation,
)

_FILLERS = ("", "-", "无", "执行中", "完成")
_TODO_DONE = {"completed": True, "in-progress": False, "not-started": False}


def observe(
    task_id: str, row: dict[str, object], audit_rows: list[dict[str, object]], root: str
) -> Observation:
    problems: list[str] = []
    task = Fields(row, "", problems)
    audit = [Fields(entry, msg("the audit log's "), problems) for entry in audit_rows]
    flows, reports = task.rows("flow_log"), task.rows("progress_log")
    history = merge(flows, reports, audit)
    state, scheduler = task.text("state"), task.child("_scheduler")
    todos = [_todo(todo) for todo in task.rows("todos")]
    stop = _standing_stop(history)
    stage = stage_of(task, history)
    parent = task.text("parent_task") or None
    tokens = _total([entry.tokens for entry in history])
    cost = _total([report.amount("cost") for report in reports])
    retries = scheduler.count("retryCount", absent=0)
    activity = [report.time("at") for report in reports] + [entry.time("ts") for entry in audit]
    run: Observation = {
        **blank_observation(task_id, "edict"),
        "title": task.text("title"),
        "parent": parent,
        "source_state": state or None,
        "stage": stage,
        "stages": stage_strip(stage, delegated=parent is not None),
        "budgets": {
            "tokens": {"used": tokens, "limit": None},
            "seconds": {"used": _total([r.amount("elapsed") for r in reports]), "limit": None},
            "retries": {"used": retries, "limit": scheduler.count("maxRetry")},
        },
        "burn": [(entry.at, entry.tokens) for entry in history if entry.at and entry.tokens],
        "started_at": min((entry.at for entry in history if entry.at), default=None),
        "progress_at": _progress_at(task, history),
        "working": None if task.flag("archived") else whose_turn(task, history),
        "warnings": _warnings(task, stop, todos, len(reports)),
        "checklists": [Checklist(title=msg("Todos"), items=todos)] if todos else [],
        "facts": _facts(task, cost),
        "details": {
            "org": task.text("org") or None,
            "parent": parent,
            "archived": task.flag("archived"),
            "cost_usd": cost,
            "todos_done": sum(todo["done"] is True for todo in todos),
            "todos_total": len(todos),
            "flow_entries": len(flows),
            "progress_entries": len(reports),
            "review_round": task.count("review_round", absent=0),
            "pending_target": _pending_target(task) or None,
            "retry_count": retries,
            "escalation_level": scheduler.count("escalationLevel", absent=0),
            "updated_at": _iso(task.time("updatedAt")),
            "last_agent_activity_at": _iso(max(filter(None, activity), default=None)),
        },
        "agents": _agents(history),
        "files": _output(task, root),
        "history": [
            Moment(at=entry.at, who=entry.who, what=entry.what, text=entry.text)
            for entry in history
            if not entry.repeat
        ],
    }
    if state in ("Done", "Cancelled"):
        run["state"] = "done"
        run["outcome"] = "completed" if state == "Done" else "cancelled"
    elif state == "Blocked" and stop:
        run["state"] = "halted"
    run["warnings"] += left_out(problems)
    return run


def _standing_stop(history: list[Entry]) -> Entry | None:
    """The boss's last stop or cancel, unless a resume came after it."""
    for entry in reversed(history):
        if entry.by == "boss" and entry.what in ("stopped", "cancelled", "resumed"):
            return None if entry.what == "resumed" else entry
    return None


def _progress_at(task: Fields, history: list[Entry]) -> float | None:
    signs = [entry.at for entry in history if entry.at and entry.is_progress]
    signs = signs or [entry.at for entry in history if entry.at and entry.what == "ordered"]
    if signs:
        return max(signs)
    # The scheduler's retries move `updatedAt`, so it is honest only where that never ran.
    return None if task.child("_scheduler").values else task.time("updatedAt")


def _warnings(task: Fields, stop: Entry | None, todos: list[Check], reports: int) -> list[Finding]:
    state = task.text("state")
    open_todos = sum(not todo["done"] for todo in todos)
    found = {}
    if task.child("_scheduler").values.get("stallSince"):
        found["scheduler_stall"] = msg(
            "Edict's scheduler calls this stalled; it does not count agents' reports."
        )
    if stop and state not in ("Blocked", "Cancelled"):
        found["boss_overridden"] = msg(
            "The boss {0} this task and never resumed it, yet it is {1}.",
            term(stop.what, "verb"),
            state or term("open"),
        )
    if state == "Done" and open_todos:
        found["done_with_open_todos"] = msg(
            "Done with {0} of {1} todos open.", open_todos, len(todos)
        )
    if reports >= PROGRESS_KEPT:
        found["tokens_truncated"] = msg(
            "Edict keeps only the last {0} reports, so the tokens may be short.", PROGRESS_KEPT
        )
    if state == "Blocked" and not stop:
        reason = task.text("block")
        reason = msg("no reason given") if reason in _FILLERS else reason
        found["blocked"] = msg("Blocked: {0}", reason)
    if state not in STATES:
        found["unknown_state"] = msg("{0} is not one of Edict's states.", repr(state[:80]))
    return findings(found)


def _facts(task: Fields, cost: float | None) -> dict[str, str]:
    confirmer = task.child("pending_confirm").text("confirm_by") or msg("an agent")
    target = _pending_target(task)
    facts = {
        "Now": task.text("now"),
        # `block` keeps its text after the task has moved on.
        "Reason": task.text("block") if task.text("state") in ("Blocked", "Cancelled") else "",
        "Awaiting": msg("{0} to confirm {1}", confirmer, target) if target else "",
        "Department": task.text("org"),
        "Due": task.text("eta"),
        "Criteria": task.text("ac"),
        "Output": task.text("output"),
        "Cost": "" if cost is None else msg("{0} (self-reported)", show_dollars(cost)),
        "Rejections": str(task.count("review_round") or ""),
        "Archived": msg("yes") if task.flag("archived") else "",
    }
    return {label: value for label, value in facts.items() if value not in _FILLERS}


def _pending_target(task: Fields) -> str:
    pending = task.text("state") == "PendingConfirm"
    return task.child("pending_confirm").text("target_state") if pending else ""


def _todo(todo: Fields) -> Check:
    status = todo.text("status")
    detail = msg("in progress") if status == "in-progress" else ""
    label = todo.text("title") or msg("untitled")
    return Check(label=label, done=_TODO_DONE.get(status), detail=detail)


def _agents(history: list[Entry]) -> list[ObservedAgent]:
    agents: dict[str, ObservedAgent] = {}
    for entry in history:
        if entry.by != "agent" or not entry.who or entry.repeat:
            continue
        tokens = agents[entry.who]["tokens"] if entry.who in agents else None
        agents[entry.who] = ObservedAgent(
            name=entry.who,
            role=DEPARTMENTS.get(entry.who, ""),
            last_at=entry.at,
            last_did=term(entry.what, "verb") + f" {entry.text}",
            tokens=tokens if entry.tokens is None else (tokens or 0) + entry.tokens,
        )
    return list(agents.values())


def _output(task: Fields, root: str) -> list[ObservedFile]:
    if not task.text("output"):
        return []
    path = os.path.relpath(os.path.join(root, task.text("output")), root)
    if path.startswith(os.pardir + os.sep) or not status_of(root, path):
        return []
    return [ObservedFile(path=path, label=msg("output"))]


def _total(amounts: list[float | None]) -> float | None:
    known = [amount for amount in amounts if amount is not None]
    return round(sum(known), 6) if known else None


def _iso(at: float | None) -> str | None:
    return None if at is None else datetime.fromtimestamp(at, UTC).isoformat()[:-6] + "Z"
