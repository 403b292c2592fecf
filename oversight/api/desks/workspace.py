"""The boss's desk: everything that the dashboard and the boss's commands see and do."""

import os
import threading
import time
from collections.abc import Collection, Generator, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING, Literal

from oversight.core.clock import Stamp
from oversight.core.errors import OversightError, Refusal
from oversight.core.state import ALL
from oversight.engine.decisions.signing import Boss, Receipt, Seen, seen_now
from oversight.engine.evidence import read_evidence
from oversight.engine.first_use import set_up_unasked, would_be_renewed
from oversight.engine.hook.signals import ReadTurn
from oversight.engine.run import Run
from oversight.engine.workspace import Clock, Workspace, system_clock
from oversight.notify.sender import NotificationSender
from oversight.store.config.settings import Settings
from oversight.store.journals.markers import markers_folder
from oversight.store.signing import keys
from oversight.store.user_state.connections import is_any_connected
from oversight.store.user_state.known_workspaces import remember_workspace
from oversight.store.user_state.presence import watching
from oversight.store.user_state.snoozes import snooze_alarms
from oversight.views.absence import Look, load_look, look_at, save_look
from oversight.views.activity import Resume
from oversight.views.alarms import alarm
from oversight.views.live import unguarded
from oversight.views.live.file_events import changes
from oversight.views.live.monitor import Monitor
from oversight.views.model import (
    DeskView,
    EvidenceView,
    GrantView,
    RequestView,
    RunView,
    TimelineRow,
)
from oversight.views.observed.observation import Source
from oversight.views.observed.observer import ObservedRun
from oversight.views.observed.view import WATCHED_ONLY
from oversight.views.timeline import is_news, timeline_row

if TYPE_CHECKING:
    from oversight.views.replay.seeker import Seeker

_READ_BETWEEN_VIEWS = 0.15  # seconds
_FOR_GOOD = 10 * 365 * 86_400


