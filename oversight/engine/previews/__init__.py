"""What a held call would do, for the boss to judge it by.

The hook makes the preview and keeps it in the request, so a decision's signature covers it. It
names its `sources`, from which the desk makes the full diff on demand.
"""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial

from oversight.core.errors import OversightError
from oversight.core.events import Data
from oversight.core.hashing import sha256
from oversight.engine.previews.draft import Draft
from oversight.engine.previews.files import (
    describe_deletions,
    describe_other_writes,
    describe_upload,
)
from oversight.engine.previews.losses import LOSSES
from oversight.engine.previews.pushes import describe_push
from oversight.engine.previews.refspecs import Push, plan_push
from oversight.guard.call import Act, Verdict
from oversight.guard.findings import known_folder, shown
from oversight.guard.shell.transparency import only_looks
from oversight.i18n.message import as_clause, msg
from oversight.store.inspection import Repository

PATIENCE = 5.0  # seconds for the pins, and as many for the preview


def open_repository(folder: str, deadline: float) -> Repository:
    if not known_folder(folder):
        raise OversightError(msg("its folder cannot be told in advance"))
    return Repository(folder, deadline)


class Previewer:
    def __init__(self, verdict: Verdict) -> None:
        """Works out what the call would push, as things stand now."""
        self._verdict = verdict
        self.pushes: list[Push] = []
        self._problems: list[str] = []
        opened = cache(partial(open_repository, deadline=time.monotonic() + PATIENCE))
        for n, act in enumerate(verdict.acts):
            if act.kind == "git" and act.words[0] == "push":
                with _noting(self._problems.append):
                    self.pushes += plan_push(act, verdict.acts[:n], opened)

    @property
    def pins(self) -> str | None:
        """A digest of what would be pushed, which an approval holds the call to."""
        if not (self.pushes or self._problems):
            return None
        return sha256(json.dumps([push.pinned for push in self.pushes]).encode()).hexdigest()

    def preview(self, text: str, is_private: Callable[[str], bool], is_again: bool) -> Data:
        """`text` is the call's own. No line of a private file is kept."""
        verdict, draft = self._verdict, Draft(time.monotonic() + PATIENCE, is_private)
        if is_again:
            draft.warn(msg("Asked again: its commits have changed."))
        for problem in self._problems:
            draft.warn(msg("No preview, and no commits pinned: {0}.", problem))
        attempt = partial(_noting, lambda why: draft.warn(msg("Preview cut short: {0}.", why)))
        if verdict.reason == "external":
            with attempt():
                draft.scan(msg("the call itself"), text)
        for push in self.pushes:
            with attempt():
                describe_push(draft, push)
        for n, act in enumerate(verdict.acts):
            with attempt():
                _describe_loss(draft, act, verdict.acts[:n])
        with attempt():
            describe_deletions(draft, [act for act in verdict.acts if act.kind != "git"])
            describe_other_writes(draft, verdict.acts, verdict.writes)
        with attempt():
            describe_upload(draft, verdict.sends, verdict.writes)
        return draft.finished()


def _describe_loss(draft: Draft, act: Act, earlier: Sequence[Act]) -> None:
    if act.kind == "git" and (describe := LOSSES.get(act.words[0])):
        before = len(draft.rows)
        describe(draft, list(act.words), partial(open_repository, act.path, draft.deadline))
        steps = (
            f"git {a.words[0]}" for a in earlier if a.kind == "git" and not only_looks([*a.words])
        )
        if (first := act.after_program or next(steps, "")) and len(draft.rows) > before:
            draft.add("note", msg("{0} runs first, and may change this.", shown(first)))


@contextmanager
def _noting(note: Callable[[str], None]) -> Iterator[None]:
    """Whatever goes wrong in a preview, the boss must still be asked."""
    try:
        yield
    except Exception as error:
        is_worded = isinstance(error, (OversightError, OSError))
        note(as_clause(str(error)) if is_worded else repr(error))
