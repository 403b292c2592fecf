"""Tries another policy on a past run. Nothing is run, and nothing is written."""

import os
from collections import Counter
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from oversight.core.budgets import used
from oversight.core.clock import Stamp
from oversight.core.events import Data, Event, is_amount, stamp_of
from oversight.core.fold import RunFold
from oversight.core.mechanism import Dependencies
from oversight.core.progress import active_at, stall_of
from oversight.core.state import State
from oversight.core.usage import is_fully_priced
from oversight.engine.hook.calls import setting_for
from oversight.guard.call import Call, Setting, Verdict
from oversight.guard.judge import judge
from oversight.store.config.policies import Policy
from oversight.views.lookup import Found
from oversight.views.records.past_calls import PastCall, past_calls

_MOST_REMEMBERED = 20_000


class Change(NamedTuple):
    past: PastCall
    verdict: Verdict
    by_policy: bool  # False if today's settings would say the same


class Unjudged(NamedTuple):
    past: PastCall
    guess: Verdict | None  # on what there is of it


class Limit(NamedTuple):
    name: str
    limit: float
    own_limit: float | None  # the one that the run began with
    used: float | None
    trips: bool | None  # None: unknown
    seq: int | None
    at: float | None


class Trial(NamedTuple):
    calls: Counter[str] | None  # "same", "changed" and "too_short"; None if no calls are recorded
    changes: list[Change]
    too_short: list[Unjudged]
    limits: list[Limit]
    stalls: list[tuple[float, float]] | None  # when each began, and its length; None if not tried
    damage: str | None


def try_policy(found: Found, policy: Policy) -> Trial:
    if found.observed:
        return Trial(
            None, [], [], list(_observed_limits(found, policy.limits)), None, found.damage()
        )
    state = found.ledger.state
    limits = (policy.session_limits if state["id"] in state["sessions"] else {}) | policy.limits
    meter = _LimitTracker(found.id, found.workspace.deps, limits, policy.stall_after)
    found = found.refolded(meter)
    state = found.state()
    meter.conclude(state, found.workspace.clock())
    stalls = list(meter.stalls.values()) if policy.stall_after else None
    trial = Trial(Counter(), [], [], meter.results, stalls, found.damage(state))
    _try_calls(found, policy, trial)
    return trial


def _try_calls(found: Found, policy: Policy, trial: Trial) -> None:
    assert trial.calls is not None
    today = setting_for(found.workspace.root)
    if found.export:
        today = _at_origin(today, found.export.manifest["root"], found.export.manifest["home"])
    then, now = _Judge(today._replace(rules=policy.guard)), _Judge(today)
    events = (event for event, counts in found.ledger.events_forward() if counts)
    for past in past_calls(found.id, today.root, events):
        verdict = past.call and then.verdict(past.call, past)
        if verdict is None or (past.lacks and not then.decides_by_name(past)):
            outcome = "too_short"
            trial.too_short.append(Unjudged(past, verdict))
        elif verdict.verdict == past.was.replace("unjudged", "allow"):
            outcome = "same"
        else:
            assert past.call is not None
            outcome, usual = "changed", now.verdict(past.call, past)
            trial.changes.append(Change(past, verdict, usual.verdict != verdict.verdict))
        trial.calls[outcome] += 1
    trial.changes.sort(key=lambda change: change.past.seq)


def _at_origin(setting: Setting, root: str, home: str) -> Setting:
    root, home = (os.path.normpath(os.path.join("/", path)) for path in (root, home))
    config, state = (f"{home}/{folder}/oversight" for folder in (".config", ".local/state"))
    return setting._replace(root=root, home=home, config_folder=config, state_folder=state)


