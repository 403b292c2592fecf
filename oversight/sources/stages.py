"""The stage strip of an observed run."""

from collections.abc import Collection, Iterable

from oversight.views.observed.observation import ObservedStage


def strip(stages: Iterable[str], current: str | None, done: Collection[str]) -> list[ObservedStage]:
    return [
        ObservedStage(
            id=stage,
            label=stage.capitalize(),
            status="current" if stage == current else "done" if stage in done else "pending",
        )
        for stage in stages
    ]
