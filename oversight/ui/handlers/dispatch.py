"""Sends each action, from a key, a click or the palette, to the code that performs it."""

from functools import cached_property, partial
from typing import TYPE_CHECKING

from oversight.api.preferences import save_setting
from oversight.i18n.message import fill, msg
from oversight.ui.actions import ACTIONS, DECIDE, offered
from oversight.ui.board import Board
from oversight.ui.draw import guide
from oversight.ui.draw.activity import alarm_rows
from oversight.ui.handlers import conversation, reading
from oversight.ui.handlers.decisions import Decisions, stakes_of
from oversight.ui.handlers.navigation import navigate
from oversight.ui.handlers.past import is_about_past, show_past
from oversight.ui.safety.keyboard import Press
from oversight.ui.safety.screen_state import AMID_TYPING, ScreenState
from oversight.ui.theme.appearance import Appearance
from oversight.ui.theme.colours import textual_theme

if TYPE_CHECKING:
    from oversight.ui.handlers.team import Teams

_OF_REQUEST = {"approve": msg("Approve the request of {0}"), "deny": msg("Deny the request of {0}")}
_OF_RUN = {
    "halt": msg("Halt {0}"),
    "reopen": msg("Reopen {0}"),
    "close": msg("Close {0}, after confirming"),
    "replay": msg("Replay {0}"),
}


class Dispatcher:
    def __init__(self, board: Board, appearance: Appearance) -> None:
        self._board = board
        self._decisions = Decisions(board)
        self._appearance = appearance
        self.bell_is_on = board.desk.settings.bell
        self.keeps_notice = False

    @cached_property
    def _teams(self) -> "Teams":
        from oversight.ui.handlers.team import Teams

        return Teams(self._board)

    async def perform(self, name: str, argument: str = "") -> None:
        board = self._board
        if not self.keeps_notice:
            board.messages = []
        await self._perform(name, argument, board.screen_state(), board.safety.keyboard.press)

    async def _perform(self, name: str, argument: str, shown: ScreenState, press: Press) -> None:
        board = self._board
        if name in ("start_team", "continue_team"):
            await self._teams.perform(name, shown)
        elif _is_decision(name):
            await self._decisions.decide(name, shown, press)
        elif is_about_past(name):
            await show_past(board, name, argument)
        elif name == "palette":
            await self._palette(shown, press)
        elif name in ("help", "alarms"):
            await self._read(name)
        elif name == "theme" and press.in_prose:
            board.say(AMID_TYPING, "warn")
        elif name == "theme":
            self._appearance.switch(argument)
            self.show_theme()
            self._save("theme", self._appearance.name, msg("Theme: {0}.", self._appearance.name))
        elif name == "full_diff" or (name == "read_on" and board.card.is_abridged):
            await self._show_full_diff(shown, press)
        elif name == "go_there":
            from oversight.ui.handlers.go_there import go_to_session

            await self._decisions.unless_typing(press, partial(go_to_session, board))
        elif name in conversation.NAMES:
            await conversation.perform(board, name, argument)
        elif name == "bell":
            await self._decisions.unless_typing(press, self._switch_bell)
        elif name == "quit":
            await self._decisions.unless_typing(press, self._quit)
        elif name == "next_unread":
            reading.next_unread(board, press)
        else:
            navigate(board, name, argument)
            reading.after_looking(board, name, press)
        board.redraw()

    async def _show_full_diff(self, shown: ScreenState, press: Press) -> None:
        from oversight.ui.dialogs.diff import DiffViewer

        board, request = self._board, shown.request
        if press.in_prose:
            board.say(AMID_TYPING, "warn")
        elif request and request.preview:
            title = msg("What the call of {0} would do", request.run)
            await DiffViewer(title, partial(board.desk.full_diff, request)).open(board)
        else:
            why = msg("Only a push, a deletion, a reset or an upload has a preview.")
            board.say(why if request else msg("No request is waiting."), "muted")

    async def _switch_bell(self) -> None:
        self.bell_is_on = not self.bell_is_on
        done = msg("The bell is on.") if self.bell_is_on else msg("The bell is off.")
        self._save("bell", self.bell_is_on, done)

    async def _quit(self) -> None:
        self._board.app.exit()

    async def _palette(self, shown: ScreenState, press: Press) -> None:
        """A command chosen here acts on what was on screen when the palette opened."""
        from oversight.ui.dialogs.picker import Choice, Picker

        choices = [
            Choice(
                action.name, _described(action.name, shown), action.key, _why(action.name, shown)
            )
            for action in offered(replaying=shown.view.is_past)
            if action.in_palette
        ]
        # Enter on a palette just opened must decide nothing.
        choices.sort(key=lambda choice: choice.value != "help")
        choices += [
            Choice(f"theme:{name}", msg("Use the theme {0}", name))
            for name in self._appearance.themes
        ]

        async def chosen(value: str) -> None:
            name, _, argument = value.partition(":")
            await self._perform(name, argument, shown, Press(press.at))

        picker = Picker(msg("Commands"), choices, msg("run", context="key"), stakes_of)
        await picker.open(self._board, chosen)

    async def _read(self, name: str) -> None:
        from oversight.ui.dialogs.reader import Reader

        alarms = self._board.cursor.view.alarms
        if name == "help":
            reader = Reader(
                msg("Help"), partial(guide.help_page, replaying=bool(self._board.replay))
            )
        else:
            reader = Reader(
                msg("The workspace's alarms"),
                lambda width: [row for alarm in alarms for row in alarm_rows(alarm, width)],
            )
        await reader.open(self._board)

    def _save(self, key: str, value: str | bool, done: str) -> None:
        board, save = self._board, partial(save_setting, key, value)
        board.jobs.start(save, lambda _: board.say(done, "good"), lambda why: board.say(why, "bad"))

    def show_theme(self) -> None:
        self._board.colours = self._appearance.colours
        theme = textual_theme(self._board.colours)
        self._board.app.register_theme(theme)
        self._board.app.theme = theme.name


def _is_decision(name: str) -> bool:
    return name in ACTIONS and ACTIONS[name].group == DECIDE


def _why(name: str, shown: ScreenState) -> str:
    return shown.unavailable(name.removesuffix("_noted")) if _is_decision(name) else ""


def _described(name: str, shown: ScreenState) -> str:
    """The action's help, naming the run that it would act on."""
    if shown.request and name in _OF_REQUEST:
        return fill(_OF_REQUEST[name], shown.request.run)
    if shown.run and name in _OF_RUN:
        return fill(_OF_RUN[name], shown.run.id)
    return ACTIONS[name].help