class WorkspaceDesk:
    """Safe to share between threads. A decision never waits for a look, nor for another."""

    def __init__(
        self,
        root: str,
        sources: Sequence[Source] = (),
        *,
        read_only: bool = False,
        clock: Clock = system_clock,
        resume: Resume | None = None,
        read_turn: ReadTurn | None = None,
        transcripts: unguarded.Transcripts | None = None,
    ) -> None:
        workspace = Workspace(root, clock=clock)
        self.root = workspace.root
        self.read_only = read_only
        self.is_replaying = False
        self._clock = clock
        self._monitor = Monitor(
            workspace,
            sources,
            resume,
            read_turn,
            write=not read_only,
            transcripts=transcripts,
        )
        self._looking = threading.RLock()
        self._sign: keys.Key | None = None
        self._positions: dict[str, tuple[int, str]] = {}
        self._watching: tuple[tuple[RunView, ...], list[str]] = ((), [])

    @property
    def settings(self) -> Settings:
        """As of the last view."""
        return self._monitor.settings.current

    def view(self, only: Collection[str] | None = None) -> DeskView:
        with self._looking:
            return self._shown(self._monitor.refresh(only).now)

    def first_view(self) -> DeskView:
        """At once, however much there is to read. `follow` then brings the other runs in."""
        self._monitor.is_gradual = True
        return self.view()

    def _read_on(self) -> DeskView:
        until = time.monotonic() + _READ_BETWEEN_VIEWS
        while True:
            time.sleep(0.0005)  # lets in whoever waits for the lock
            with self._looking:
                self._monitor.read_on()
                if not self._monitor.run_index.loading or time.monotonic() >= until:
                    return self._shown(self._monitor.poll().now)

    def _tick(self) -> DeskView:
        with self._looking:
            return self._shown(self._monitor.tick())

    def _shown(self, now: Stamp) -> DeskView:
        if self._sign and not self._sign.is_current():
            self._sign = None
        monitor = self._monitor
        own, cursor = monitor.own_state, monitor.own.run.ledger.cursor
        self._positions = {run.id: run.position for run in monitor.runs if run.requests}
        view = DeskView(
            name=os.path.basename(self.root),
            root=self.root,
            now=now.at,
            initialised=monitor.own.is_present,
            read_only=self.read_only,
            key="ready" if self._sign else keys.key_state(),
            all_halted=own["halt"] is not None,
            runs=monitor.runs,
            alarms=tuple(monitor.alarms),
            position=(cursor["seq"], cursor["hash"]),
            hold_digest=own["hold_digest"],
            awake=now.awake,
            loading=monitor.run_index.loading,
            is_connected=not monitor.runs and is_any_connected(monitor.workspace.place),
        )
        if view.all_halted and would_be_renewed(monitor.workspace):
            message = (
                f"{monitor.workspace.folder} was deleted or moved. The next session makes another."
            )
            gone = alarm(ALL, "workspace_renewed", message)
            return view._replace(all_halted=False, runs=(), alarms=(gone,), is_connected=True)
        return view

    def follow(self, stop: threading.Event) -> Iterator[DeskView]:
        """A view at each change and every second, until `stop` is set.

        Meanwhile guarded calls wait for the boss, who is notified, unless this desk is read-only.
        """
        if self.read_only:
            yield from self._views(stop)
            return
        place = self._monitor.workspace.place
        remember_workspace(self.root)
        with watching(place), NotificationSender(self.settings, place) as sender:
            for view in self._views(stop):
                sender.configure(self.settings)
                # What is not loaded yet would seem to have cleared, and be sent again.
                yield view if view.loading else sender.update(view)

    def _views(self, stop: threading.Event) -> Iterator[DeskView]:
        view = yield from self._until_loaded(self.view(), stop)
        for paths in changes(self._folders, stop, poll=self.settings.poll):
            try:
                view = self.view(self._runs_at(paths)) if paths else self._tick()
            except OversightError as error:
                view = view._replace(alarms=(self._monitor.failure(error),))
            view = yield from self._until_loaded(view, stop)

    def _until_loaded(
        self, view: DeskView, stop: threading.Event
    ) -> Generator[DeskView, None, DeskView]:
        yield view
        while view.loading and not stop.is_set():
            view = self._read_on()
            yield view
        return view

    def _folders(self) -> list[str]:
        with self._looking:
            runs, folders = self._watching
            if runs is not self._monitor.runs or not runs:
                self._watching = _, folders = self._monitor.runs, self._find_folders()
            return folders

    def _find_folders(self) -> list[str]:
        monitor = self._monitor
        folder = monitor.workspace.folder
        wanted = {self.root, folder, os.path.join(folder, "runs"), markers_folder()}
        wanted.update(os.path.dirname(path) for o in monitor.observers for path in o.inputs)
        return sorted([*filter(os.path.isdir, wanted), *monitor.run_index.folders()])

    def _runs_at(self, paths: set[str]) -> set[str] | None:
        """The runs whose folders hold these paths, or None if any lies elsewhere."""
        runs = os.path.join(self._monitor.workspace.folder, "runs")
        folders = {os.path.split(os.path.dirname(path)) for path in paths}
        return {name for _, name in folders} if all(p == runs for p, _ in folders) else None

    def timeline(self, run: RunView, limit: int) -> list[TimelineRow]:
        """The newest `limit` rows, newest first."""
        with self._looking:
            if observed := self._observed(run):
                return observed.timeline(limit)
            ledger = self._monitor.run_index.ledger_of(run.id) if run.source == "native" else None
            events = ledger.events_backward() if ledger else ()
            rows = (timeline_row(e, counts) for e, counts in events if not counts or is_news(e))
            return list(islice(rows, limit))

    def _observed(self, run: RunView) -> ObservedRun | None:
        observers = (o for o in self._monitor.observers if run.source == o.source.NAME)
        return next((observer.runs.get(run.id) for observer in observers), None)

    def seeker(self, run: RunView | str) -> "Seeker":
        """A run's past. One of our own can be named by its id, in view or not."""
        from oversight.views.replay.native import NativeRecording
        from oversight.views.replay.observed import ObservedRecording
        from oversight.views.replay.seeker import Seeker

        stall_after = self.settings.stall_after
        if isinstance(run, str) or run.source == "native":
            run_id = run if isinstance(run, str) else run.id
            return Seeker(
                NativeRecording(Workspace(self.root, clock=self._clock), run_id, stall_after)
            )
        with self._looking:
            if observed := self._observed(run):
                return Seeker(ObservedRecording(self.root, observed, run, stall_after))
        raise OversightError(f"{run.id} is no longer in the files of {run.source}.")

    def archived(self) -> list[RunView]:
        """Read on demand, since no view holds them. One that cannot be read is left out."""
        from oversight.views.lookup import NATIVE, Found

        workspace, views = Workspace(self.root, clock=self._clock), []
        for run_id in workspace.archived_ids():
            with suppress(OversightError):
                views.append(Found(workspace, run_id, NATIVE, workspace.open(run_id)).view())
        return views

    def last_look(self) -> Look | None:
        return load_look(self._monitor.workspace.place)

    def keep_look(self, view: DeskView) -> None:
        if view.runs:
            save_look(self._monitor.workspace.place, look_at(view))

    def evidence(self, item: EvidenceView) -> tuple[str, str]:
        return read_evidence(self.root, item.path, item.digest)

    def snooze(self, run: RunView | None) -> None:
        with self._looking:
            alarms = run.alarms if run else self._monitor.alarms
            place, now = self._monitor.workspace.place, self._clock()
            # Nothing else would end the alarm of a session that is over.
            is_over = run is not None and run.state == "done"
            every = [alarm.key for alarm in alarms]
            snooze_alarms(place, every, now, _FOR_GOOD if is_over else self.settings.snooze)
            if seen := [alarm.key for alarm in alarms if alarm.kind == unguarded.KIND]:
                snooze_alarms(place, seen, now, unguarded.LASTS)

    def unlock(self, passphrase: str) -> None:
        """Keep the key in this process's memory, and nowhere else."""
        self.hold_key(keys.load_key(passphrase))

    def hold_key(self, key: keys.Key | None) -> None:
        self._sign = key

    def answer(
        self,
        request: RequestView,
        verb: Literal["approve", "deny"],
        note: str = "",
        choice: int | None = None,
    ) -> Receipt:
        boss = self._boss()
        run = boss.workspace.run(request.run)
        return boss.answer(run, request.id, verb, self._seen(request), note, choice)

    def grant(self, request: RequestView, seconds: float | None, note: str = "") -> Receipt:
        """Approve the request and its class of call, for `seconds` or for the whole run."""
        boss = self._boss()
        run = boss.workspace.run(request.run)
        return boss.grant(run, request.id, request.grantable, seconds, self._seen(request), note)

    def revoke(self, grant: GrantView, note: str = "") -> Receipt:
        boss = self._boss(must_sign=False)
        run = boss.workspace.run(grant.run)
        return boss.revoke(run, grant.id, seen_now(run), note)

    def _seen(self, request: RequestView) -> Seen:
        return Seen(self._positions.get(request.run, (0, "")), request.digest)

    def halt(self, run: RunView, note: str = "") -> Receipt:
        boss = self._boss(must_sign=False)
        return boss.halt(_ours(boss, run), Seen(run.position, run.hold_digest), note)

    def halt_all(self, note: str = "") -> Receipt:
        boss = self._boss(must_sign=False)
        if not os.path.isdir(self.root):
            raise OversightError(f"{self.root} was deleted or moved.")
        if would_be_renewed(boss.workspace):
            set_up_unasked(self.root)
            boss = self._boss(must_sign=False)
        receipt = boss.halt_all(note)
        return receipt._replace(warnings=receipt.warnings + self.beyond_reach())

    def beyond_reach(self) -> tuple[str, ...]:
        """What a halt of all runs cannot stop, as of the last view."""
        return tuple(
            f"Not stopped: {run.id} ({run.source}) is watched only."
            for run in self._monitor.runs
            if run.reach == "watched only" and run.state == "running"
        ) + tuple(
            f"Not stopped: {alarm.message}"
            for alarm in self._monitor.alarms
            if alarm.kind == unguarded.KIND
        )

    def reopen(
        self, run: RunView, note: str = "", stage: str | None = None, *, override: bool = False
    ) -> Receipt:
        boss = self._boss()
        return boss.reopen(
            _ours(boss, run), Seen(run.position, run.hold_digest), note, stage, override=override
        )

    def reopen_all(self, view: DeskView, note: str = "") -> Receipt:
        boss = self._boss()
        boss.workspace.require_initialised()
        return boss.reopen(boss.workspace.open(ALL), Seen(view.position, view.hold_digest), note)

    def close(self, run: RunView, note: str = "") -> Receipt:
        boss = self._boss()
        return boss.close(_ours(boss, run), Seen(run.position, run.hold_digest), note)

    def _boss(self, *, must_sign: bool = True) -> Boss:
        """Every decision comes through here, so this is where read-only is refused."""
        if self.is_replaying:
            raise Refusal("replay", "A replay decides nothing.", "Go back to the live desk.")
        if self.read_only:
            raise Refusal("read-only", "This desk is read-only.", "Open it without --read-only.")
        workspace = Workspace(self.root, clock=self._clock)
        if not must_sign:
            return Boss(workspace, self._sign or keys.key_if_ready())
        if not self._sign and keys.key_state() == "locked":
            raise Refusal("key-locked", "The key is locked.", "Give its passphrase first.")
        return Boss(workspace, self._sign or keys.load_key(None))


def _ours(boss: Boss, run: RunView) -> Run:
    if run.source != "native":
        raise Refusal("watched-only", WATCHED_ONLY, "Decide in the tool that runs it.")
    return boss.workspace.open(run.id)
