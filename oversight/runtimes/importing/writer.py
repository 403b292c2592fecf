"""Writes past sessions to their runs' journals.

An imported session gets the run and the cursor that its hooks would have given it, so either can
go on where the other stopped.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from operator import itemgetter
from typing import Any, TypedDict

from oversight.core.clock import Stamp
from oversight.core.errors import Refusal
from oversight.core.events import Action, Data, Event
from oversight.core.holds import holds_of
from oversight.core.state import Session, State
from oversight.core.usage import TOKEN_KINDS
from oversight.engine.hook.calls import LONGEST_PATH
from oversight.engine.pipelines import load_pipeline
from oversight.engine.run import Run
from oversight.engine.sessions.membership import session_run_id, session_title
from oversight.engine.spending import Summaries
from oversight.engine.workspace import Workspace
from oversight.i18n.message import msg
from oversight.runtimes.importing.events import (
    Update,
    packed,
    short_id,
    timed_actions,
    updates_of,
    usage_action,
)
from oversight.runtimes.importing.outcome import Imported
from oversight.runtimes.transcripts.counting import Response, text_of
from oversight.runtimes.transcripts.history import (
    Entry,
    HistoryItem,
    PastSession,
    Thread,
)
from oversight.runtimes.transcripts.model import Prompt, TurnEnd
from oversight.runtimes.transcripts.problems import Problem
from oversight.store.journals.journal import LONGEST_LINE, open_journal
from oversight.store.validation import invalid_key

_IS_SHORT_ID = re.compile("[0-9a-f]{16}").fullmatch


class _ValidMark(TypedDict, total=False):
    to: int
    check: int
    recent: list[tuple[int, int, int, int, int, int]]
    latest: float
    floor: float
    rollout: dict[str, Any]


class Writer:
    def __init__(self, workspace: Workspace, runtime: str) -> None:
        self.workspace = workspace
        self.runtime = runtime
        self._pipeline = load_pipeline("session")
        self.imported_responses: dict[str, bytes] = {}  # by run, `packed`
        # The run in which each known session worked last, and what that run knows of it.
        self._owners: dict[str, tuple[str, Session]] = {}
        # The session and thread to which an earlier import gave each of a group's responses.
        self._response_owners: dict[str, tuple[str, str]] = {}
        for run_id in workspace.all_ids():
            if (run := workspace.open(run_id)).is_present():
                self._learn_from(run)

    def _learn_from(self, run: Run) -> None:
        ours = {
            k: s for k, s in run.ledger.state["sessions"].items() if s["runtime"] == self.runtime
        }
        for key, session in ours.items():
            if (
                key not in self._owners
                or session["membership"] > self._owners[key][1]["membership"]
            ):
                self._owners[key] = run.id, session
        if ours and (names := _responses_of(run)):
            digests = map(bytes.fromhex, filter(_IS_SHORT_ID, names))
            self.imported_responses[run.id] = packed(digests)

    def write(
        self, sessions: list[PastSession], runs: list[str], summaries: Summaries
    ) -> dict[str, Imported | Problem | None]:
        """Sessions that share ids, and the runs that have any of them. None if nothing is new."""
        self._response_owners = {}
        for run in map(self.workspace.open, runs):
            run.is_present()
            self._response_owners |= _responses_of(run)
        sessions = [session for session in sessions if not self._is_part_of_another(session)]
        results: dict[str, Imported | Problem | None] = {
            session.id: self._junk_in_cursor(session) for session in sessions
        }
        sessions = [session for session in sessions if not results[session.id]]
        self._drop_copies(sessions)
        for session in sessions:
            try:
                results[session.id] = self._take(session, summaries)
            except Refusal as refusal:
                if refusal.rule == "halted":
                    raise
                why = msg("was not imported: {0}", str(refusal))
                results[session.id] = Problem(session.id, why)
        return results

    def record_creations(self, sessions: list[str]) -> None:
        """With one sync for them all. After a kill, the next import does it."""
        workspace = self.workspace
        keys = [session_run_id(self.runtime, session) for session in sessions]
        known = workspace.own.ledger.state["runs"]
        begun = [key for key in keys if key not in known and self._has_begun(key)]
        if begun:
            with workspace.own.changing() as own:
                for key in filter(lambda key: key not in own["runs"], begun):
                    workspace.own.record(("created", {"run": key, "pipeline": "session"}))

    def _has_begun(self, key: str) -> bool:
        with suppress(OSError), open_journal(self.workspace.run_folders.paths_of(key)[0]) as file:
            return file.readline(LONGEST_LINE).endswith(b"\n")
        return False

    def _junk_in_cursor(self, session: PastSession) -> Problem | None:
        """The rules take any table for a cursor, so one that was written by hand may be junk."""
        home = self._owners.get(session_run_id(self.runtime, session.id))
        where = home and invalid_key(home[1]["cursor"], dict[str, _ValidMark], "cursor")
        if home and where:
            return Problem(session.id, msg("was not imported: {0}'s {1} is junk", home[0], where))
        return None

    def _drop_copies(self, sessions: list[PastSession]) -> None:
        """Leave each response, prompt and call in the one thread that has the best claim to it."""
        claims: dict[tuple[type, str], tuple[tuple[bool, bool], Thread]] = {}
        is_alone = len(sessions) == 1 and len(sessions[0].threads) == 1
        for session in sessions:
            key = session_run_id(self.runtime, session.id)
            cursor = self._owners[key][1]["cursor"] if key in self._owners else {}
            for thread in session.threads:
                mark = cursor.get(thread.key, {})
                if self._owners:
                    thread.entries = self._without_what_others_have(key, thread)
                if is_alone:
                    return
                for entry in thread.entries:
                    item, to = entry.item, entry.to
                    is_copy = isinstance(item, Response) and bool(item.copied_from)
                    is_counted = to <= mark.get("to", -1) and item.at >= mark.get("floor", 0)
                    claim, name = (not is_copy, is_counted), (type(item), item.id)
                    if name not in claims or claim > claims[name][0]:
                        claims[name] = claim, thread
        for session in sessions:
            for thread in session.threads:
                thread.entries = [
                    entry
                    for entry in thread.entries
                    if not entry.item.id or claims[type(entry.item), entry.item.id][1] is thread
                ]

    def _without_what_others_have(self, key: str, thread: Thread) -> list[Entry]:
        """The prompts and calls that lead up to another run's response are that run's too."""
        kept: list[Entry] = []
        history = -1
        for entry in thread.entries:
            if self._may_have(key, thread, entry.item):
                kept.append(entry)
            else:
                history = entry.to
        return [entry for entry in kept if entry.to > history or isinstance(entry.item, Response)]

    def _is_part_of_another(self, session: PastSession) -> bool:
        """A sub-agent whose records no longer name its parent may have been counted with it."""
        name, key = session.threads[0].key, session_run_id(self.runtime, session.id)
        return session.id.endswith(f"#{name}") and any(
            name in known["cursor"] for other, (_, known) in self._owners.items() if other != key
        )

    def _may_have(self, key: str, thread: Thread, item: HistoryItem) -> bool:
        if not isinstance(item, Response):
            return True
        # An older Codex gave a sub-agent's hooks a session of their own.
        own = self._owners.get(session_run_id(self.runtime, thread.key)) if thread.agent else None
        if own and own[1]["cursor"].get(thread.key, {}).get("recent"):
            return False
        if (home := self._response_owners.get(short_id(item.id))) is not None:
            return home == (key, thread.key)
        return (
            not item.copied_from
            or session_run_id(self.runtime, item.copied_from) not in self._owners
        )

    def _take(self, session: PastSession, summaries: Summaries) -> Imported | None:
        key = session_run_id(self.runtime, session.id)
        run = self.workspace.open(self._owners[key][0] if key in self._owners else key)
        start = None
        if not run.is_present():
            items = (entry.item for thread in session.threads for entry in thread.entries)
            times = [item.at for item in items if not isinstance(item, TurnEnd)]
            if not times:
                return None  # a copy of another, with nothing of its own
            began = min([self.workspace.clock().at, *filter(None, times)])
            action = self.workspace.first_action(key, self._pipeline, title=_title_of(session))
            start = action, Stamp(began, began)
            if run.ledger.torn_bytes:  # a kill cut its first line short
                run.begin(*start)
        elif self.workspace.is_archived(run) and not _has_content(
            _updates(run.ledger.state, key, session)
        ):
            return None  # taking its lock would bring it back
        with run.changing() as state:
            first = [run.ledger.append(*start)] if start and not run.ledger.cursor["lines"] else []
            known, updates = state["sessions"].get(key), _updates(state, key, session)
            if _is_only_history(state, known):
                events = self._append_history(run, key, session, updates)
            else:  # its hooks have told the story, and may have missed some of the usage
                missed = (usage_action(key, each) for each in updates if each.responses)
                events = [run.record(action) for action in missed]
        if not events:
            return None
        if start:
            summaries.add(run.id, run.ledger, first + events)
        calls = sum(event["kind"] == "call" for event in events)
        return Imported(run.id, state["title"], bool(start), calls, _by_model(events))

    def _append_history(
        self, run: Run, key: str, session: PastSession, updates: list[Update]
    ) -> list[Event]:
        """Append the events at their real times, with one write for them all."""
        state = run.ledger.state
        was_cut_short = key in state["sessions"] and state["sessions"][key]["open"]
        if not was_cut_short and not _has_content(updates):
            return []
        attach = {
            "session": key,
            "runtime": self.runtime,
            "id": session.id,
            "folder": next(filter(None, (t.folder for t in session.threads)), "")[:LONGEST_PATH],
            "apart": False,  # nobody is attested by a file
            "process": None,
            "membership": 0,
            "cursor": {},
            "imported": True,
        }
        timed = timed_actions(key, sorted(updates, key=lambda each: each.at))
        if was_cut_short:  # calls may have been written beyond its last mark
            told = (event for event, counts in run.ledger.events_forward() if counts)
            calls = {(e["data"]["id"], e["data"]["summary"]) for e in told if e["kind"] == "call"}
            timed = [
                (at, (kind, data))
                for at, (kind, data) in timed
                if kind != "call" or (data["id"], data["summary"]) not in calls
            ]
        timed.insert(0, (timed[0][0] if timed else 0, ("attach", attach)))
        timed.append((0, ("left", {"session": key, "joined": None})))

        def stamped() -> Iterator[tuple[Action, Stamp]]:
            now = run.now.at
            for at, action in timed:
                moment = min(max(at, state["at"]), now)
                yield action, Stamp(moment, moment)

        return run.ledger.extend(stamped())


def _by_model(events: list[Event]) -> list[Data]:
    found: dict[tuple[str, bool], list[Data]] = {}
    for event in events:
        for entry in event["data"]["entries"] if event["kind"] == "usage" else ():
            found.setdefault((entry["model"], entry["usd"] is None), []).append(entry)
    return [
        {
            "model": model,
            "usd": None if is_unpriced else sum(entry["usd"] for entry in entries),
            **{kind: sum(map(itemgetter(kind), entries)) for kind in TOKEN_KINDS},
        }
        for (model, is_unpriced), entries in found.items()
    ]


def _responses_of(run: Run) -> dict[str, tuple[str, str]]:
    """The session and thread of each response that an import gave to the run."""
    homes: dict[str, tuple[str, str]] = {}
    for event, counts in run.ledger.events_forward(b'"responses"'):
        data = event["data"]
        if counts and event["kind"] == "usage" and isinstance(data.get("responses"), list):
            home = data["session"], next(iter(data["cursor"]), "")
            homes |= dict.fromkeys(map(text_of, data["responses"]), home)
    return homes


def _updates(state: State, key: str, session: PastSession) -> list[Update]:
    cursor = state["sessions"][key]["cursor"] if key in state["sessions"] else {}
    marks = ((thread, cursor.get(thread.key, {})) for thread in session.threads)
    return [each for thread, mark in marks for each in updates_of(thread, mark, state["at"])]


def _has_content(updates: list[Update]) -> bool:
    return any(each.responses or each.act for each in updates)


def _is_only_history(state: State, known: Session | None) -> bool:
    """False once a hook or the boss has had to do with the run."""
    is_untouched = not holds_of(state) and (state["exited"] or not state["outcome"])
    return is_untouched and not state["limits"] and (known is None or bool(known.get("imported")))


def _title_of(session: PastSession) -> str:
    items = (entry.item for thread in session.threads for entry in thread.entries)
    first = next((item for item in items if isinstance(item, Prompt) and item.text), None)
    return session_title(first.text, (first.branch or "")[:200]) if first else ""
