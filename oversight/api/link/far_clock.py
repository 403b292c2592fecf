"""The far side's clocks as home reckons them, and its times moved to home's."""

from typing import TypeVar

from oversight.core.clock import Stamp
from oversight.engine.workspace import system_clock
from oversight.views.model import GrantView, RequestView, RunView

_Time = TypeVar("_Time", float, float | None)

_SLACK = 2.0  # seconds, which the way here may account for


class FarClock:
    """Its journals are stamped by its clocks, so its runs are timed by them."""

    home = staticmethod(system_clock)

    def __init__(self) -> None:
        self.skew = self._awake_skew = 0.0
        self.revision = 0  # until it is heard, 0

    def __call__(self) -> Stamp:
        now = self.home()
        return Stamp(max(0.0, now.at + self.skew), max(0.0, now.awake + self._awake_skew))

    def set(self, told: tuple[float, float]) -> bool:
        """Say whether that is a change, beyond the network's delay."""
        now = self.home()
        skew, awake_skew = told[0] - now.at, told[1] - now.awake
        drift = max(abs(skew - self.skew), abs(awake_skew - self._awake_skew))
        if self.revision and drift < _SLACK:
            return False
        self.skew, self._awake_skew = round(skew) if abs(skew) >= _SLACK else 0.0, awake_skew
        self.revision += 1
        return True

    def here(self, at: _Time) -> _Time:
        return at and max(0.0, at - self.skew)

    def grant_here(self, grant: GrantView) -> GrantView:
        return grant._replace(until=self.here(grant.until))

    def _request_here(self, request: RequestView) -> RequestView:
        prompt = request.prompt and request.prompt._replace(until=self.here(request.prompt.until))
        return request._replace(asked_at=self.here(request.asked_at), prompt=prompt)

    def run_here(self, run: RunView) -> RunView:
        if run.timed_at is not None:
            run = run._replace(timed_at=run.timed_at - self._awake_skew)
        if not self.skew:
            return run
        return run._replace(
            started_at=self.here(run.started_at),
            ended_at=self.here(run.ended_at),
            requests=tuple(map(self._request_here, run.requests)),
            prompts=tuple(map(self._request_here, run.prompts)),
            grants=tuple(map(self.grant_here, run.grants)),
            turns=tuple(each._replace(at=self.here(each.at)) for each in run.turns),
            decisions=tuple(each._replace(at=self.here(each.at)) for each in run.decisions),
            agents=tuple(each._replace(last_at=self.here(each.last_at)) for each in run.agents),
        )
