"""What the keys and clicks of the Conversation tab do."""

from collections.abc import Iterator

from oversight.api.model import RunView
from oversight.i18n.message import join, msg, term
from oversight.ui.actions import ACTIONS
from oversight.ui.board import Board
from oversight.ui.draw.names import called
from oversight.ui.handlers.navigation import navigate
from oversight.ui.state.speaker import role_of, speakers

NAMES = ("fold", "pick_agent", "next_match", "previous_match", "read")
_WHOEVER = "*"


async def perform(board: Board, name: str, argument: str) -> None:
    tab = board.tabs.conversation
    if name == "pick_agent":
        await _pick_agent(board)
    elif name == "read":
        _read(board, board.cursor.run, argument)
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
    choices = (
        [Choice(name, label, aside=aside) for name, label, aside in _listed(run)] if run else []
    )

    async def chosen(name: str) -> None:
        _read(board, run, "" if name == _WHOEVER else name)
        board.redraw()

    await Picker(msg("Whose conversation"), choices, msg("show"), lambda _: "").open(board, chosen)


def _listed(run: RunView) -> Iterator[tuple[str, str, str]]:
    """Each one's name, label and status. A role's earlier sessions and sub-agents come under it."""
    agents = speakers(run)
    if run.roles:
        yield _WHOEVER, msg("Whoever is at work"), ""
    for role in (role for role in run.roles if role.sessions):
        yield role.id, role.name, term(role.status)
        for number, session in enumerate(role.sessions, 1):
            if role.sessions[1:]:
                which = msg("session {0}/{1}", number, len(role.sessions))
                yield session.name, join(" ", (" ", role.name, which)), ""
            for each in (a for a in agents if a.name.startswith(f"{session.name}/")):
                yield each.name, "    " + called(each.name, run), term(each.status or "")
    for each in (agent for agent in agents if not role_of(run, agent.name)):
        roles = join(", ", each.roles)
        aside = join(" · ", filter(None, (roles, term(each.status or ""))))
        yield each.name, "  " * each.depth + called(each.name, run), aside


def _read(board: Board, run: RunView | None, name: str) -> None:
    if run:
        board.tabs.conversation.speaker.choose(run, name)
    navigate(board, "conversation")
