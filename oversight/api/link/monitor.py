"""Folds one mirror into views, and adds what only the far side can know.

The link says what has changed, so nothing is polled. Nor is any path or process that a journal
names looked for here, which is why this is not the `Monitor` of a workspace on this machine.
"""

import threading
import time
from collections.abc import Iterable

from oversight.api.link.answers import sound_spend
from oversight.api.link.far_clock import FarClock
from oversight.api.link.mirror import Mirror, MirroredWorkspace
from oversight.api.link.protocol import Facts, News, RunFacts, Told
from oversight.core.clock import Stamp
from oversight.core.errors import OversightError
from oversight.core.progress import active_at, is_counting, stall_of
from oversight.core.state import ALL, State, blank_state
from oversight.engine.budget import Pause
from oversight.engine.run import Run
from oversight.i18n.message import msg
from oversight.runtimes import resume_command
from oversight.store.processes import seen_elsewhere
from oversight.store.signing.signers import Signers
from oversight.views.alarms import alarm, alarms_of
from oversight.views.budget import paused
from oversight.views.model import Alarm, RunView, Spend
from oversight.views.run_view import as_of, run_view

_SLICE_BYTES = 256 * 1024
_AGEING = 30.0  # seconds after which a run with no news has its rates and spans worked out again
_NO_FACTS = RunFacts(ended=[], alarms=[], pause="", is_unhooked=False, is_stalled=False)


