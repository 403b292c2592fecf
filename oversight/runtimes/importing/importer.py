"""Turns past transcripts into finished runs.

An imported session gets the run and the cursor that its hooks would have given it, so either can
go on where the other stopped.
"""

import os
from collections.abc import Iterator
from typing import Any, NamedTuple, TypedDict

from oversight.core.clock import Stamp
from oversight.core.errors import OversightError, Refusal
from oversight.core.events import Action, Data
from oversight.core.holds import holds_of
from oversight.core.state import Session, State
from oversight.engine.pipelines import load_pipeline
from oversight.engine.run import Run
from oversight.engine.sessions.membership import session_run_id, session_title
from oversight.engine.workspace import Workspace
from oversight.i18n.message import join, msg
from oversight.runtimes import runtime_named
from oversight.runtimes.importing.events import (
    Update,
    short_id,
    timed_actions,
    updates_of,
    usage_action,
)
from oversight.runtimes.transcripts.counting import Response, text_of
from oversight.runtimes.transcripts.history import (
    Entry,
    HistoryItem,
    PastSession,
    Problem,
    Problems,
    Thread,
)
from oversight.runtimes.transcripts.model import Prompt, TurnEnd
from oversight.store.files import naming
from oversight.store.validation import invalid_key


class Imported(NamedTuple):
    run: str
    title: str
    is_new: bool
    calls: int
    usage: list[Data]  # the entries that were added


class _ValidMark(TypedDict, total=False):
    to: int
    check: int
    recent: list[tuple[int, int, int, int, int, int]]
    latest: float
    floor: float
    rollout: dict[str, Any]


class Outcome(NamedTuple):
    imported: list[Imported]
    unchanged: int
    problems: list[Problem]


def import_folder(workspace: Workspace, runtime: str, folder: str) -> Outcome:
    workspace.require_initialised()
    with naming(folder, "read"):
        os.stat(folder)
    problems = Problems()
    history = runtime_named(runtime).history
    found = history.sessions_in(os.path.abspath(folder), problems) if history else []
    sessions = sorted(_one_of_each(found), key=_began)
    if not sessions:
        none = msg("There is no {0} transcript to import in {1}.", runtime, folder)
        causes = (msg("{0}: {1}.", problem.file, problem.why) for problem in problems[:5])
        raise OversightError(join(" ", [none, *causes]))
    importer = _Importer(workspace, runtime)
    found_in_all = len(sessions)
    sessions = [session for session in sessions if not importer.is_part_of_another(session)]
    imported, unchanged = [], found_in_all - len(sessions)
    sessions = [session for session in sessions if importer.has_valid_cursor(session, problems)]
    importer.drop_copies(sessions)
    for session in sessions:
        try:
            if result := importer.take(session):
                imported.append(result)
            else:
                unchanged += 1
        except Refusal as refusal:
            if refusal.rule == "halted":
                raise
            problems.append(Problem(session.id, msg("was not imported: {0}", refusal)))
    return Outcome(imported, unchanged, problems)


def _one_of_each(found: list[PastSession]) -> Iterator[PastSession]:
    """A session's main agent comes first. Of two files for one mark, the longer gets the mark."""
    sessions: dict[str, list[Thread]] = {}
    for session in found:
        sessions.setdefault(session.id, []).extend(t for t in session.threads if t.entries)
    for name, threads in sessions.items():
        threads.sort(key=lambda thread: (thread.agent is not None, thread.began, -thread.end["to"]))
        keys: dict[str, int] = {}
        for thread in threads:
            keys[thread.key] = number = keys.get(thread.key, 0) + 1
            thread.key += f"~{number}" if number > 1 else ""
        if threads:
            yield PastSession(name, threads)


def _began(session: PastSession) -> tuple[float, int]:
    """Of two that begin alike, the shorter is taken for the original."""
    return session.threads[0].began, len(session.threads[0].entries)


