"""Parts of an observed run that every source builds alike."""

from collections.abc import Collection, Iterable

from oversight.views.observed.observation import Finding, Observation, ObservedStage

_CAUSES = ("unreadable", "chain_broken", "events_removed", "file_missing")


def as_last_seen(run: Observation, finding: Finding) -> Observation:
    """The earlier observation and its memory, with an alarm that says why it is not current."""
    others = [warning for warning in run["warnings"] if warning["kind"] not in _CAUSES]
    return {**run, "warnings": [finding, *others], "working": None}


def strip(stages: Iterable[str], current: str | None, done: Collection[str]) -> list[ObservedStage]:
    return [
        ObservedStage(
            id=stage,
            label=label_of(stage),
            status="current" if stage == current else "done" if stage in done else "pending",
        )
        for stage in stages
    ]


def label_of(stage: str) -> str:
    return stage.rpartition("-")[2].capitalize()
