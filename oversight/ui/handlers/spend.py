"""Opens the Spend screen, and goes to the run that is picked there."""

import os
from functools import partial

from oversight.api.model import OversightError, on_machine
from oversight.api.spend import RunSpend
from oversight.api.workspaces import desk_at
from oversight.i18n.message import msg
from oversight.ui.board import Board
from oversight.ui.dialogs.spend import SpendScreen


async def show_spend(board: Board) -> None:
    await SpendScreen().open(board, partial(_go_to, board))


async def _go_to(board: Board, wanted: RunSpend) -> None:
    """One that is not in the list, being archived or in another workspace, is replayed."""
    view = board.live.view
    roots = {"": view.root} | {
        part.name: on_machine(part.machine, part.root) for part in view.parts
    }
    listed = (r for r in view.runs if r.source == "native" and r.id == wanted.id)
    if run := next((r for r in listed if roots.get(r.workspace) == wanted.root), None):
        board.end_replay()
        board.live.set_filter("")
        board.live.select(run.key)
    elif not os.path.isabs(wanted.root):
        board.say(msg("{0} is archived in {1}. Replay it there.", wanted.id, wanted.root), "warn")
    else:
        try:
            desk = desk_at(wanted.root, read_only=True)
            player = board.begin_replay(desk.seeker(wanted.id), desk).player
            player.cursor.view = player.cursor.view._replace(
                name=os.path.basename(desk.root), root=desk.root
            )
            player.start()
        except OversightError as error:
            board.say(str(error), "bad")
    board.redraw()
