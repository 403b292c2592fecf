"""Desks of sessions that have been prompted, and some of which have answered."""

from oversight.views.model import TurnView
from tests.ui.scenes import NOW, agent, held, session, view

QUESTION = """I moved the rounding into `Price.total()`, and **all 48 tests pass**.

Two callers still round by themselves:
- `invoice/export.py`, which feeds the accountant's file
- `api/v1/cart.py`, whose clients may rely on it

Shall I change the v1 API too, or leave it as it is?"""


def working(run_id, task, branch, *inside, **changes):
    lone = agent("", "", 0, "working", *inside)._replace(name=run_id)
    about = {"task": task, "latest_prompt": task, "branch": branch, "agents": (lone,)}
    return session(run_id, f"{task} · {branch}", **about | changes)


def answered(run_id, task, branch, message, *, is_unread=True, **changes):
    turn = TurnView(f"{run_id}@1", run_id, message, NOW - 190, 260, True, is_unread)
    return working(run_id, task, branch, why_quiet="user", turns=(turn,), **changes)


TEAM = (
    answered(
        "codex-b7e2a41c90",
        "Fix the rounding of prices",
        "fix/rounding",
        QUESTION,
        latest_prompt="Round once, at the end, and run the tests",
    ),
    answered("claude-3882c1d0aa", "Write the 2.4 changelog", "docs/2.4", "Done.", state="done"),
    working("gemini-5d0c11ab38", "Rebuild the search index nightly", "search", "make index"),
    answered("claude-91aa30f7c2", "Explain the tax rules", "main", "See VAT.md.", is_unread=False),
)
_HELD = held()._replace(task="Release the new checkout", branch="release/2.4")
TURN_SCENES = {"turns": view(*TEAM), "both": view(_HELD, *TEAM)}
