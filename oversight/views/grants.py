"""The grants in force, what a class leaves out, and when to suggest one."""

from collections.abc import Sequence

from oversight.core.grants import live_grants
from oversight.core.state import State
from oversight.i18n.message import msg
from oversight.store.user_state.approvals import approvals_in
from oversight.views.model import GrantView, RunView

SUGGESTED_FROM = 3  # approvals of one class

# By words of the class, which never change. The first that fits is taken.
_LEFT_OUT = {
    "git push of feature branches to ": msg(
        "Not covered: the default or a protected branch, a force, a deletion or tags."
    ),
    "git push to ": msg("That includes the default branch. Not covered: a force or a deletion."),
    "comment on and edit pull requests": msg(
        "Not covered: a merge, a deletion, a secret, a setting or another repository."
    ),
    "commands that only read": msg("Not covered: a command that may write, or another host."),
}


def left_out_of(covers: str) -> str:
    return next((words for start, words in _LEFT_OUT.items() if covers.startswith(start)), "")


def grant_views(state: State, at: float) -> tuple[GrantView, ...]:
    """None of a run that has ended. If its session resumes, they hold and are listed again."""
    return tuple(
        GrantView(grant["id"], state["id"], grant["covers"], grant["until"], grant["uses"])
        for grant in live_grants(state, at)
        if not state["outcome"]
    )


def with_suggestions(runs: Sequence[RunView], place: str) -> list[RunView]:
    """Tells each held call how often its narrowest class was approved, if often enough."""
    if not any(request.classes for run in runs for request in run.requests):
        return [*runs]
    often = {name: n for name, n in approvals_in(place).items() if n >= SUGGESTED_FROM}

    def told(run: RunView) -> RunView:
        requests = (
            r._replace(approved=often.get(r.classes[0], 0)) if r.classes else r
            for r in run.requests
        )
        return run._replace(requests=tuple(requests))

    return [told(run) if often and run.requests else run for run in runs]
