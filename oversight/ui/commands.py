"""Sends each action, from a key, a click or the palette, to the code that performs it."""

from functools import partial

from oversight.ui.actions import ACTIONS, offered
from oversight.ui.board import Board
from oversight.ui.decisions import Decisions, stakes_of
from oversight.ui.draw import guide
from oversight.ui.draw.activity import alarm_rows
from oversight.ui.keyboard import Press
from oversight.ui.looking_back import is_looking_back, look_back
from oversight.ui.looks import Looks
from oversight.ui.navigation import navigate
from oversight.ui.sight import AMID_TYPING, Sight
from oversight.ui.themes import textual_theme
from oversight.ui.words import worded


class Commands:
    def __init__(self, board: Board, decisions: Decisions, looks: Looks) -> None:
        self._board = board
        self._decisions = decisions
        self._looks = looks
        self.rings = board.desk.settings.bell
        self.keeps_notice = False

    async def perform(self, name: str, argument: str = "") -> None:
        board = self._board
        if not self.keeps_notice:
            board.messages = []
        await self._perform(name, argument, board.sight(), board.safety.keyboard.press)

    async def _perform(self, name: str, argument: str, sight: Sight, press: Press) -> None:
        board = self._board
        if _is_decision(name):
            await self._decisions.decide(name, sight, press)
        elif is_looking_back(name):
            await look_back(board, name, argument)
        elif name == "palette":
            await self._palette(sight, press)
        elif name in ("help", "alarms"):
            await self._read(name)
        elif name == "theme" and press.in_prose:
            board.say(AMID_TYPING, "warn")
        elif name == "theme":
            self._looks.switch(argument)
            self.show_theme()
            self._save("theme", self._looks.name, f"Theme: {self._looks.name}.")
        elif name == "bell":
            await self._decisions.unless_typing(press, self._switch_bell)
        elif name == "quit":
            await self._decisions.unless_typing(press, self._quit)
        else:
            navigate(board, name, argument)
        board.redraw()

    async def _switch_bell(self) -> None:
        self.rings = not self.rings
        self._save("bell", self.rings, "The bell is on." if self.rings else "The bell is off.")

    async def _quit(self) -> None:
        self._board.app.exit()

    async def _palette(self, sight: Sight, press: Press) -> None:
        """A command chosen here acts on what was on screen when the palette opened."""
        from oversight.ui.dialogs import Choice, Picker

        choices = [
            Choice(
                action.name, _described(action.name, sight), action.key, _why(action.name, sight)
            )
            for action in offered(replaying=sight.view.is_past)
            if action.in_palette
        ]
        # Enter on a palette just opened must decide nothing.
        choices.sort(key=lambda choice: choice.value != "help")
        choices += [
            Choice(f"theme:{name}", worded(f"Use the theme {name}")) for name in self._looks.themes
        ]

        async def chosen(value: str) -> None:
            name, _, argument = value.partition(":")
            await self._perform(name, argument, sight, Press(press.at))

        await Picker("Commands", choices, "run", stakes_of).open(self._board, chosen)

    async def _read(self, name: str) -> None:
        from oversight.ui.dialogs import Reader

        alarms = self._board.cursor.view.alarms
        if name == "help":
            reader = Reader("Help", partial(guide.help_page, replaying=bool(self._board.replay)))
        else:
            reader = Reader(
                "The workspace's alarms",
                lambda width: [row for alarm in alarms for row in alarm_rows(alarm, width)],
            )
        await reader.open(self._board)

    def _save(self, key: str, value: str | bool, done: str) -> None:
        from oversight.store.config.app_settings import save_dashboard_setting

        board, save = self._board, partial(save_dashboard_setting, key, value)
        board.jobs.start(save, lambda _: board.say(done, "good"), lambda why: board.say(why, "bad"))

    def show_theme(self) -> None:
        self._board.colours = self._looks.colours
        theme = textual_theme(self._board.colours)
        self._board.app.register_theme(theme)
        self._board.app.theme = theme.name


def _is_decision(name: str) -> bool:
    return name in ACTIONS and ACTIONS[name].group == "Decide"


def _why(name: str, sight: Sight) -> str:
    return sight.unavailable(name.removesuffix("_noted")) if _is_decision(name) else ""


def _described(name: str, sight: Sight) -> str:
    """The action's help, naming the run that it would act on."""
    text = ACTIONS[name].help
    if sight.request:
        text = text.replace("the request on the card", f"the request of {sight.request.run}")
    return worded(text.replace("the selected run", sight.run.id) if sight.run else text, "palette")
