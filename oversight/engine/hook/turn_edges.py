"""Which signals begin and end a turn's snapshots. An ordinary call loads nothing that takes one."""

import json
import os
import time
from contextlib import suppress

from oversight.core.holds import holds_of
from oversight.core.sessions import IN_A_TURN
from oversight.core.state import OpenSpan
from oversight.core.turn_snapshots import turns_in
from oversight.engine.hook.recorder import SignalRecorder
from oversight.engine.hook.signals import Reply
from oversight.engine.sessions.membership import session_title
from oversight.guard.call import Call, Verdict
from oversight.store.files import open_plain, read_bytes
from oversight.store.folders import SESSION_SNAPSHOTS, checkout_at, checkouts_of
from oversight.store.worktrees import top_of, upward

_LARGEST_LIST = 16 * 1024 * 1024
_MOST_KEPT = 50  # of the files that one command names


def before_recording(recorder: SignalRecorder) -> None:
    """A span ends first, so that whoever sees the agent idle finds what it changed."""
    signal, state = recorder.signal, recorder.run.ledger.state
    if recorder.key not in turns_in(state)["open"]:
        return
    others = [
        actor
        for name, actor in state["actors"].items()
        if actor["session"] == recorder.key and name != recorder.actor
        if actor["status"] in IN_A_TURN and not signal.ends_all_agents
    ]
    match signal.kind:
        case "prompt" | "session_end" if signal.agent is None:
            is_hurried = signal.kind == "session_end" or "halted" in holds_of(recorder.run.read())
            _end(recorder, is_late=True, is_hurried=is_hurried)
        case "turn_end" if signal.agent is None and not any(actor["calls"] for actor in others):
            _end(recorder, is_hurried=signal.turn_end == "interrupted")
        case "agent_end" if not others:
            _end(recorder)


def after_deciding(recorder: SignalRecorder, reply: Reply, verdict: Verdict | None) -> None:
    signal, turns = recorder.signal, turns_in(recorder.run.ledger.state)
    if reply.action == "halt" and recorder.key in turns["open"]:
        _end(recorder, is_late=True, is_hurried=True)
    if reply.action not in ("pass", "allow") or not recorder.settings.current.snapshot_sessions:
        return
    if signal.kind == "prompt" and signal.agent is None:
        _begin(recorder, session_title(recorder.runtime.own_words(signal.text), None))
    elif signal.call and verdict and (verdict.writes or verdict.is_opaque):
        with suppress(Exception):
            _before_a_change(recorder, signal.call, verdict)


def _before_a_change(recorder: SignalRecorder, call: Call, verdict: Verdict) -> None:
    """A turn goes on after a blocked end, in a background agent, or in another worktree."""
    root, turns = recorder.workspace.root, turns_in(recorder.run.ledger.state)
    span = turns["open"].get(recorder.key)
    if span and recorder.signal.agent is None:
        folder = os.path.normpath(os.path.join(root, span["folder"]))
        if top_of(call.cwd) != top_of(folder):
            there = checkout_at(root, call.cwd)
            if there != folder and there in checkouts_of(root):
                _end(recorder)
                span = None
    was_prompted = recorder.run.id == recorder.key and recorder.run.ledger.state["title"]
    if not span and (was_prompted or recorder.key in turns["latest"]):
        _begin(recorder, None)
    span = turns_in(recorder.run.ledger.state)["open"].get(recorder.key)
    if span and not span["problem"] and call.kind == "write":
        for path in (*call.paths, *call.deletes):
            _note_write(recorder, span, os.path.realpath(os.path.join(call.cwd, path)))
    elif span and not span["problem"]:
        for path in filter(os.path.isfile, filter(None, verdict.writes[:_MOST_KEPT])):
            _note_write(recorder, span, os.path.realpath(path))


def _note_write(recorder: SignalRecorder, span: OpenSpan, file: str) -> None:
    """What a call is known to write counts even if git ignores it, as `.env`."""
    workspace = recorder.workspace
    folder = os.path.normpath(os.path.join(workspace.root, span["folder"]))
    if (path := file.removeprefix(f"{folder}/")) == file:
        return
    own = f"{workspace.folder}/{SESSION_SNAPSHOTS}/open/{span['id']}"
    ignored = os.fsdecode(b"\0%s\0" % read_bytes(f"{own}/ignored", _LARGEST_LIST))
    exists = os.path.lexists(file)
    if any(f"\0{up}\0" in ignored for up in (upward(path) if exists else [path]) if up):
        from oversight.engine.sessions.snapshots import PATIENCE
        from oversight.engine.snapshot_stores import session_store

        session_store(workspace).keep_ignored(span["id"], folder, path, time.monotonic() + PATIENCE)
    elif not exists:
        with open(open_plain(f"{own}/written", os.O_WRONLY | os.O_CREAT | os.O_APPEND), "w") as log:
            log.write(f"{json.dumps([path, ''])}\n")


def _begin(recorder: SignalRecorder, prompt: str | None) -> None:
    with suppress(Exception):  # not even a fault of ours may block the agent
        from oversight.engine.sessions.snapshots import begin_turn

        where, read_turn = recorder.signal.cwd, recorder.runtime.read_turn
        begin_turn(recorder.workspace, recorder.run, recorder.key, where, prompt, read_turn)


def _end(recorder: SignalRecorder, **how: bool) -> None:
    with suppress(Exception):
        from oversight.engine.sessions.snapshots import end_turn

        read_turn = recorder.runtime.read_turn
        end_turn(recorder.workspace, recorder.run, recorder.key, read_turn=read_turn, **how)
