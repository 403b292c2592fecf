"""The far side: one workspace, followed for a desk elsewhere, and what may be asked of it."""

import json
import threading
import time
from contextlib import suppress
from functools import cached_property
from typing import Any, TypedDict

from oversight.api.desks.workspace import WorkspaceDesk
from oversight.api.link.feed import Feed, told
from oversight.api.link.protocol import LONGEST_MESSAGE, Facts, shaped
from oversight.api.workspaces import desk_at
from oversight.core.budgets import USERS_BUDGET
from oversight.core.changes import Diff
from oversight.core.errors import OversightError
from oversight.core.requests import find_request
from oversight.core.state import ALL
from oversight.engine.workspace import Workspace
from oversight.i18n.message import msg
from oversight.store.signing.signers import Signers
from oversight.views.alarms import alarm
from oversight.views.conversation import Place
from oversight.views.model import DeskView, RunView, Spend

QUESTIONS = ("conversation", "search", "overview", "changes", "diff", "evidence", "undo", "pins")


class _Question(TypedDict, total=False):
    run: str
    place: Place
    after: str
    step: int
    turn: int | None
    upto: int | None
    redo: bool
    request: str
    path: str
    digest: str | None
    document: str
    signature: str


class Wording(TypedDict):
    """What is signed to ask for `pins`. With no verb, it is no decision."""

    wording: str
    of: str  # the request's id


class Served:
    def __init__(self, feed: Feed, budget: Feed) -> None:
        self.feed = feed
        self.looked_at = time.monotonic()
        self.has_told = threading.Event()
        self._budget = budget

    @cached_property
    def desk(self) -> WorkspaceDesk:
        return desk_at(self.feed.root)

    def follow(self, stop: threading.Event) -> None:
        """It records what is pending, as any desk does, since home folds only what is recorded."""
        while not stop.is_set():
            try:
                for view in self.desk._views(stop):
                    self._tell(view)
                    self.looked_at = time.monotonic()
                    self.has_told.set()
            except Exception as error:  # or the desk would take silence for calm
                message = msg("What is shown is out of date. {0}", error)
                alarms = told([alarm(ALL, "unreadable", message)], 1)
                self.feed.tell_facts(Facts(alarms=alarms, stall_after=0, spend=None))
                self.has_told.set()
                stop.wait(5)

    def _tell(self, view: DeskView) -> None:
        ours = [run for run in view.runs if run.source == "native" and run.id != USERS_BUDGET]
        alarms = [*view.alarms]
        if others := [r.id for r in view.runs if r.source != "native" and r.state != "done"]:
            message = msg("Runs of other tools are shown only on that machine: {0}", others[0])
            alarms.append(alarm(ALL, "unreadable", message))
        stall_after = self.desk.settings.stall_after
        facts = Facts(alarms=told(alarms, 50), stall_after=stall_after, spend=view.spend)
        self.feed.tell(ours, facts)
        shared = [run for run in view.runs if (run.source, run.id) == ("native", USERS_BUDGET)]
        if shared or self._budget.runs:
            nothing = Facts(alarms=[], stall_after=stall_after, spend=Spend(0, 0, 0))
            self._budget.tell(shared, nothing)

    def answer(self, method: str, params: dict[str, Any]) -> object:
        """Only about what its runs name: no path or command of the asker's is followed."""
        asked, desk = shaped(params, _Question), self.desk
        if method == "evidence":
            return self._evidence(asked.get("path", ""), asked.get("digest"))
        run, place = self._run(asked.get("run", "")), asked.get("place", Place(""))
        if method == "conversation":
            return desk.conversation(run, place)
        if method == "search":
            step = -1 if asked.get("step", 1) < 0 else 1
            return desk.search_conversation(run, place, asked.get("after", ""), step)
        if method == "overview":
            return desk.overview(run, place.agent, place.until)
        if method == "changes":
            return _fitted(desk.changes(run, asked.get("turn"), asked.get("upto")))
        if method == "undo":
            plan = desk.undo_plan(run, asked.get("turn"), redo=asked.get("redo", False))
            return plan._replace(diff=_fitted(plan.diff))
        if method == "pins":
            return self._pins(run, asked.get("document", ""), asked.get("signature", ""))
        for request in run.requests:
            if request.id == asked.get("request"):
                return _fitted(desk.full_diff(request))
        raise OversightError(msg("{0} is no longer open.", asked.get("request")))

    def _run(self, run_id: str) -> RunView:
        if run := self.feed.runs.get(run_id):
            return run
        raise OversightError(msg("{0} is not a run of this workspace.", run_id))

    def _evidence(self, path: str, digest: str | None) -> tuple[str, str]:
        for item in (item for run in self.feed.runs.values() for item in run.evidence):
            if item.path == path:
                return self.desk.evidence(item._replace(digest=digest))
        raise OversightError(msg("No run has given {0} as evidence.", path))

    def _pins(self, run: RunView, document: str, signature: str) -> str:
        """Signed, since it reads whatever files the wording would send."""
        from oversight.engine.hook.edited_calls import pins_to_sign

        with suppress(ValueError):
            if Signers().signer_of(document, signature):
                asked = shaped(json.loads(document), Wording)
                state = Workspace(self.feed.root).open(run.id).read()
                request = find_request(state, asked["of"])
                return pins_to_sign(self.feed.root, request, asked["wording"])
        raise OversightError(msg("{0} does not trust the key that signed this.", Signers().path))


def _fitted(diff: Diff) -> Diff:
    """With as many of its patches as a message has room for."""
    room, files = LONGEST_MESSAGE // 2, []
    for file in diff.files:
        if (size := len(json.dumps(file.patch))) > room and file.patch:
            files.append(file._replace(patch="", remark=msg("too large to send over the link")))
        else:
            room -= size
            files.append(file)
    return diff._replace(files=tuple(files))
