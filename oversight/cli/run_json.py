"""A run in `status --json`. These keys are public: add to them, and never change one."""

from collections.abc import Iterable
from typing import Any

from oversight.core.clock import iso_time
from oversight.workspace.views import Alarm, Gauge, RunView


def _time(at: float | None) -> str | None:
    return None if at is None else iso_time(at)


def budgets_json(gauges: Iterable[Gauge]) -> dict[str, Any]:
    return {gauge.name: {"used": gauge.used, "limit": gauge.limit} for gauge in gauges}


def alarms_json(alarms: Iterable[Alarm]) -> list[dict[str, Any]]:
    return [{"kind": a.kind, "message": a.message, "snoozed": a.snoozed} for a in alarms]


def run_json(run: RunView) -> dict[str, Any]:
    return {
        "id": run.id,
        "title": run.title,
        "pipeline": run.pipeline,
        "source": run.source,
        "reach": run.reach,
        "inferred": run.inferred,
        "parent": run.parent,
        "state": run.state,
        "holds": run.holds,
        "hold_note": run.hold_note or None,
        "outcome": run.outcome,
        "source_state": run.source_state,
        "stage": run.stage,
        "stages": [{"id": stage.id, "status": stage.status} for stage in run.stages],
        "started_at": _time(run.started_at),
        "budgets": budgets_json(run.gauges),
        "gauges": {
            g.name: {"level": g.level, "basis": g.basis, "full_in": g.full_in} for g in run.gauges
        },
        "checklists": run.checklists,
        "requests": [
            {
                "id": request.id,
                "reason": request.reason,
                "summary": request.summary,
                "effect": request.effect,
                "asker": request.who or None,
                "asked_at": _time(request.asked_at),
            }
            for request in run.requests
        ],
        "alarms": alarms_json(run.alarms),
        "decisions": [
            {
                "number": decision.number,
                "verb": decision.verb,
                "time": _time(decision.at),
                "signer": decision.signer,
                "status": decision.status,
                "obeyed_by": decision.obeyed_by,
            }
            for decision in run.decisions
        ],
        "agents": [
            {"name": a.name, "roles": a.roles, "attested": a.attested, "tokens": a.tokens}
            for a in run.agents
        ],
        "evidence": [{"path": e.path, "for": e.label, "sha256": e.digest} for e in run.evidence],
        "details": run.details or {},
    }