class _Judge:
    def __init__(self, setting: Setting) -> None:
        self._setting = setting
        self._known: dict[object, Verdict] = {}  # agents repeat themselves
        self._projects: dict[str, str] = {}

    def verdict(self, call: Call, past: PastCall) -> Verdict:
        setting = self._setting._replace(root=self._root_of(call, past))
        if past.was_spared:
            return judge(call, setting._replace(loses_nothing=lambda _: True))
        if call.input:
            return judge(call, setting)
        key = call._replace(input=None), setting.root  # type: ignore[arg-type]
        if key not in self._known:
            if len(self._known) >= _MOST_REMEMBERED:
                self._known.clear()
            self._known[key] = judge(call, setting)
        return self._known[key]

    def _root_of(self, call: Call, past: PastCall) -> str:
        """A transcript may be of another project, which is taken to be where its calls began."""
        root = self._setting.root
        if past.was != "unjudged":
            return root
        is_ours = f"{call.cwd}/".startswith(f"{root}/")
        return self._projects.setdefault(
            past.actor.partition("/")[0], root if is_ours else call.cwd
        )

    def decides_by_name(self, past: PastCall) -> bool:
        """A rule that names a tool settles it, whatever its arguments were."""
        if past.call is None or past.call.kind == "shell":
            return False
        lists = ("allow", "external", "irreversible", "privacy", "deny")
        rules = (rule for key in lists for rule in self._setting.rules.get(key, ()))
        return any(fnmatchcase(past.call.tool.lower(), rule.lower()) for rule in rules)


class _LimitTracker(RunFold):
    """The ordinary fold, which also notes when other limits would first have been passed."""

    def __init__(
        self, run_id: str, deps: Dependencies, limits: dict[str, float], stall_after: float | None
    ) -> None:
        super().__init__(run_id, deps)
        self._limits, self._stall_after = limits, stall_after
        self._passed: dict[str, tuple[int | None, float]] = {}
        self.stalls: dict[int, tuple[float, float]] = {}
        self.results: list[Limit] = []

    def apply(self, state: State, event: Event) -> None:
        self._advance(state, stamp_of(event), event["seq"])
        data = event["data"]
        parts: list[tuple[Data, Any]] = [(data, None)]
        if event["kind"] == "usage" and "responses" in data:  # an import joins several
            parts = [(data | {"entries": [e]}, e.get("at")) for e in data["entries"]] or parts
        for part, at in parts:
            super().apply(state, {**event, "data": part})
            when = min(at, event["at"]) if at and is_amount(at) else event["at"]
            for name, limit in self._limits.items():
                if state["counters"].get(name, 0) > limit:
                    self._passed.setdefault(name, (event["seq"], when))

    def _advance(self, state: State, now: Stamp, seq: int | None) -> None:
        limit = self._limits.get("seconds")
        if limit is not None and int(active_at(state, now)) > limit:
            self._passed.setdefault("seconds", (seq, state["at"] + limit - state["active"]))
        if self._stall_after and (stall := stall_of(state, now, self._stall_after)):
            self.stalls[stall.since_seq] = now.at - stall.quiet_for, stall.quiet_for

    def conclude(self, state: State, now: Stamp) -> None:
        self._advance(state, now, None)
        for name, limit in self._limits.items():
            spent, passed = used(state, name, now), self._passed.get(name)
            is_known = spent is not None and (name != "usd" or is_fully_priced(state))
            trips = True if passed else False if is_known else None
            own, when = state["first_limits"].get(name), passed or (None, None)
            self.results.append(Limit(name, limit, own, spent if is_known else None, trips, *when))


def _observed_limits(found: Found, limits: dict[str, float]) -> Iterator[Limit]:
    """By the other tool's own figures. The moment is known only for tokens, from their history."""
    assert found.observed is not None
    seen = found.observed.observation
    for name, limit in limits.items():
        budget: Any = seen["budgets"].get(name, {})
        spent = budget.get("used")
        trips = None if spent is None else spent > limit
        at = _passed_at(seen["burn"], spent, limit) if trips and name == "tokens" else None
        yield Limit(name, limit, budget.get("limit"), spent, trips, None, at)


def _passed_at(burn: list[tuple[float, float]], total: float, limit: float) -> float | None:
    """Counted back from the total, since a source may keep only the latest of the history."""
    for at, tokens in reversed(burn):
        if (total := total - tokens) <= limit:
            return at
    return None
