"""Spares whoever announces things from wording thousands of them again for every view."""

from oversight.views.model import DeskView, RunView


class NewsCheck:
    def __init__(self) -> None:
        self._runs: tuple[RunView, ...] | None = None
        self._of_runs: object = None
        self._of_desk: object = None

    def has_news(self, view: DeskView) -> bool:
        """Whether it differs from the last view in more than its clocks, figures and activity."""
        before = self._of_desk, self._of_runs
        homes = [(part.name, part.root, part.machine) for part in view.parts]
        stale = [machine.name for machine in view.stale_machines]
        self._of_desk = view.name, view.root, view.alarms, view.loading, view.is_past, homes, stale
        if view.runs is not self._runs:
            self._runs, self._of_runs = view.runs, [*map(_standing, view.runs)]
        return (self._of_desk, self._of_runs) != before


def _standing(run: RunView) -> object:
    where = run.state, run.condition, run.outcome, run.stage, run.hold_note, run.stale
    return run.key, run.task, run.title, where, run.requests, run.alarms, run.turns
