"""The dialogs for a message to an agent, and for the boss's own wording of a held command."""

from collections.abc import Awaitable, Callable

from oversight.api.boss import Intent
from oversight.api.model import RequestView, RoleView, RunView
from oversight.i18n.message import msg
from oversight.i18n.text import visible
from oversight.ui.actions import ACTIONS
from oversight.ui.board import Board
from oversight.ui.dialogs.editor import Editor, RoleMessage
from oversight.ui.draw import card, turn
from oversight.ui.draw.names import name_of
from oversight.ui.state.speaker import Speaker, role_of
from oversight.ui.text.lines import BLANK, Line, line, paragraphs

Sign = Callable[[str, Intent], Awaitable[None]]
Drafts = dict[tuple[str, str], str]  # what was last sent, in case it was refused

_MOST_ROWS = 8  # of the agent's last message


async def write_message(board: Board, run: RunView, drafts: Drafts, sign: Sign) -> None:
    key, name = (run.workspace, run.id), name_of(run.id, run.workspace)
    said = run.turns[-1].message if run.turns and run.turns[-1].is_latest else ""

    def body(width: int) -> list[Line]:
        quoted = turn.quoted(said, "accent", width)[-_MOST_ROWS:] if said else []
        when = paragraphs(msg("It will be heard {0}.", run.hears), width, "muted")
        if run.needs_a_prompt:
            go = msg("{0} goes there afterwards, and any prompt will do.", ACTIONS["go_there"].key)
            when += paragraphs(go, width, "muted")
        return [*quoted, *([BLANK] if said else []), *when]

    async def send(text: str) -> None:
        drafts[key] = text.strip()
        to = dialog.to.id if isinstance(dialog, RoleMessage) else None
        await sign(msg("Writing to {0}", name), Intent.say(run, text.strip(), to))

    draft = drafts.get(key, "")
    draft = "" if any(decision.note == draft for decision in run.decisions) else draft
    title = msg("Message · {0}", run.task or name)
    dialog = Editor(title, body, "send", draft, msg("Your words to the agent"))
    if role := _addressee(board, run):
        dialog = RoleMessage(title, run, role, draft)
    await dialog.open(board, send)


def _addressee(board: Board, run: RunView) -> RoleView | None:
    """The role whose conversation is on show, or else one at work, or else the last that was."""
    tab = board.tabs.conversation
    speaker = tab.agent_on_show(run) if board.tabs.current is tab else Speaker().of(run)
    if role := role_of(run, speaker):
        return role
    # A leader that plays several roles has no row among them.
    at_work = (role for role in run.roles if role.is_at_work)
    return next(at_work, run.roles[0]) if run.roles and run.team_words else None


async def edit_command(
    board: Board, request: RequestView, drafts: Drafts, sign: Sign, *, is_seen: bool
) -> None:
    # The field is what will run, so it may hold nothing that a terminal would hide or obey.
    lines = (map(visible, each.split("\t")) for each in request.summary.split("\n"))
    command = "\n".join(map("\t".join, lines))

    def body(width: int) -> list[Line]:
        rows = [line(msg("This runs once, in place of:"), "muted"), *card.body(request, width)]
        spelled = msg("Hidden characters are spelled out above, and would run as spelled.")
        return rows if command == request.summary else paragraphs(spelled, width, "warn") + rows

    async def send(text: str) -> None:
        drafts[request.key] = text
        await sign(msg("Approving {0}", request.id), Intent.instead(request, text))

    title = msg("Edit and approve · {0}", name_of(request.run, request.workspace))
    dialog = Editor(title, body, "approve", drafts.get(request.key, command), "")
    dialog.is_new, dialog.is_read = not is_seen, is_seen
    await dialog.open(board, send)
