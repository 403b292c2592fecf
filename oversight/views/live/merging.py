"""Makes one view out of those of several workspaces, and finds each one's own again."""

import threading
import time
from collections.abc import Sequence

from oversight.core.budgets import USERS_BUDGET
from oversight.i18n.message import msg, plural
from oversight.store.folders import place_of
from oversight.store.signing import keys
from oversight.views.addresses import endings, on_machine
from oversight.views.budget import is_shared, merged_spend
from oversight.views.connections import connections
from oversight.views.live.monitor import by_need
from oversight.views.model import Alarm, DeskView, Loading, MachineView, Part, RunView, Spend


def key_in(name: str, key: str) -> str:
    """Two workspaces may well use the same ids."""
    return f"{name}\0{key}"


def workspace_in(key: str) -> str:
    return key.partition("\0")[0] if "\0" in key else ""


def labelled(
    run: RunView, name: str, machine: str = "", stale: MachineView | None = None
) -> RunView:
    return run._replace(
        key=key_in(name, run.key),
        workspace=name,
        stale=stale,
        timed_at=None if stale else run.timed_at,
        gauges=tuple(g._replace(full_in=None) for g in run.gauges) if stale else run.gauges,
        requests=tuple(
            request._replace(workspace=name, machine=machine, stale=stale)
            for request in run.requests
        ),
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
        self.roots: dict[str, str] = {}  # of this machine's workspaces, by name
        self.linked: dict[str, tuple[str, str]] = {}  # the others' machines and roots
        self._read_only = read_only
        self._lock = threading.Lock()
        self._views: dict[str, DeskView] = {}
        self._failures: dict[str, str] = {}
        self._labelled: dict[str, dict[str, tuple[RunView, RunView]]] = {}
        self._runs: tuple[RunView, ...] | None = None
        self._machines: dict[str, MachineView] = {}
        self.machine_alarms: tuple[Alarm, ...] = ()

    def add(self, root: str) -> None:
        if root not in self.roots.values():
            self.roots = self.roots | {self._name_for("", root): root}

    def add_linked(self, machine: str, root: str) -> str:
        name = self._name_for(machine, root)
        self.linked = self.linked | {name: (machine, root)}
        return name

    def _name_for(self, machine: str, root: str) -> str:
        """Its folder's, with as many of the folders above as tell it apart."""
        names = (on_machine(machine, ending) for ending in endings(root))
        free = (name for name in names if name not in self.roots and name not in self.linked)
        return next(free, on_machine(machine, f"{root}/."))

    def drop_linked(self, name: str) -> None:
        with self._lock:
            self.linked = {other: at for other, at in self.linked.items() if other != name}
            for table in (self._views, self._failures, self._labelled):
                table.pop(name, None)
            self._runs = None

    def fail(self, name: str, error: Exception) -> None:
        with self._lock:
            if name in self.roots or name in self.linked:
                self._failures[name] = str(error)

    def take(self, name: str, view: DeskView) -> bool:
        """Say whether more than the time has changed."""
        with self._lock:
            if name not in self.roots and name not in self.linked:
                return False
            before, self._views[name] = self._views.get(name), view
            had_failed = self._failures.pop(name, None) is not None
            if before is None or before.runs != view.runs:
                self._label(name, self._labelled.get(name, {}))
            return (
                had_failed or not before or view != before._replace(now=view.now, awake=view.awake)
            )

    def take_machines(self, machines: Sequence[MachineView], alarms: tuple[Alarm, ...]) -> None:
        with self._lock:
            before = {name: self._marks(name) for name in self._views}
            self._machines = {machine.name: machine for machine in machines}
            self.machine_alarms = alarms
            for name, marks in before.items():
                if marks != self._marks(name):
                    self._label(name, {})

    def _marks(self, name: str) -> tuple[str, MachineView | None]:
        """What a workspace's cards call its machine, and that machine if it is stale."""
        if name not in self.linked:
            return msg("this machine") if self._machines else "", None
        own = self.linked[name][0]
        machine = self._machines.get(own, MachineView(own, "connecting"))
        # Without what changes at each try, which would have a card read anew.
        return own, None if machine.status == "live" else machine._replace(why="", undelivered=0)

    def _label(self, name: str, known: dict[str, tuple[RunView, RunView]]) -> None:
        marks, self._runs = self._marks(name), None
        self._labelled[name] = {
            run.key: known[run.key]
            if run.key in known and known[run.key][0] is run
            else (run, labelled(run, name, *marks))
            for run in self._views[name].runs
        }

    def _sorted_runs(self) -> tuple[RunView, ...]:
        # Each of this machine's workspaces shows the run of the user's budget.
        once = {
            run.id if run.id == USERS_BUDGET and name in self.roots else run.key: run
            for name, each in self._labelled.items()
            for _, run in each.values()
        }
        return tuple(sorted(once.values(), key=_live_first))

    def view(self) -> DeskView:
        with self._lock:
            if self._runs is None:
                self._runs = self._sorted_runs()
            views, runs_now, failures = dict(self._views), self._runs, dict(self._failures)
            machines, of_machines = self._machines, self.machine_alarms
            machine_of = {name: machine for name, (machine, _) in self.linked.items()}
        stale = {name for name, machine in machines.items() if machine.status != "live"}
        newest = max(views.values(), key=lambda view: view.awake, default=None)
        ours = [
            view
            for name, view in views.items()
            if view.initialised and not (name in machine_of and _is_a_users_budget(view))
        ]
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
        shared = (
            _of_machine(machine_of.get(name), alarm)
            for name, view in views.items()
            for alarm in view.alarms
            if is_shared(alarm.key)
        )
        alarms += {alarm.key: alarm for alarm in shared}.values()
        return DeskView(
            name=plural("{0} workspace", "{0} workspaces", len(self.roots) + len(machine_of)),
            root="",
            now=newest.now if newest else time.time(),
            initialised=bool(ours or failures or machines),
            read_only=self._read_only,
            key=newest.key if newest else keys.key_state(),
            all_halted=bool(ours) and all(v.all_halted for v in ours) and not (failures or stale),
            runs=runs_now,
            alarms=(*of_machines, *alarms),
            hold_digest=" ".join(view.hold_digest for view in ours),
            awake=newest.awake if newest else 0.0,
            loading=Loading(sum(x.runs for x in loading), min(x.share for x in loading))
            if loading
            else None,
            connections=()
            if runs_now
            else connections(self._runtimes, [*map(place_of, self.roots.values())]),
            spend=_spend(views, machine_of, stale, newest.now) if newest else None,
            grants=tuple(
                grant._replace(workspace=name) for name, v in views.items() for grant in v.grants
            ),
            parts=tuple(
                Part(n, v.root, v.all_halted, v.position, v.hold_digest, machine_of.get(n, ""))
                for n, v in views.items()
            ),
            machines=tuple(machines.values()),
        )


def _live_first(run: RunView) -> tuple[object, ...]:
    rank, *rest = by_need(run)
    return rank, run.stale is not None, *rest


def _is_a_users_budget(view: DeskView) -> bool:
    """A linked machine's comes as a workspace, in which no agent works."""
    return [run.id for run in view.runs] == [USERS_BUDGET]


def _of_machine(machine: str | None, alarm: Alarm) -> Alarm:
    if not machine:
        return alarm
    message = msg("{0}: {1}", machine, alarm.message)
    return alarm._replace(message=message, key=key_in(f"{machine}:", alarm.key))


def _spend(
    views: dict[str, DeskView], machine_of: dict[str, str], stale: set[str], now: float
) -> Spend | None:
    """A floor while any machine's is unknown or old. Each has a user's budget of its own."""
    counted, theirs, unknown = {}, {}, set(stale)
    for name, view in views.items():
        machine, spend = machine_of.get(name), view.spend
        if not machine:
            counted[name] = view
        elif not spend:
            unknown.add(machine)
        else:
            own = tuple(budget for budget in spend.budgets if budget.scope != "user")
            counted[name] = view._replace(spend=spend._replace(budgets=own))
            for budget in {*spend.budgets} - {*own}:
                theirs[machine, budget.name] = budget._replace(scope="workspace", workspace=machine)
    merged = merged_spend(counted, now)
    if not (merged and (theirs or unknown)):
        return merged
    budgets = sorted((*merged.budgets, *theirs.values()), key=lambda b: -b.used / b.limit)
    return merged._replace(budgets=(*budgets,), uncounted=(*merged.uncounted, *sorted(unknown)))
