"""How each session's last finished turn is shown, and whether it is unread."""

import re
from collections.abc import Collection
from zlib import crc32

from oversight.core.excerpts import excerpt
from oversight.core.sessions import main_agents
from oversight.core.state import State
from oversight.views.model import RunView, TurnView
from oversight.views.roles import launched_in


def turn_views(state: State) -> tuple[TurnView, ...]:
    """As the journal has them, which knows nothing of what the boss has read."""
    is_closed = state["outcome"] not in (None, "completed", "partial")
    answered_at = max((d["at"] for d in state["decisions"] if d["verb"] == "say"), default=0)
    launched = launched_in(state)  # their turns pass to the next role, and never to the boss
    turns = (
        TurnView(
            mark=f"{state['id']}@{crc32(ascii((name, state['started_at'])).encode()):x}"
            f"-{turn['number']}",
            who=name,
            message=turn["message"],
            at=turn["at"],
            took=turn["took"],
            is_latest=turn["is_latest"],
            is_unread=turn["is_latest"]
            and not (turn["is_imported"] or is_closed or answered_at > turn["at"]),
        )
        for name, actor in main_agents(state).items()
        if (turn := actor.get("last_turn")) and name not in launched
    )
    return tuple(sorted(turns, key=lambda turn: turn.at))


def with_marks(run: RunView, marks: Collection[str], long_turn: float = 0) -> RunView:
    """`long_turn` is the setting: the seconds from which a turn's end is announced, or 0."""
    if not run.unread:
        return run
    turns = tuple(
        turn._replace(
            is_unread=turn.is_unread and turn.mark not in marks,
            is_long=0 < long_turn <= turn.took,
        )
        for turn in run.turns
    )
    return run if turns == run.turns else run._replace(turns=turns)


def closing_words(message: str, longest: int = 200) -> str:
    """A message on one line: all of it, or else its last question, or else how it begins."""
    line = " ".join(message.split())
    if len(line) <= longest:
        return line
    sentences = re.split(r"(?<=[.!?])[*_]*\s+|(?<=[。！？])|\n", message[-600:])
    asked = (each for each in reversed(sentences) if each.rstrip("*_ ").endswith(("?", "？")))
    return excerpt(next(asked, line).strip("*_#- "), longest)
