"""Takes the boss through a client's questions, one dialog each. Only the last one decides."""

from collections.abc import Awaitable, Callable
from functools import partial

from oversight.api.model import RequestView, short_id
from oversight.i18n.message import msg
from oversight.i18n.translation import tr
from oversight.ui.board import Board
from oversight.ui.dialogs.base import Body
from oversight.ui.dialogs.fields import Reason
from oversight.ui.dialogs.preview import NumberedPreview
from oversight.ui.draw import card
from oversight.ui.text.lines import Line, line

Picks = tuple[list[int] | str, ...]


class Options(NumberedPreview):
    """Gives the numbers picked, apart by spaces. The last option, the boss's words, gives none."""

    def __init__(self, title: str, text: Body, labels: tuple[str, ...], multiple: bool) -> None:
        super().__init__(title, text, [], "answer")
        self._labels, self._multiple = labels, multiple
        self._ticked: set[int] = set()
        self._relabel()

    def _relabel(self) -> None:
        def box(number: int) -> str:
            return "" if not self._multiple else "[x] " if number in self._ticked else "[ ] "

        rows = [f"{n}. {box(n)}{label}" for n, label in enumerate(self._labels, 1)]
        self._options = [*rows, f"{len(rows) + 1}. " + tr(msg("Your own words…"))]

    def action_take(self, number: int) -> None:
        if self._multiple and number <= len(self._labels):
            self._ticked ^= {number}
            self._relabel()
            self.action_choose(number - 1 - self.index)
        else:
            super().action_take(number)

    def action_read_on(self) -> None:
        if self._multiple and self.is_read:
            self.action_take(self.index + 1)
        else:
            super().action_read_on()

    def keys(self) -> Line:
        if not self._multiple:
            return super().keys()
        return line(f"1–{len(self._labels)} space ", "bold accent") + line(msg("tick"), "muted")

    async def accept(self) -> None:
        numbers = sorted(self._ticked) or [self.index + 1]
        await self.finish(" ".join(map(str, numbers)) if self.index < len(self._labels) else "")


class OwnWords(Reason):
    def on_mount(self) -> None:
        self.call_later(setattr, self.input, "placeholder", tr(msg("Your answer")))


async def ask(
    board: Board, request: RequestView, then: Callable[[Picks], Awaitable[None]], picks: Picks = ()
) -> None:
    questions = request.prompt.questions if request.prompt else ()
    if len(picks) == len(questions):
        await then(picks)
        return
    question = questions[len(picks)]
    title = msg("Question {0}/{1} · {2}", len(picks) + 1, len(questions), short_id(request.run))
    text = partial(card.quoted, request._replace(summary=question.text))

    async def answered(pick: list[int] | str) -> None:
        await ask(board, request, then, (*picks, pick))

    async def picked(numbers: str) -> None:
        if numbers:
            await answered([*map(int, numbers.split())])
        else:
            await OwnWords(title, text, "answer", "yes").open(board, answered)

    if question.labels:
        await Options(title, text, question.labels, question.multiple).open(board, picked)
    else:
        await picked("")
