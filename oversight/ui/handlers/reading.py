"""Decides when the boss has read a finished turn.

It takes a key or a click. A run that is merely selected on an unattended screen stays unread, and
so does one that the selection only passes over.
"""

from oversight.api.model import RunView
from oversight.i18n.message import msg
from oversight.ui.actions import ACTIONS, MOVE
from oversight.ui.board import Board
from oversight.ui.safety.keyboard import Press
from oversight.ui.tabs import TABS

_RESTS_FOR = 1.0  # seconds
_AUTO_REPEAT = 0.09


def next_unread(board: Board, press: Press) -> None:
    """The selected run comes first if it is unread, and then the one that has waited longest."""
    cursor = board.cursor
    if not (unread := cursor.view.unread):
        why = msg("A replay has no unread turns.") if board.replay else msg("No turn is unread.")
        board.say(why, "muted")
        return
    oldest = min(unread, key=lambda run: run.turns[-1].at)
    run = cursor.run if cursor.run and cursor.run.unread else oldest
    if run not in cursor.runs:
        cursor.filter = ""
    cursor.select(run.key)
    board.zoomed, board.pane, board.run.top = False, board.runs, 0
    board.redraw()
    if not board.shows_message:  # a request has taken its room
        board.zoomed, board.pane = True, board.run
        board.redraw()
        board.run.reveal(board.message_end, board.run.page)
    if not (press.in_prose or press.pasted or (press.repeated and press.gap < _AUTO_REPEAT)):
        _mark_read(board, run)


def after_looking(board: Board, name: str, press: Press) -> None:
    """Mark the selected run as read, if this action was a look at it and no other follows."""
    run = board.cursor.run
    is_look = name in ("select", *TABS) or (name in ACTIONS and ACTIONS[name].group == MOVE)
    if not (run and run.unread and is_look) or board.replay or press.in_prose:
        return

    async def if_still_there() -> None:
        shown, is_in_front = board.cursor.run, board.app.screen is board and not board.replay
        tabs = board.tabs
        is_on_screen = board.shows_message or (tabs.area and tabs.current is tabs.conversation)
        if shown and shown.turns == run.turns and is_in_front and is_on_screen:
            _mark_read(board, run)

    board.jobs.after(_RESTS_FOR, if_still_there)


def _mark_read(board: Board, run: RunView) -> None:
    def unsaved(why: str) -> None:
        board.say(msg("It will be unread again after a restart. {0}", why), "warn")

    board.live.mark_read(run)
    board.redraw()
    board.jobs.start(lambda: board.desk.mark_read(run), lambda _: None, unsaved, outlives_quit=True)
