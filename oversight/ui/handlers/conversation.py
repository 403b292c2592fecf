"""What the keys and clicks of the Conversation tab do."""

from oversight.i18n.message import msg, term
from oversight.ui.actions import ACTIONS
from oversight.ui.board import Board
from oversight.ui.draw.names import called
from oversight.ui.handlers.navigation import navigate
from oversight.ui.tabs.conversation import speakers

NAMES = ("fold", "pick_agent", "next_match", "previous_match")


async def perform(board: Board, name: str, argument: str) -> None:
    tab = board.tabs.conversation
    if name == "pick_agent":
        await _pick_agent(board)
    elif board.tabs.current is not tab:
        board.say(
            msg("That is for the conversation, which {0} shows.", ACTIONS["conversation"].key),
            "warn",
        )
    elif name == "fold":
        tab.fold(argument)
    elif tab.query:
        tab.search(1 if name == "next_match" else -1)
    else:
        board.say(
            msg("Focus the conversation, and search it with {0}.", ACTIONS["filter"].key), "warn"
        )


async def _pick_agent(board: Board) -> None:
    from oversight.ui.dialogs.picker import Choice, Picker

    run = board.cursor.run  # with none the field opens all the same, and takes what is typed
    choices = [
        Choice(each.name, "  " * each.depth + called(each.name, run), aside=term(each.status or ""))
        for each in (speakers(run) if run else ())
        if run
    ]

    async def chosen(agent: str) -> None:
        if run:
            board.tabs.conversation.pick(run, agent)
        navigate(board, "conversation")
        board.redraw()

    await Picker(msg("Whose conversation"), choices, msg("show"), lambda _: "").open(board, chosen)
