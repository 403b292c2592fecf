"""What a launched team may write, and how many sessions its run takes."""

from oversight.core.pipeline import Pipeline, find_stage
from oversight.core.pipeline_table import parse_pipeline
from oversight.engine.features import MECHANISMS
from oversight.engine.opening import Opening
from oversight.features.ministries.rules.acceptance import work_stage
from oversight.features.ministries.rules.boundary import only_judges


def plan(opening: Opening) -> None:
    """No role is let run a program: that is for the boss to allow."""
    pipeline = parse_pipeline(opening.table, MECHANISMS)
    for role, allowance in opening.allowances.items():
        if only_judges(pipeline, role):
            allowance.writes = []
    opening.sessions += _further_sessions(pipeline)


def _further_sessions(pipeline: Pipeline) -> list[str]:
    """Besides one for each signature."""
    tables = pipeline["mechanisms"]
    packets, records = tables.get("packets"), tables.get("records", {}).get("records", {})
    acks: list[str] = packets["to"] if packets else []
    sessions = acks + [r["by"] for r in records.values() if r["by"] and not r["with_step"]]
    if pipeline["stages"] and any(
        "case" in criterion["needs"] for criterion in tables.get("acceptance", ())
    ):
        sessions += work_stage(pipeline)["by"][:1]
        sessions += (tables["failure_loop"][part] for part in ("judge", "reviewer", "confirmer"))
        if packets and "rollback" in tables:
            sessions += [*find_stage(pipeline, packets["stage"])["by"], *acks]
    return sessions
