"""Several workspaces as one desk, with one inbox. Each decision goes to its own workspace."""

import queue
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext, suppress
from functools import partial
from typing import TYPE_CHECKING

from oversight.api.boss import Boss, Intent, Receipt
from oversight.api.desks.spending import Spending
from oversight.api.desks.workspace import WorkspaceDesk
from oversight.core.changes import Diff, Turn
from oversight.core.errors import OversightError
from oversight.engine.first_use import halting_new_workspaces, stop_halting_new_workspaces
from oversight.i18n.message import fill, join, msg
from oversight.runtimes import RUNTIMES
from oversight.store.config.settings import LiveSettings, Settings
from oversight.store.folders import config_folder, home_folder
from oversight.store.signing import keys
from oversight.store.user_state.presence import EVERYWHERE, watching
from oversight.views.absence import Look
from oversight.views.conversation import Overview, Page, Place
from oversight.views.live.merging import Merger, key_in, labelled, own_run, own_view
from oversight.views.model import (
    DeskView,
    EvidenceView,
    RequestView,
    RunView,
    TeamChoices,
    TeamPlan,
    TimelineRow,
    UndoPlan,
)

if TYPE_CHECKING:
    from oversight.views.replay.seeker import Seeker
    from oversight.views.whereabouts import Whereabouts

_RESCAN_EVERY = 3.0
_OUTCOMES = {
    "halt": (msg("Halted all runs in {0} of {1} workspaces"), msg("Not halted: {0}. {1}")),
    "reopen": (msg("Reopened all runs in {0} of {1} workspaces"), msg("Not reopened: {0}. {1}")),
}


