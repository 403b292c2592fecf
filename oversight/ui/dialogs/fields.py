"""The dialogs that ask for a line of text: a note, a reason or the passphrase."""

from collections.abc import Callable, Sequence

from oversight.i18n.message import msg
from oversight.i18n.translation import tr
from oversight.ui.background import Jobs
from oversight.ui.dialogs.base import Body, Dialog
from oversight.ui.safety.field_input import Stakes
from oversight.ui.safety.keyboard import Press
from oversight.ui.text.lines import Line, paragraphs


class Note(Dialog[str]):
    """Shows what is being decided, and takes a note to go with it."""

    def __init__(self, title: str, subject: Body, verb: str, stakes: Stakes) -> None:
        super().__init__(title, verb, msg("A note for the agents (optional)"))
        self._subject = subject
        self._stakes = stakes

    def stakes(self) -> Stakes:
        return self._stakes

    def body(self, width: int) -> Sequence[Line]:
        return self._subject(width)

    async def accept(self) -> None:
        await self.finish(self.input.value.strip())


class Reason(Note):
    """A note that cannot be left empty."""

    def on_mount(self) -> None:
        self.input.placeholder = tr(msg("Your reason, which is signed with the decision"))

    async def entered(self, press: Press) -> None:
        if self.input.value.strip():
            await super().entered(press)
        elif self._field.presses == [press]:
            # Nothing has been typed yet, so the text begins after this Enter.
            self._field.presses.clear()


class Passphrase(Dialog[bool]):
    """Stays open until the key unlocks, so a second try is never typed at the board.

    Its result says whether the decision that asked for the key still stands.
    """

    def __init__(self, doing: str, unlock: Callable[[str], None], jobs: Jobs) -> None:
        super().__init__(msg("Your key is locked"), "unlock", msg("Passphrase"))
        self.input.password = True
        self._doing = doing
        self._unlock = unlock
        self._jobs = jobs
        self._status = (msg("The key stays in this dashboard's memory until you quit."), "muted")

    def body(self, width: int) -> list[Line]:
        text, style = self._status
        lead = paragraphs(msg("{0} needs it.", self._doing), width)
        return lead + paragraphs(text, width, style)

    async def accept(self) -> None:
        passphrase, self.input.value = self.input.value, ""
        self._show(msg("Checking…"), "muted")
        self._jobs.start(
            lambda: self._unlock(passphrase),
            lambda _: self.app.call_later(self.finish, not self._field.was_left),
            lambda why: self._show(why, "bad"),
        )

    def _show(self, text: str, style: str) -> None:
        self._status = (text, style)
        if self.is_attached:
            self.redraw()
