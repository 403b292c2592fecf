"""What has changed since the boss last looked. The last look is kept in the user's own folder."""

import os
from typing import NamedTuple

from oversight.store.folders import place_folder
from oversight.store.journals.checkpoints import load_checkpoint, save_checkpoint
from oversight.views.model import DeskView, RunView

_BASIS = "look-1"


class Standing(NamedTuple):
    state: str  # or the outcome, once it is done
    stage: str | None
    progress: int  # events, for one of our own runs
    tokens: float | None
    usd: float | None
    requests: list[str]
    alarms: list[str]


class Look(NamedTuple):
    at: float
    runs: dict[str, Standing]


class Change(NamedTuple):
    """Tokens and cost are what was added. None is unknown."""

    run: RunView
    before: Standing | None  # None: it began meanwhile
    has_changed_state: bool
    tokens: float | None
    usd: float | None
    requests: int  # open ones that are new
    alarms: int


class Absence(NamedTuple):
    since: float
    changes: list[Change]  # in the desk's order, which is by need


def used(run: RunView, gauge: str) -> float | None:
    return next((g.used for g in run.gauges if g.name == gauge), None)


def _standing(run: RunView) -> Standing:
    spends = run.pipeline != "budget"  # whose gauge repeats what the others spent
    return Standing(
        (run.state == "done" and run.outcome) or run.state,
        run.stage,
        run.position[0] if run.source == "native" else 0,
        used(run, "tokens") if spends else None,
        used(run, "usd") if spends else None,
        [request.id for request in run.requests],
        [alarm.key for alarm in run.alarms],
    )


def look_at(view: DeskView) -> Look:
    return Look(view.now, {run.key: _standing(run) for run in view.runs})


def absence(look: Look, view: DeskView) -> Absence:
    changes = []
    for run in view.runs:
        before, now = look.runs.get(run.key), _standing(run)
        # An import, or a run back from the archive, is new to the desk but did not just happen.
        is_old = before is None and (run.ended_at or view.now) < look.at
        if now != before and not is_old:
            earlier = before or Standing("", None, 0, 0, 0, [], [])
            change = Change(
                run,
                before,
                now.state != earlier.state,
                _added(earlier.tokens, now.tokens),
                _added(earlier.usd, now.usd),
                len({*now.requests} - {*earlier.requests}),
                len({*now.alarms} - {*earlier.alarms}),
            )
            changes.append(change)
    return Absence(look.at, changes)


def _added(before: float | None, now: float | None) -> float | None:
    return None if now is None else max(0, now - (before or 0))


def _path(place: str) -> str:
    return os.path.join(place_folder(place), "looked")


def load_look(place: str) -> Look | None:
    saved = load_checkpoint(_path(place), _BASIS)
    return Look(saved[0], {key: Standing(*run) for key, run in saved[1].items()}) if saved else None


def save_look(place: str, look: Look) -> None:
    save_checkpoint(_path(place), _BASIS, look)
