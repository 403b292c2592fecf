"""What a whole journal tells and its last state does not: the state keeps only what is recent."""

from collections import Counter, defaultdict

from oversight.core.clock import Stamp
from oversight.core.events import Event, stamp_of
from oversight.core.fold import RunFold
from oversight.core.grants import find_grant
from oversight.core.holds import holds_of
from oversight.core.mechanism import Dependencies
from oversight.core.progress import active_at, stall_of
from oversight.core.stages import current_stage
from oversight.core.state import Decision, Grant, Request, State
from oversight.views.alarms import alarms_of, stall_alarm
from oversight.views.model import TimelineRow
from oversight.views.timeline import timeline_row

# No mechanism's alarm begins with one of these, and they are nearly all of a journal.
_ROUTINE = frozenset({"call", "result", "usage", "agent", "note", "spend", "prompt", "changed"})


class RunSummary(RunFold):
    """The ordinary fold, which takes notes. Call `conclude` with the state that it ends in."""

    def __init__(self, run_id: str, deps: Dependencies, stall_after: float) -> None:
        super().__init__(run_id, deps)
        self._stall_after = stall_after
        # The state's own records, which the rules go on changing in place.
        self.requests: dict[str, Request] = {}
        self.decisions: list[Decision] = []
        self.held: dict[str, float] = defaultdict(float)  # seconds on the wall clock, by hold
        self.stage_seconds: dict[str, float] = defaultdict(float)
        self.stage_done_at: dict[str, float] = {}
        self.setbacks: list[TimelineRow] = []
        self.alarms: list[tuple[float, str, str]] = []  # when, kind and message
        self.kinds: Counter[str] = Counter()
        self.refusals: Counter[str] = Counter()  # by rule
        self.ended_at: float | None = None
        self.ran_anyway: list[str] = []  # the calls that ran though they were denied
        self.granted: list[tuple[float, str, Grant]] = []  # the calls under the project's grants
        self._raised: set[tuple[str, str]] = set()
        self._stalls: dict[int, int] = {}  # each one's place among the alarms

    def apply(self, state: State, event: Event) -> None:
        kind, stage = event["kind"], current_stage(state)
        self._advance(state, stamp_of(event))
        if state["outcome"] and "halted" in holds_of(state):  # a halt outlasts its session's exit
            self.held["halted"] += max(0.0, event["at"] - state["at"])
        before = state["stage"], state["locks"], state["rewinds"]
        outcome, problems = state["outcome"], state["problems"][-1:]
        if kind == "result" and event["data"]["id"] in state["denials"]:
            self.ran_anyway.append(event["data"]["summary"])
        super().apply(state, event)
        self.kinds[kind] += 1
        if kind in ("refused", "blocked") and event["data"].get("rule"):
            self.refusals[str(event["data"]["rule"])] += 1
        if kind in ("decision", "all", "adopted"):
            self.decisions.append(state["decisions"][-1])
        if kind == "call" and (grant := event["data"]["grant"]) and "." not in grant:
            self.granted.append((event["at"], event["data"]["summary"], find_grant(state, grant)))
        if stage and state["stage"] > before[0]:
            self.stage_done_at[stage["id"]] = event["at"]
        if (state["locks"], state["rewinds"]) != before[1:]:
            row = timeline_row(event, True, state["pipeline"]["name"])
            # Beginning a stage afresh, as each verification does, is no return.
            if state["stage"] < before[0] or state["locks"] != before[1] or row.tone == "bad":
                self.setbacks.append(row._replace(text=state["lock"] or row.text))
        if state["outcome"] != outcome:
            self.ended_at = event["at"] if state["outcome"] else None
        if kind not in _ROUTINE or state["problems"][-1:] != problems:
            self._collect(state, event["at"])

    def ignored(self, state: State, why: str) -> None:
        super().ignored(state, why)
        self._collect(state, state["at"])

    def conclude(self, state: State, now: Stamp) -> None:
        """Pending events are folded into a copy, whose records are the later ones."""
        self._advance(state, now)
        self._collect(state, state["at"])
        if recent := state["decisions"]:
            self.decisions[-len(recent) :] = recent

    def _advance(self, state: State, now: Stamp) -> None:
        if state["started_at"] is None or state["outcome"]:
            return
        for hold in holds_of(state):
            self.held[hold] += max(0.0, now.at - state["at"])
        if stage := current_stage(state):
            spent = active_at(state, now) - state["active"]
            self.stage_seconds[stage["id"]] += spent
        if stall := stall_of(state, now, self._stall_after):
            message = stall_alarm("", stall.who, stall.quiet_for, 0).message
            index = self._stalls.setdefault(stall.since_seq, len(self.alarms))
            self.alarms[index : index + 1] = [(now.at - stall.quiet_for, "stall", message)]

    def _collect(self, state: State, at: float) -> None:
        self.requests |= {request["id"]: request for request in state["requests"]}
        self.requests |= {
            r["id"]: r for r in state["prompts"] if r["status"] in ("spent", "denied")
        }
        # Problems one by one, since the alarm that sums them up names only the first.
        raised = [(problem["kind"], problem["message"]) for problem in state["problems"]]
        kinds = {kind for kind, _ in raised}
        raised += ((a.kind, a.message) for a in alarms_of(state, {}, False) if a.kind not in kinds)
        self.alarms += ((at, *alarm) for alarm in raised if alarm not in self._raised)
        self._raised = set(raised)
