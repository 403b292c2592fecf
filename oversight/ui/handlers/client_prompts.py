"""Tells the desk whether the boss is there, and the boss why a client's prompt left the card."""

from functools import partial
from math import inf

from oversight.api.model import DeskView
from oversight.i18n.message import msg
from oversight.ui.actions import ACTIONS
from oversight.ui.board import Board
from oversight.ui.draw.names import name_of

_REMARK_AFTER = 10.0


class ClientPrompts:
    def __init__(self, board: Board) -> None:
        self._board = board
        self._marked_at = -inf
        self._seen: set[tuple[str, str]] = set()

    def attend(self, is_there: bool) -> None:
        board, now = self._board, self._board.safety.clock()
        if not is_there or now - self._marked_at > _REMARK_AFTER:
            self._marked_at = now if is_there else -inf
            board.jobs.start(partial(board.desk.attend, is_there), _ignore, _ignore)

    def pressed(self, key: str) -> None:
        """Backing out, or going to the agent, lets its client show the dialog that it held back."""
        board, request = self._board, self._board.live.request
        is_held_back = request and request.prompt and request.prompt.until is not None
        is_on_board = board.app.screen is board and not (board.filtering or board.replay)
        leaving = (action for name, action in ACTIONS.items() if name in ("back", "go_there"))
        self.attend(not (is_held_back and is_on_board and any(key in a.keys for a in leaving)))

    def follow(self, view: DeskView) -> None:
        for gone in (r for run in view.runs for r in run.prompts) if self._seen else ():
            if gone.prompt and gone.key in self._seen:
                text = msg("{0}: {1}", name_of(gone.run, gone.workspace), gone.prompt.why_not)
                self._board.say(text, "warn" if gone.prompt.stands else "good")
        self._seen = {request.key for request in self._board.live.inbox if request.prompt}


def _ignore(_: object) -> None:
    """Without the mark, a client shows its own dialog at once."""