class MergedDesk(Spending):
    """A workspace that cannot be read shows as an alarm, and leaves the others usable."""

    def __init__(
        self,
        roots: Callable[[], Sequence[str]],
        open_desk: Callable[[str], WorkspaceDesk],
        read_only: bool,
        *,
        everywhere: bool = False,
    ) -> None:
        """`roots` is asked again now and then, so that a new workspace comes into view."""
        self._settings = LiveSettings(config_folder())  # the user's, and no workspace's
        self._roots = roots
        self._open_desk = open_desk
        self._read_only = read_only
        self._everywhere = everywhere
        self._opening = threading.Lock()
        self._merger = Merger(read_only, RUNTIMES)
        self._desks: dict[str, WorkspaceDesk] = {}  # by name
        self._key: keys.Key | None = None
        self.is_replaying = False
        self._rescan()

    @property
    def settings(self) -> Settings:
        return self._settings.current

    def _rescan(self) -> None:
        with self._opening:
            self._settings.refresh()
            self._open_new_desks()

    def _open_new_desks(self) -> None:
        for root in self._roots():
            self._merger.add(root)
        for name, root in self._merger.roots.items():
            if name not in self._desks:
                try:
                    desk = self._open_desk(root)
                except OversightError as error:
                    self._merger.fail(name, error)
                else:
                    desk.key = self._key
                    self._desks = self._desks | {name: desk}  # other threads may be reading it

    def first_view(self) -> DeskView:
        return self._merged(WorkspaceDesk.first_view)

    def view(self) -> DeskView:
        return self._merged(WorkspaceDesk.view)

    def _merged(self, read: Callable[[WorkspaceDesk], DeskView]) -> DeskView:
        for name, desk in self._desks.items():
            try:
                self._merger.take(name, read(desk))
            except OversightError as error:
                self._merger.fail(name, error)
        return self._merger.view()

    def follow(self, stop: threading.Event) -> Iterator[DeskView]:
        # A new project's first call is held too, though its desk opens only at the next scan.
        with watching(EVERYWHERE) if self._everywhere and not self._read_only else nullcontext():
            yield from self._views(stop)

    def _views(self, stop: threading.Event) -> Iterator[DeskView]:
        news: queue.SimpleQueue[Exception | None] = queue.SimpleQueue()
        threads: dict[str, threading.Thread] = {}
        scanned_at, over = time.monotonic(), threading.Event()
        try:
            while not stop.is_set():
                for name in self._desks.keys() - threads.keys():
                    work = threading.Thread(
                        target=self._follow, args=(name, over, news), daemon=True
                    )
                    threads[name] = work
                    work.start()
                with suppress(queue.Empty):
                    for bug in (news.get(timeout=1), *(news.get() for _ in range(news.qsize()))):
                        if bug:
                            raise bug
                yield self._merger.view()
                if time.monotonic() - scanned_at >= _RESCAN_EVERY:
                    scanned_at = time.monotonic()
                    self._rescan()
        finally:
            over.set()
            for thread in threads.values():
                thread.join(timeout=1)

    def _follow(
        self, name: str, over: threading.Event, news: queue.SimpleQueue[Exception | None]
    ) -> None:
        while not over.is_set():
            try:
                for view in self._desks[name].follow(over):
                    if self._merger.take(name, view):
                        news.put(None)
            except (OversightError, OSError) as error:
                self._merger.fail(name, error)
            except Exception as bug:
                news.put(bug)
                return
            over.wait(1)

    def timeline(self, run: RunView, limit: int) -> list[TimelineRow]:
        return self._desks[run.workspace].timeline(own_run(run), limit)

    def evidence(self, item: EvidenceView) -> tuple[str, str]:
        return self._desks[item.workspace].evidence(item)

    def conversation(self, run: RunView, place: Place) -> Page:
        return self._desks[run.workspace].conversation(own_run(run), place)

    def search_conversation(self, run: RunView, place: Place, after: str, step: int) -> Page:
        return self._desks[run.workspace].search_conversation(own_run(run), place, after, step)

    def overview(self, run: RunView, agent: str, until: float | None = None) -> Overview:
        return self._desks[run.workspace].overview(own_run(run), agent, until)

    def full_diff(self, request: RequestView) -> Diff:
        return self._desks[request.workspace].full_diff(request)

    def seeker(self, run: RunView) -> "Seeker":
        return self._desks[run.workspace].seeker(own_run(run))

    def whereabouts(self, run: RunView, actor: str | None) -> "Whereabouts":
        return self._desks[run.workspace].whereabouts(own_run(run), actor)

    def turns(self, run: RunView, upto: int | None = None) -> list[Turn]:
        return self._desks[run.workspace].turns(own_run(run), upto)

    def changes(self, run: RunView, turn: int | None = None, upto: int | None = None) -> Diff:
        return self._desks[run.workspace].changes(own_run(run), turn, upto)

    def archived(self) -> list[RunView]:
        return [labelled(run, n) for n, desk in self._desks.items() for run in desk.archived()]

    def _own_roots(self) -> list[str]:
        return [*self._merger.roots.values()]

    def _import_root(self) -> str | None:
        return None if self._read_only else home_folder()

    def last_look(self) -> Look | None:
        looks = {name: look for name, desk in self._desks.items() if (look := desk.last_look())}
        runs = {key_in(n, key): run for n, look in looks.items() for key, run in look.runs.items()}
        return Look(min(look.at for look in looks.values()), runs) if looks else None

    def keep_look(self, view: DeskView) -> None:
        for part in view.parts:
            self._desks[part.name].keep_look(own_view(view, part))

    def snooze(self, run: RunView | None) -> None:
        if run:
            self._desks[run.workspace].snooze(own_run(run))
        for desk in () if run else self._desks.values():
            desk.snooze(None)

    def mark_read(self, run: RunView) -> None:
        self._desks[run.workspace].mark_read(run)

    def attend(self, is_there: bool) -> None:
        for desk in [*self._desks.values()]:
            desk.attend(is_there)

    def undo_plan(self, run: RunView, turn: int | None = None, *, redo: bool = False) -> UndoPlan:
        plan = self._desks[run.workspace].undo_plan(own_run(run), turn, redo=redo)
        return plan._replace(workspace=run.workspace)

    def team_choices(self, workspace: str) -> TeamChoices:
        return self._desk_of(workspace).team_choices()

    def plan_team(self, workspace: str, words: tuple[str, ...]) -> TeamPlan:
        return self._desk_of(workspace).plan_team(workspace, words)

    def start_team(self, plan: TeamPlan) -> None:
        desk = self._desk_of(plan.workspace)
        desk.is_replaying = self.is_replaying
        desk.start_team(plan)

    def _desk_of(self, name: str) -> WorkspaceDesk:
        if name not in self._desks:
            raise OversightError(msg("No workspace can be read. Open the dashboard in a project."))
        return self._desks[name]

    def unlock(self, passphrase: str) -> None:
        self._key = keys.load_key(passphrase)
        for desk in self._desks.values():
            desk.key = self._key

    def decide(self, intent: Intent) -> Receipt:
        if intent.workspace:
            return self._decide_in(intent.workspace, intent)
        return self._halt_all(intent) if intent.verb == "halt" else self._reopen_all(intent)

    def _decide_in(self, name: str, intent: Intent) -> Receipt:
        if desk := self._desks.get(name):
            desk.is_replaying = self.is_replaying
            return desk.decide(intent)
        if self._read_only or self.is_replaying:
            raise OversightError(msg("This desk decides nothing now."))
        # Its settings may be broken, and a halt needs none.
        return Boss(self._merger.roots[name], self._key).decide(intent)

    def _halt_all(self, intent: Intent) -> Receipt:
        halt = partial(self._decide_in, intent=intent)
        if not self._everywhere or self._read_only or self.is_replaying:
            return _in_each("halt", list(self._merger.roots), halt)
        with halting_new_workspaces(lambda: self._merger.roots.values()) as warnings:
            with suppress(OversightError):
                self._rescan()
            receipt = _in_each("halt", list(self._merger.roots), halt)
        return receipt._replace(warnings=(*receipt.warnings, *warnings))

    def _reopen_all(self, intent: Intent) -> Receipt:
        """Lifts the halts that the boss had in view, and no later one."""
        intents = {
            part.name: intent._replace(digest=part.hold_digest, position=part.position)
            for part in intent.parts
            if part.all_halted
        }
        receipt = _in_each("reopen", [*intents], lambda n: self._decide_in(n, intents[n]))
        if self._everywhere:
            stop_halting_new_workspaces()
        return receipt


def _in_each(verb: str, names: list[str], decide: Callable[[str], Receipt]) -> Receipt:
    """All at once, so that a stuck workspace delays no other."""
    from concurrent.futures import ThreadPoolExecutor

    did, did_not = _OUTCOMES[verb]
    receipts, warnings = [], []
    with ThreadPoolExecutor(max(1, len(names))) as pool:
        for name, result in [(name, pool.submit(decide, name)) for name in names]:
            try:
                receipts.append(result.result())
                warnings += [msg("{0}: {1}", name, warning) for warning in receipts[-1].warnings]
            except (OversightError, OSError) as error:
                warnings.append(fill(did_not, name, error))
    if not receipts:
        raise OversightError(join(" ", warnings))
    message = fill(did, len(receipts), len(names))
    return Receipt(message, None, all(receipt.signed for receipt in receipts), tuple(warnings))
