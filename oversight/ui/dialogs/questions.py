"""Takes the boss through a client's questions, one dialog each. Only the last one decides."""

from collections.abc import Awaitable, Callable
from functools import partial

from oversight.api.model import QuestionView, RequestView, short_id
from oversight.i18n.message import msg
from oversight.i18n.translation import tr
from oversight.ui.board import Board
from oversight.ui.dialogs.base import Body
from oversight.ui.dialogs.fields import Reason
from oversight.ui.dialogs.preview import NumberedPreview
from oversight.ui.draw import card
from oversight.ui.text.lines import Line, cells, line

Picks = tuple[list[int] | str, ...]
_BESIDE_LABEL = 16  # cells of frame, pointer, number and box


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
        numbers = sorted(self._ticked) if self._multiple else [self.index + 1]
        if self.index == len(self._labels):
            await self.finish("")
        elif not numbers:
            self._say(msg("Tick at least one, with its number or space."))
        elif self.index < 0:
            self._say(msg("Pick one first."))
        else:
            await self.finish(" ".join(map(str, numbers)))


class OwnWords(Reason):
    def on_mount(self) -> None:
        self.call_later(setattr, self.input, "placeholder", tr(msg("Your answer")))


def _parted(question: QuestionView, room: int) -> tuple[str, tuple[str, ...]]:
    """Its text lists the options too. Where they fit in their own rows, they stand only there."""
    rows, count = question.text.split("\n"), len(question.labels)
    listed = [row.strip().partition(". ") for row in rows[-count:]]
    labels = tuple(words for _, _, words in listed)
    is_listed = [number for number, _, _ in listed] == [str(n + 1) for n in range(count)]
    if is_listed and all(
        words.startswith(label) and cells(line(words)) <= room
        for words, label in zip(labels, question.labels, strict=True)
    ):
        return "\n".join(rows[:-count]).rstrip(), labels
    return question.text, question.labels


def in_words(request: RequestView, picks: Picks) -> str:
    questions = request.prompt.questions if request.prompt else ()
    return " · ".join(
        pick if isinstance(pick, str) else ", ".join(question.labels[n - 1] for n in pick)
        for question, pick in zip(questions, picks, strict=True)
    )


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
        lead, labels = _parted(question, min(Options.WIDTH, board.app.size.width) - _BESIDE_LABEL)
        body = partial(card.quoted, request._replace(summary=lead))
        dialog = Options(title, body, labels, question.multiple)
        if picks and not question.multiple:  # an Enter meant for the last one must pick nothing
            dialog.index = -1
        await dialog.open(board, picked)
    else:
        await picked("")