class _Importer:
    def __init__(self, workspace: Workspace, runtime: str) -> None:
        self.workspace = workspace
        self.runtime = runtime
        self._pipeline = load_pipeline("session")
        # The run in which each known session worked last, and what that run knows of it.
        self._owners: dict[str, tuple[str, Session]] = {}
        # The session and thread to which an earlier import gave each response.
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
        for event, counts in run.ledger.events_forward() if ours else ():
            data = event["data"]
            if counts and event["kind"] == "usage" and isinstance(data.get("responses"), list):
                home = data["session"], next(iter(data["cursor"]), "")
                self._response_owners |= dict.fromkeys(map(text_of, data["responses"]), home)

    def has_valid_cursor(self, session: PastSession, problems: Problems) -> bool:
        """The rules take any table for a cursor, so one that was written by hand may be junk."""
        home = self._owners.get(session_run_id(self.runtime, session.id))
        where = home and invalid_key(home[1]["cursor"], dict[str, _ValidMark], "cursor")
        if home and where:
            problems.append(
                Problem(session.id, msg("was not imported: {0}'s {1} is junk", home[0], where))
            )
        return not where

    def drop_copies(self, sessions: list[PastSession]) -> None:
        """Leave each response, prompt and call in the one thread that has the best claim to it."""
        claims: dict[tuple[type, str], tuple[tuple[bool, bool], Thread]] = {}
        for session in sessions:
            key = session_run_id(self.runtime, session.id)
            cursor = self._owners[key][1]["cursor"] if key in self._owners else {}
            for thread in session.threads:
                mark = cursor.get(thread.key, {})
                thread.entries = self._without_what_others_have(key, thread)
                for item, to, _ in thread.entries:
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

    def is_part_of_another(self, session: PastSession) -> bool:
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

    def take(self, session: PastSession) -> Imported | None:
        key = session_run_id(self.runtime, session.id)
        run = self.workspace.open(self._owners[key][0] if key in self._owners else key)
        is_new = not run.is_present()
        if is_new:
            items = (entry.item for thread in session.threads for entry in thread.entries)
            times = [item.at for item in items if not isinstance(item, TurnEnd)]
            if not times:
                return None  # a copy of another, with nothing of its own
            now = self.workspace.clock().at
            began = min([now, *filter(None, times)])
            run = self.workspace.start(
                key, self._pipeline, title=_title_of(session), began=Stamp(began, began)
            )
        elif self.workspace.is_archived(run) and not _has_content(
            _updates(run.ledger.state, key, session)
        ):
            return None  # taking its lock would bring it back
        with run.changing() as state:
            known, updates = state["sessions"].get(key), _updates(state, key, session)
            if _is_only_history(state, known):
                actions = self._append_history(run, key, session, updates)
            else:  # its hooks have told the story, and may have missed some of the usage
                actions = [usage_action(key, each) for each in updates if each.responses]
                for action in actions:
                    run.record(action)
            if not actions:
                return None
            usage = [
                entry for kind, data in actions if kind == "usage" for entry in data["entries"]
            ]
            calls = sum(kind == "call" for kind, _ in actions)
            return Imported(run.id, state["title"], is_new, calls, usage)

    def _append_history(
        self, run: Run, key: str, session: PastSession, updates: list[Update]
    ) -> list[Action]:
        """Append the events at their real times, with one sync for them all."""
        state = run.ledger.state
        was_cut_short = key in state["sessions"] and state["sessions"][key]["open"]
        if not was_cut_short and not _has_content(updates):
            return []
        attach = {
            "session": key,
            "runtime": self.runtime,
            "id": session.id,
            "apart": False,  # nobody is attested by a file
            "process": None,
            "membership": 0,
            "cursor": {},
            "imported": True,
        }
        timed = timed_actions(key, sorted(updates, key=lambda each: each.at))
        timed.insert(0, (timed[0][0] if timed else 0, ("attach", attach)))
        timed.append((0, ("left", {"session": key, "joined": None})))
        for at, action in timed:
            moment = min(max(at, state["at"]), run.now.at)
            run.ledger.append(action, Stamp(moment, moment))
        return [action for _, action in timed]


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
