"""Decides when the terminal's bell rings."""

from oversight.workspace.views import DeskView


class Bell:
    """Rings once for each new request or alarm, and again when a snooze runs out."""

    def __init__(self, view: DeskView) -> None:
        self._heard = _calls(view)

    def is_due(self, view: DeskView) -> bool:
        before, self._heard = self._heard, _calls(view)
        return not self._heard <= before


def _calls(view: DeskView) -> set[tuple[str, str, str]]:
    calls = {("alarm", "", alarm.key) for alarm in view.alarms if not alarm.snoozed}
    for run in view.runs:
        for request in run.requests:
            calls.add(("request", run.key, request.id))
        for alarm in run.alarms:
            if not alarm.snoozed:
                calls.add(("alarm", run.key, alarm.key))
    return calls