class MirrorMonitor:
    """`take` and `wake` may be called from any thread, and the rest from one at a time."""

    def __init__(self, mirror: Mirror, clock: FarClock) -> None:
        self.mirror, self._clock = mirror, clock
        self.changed = threading.Condition()
        self.revision = 0  # of what the link has told
        self.known = {ALL, *mirror.run_ids()}
        self.views: dict[str, RunView] = {}
        self.alarms: list[Alarm] = []
        self.spend: Spend | None = None
        self.workspace = MirroredWorkspace(mirror, clock)
        self._facts = Facts(alarms=[], stall_after=0, spend=None)
        self._run_facts: dict[str, RunFacts] = {}
        self._due = set(self.known)
        self._runs: dict[str, Run] = {}  # those that are not done
        self._basis: object = None
        self._aged_at = time.monotonic()

    @property
    def unread(self) -> int:
        return len(self._due)

    @property
    def stall_after(self) -> float:
        """The far side's setting, once it has told it."""
        return self._facts["stall_after"] or float("inf")

    def take(self, news: News) -> None:
        """Its lines are in the mirror already."""
        runs = {run_id: facts for run_id, facts in news.get("runs", {}).items() if run_id != ALL}
        for run_id, facts in runs.items():
            self.mirror.set_listed(run_id, facts is not None)
            if facts and facts["ended"] != self._facts_of(run_id)["ended"]:
                self.mirror.keep_ended(run_id, facts["ended"])
            self._run_facts[run_id] = facts or _NO_FACTS
        named = {*runs, *(lines["run"] for lines in news["lines"])}
        if "facts" in news:
            is_alike = news["facts"]["stall_after"] == self._facts["stall_after"]
            self._facts, self.spend = news["facts"], sound_spend(news["facts"]["spend"])
            named |= {ALL} if is_alike else self.known
        self.known |= named
        self.wake(named)

    def _facts_of(self, run_id: str) -> RunFacts:
        """Until the link tells, a run that was last heard as dead must not pass for running."""
        return self._run_facts.get(run_id) or _NO_FACTS | {"ended": self.mirror.ended(run_id)}

    def wake(self, run_ids: Iterable[str] = ()) -> None:
        with self.changed:
            self._due.update(run_ids)
            self.revision += 1
            self.changed.notify_all()

    def refresh(self, *, is_live: bool, seconds: float) -> bool:
        """Fold what is due, for about so long. Say whether anything was."""
        began, digest = time.monotonic(), Signers().digest
        if digest != self.workspace.signers.digest:
            self.workspace, self._runs = MirroredWorkspace(self.mirror, self._clock), {}
        basis = digest, is_live, self._clock.revision
        with self.changed:
            if basis != self._basis:
                self._due |= self.known
            elif is_live and began - self._aged_at > _AGEING:
                self._due.update(run.id for run in self.views.values() if _ages(run))
                self._aged_at = began
            due, self._due, self._basis = sorted(self._due, reverse=True), set(), basis
        is_news = bool(due)
        while due:
            run_id = due.pop()  # the workspace's own journal first
            if not self._read(run_id, is_live):
                due.insert(len(due) if run_id == ALL else 0, run_id)
            if time.monotonic() - began > seconds:
                break
        with self.changed:
            self._due.update(due)
        return is_news

    def _read(self, run_id: str, is_live: bool) -> bool:
        """Say whether it has been read to its end."""
        if not self.mirror.is_listed(run_id):
            self.views.pop(run_id, None)
            self._runs.pop(run_id, None)
            return True
        workspace = self.workspace
        run = workspace.own if run_id == ALL else self._runs.get(run_id) or workspace.open(run_id)
        try:
            run.ledger.catch_up(_SLICE_BYTES)
            if run_id == ALL:
                self.alarms = self._own_alarms(run)
            else:
                self._runs[run_id] = run
                if not run.ledger.unread:
                    self.views[run_id] = self.view_of(run, is_live=is_live)
                    if self.views[run_id].state == "done":
                        del self._runs[run_id]
        except Exception as error:  # its lines may be made to trip any rule or view
            self._fail(run_id, error)
            return True
        return not run.ledger.unread

    def _fail(self, run_id: str, error: Exception) -> None:
        cause = error if isinstance(error, OversightError) else repr(error)[:200]
        failure = alarm(run_id, "unreadable", msg("What is shown is out of date. {0}", cause))
        if run_id == ALL:
            self.alarms, self.workspace.own = [failure], self.workspace.open(ALL)
        else:
            self._runs.pop(run_id, None)
            blank = blank_state(run_id), blank_state(ALL)
            self.views[run_id] = run_view(*blank, (0, ""), (failure,), self._clock())

    def _own_alarms(self, own: Run) -> list[Alarm]:
        found = [
            each._replace(message=msg("The workspace's own journal: {0}", each.message))
            for each in self._alarms_of(own)
        ]
        return [*found, *_told(ALL, self._facts["alarms"], found)]

    def _alarms_of(self, run: Run) -> tuple[Alarm, ...]:
        found = alarms_of(run.ledger.state, {}, run.ledger.cursor["newer"])
        if before := self.mirror.before_rewriting(run.id):
            message = msg("Its machine has rewritten the journal. The earlier one is {0}", before)
            found += (alarm(run.id, "tampering", message),)
        return found

    def view_of(self, run: Run, *, is_live: bool = False) -> RunView:
        """Unless it `is_live`, as of its last event."""
        state, cursor = run.ledger.state, run.ledger.cursor
        facts = self._facts_of(run.id)
        now = self._clock() if is_live else Stamp(state["at"], state["awake"])
        own = self.workspace.own.ledger.state
        with seen_elsewhere(facts["ended"]):
            view = run_view(state, own, (cursor["seq"], cursor["hash"]), self._alarms_of(run), now)
            if view.state != "done" or state["exited"]:
                view = self._as_of(view, state, now, is_live=is_live and not cursor["newer"])
        if facts["pause"]:
            view = paused(view, Pause(facts["pause"], None, "workspace"), ())
        if facts["is_unhooked"] and view.reach == "enforced":
            view = view._replace(reach="cooperative")
        alarms = (*view.alarms, *_told(run.id, facts["alarms"], view.alarms))
        return self._clock.run_here(view._replace(alarms=alarms))

    def _as_of(self, view: RunView, state: State, now: Stamp, *, is_live: bool) -> RunView:
        stall = None
        if is_live and state["awake"] != state["at"]:  # which an import has
            # The far side has just told of a stall, and our reckoning of its clock may lag.
            lag = 2 if self._run_facts.get(view.id, _NO_FACTS)["is_stalled"] else 0
            stall = stall_of(state, Stamp(now.at + lag, now.awake + lag), self.stall_after)
        view = as_of(view, state, stall, now, resume_command, self.mirror.root)
        if is_live and is_counting(state):
            return view._replace(timed_at=now.awake - active_at(state, now) % 1)
        return view


def _ages(run: RunView) -> bool:
    """Whether it shows a rate or a span that moves without any event."""
    is_burning = run.state != "done" and any(any(gauge.burn) for gauge in run.gauges)
    return is_burning or run.quiet_for is not None


def _told(owner: str, alarms: Iterable[Told], ours: Iterable[Alarm]) -> list[Alarm]:
    """The far side can add to what home has found, and take nothing away."""
    kinds = {each.kind for each in ours}
    return [alarm(owner, kind, message, key) for kind, message, key in alarms if kind not in kinds]
