"""`replay RUN --policy FILE`: what another policy would have made of a past run."""

from collections.abc import Iterator
from typing import Any

from oversight.api.boss_commands.records.lookup import on_this_machine, run_or_export
from oversight.core.commands import Result
from oversight.engine.context import Context
from oversight.i18n.formats import iso_time, show_budget, show_span
from oversight.i18n.message import join, msg, term
from oversight.store.config.policies import load_policy
from oversight.views.records.past_calls import PastCall
from oversight.views.records.what_if import Change, Limit, Trial, Unjudged, try_policy

_MOST_SHOWN = 50
_WOULD = {
    "ask": msg("held", context="verdict"),
    "deny": msg("denied", context="verdict"),
    "allow": msg("let through"),
}
_WAS = {**_WOULD, "unjudged": msg("never judged")}


def what_if(context: Context, run: str, policy: str) -> Result:
    rules = load_policy(context.path(policy))
    with run_or_export(context, on_this_machine(context, run)) as found:
        trial = try_policy(found, rules)
    heading = [msg("{0} under {1}", found.id, policy)]
    heading += ["! " + trial.damage] if trial.damage else []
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
        yield msg(
            "No call can be tried: the tool that runs it keeps no record of calls that we read."
        )
        return
    yield msg(
        "{0} call(s): {1} would fare otherwise, {2} the same, and {3} have too short a record "
        "to judge.",
        f"{calls.total():,}",
        f"{calls['changed']:,}",
        f"{calls['same']:,}",
        f"{calls['too_short']:,}",
    )
    for would, words in _WOULD.items():
        changes = [_change(c) for c in trial.changes if c.verdict.verdict == would]
        yield from _grouped(msg("Would be {0}", words), changes)
    yield from _grouped(msg("Too short to judge"), list(map(_too_short, trial.too_short)))


def _change(change: Change) -> tuple[PastCall, str]:
    past, verdict, by_policy = change
    why = msg("{0}: {1}", term(verdict.reason), verdict.why) if verdict.reason else verdict.why
    was = msg("It was {0}.", _WAS[past.was])
    if not by_policy:
        was = msg("It was {0}; today's settings say the same as this policy.", _WAS[past.was])
    return past, was if verdict.verdict == "allow" else join(" ", (why, was))


def _too_short(unjudged: Unjudged) -> tuple[PastCall, str]:
    past, guess = unjudged
    hint = [msg("What there is of it would be {0}.", _WOULD[guess.verdict])] if guess else []
    return past, join(" ", (msg("It was {0}, and {1}.", _WAS[past.was], past.lacks), *hint))


def _grouped(title: str, calls: list[tuple[PastCall, str]]) -> Iterator[str]:
    """Calls that are alike are shown once."""
    alike: dict[tuple[str, str], list[PastCall]] = {}
    for past, remark in calls:
        alike.setdefault((past.summary, remark), []).append(past)
    if calls:
        yield from ("", msg("{0} ({1})", title, f"{len(calls):,}"))
    for (summary, remark), (first, *others) in list(alike.items())[:_MOST_SHOWN]:
        times = f"  (×{len(others) + 1:,})" if others else ""
        yield f"  {iso_time(first.at)}  " + summary + times
        yield "      " + remark
    if len(alike) > _MOST_SHOWN:
        yield msg("  …and {0} more, which --json lists.", f"{len(alike) - _MOST_SHOWN:,}")


def _limits(trial: Trial) -> Iterator[str]:
    if trial.limits or trial.stalls is not None:
        yield from ("", msg("Limits"))
    for limit in trial.limits:
        name, spent = limit.name, limit.used
        if limit.trips is None:
            verdict = msg("cannot be judged")
        elif limit.trips and limit.at is not None:
            verdict = msg("would trip at {0}", iso_time(limit.at))
        else:
            verdict = msg("would trip") if limit.trips else msg("would not trip")
        used = msg("an unknown amount") if spent is None else show_budget(name, spent)
        if limit.own_limit is not None:
            used = msg("{0}, under {1}", used, show_budget(name, limit.own_limit))
        about = join(" ", (term(name), show_budget(name, limit.limit)))
        yield msg("  {0}: {1}. The run used {2}.", about, verdict, used)
    if (stalls := trial.stalls) is not None:
        often = msg("{0} time(s)", f"{len(stalls):,}")
        if stalls:
            often = msg("{0}, the longest for {1}", often, show_span(max(s for _, s in stalls)))
        yield msg("  It would have stalled {0}.", often)
