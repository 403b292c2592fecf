"""The actions that open the past: a replay, the history, spending, and what an absence hid."""

from functools import partial

from oversight.api.model import Diff, OversightError, RunView, listing
from oversight.i18n.message import msg
from oversight.ui.actions import ACTIONS, LOOK_BACK, REPLAY
from oversight.ui.board import Board


def is_about_past(name: str) -> bool:
    is_listed = name in ACTIONS and ACTIONS[name].group in (REPLAY, LOOK_BACK)
    return is_listed or name in ("scrub", "mark")  # these two only a mouse can ask for


async def show_past(board: Board, name: str, argument: str) -> None:
    run = board.cursor.run
    if name == "history":
        await _history(board)
    elif name == "spend":
        from oversight.ui.handlers.spend import show_spend

        await show_spend(board)
    elif name == "since":
        await _since(board)
    elif board.replay and name == "seen" and argument:
        board.replay.player.show_decision(int(argument))
    elif board.replay:
        from oversight.ui.handlers.replay import control

        control(board, board.replay.player, name, argument)
    elif name not in ("replay", "seen"):
        return  # a click that was under way when the replay ended
    elif run is None:
        board.say(msg("No run is selected."), "warn")
    elif name == "replay":
        _replay(board, run)
    elif number := int(argument or max((d.number or 0 for d in run.decisions), default=0)):
        _replay(board, run, number)
    else:
        board.say(msg("You have decided nothing on {0} itself.", run.id), "warn")


def _replay(board: Board, run: RunView, decision: int | None = None) -> None:
    board.tabs.conversation.replayed_in = run.workspace
    try:
        player = board.begin_replay(board.desk.seeker(run)).player
    except OversightError as error:
        board.say(str(error), "bad")
        return
    if decision:
        player.show_decision(decision)
    player.start()
    board.redraw()


async def _history(board: Board) -> None:
    from oversight.ui.dialogs.history import History

    async def chosen(run: RunView) -> None:
        _replay(board, run)

    history = History(board.live.view.runs, has_machines=bool(board.live.view.machines))
    await history.open(board, chosen)
    board.jobs.start(board.desk.archived, history.add_archived, lambda why: board.say(why, "bad"))


async def _since(board: Board) -> None:
    from oversight.ui.dialogs.reader import Reader
    from oversight.ui.draw.absence import MOST_LISTED, page

    away = board.away
    if away.absence is None:
        board.say(msg("Nothing has changed since you last looked."), "good")
        return
    away.is_news = False
    absence, files = away.absence, dict[str, Diff]()
    reader = Reader(
        msg("Since you last looked"), partial(page, absence, files, board.live.view.now)
    )

    def changed(run: RunView) -> Diff:
        try:
            turns = board.desk.turns(run) if run.reach == "enforced" else []
        except OversightError as error:
            return Diff(remarks=(str(error),))
        return listing(turn for turn in turns if (turn.ended_at or 0) > absence.since)

    def show(found: dict[str, Diff]) -> None:
        files.update(found)
        if reader.is_attached:
            reader.redraw()

    await reader.open(board)
    runs = [change.run for change in absence.changes[:MOST_LISTED]]
    board.jobs.start(
        lambda: {r.key: changed(r) for r in runs}, show, partial(board.say, colour="bad")
    )
