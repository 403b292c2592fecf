"""`replay RUN --policy FILE`: what another policy would have made of a past run."""

from collections.abc import Iterator
from typing import Any

from oversight.api.boss_commands.records.lookup import run_or_export
from oversight.core.commands import Result
from oversight.engine.context import Context
from oversight.i18n.formats import iso_time, show_budget, show_span
from oversight.store.config.policies import load_policy
from oversight.views.records.past_calls import PastCall
from oversight.views.records.what_if import Change, Limit, Trial, Unjudged, try_policy

_MOST_SHOWN = 50
_WOULD = {"ask": "held", "deny": "denied", "allow": "let through"}
_WAS = {**_WOULD, "unjudged": "never judged"}


def what_if(context: Context, run: str, policy: str) -> Result:
    rules = load_policy(context.path(policy))
    with run_or_export(context, run) as found:
        trial = try_policy(found, rules)
    heading = [f"{found.id} under {policy}", *([f"! {trial.damage}"] if trial.damage else [])]
    return Result(_as_json(found.id, trial), [*heading, *_calls(trial), *_limits(trial)])


def _as_json(run_id: str, trial: Trial) -> dict[str, Any]:
    calls, stalls = trial.calls, trial.stalls
    return {
        "run": run_id,
        "damage": trial.damage,
        "calls": None if calls is None else {k: calls[k] for k in ("same", "changed", "too_short")},
        "changed": [
            _call_json(past)
            | {"would": v.verdict, "reason": v.reason, "why": v.why, "by_policy": by}
            for past, v, by in trial.changes
        ],
        "too_short": [
            _call_json(past) | {"lacks": past.lacks, "guess": guess and guess.verdict}
            for past, guess in trial.too_short
        ],
        "limits": list(map(_limit_json, trial.limits)),
        "stalls": stalls and [{"time": iso_time(at), "seconds": int(s)} for at, s in stalls],
    }


def _call_json(past: PastCall) -> dict[str, Any]:
    was = None if past.was == "unjudged" else past.was
    about = {"seq": past.seq, "time": iso_time(past.at), "actor": past.actor}
    return {**about, "call": past.summary, "was": was}


def _limit_json(limit: Limit) -> dict[str, Any]:
    fields = limit._asdict()
    at = fields.pop("at")
    return {**fields, "time": None if at is None else iso_time(at)}


def _calls(trial: Trial) -> Iterator[str]:
    if (calls := trial.calls) is None:
        yield "No call can be tried: the tool that runs it keeps no record of calls that we read."
        return
    yield (
        f"{calls.total():,} call(s): {calls['changed']:,} would fare otherwise, {calls['same']:,} "
        f"the same, and {calls['too_short']:,} have too short a record to judge."
    )
    for would, words in _WOULD.items():
        changes = [_change(c) for c in trial.changes if c.verdict.verdict == would]
        yield from _grouped(f"Would be {words}", changes)
    yield from _grouped("Too short to judge", list(map(_too_short, trial.too_short)))


def _change(change: Change) -> tuple[PastCall, str]:
    past, verdict, by_policy = change
    why = f"{verdict.reason}: {verdict.why} " if verdict.reason else f"{verdict.why} "
    usual = "" if by_policy else "; today's settings say the same as this policy"
    return past, f"{'' if verdict.verdict == 'allow' else why}It was {_WAS[past.was]}{usual}."


def _too_short(unjudged: Unjudged) -> tuple[PastCall, str]:
    past, guess = unjudged
    hint = f" What there is of it would be {_WOULD[guess.verdict]}." if guess else ""
    return past, f"It was {_WAS[past.was]}, and {past.lacks}.{hint}"


def _grouped(title: str, calls: list[tuple[PastCall, str]]) -> Iterator[str]:
    """Calls that are alike are shown once."""
    alike: dict[tuple[str, str], list[PastCall]] = {}
    for past, remark in calls:
        alike.setdefault((past.summary, remark), []).append(past)
    if calls:
        yield from ("", f"{title} ({len(calls):,})")
    for (summary, remark), (first, *others) in list(alike.items())[:_MOST_SHOWN]:
        times = f"  (×{len(others) + 1:,})" if others else ""
        yield f"  {iso_time(first.at)}  {summary}{times}"
        yield f"      {remark}"
    if len(alike) > _MOST_SHOWN:
        yield f"  …and {len(alike) - _MOST_SHOWN:,} more, which --json lists."


def _limits(trial: Trial) -> Iterator[str]:
    if trial.limits or trial.stalls is not None:
        yield from ("", "Limits")
    for limit in trial.limits:
        name, spent = limit.name, limit.used
        when = f" at {iso_time(limit.at)}" if limit.at is not None else ""
        verdict = {True: f"would trip{when}", False: "would not trip", None: "cannot be judged"}
        total = "an unknown amount" if spent is None else show_budget(name, spent)
        own = "" if limit.own_limit is None else f", under {show_budget(name, limit.own_limit)}"
        about = f"{name} {show_budget(name, limit.limit)}"
        yield f"  {about}: {verdict[limit.trips]}. The run used {total}{own}."
    if (stalls := trial.stalls) is not None:
        longest = f", the longest for {show_span(max(s for _, s in stalls))}" if stalls else ""
        yield f"  It would have stalled {len(stalls):,} time(s){longest}."
