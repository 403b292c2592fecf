"""Makes one view out of those of several workspaces, and finds each one's own again."""

import os
import threading
import time
from collections.abc import Sequence

from oversight.core.budgets import USERS_BUDGET
from oversight.i18n.message import msg, plural
from oversight.store.folders import place_of
from oversight.store.signing import keys
from oversight.views.budget import is_shared, merged_spend
from oversight.views.connections import connections
from oversight.views.live.monitor import by_need
from oversight.views.model import Alarm, DeskView, Loading, Part, RunView


def key_in(name: str, key: str) -> str:
    """Two workspaces may well use the same ids."""
    return f"{name}\0{key}"


def workspace_in(key: str) -> str:
    return key.partition("\0")[0] if "\0" in key else ""


def labelled(run: RunView, name: str) -> RunView:
    return run._replace(
        key=key_in(name, run.key),
        workspace=name,
        requests=tuple(request._replace(workspace=name) for request in run.requests),
        prompts=tuple(prompt._replace(workspace=name) for prompt in run.prompts),
        grants=tuple(grant._replace(workspace=name) for grant in run.grants),
        evidence=tuple(item._replace(workspace=name) for item in run.evidence),
        alarms=tuple(alarm._replace(key=key_in(name, alarm.key)) for alarm in run.alarms),
    )


def own_run(run: RunView) -> RunView:
    """As far as its own desk can tell, the view that it gave."""
    prefix = key_in(run.workspace, "")
    alarms = tuple(alarm._replace(key=alarm.key.removeprefix(prefix)) for alarm in run.alarms)
    return run._replace(key=run.key.removeprefix(prefix), alarms=alarms)


def own_view(view: DeskView, part: Part) -> DeskView:
    runs = tuple(own_run(run) for run in view.runs if run.workspace == part.name)
    return view._replace(runs=runs, position=part.position, hold_digest=part.hold_digest)


class Merger:
    """Safe to share between threads."""

    def __init__(self, read_only: bool, runtimes: Sequence[str] = ()) -> None:
        self._runtimes = runtimes
        self.roots: dict[str, str] = {}  # by name
        self._read_only = read_only
        self._lock = threading.Lock()
        self._views: dict[str, DeskView] = {}
        self._failures: dict[str, str] = {}
        self._labelled: dict[str, dict[str, tuple[RunView, RunView]]] = {}
        self._runs: tuple[RunView, ...] | None = None

    def add(self, root: str) -> None:
        """Its name is its folder's, with as many of the folders above as tell it apart."""
        if root not in self.roots.values():
            folders = root.split(os.sep)
            names = (os.sep.join(folders[-n:]) for n in range(1, len(folders) + 1))
            name = next(name for name in names if name and name not in self.roots)
            self.roots = self.roots | {name: root}

    def fail(self, name: str, error: Exception) -> None:
        with self._lock:
            self._failures[name] = str(error)

    def take(self, name: str, view: DeskView) -> bool:
        """Say whether more than the time has changed."""
        with self._lock:
            before, self._views[name] = self._views.get(name), view
            had_failed = self._failures.pop(name, None) is not None
            if before is None or before.runs != view.runs:
                known, self._runs = self._labelled.get(name, {}), None
                self._labelled[name] = {
                    run.key: known[run.key]
                    if run.key in known and known[run.key][0] is run
                    else (run, labelled(run, name))
                    for run in view.runs
                }
            return (
                had_failed or not before or view != before._replace(now=view.now, awake=view.awake)
            )

    def view(self) -> DeskView:
        with self._lock:
            if self._runs is None:
                runs = (run for each in self._labelled.values() for _, run in each.values())
                # Every workspace shows the run of the user's budget.
                once = {run.id if run.id == USERS_BUDGET else run.key: run for run in runs}
                self._runs = tuple(sorted(once.values(), key=by_need))
            views, runs_now, failures = dict(self._views), self._runs, dict(self._failures)
        newest = max(views.values(), key=lambda view: view.awake, default=None)
        ours = [view for view in views.values() if view.initialised]
        loading = [view.loading for view in views.values() if view.loading]
        alarms = [
            Alarm("unreadable", msg("{0}: {1}", n, why), key_in(n, why))
            for n, why in failures.items()
        ]
        alarms += (
            alarm._replace(
                message=msg("{0}: {1}", name, alarm.message), key=key_in(name, alarm.key)
            )
            for name, view in views.items()
            for alarm in view.alarms
            if not is_shared(alarm.key)
        )
        alarms += {a.key: a for v in views.values() for a in v.alarms if is_shared(a.key)}.values()
        return DeskView(
            name=plural("{0} workspace", "{0} workspaces", len(self.roots)),
            root="",
            now=newest.now if newest else time.time(),
            initialised=bool(ours or failures),
            read_only=self._read_only,
            key=newest.key if newest else keys.key_state(),
            all_halted=bool(ours) and all(view.all_halted for view in ours) and not failures,
            runs=runs_now,
            alarms=tuple(alarms),
            hold_digest=" ".join(view.hold_digest for view in ours),
            awake=newest.awake if newest else 0.0,
            loading=Loading(sum(x.runs for x in loading), min(x.share for x in loading))
            if loading
            else None,
            connections=()
            if runs_now
            else connections(self._runtimes, [*map(place_of, self.roots.values())]),
            spend=merged_spend(views, newest.now) if newest else None,
            grants=tuple(
                grant._replace(workspace=name) for name, v in views.items() for grant in v.grants
            ),
            parts=tuple(
                Part(name, view.root, view.all_halted, view.position, view.hold_digest)
                for name, view in views.items()
            ),
        )
