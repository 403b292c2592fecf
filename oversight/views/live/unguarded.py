"""Notices a session of a connected runtime whose transcript grows with no hook heard.

A hook comes before each input that a model answers. So an answered input that is newer than the
session's last event in a journal had none, unless it is the one that this event announced.
"""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple, Protocol

from oversight.core.clock import Stamp
from oversight.core.errors import OversightError
from oversight.core.state import ALL
from oversight.engine.hook.routing import is_excluded
from oversight.engine.sessions.membership import session_run_id
from oversight.engine.workspace import Workspace, system_clock
from oversight.i18n.message import join, msg
from oversight.store.folders import has_workspace, place_of, root_for
from oversight.store.user_state.connections import USER, connected_since, is_connected_at
from oversight.store.user_state.routes import load_route
from oversight.views.alarms import alarm, renewal_alarms
from oversight.views.model import Alarm

KIND = "unguarded"
LASTS = 86_400.0  # seconds from the session's last answer, since nothing else ends the alarm

_LOOK_EVERY = 2.0
_MOST_SHOWN = 5
# The events that a hook's visit writes.
_HEARD = frozenset({"attach", "agent", "prompt", "usage", "call", "blocked", "repeat", "result"})


class Exchanges(NamedTuple):
    asked: Sequence[float]  # when the model was given the last inputs that it has answered
    answered: float  # when it last spoke, or 0


class Transcript(NamedTuple):
    """One is made anew whenever its session's file changes."""

    runtime: str
    session: str
    folder: str  # where it was started
    began: float
    exchanges: Callable[[], Exchanges]


class Recent(NamedTuple):
    title: str  # the runtime's
    causes: str  # why it would run without its hooks, and what to do
    transcripts: Sequence[Transcript]
    problem: str = ""  # why some may be missing


class Transcripts(Protocol):
    runtimes: Sequence[str]

    def recent(self, runtime: str) -> Recent:
        """Those that changed in the last `LASTS` seconds."""


class _Heard(NamedTuple):
    at: float
    is_in_a_turn: bool


class _Found(NamedTuple):
    transcript: Transcript
    root: str
    message: str


class Unguarded:
    """For the workspace at `root`, or with None, for the projects that have no workspace yet."""

    def __init__(self, root: str | None, transcripts: Transcripts | None) -> None:
        self._root = root
        self._transcripts = transcripts
        self._looked_at: float | None = None
        self._roots: Mapping[Transcript, str | None] = {}  # None once it is known to be no concern
        self._found: list[_Found] = []
        self._problems: list[str] = []

    def alarms(self, now: Stamp) -> Iterator[Alarm]:
        self._look(now)
        for transcript, _, message in self._found[:_MOST_SHOWN]:
            yield alarm(ALL, KIND, message, (transcript.runtime, transcript.session))
        if more := len(self._found[_MOST_SHOWN:]):
            yield alarm(
                ALL, KIND, msg("{0} more session(s) ran unguarded in the last day.", more), "more"
            )
        for problem in self._problems[:1]:
            yield alarm(
                ALL, "unreadable", msg("An unguarded session may go unnoticed. {0}", problem)
            )

    def roots(self) -> list[str]:
        """The projects with the latest such sessions."""
        self._look(system_clock())
        roots = dict.fromkeys(found.root for found in self._found)
        return [*filter(os.path.isdir, roots)][:_MOST_SHOWN]

    def _look(self, now: Stamp) -> None:
        is_fresh = self._looked_at is not None and 0 <= now.awake - self._looked_at < _LOOK_EVERY
        if is_fresh or self._transcripts is None:
            return
        self._looked_at, self._found, self._problems = now.awake, [], []
        roots: dict[Transcript, str | None] = {}
        for runtime in self._transcripts.runtimes:
            since = connected_since(place_of(self._root) if self._root else USER, runtime)
            if since is None:
                continue
            recent = self._transcripts.recent(runtime)
            self._problems += filter(None, [recent.problem])
            for transcript in recent.transcripts:
                try:
                    root = roots[transcript] = self._concerned(transcript, since, now)
                except (OversightError, ValueError) as error:  # the latter, of an impossible path
                    self._problems.append(str(error))
                    continue
                if root:
                    message = _message(transcript, root, since, recent)
                    self._found.append(_Found(transcript, root, message))
        self._roots = roots
        self._found.sort(key=lambda found: -found.transcript.exchanges().answered)

    def _concerned(self, transcript: Transcript, since: float, now: Stamp) -> str | None:
        """The root of the session's workspace, if the session is ours to tell of."""
        is_new = transcript not in self._roots
        root = self._root_of(transcript.folder) if is_new else self._roots[transcript]
        # The transcript before the journal, or a hook could come between the two.
        if root is None or transcript.exchanges().answered <= max(since, now.at - LASTS):
            return None
        with suppress(OversightError):  # bad settings have an alarm of their own
            if is_excluded(os.path.realpath(transcript.folder)):
                return None
        return None if _is_accounted_for(transcript, root, since) else root

    def _root_of(self, folder: str) -> str | None:
        root = root_for(folder)
        is_ours = root == root_for(self._root) if self._root else not has_workspace(root)
        return root if is_ours else None


def _is_accounted_for(transcript: Transcript, root: str, since: float) -> bool:
    key = session_run_id(transcript.runtime, transcript.session)
    route = load_route(key, None)  # a session may answer to another workspace than its folder's
    roots = {root, route.root} - {""} if route else {root}
    heard = max((each for one in roots for each in _last_heard(one, key, since)), default=None)
    if heard is None and route and route.root and _has_lost_its_runs(route.root):
        return True
    if heard is None and transcript.began > since:
        return False
    at, is_in_a_turn = heard or _Heard(since, False)
    return sum(asked > at for asked in transcript.exchanges().asked) <= is_in_a_turn


def _has_lost_its_runs(root: str) -> bool:
    """Then what a hook was heard to do is no longer known. Another alarm tells of that."""
    return not has_workspace(root) or bool(renewal_alarms(Workspace(root), system_clock().at))


def _last_heard(root: str, key: str, since: float) -> Iterator[_Heard]:
    """In the session's own run, and in the one that it has joined."""
    workspace = Workspace(root)
    member = workspace.own.is_present() and workspace.own.ledger.state["members"].get(key)
    for run in map(workspace.open, {key, member["run"] if member else key}):
        for event, counts in run.ledger.events_backward() if run.is_present() else ():
            data = event["data"]
            if event["at"] < since:
                break
            if not counts or not str(data.get("session") or data.get("actor")).startswith(key):
                continue
            # With `as_of`, it was read in the transcript, perhaps by a desk and long afterwards.
            if event["kind"] in _HEARD and "as_of" not in data:
                yield _Heard(event["at"], data.get("status") != "idle")
                break


def _message(transcript: Transcript, root: str, since: float, recent: Recent) -> str:
    runtime, session, folder = transcript.runtime, transcript.session[:200], transcript.folder[:500]
    sentences = [
        msg(
            "{0} ran with no hook heard in {1} (session {2}), so nothing there is held, counted "
            "or halted.",
            recent.title,
            folder,
            session,
        )
    ]
    if transcript.began < since:
        sentences.append(msg("It began before its hooks were set, so start it again."))
    if os.path.realpath(folder) != root and not is_connected_at(USER, runtime):
        sentences.append(
            msg(
                "A project's hooks may not reach its subfolders and worktrees, but those of "
                "`oversight connect {0} --user` do.",
                runtime,
            )
        )
    return join(" ", [*sentences, recent.causes])
