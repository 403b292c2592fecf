"""The action that leaves the dashboard for the selected session's terminal."""

import subprocess

from oversight.api.go_there import Outcome, go_there
from oversight.i18n.message import msg
from oversight.ui.board import Board


async def go_to_session(board: Board) -> None:
    run, request = board.cursor.run, board.cursor.request
    if run is None:
        board.say(msg("No run is selected."), "warn")
        return
    actor = request.actor if request and request in run.requests else None

    def arrived(outcome: Outcome) -> None:
        if outcome.copy:
            board.app.copy_to_clipboard(outcome.copy)
        if outcome.attach:
            with board.app.suspend():
                done = subprocess.run(outcome.attach, stderr=subprocess.PIPE, errors="replace")
            if done.returncode:
                board.say(msg("tmux failed: {0}", done.stderr.strip()), "bad")
                return
        board.say(outcome.message, "good", (outcome.copy,) if outcome.copy else ())

    board.jobs.start(
        lambda: go_there(board.desk.whereabouts(run, actor)),
        arrived,
        lambda why: board.say(why, "warn"),
    )
