"""Tells the files that a session made from those of the user's that it changed or moved.

A file is the session's if its first name was new when a call named it, or when a turn's snapshot
was taken, and if it was last written while one of the session's calls ran. One that was already
there when a call first wrote to it by name is not: the user may have made it during the turn.
"""

import os
import time
from contextlib import suppress
from typing import NamedTuple

from oversight.core.errors import OversightError
from oversight.core.events import Data
from oversight.engine.run import Run
from oversight.engine.sessions.snapshots import attributed, folder_of, open_span
from oversight.engine.snapshot_stores import session_store
from oversight.engine.workspace import Workspace
from oversight.guard.files.paths import is_within
from oversight.store.inspection import require_time
from oversight.store.snapshots.checkouts import Edit, entry_of
from oversight.store.worktrees import upward

_SLACK = 0.01  # seconds by which a file's time may lag behind the clock


class _History(NamedTuple):
    calls: list[Data]  # those that may write, oldest first
    busy: list[list[float]]  # when each call that may write began and ended
    added: set[str]  # what the snapshots saw appear
    theirs: set[str]  # the files that they saw change or go, and never appear
    gone: set[str]  # the last names of those that went, perhaps to another folder


class OwnFiles:
    def __init__(self, workspace: Workspace, run: Run, session: str) -> None:
        self._workspace, self._run, self._session = workspace, run, session
        self._history: _History | None = None

    def has_made(self, paths: list[str], deadline: float) -> bool:
        self._history = self._history or self._read(deadline)
        return all(self._has_made(path, self._history, deadline) for path in paths)

    def _has_made(self, path: str, history: _History, deadline: float) -> bool:
        require_time(deadline)
        written = os.lstat(path).st_mtime  # which a move leaves as it was
        if not any(began - _SLACK <= written <= ended + _SLACK for began, ended in history.busy):
            return False
        if path in history.theirs:
            return False
        was_there = False  # before a call wrote over it, and so hid whose it was
        for call in reversed(history.calls):
            name = path
            for source, target in reversed(call.get("moved", ())):
                if is_within(path, target := self._absolute(target)):
                    if source is None:
                        return False
                    path = self._absolute(source) + path[len(target) :]
            written_to = {self._absolute(each) for each in call["writes"] if each}
            made = [self._absolute(each) for each in call.get("makes", ())]
            if any(is_within(path, each) for each in made):
                if was_there and path not in (*made, *written_to):
                    return False
                break
            is_only_moved = name != path and "".join(call.get("command", "").split()[:1]) == "mv"
            was_there |= not is_only_moved and not written_to.isdisjoint((name, path))
        else:
            if was_there or history.added.isdisjoint(upward(path)):
                return False
        return path not in history.theirs and os.path.basename(path) not in history.gone

    def _absolute(self, path: str) -> str:
        return folder_of(self._workspace, path)

    def _read(self, deadline: float) -> _History:
        ledger, history, now = self._run.ledger, _History([], [], set(), set(), set()), time.time()
        ledger.catch_up()
        actors = ledger.state["actors"]
        ours = {name for name, actor in actors.items() if actor["session"] == self._session}
        running: dict[tuple[str, str], list[float]] = {}
        folders: dict[str, str] = {}
        for event, counts in ledger.events_forward():
            require_time(deadline)
            kind, data = event["kind"], event["data"]
            if not counts:
                continue
            if kind == "snapshot" and data["session"] == self._session:
                folder = folders.setdefault(data["span"], data.get("folder", ""))
                if data["ends"] and data["record"]:
                    with suppress(OversightError):  # dropped for room, so it proves nothing
                        edits = session_store(self._workspace).edits(data["record"])
                        self._note(history, folder, edits)
            elif data.get("actor") not in ours:
                continue
            elif kind == "call" and (data["writes"] or data["opaque"]):
                history.calls.append(data)
                if "stash" not in data.get("command", ""):  # what comes out of one is the user's
                    history.busy.append([event["at"], now])
                    running[data["actor"], data["id"]] = history.busy[-1]
            elif kind == "result":
                running.pop((data["actor"], data["id"]), [0, 0])[1] = event["at"]
            elif kind == "agent" and (data.get("begins") or data["status"] in ("idle", "ended")):
                # Of a call whose end was never heard, the turn's end is the latest possible.
                for key in [key for key in running if key[0] == data["actor"]]:
                    window = running.pop(key)
                    window[1] = window[0] if data.get("begins") else data.get("as_of", event["at"])
        self._note_open_span(history, deadline)
        return history

    def _note_open_span(self, history: _History, deadline: float) -> None:
        if (span := open_span(self._run, self._session)) and not span["problem"]:
            store, folder = session_store(self._workspace), self._absolute(span["folder"])
            changed = store.so_far(span["id"], folder, deadline)
            judged, _ = attributed(self._workspace, self._run, self._session, changed, False)
            edits = [Edit(path, entry_of(a), entry_of(b), doubt) for path, a, b, doubt in judged]
            self._note(history, span["folder"], edits)

    def _note(self, history: _History, folder: str, edits: list[Edit]) -> None:
        for edit in edits:
            path = os.path.join(self._absolute(folder), edit.path)
            if not edit.before:
                (history.added.discard if edit.doubt else history.added.add)(path)
            elif edit.before.kind != "folder" and path not in history.added:
                history.theirs.add(path)
                history.gone.update([] if edit.after else [os.path.basename(path)])
