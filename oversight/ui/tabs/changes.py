"""The files that a session changed, in all its turns or in the chosen one."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from oversight.api.desk import Desk
from oversight.api.model import RunView, Turn
from oversight.i18n.message import msg
from oversight.ui.actions import ACTIONS
from oversight.ui.background import BackgroundValue, Jobs
from oversight.ui.draw.frame import Frame
from oversight.ui.draw.status import key_hint
from oversight.ui.tabs.base import Context, Tab
from oversight.ui.text.lines import BLANK, Line, cells, gap, join, line, paragraphs, spread
from oversight.ui.widgets.canvas import Pane

if TYPE_CHECKING:
    from oversight.ui.draw.diff import DiffPage

_EVERY = 3  # seconds between two looks at an open turn, whose scripts write with no event


class _Shown(NamedTuple):
    turns: list[Turn]
    turn: int | None
    undone: tuple[int, ...]
    page: "DiffPage"

    @property
    def is_open(self) -> bool:
        return any(t.ended_at is None and self.turn in (None, t.number) for t in self.turns)


class Changes(Tab):
    key, title, help = "7", msg("Changes"), msg("Show the files that it changed")
    empty = msg("No file has changed.")

    def __init__(self, pane: Pane, desk: Desk, jobs: Jobs, redraw: Callable[[], None]) -> None:
        super().__init__(pane, desk, jobs, redraw)
        self._value: BackgroundValue[_Shown] = BackgroundValue(jobs, redraw)
        self._run: tuple[str, bool] | None = None  # its key, and whether it is replayed
        self._turn: int | None = None
        self._turns: list[Turn] = []
        self._shown: _Shown | None = None

    def is_offered(self, run: RunView | None) -> bool:
        return run is not None and run.reach == "enforced"

    def turn_of(self, run: RunView) -> int | None:
        return self._turn if self._run == (run.key, False) else None

    def choose_turn(self, number: int | None) -> None:
        self._turn, self.pane.top = number, 0

    def step_turn(self, step: int) -> None:
        """All turns together stand after the last one, and before the first."""
        order = [None, *(turn.number for turn in self._turns)]
        at = order.index(self._turn) if self._turn in order else 0
        self.choose_turn(order[(at + step) % len(order)])

    def choose_file(self, index: int) -> None:
        if self._shown and index < len(self._shown.page.starts):
            self.pane.top = self._shown.page.starts[index]

    def step_file(self, step: int) -> None:
        if self._shown:
            self.pane.top = self._shown.page.step(self.pane.top, step)

    def body(self, context: Context) -> Sequence[Line]:
        run, replay, width = context.run, context.replay, context.width
        if self._run != (run.key, bool(replay)):
            self._run, self._turns, self._shown = (run.key, bool(replay)), [], None
            self.choose_turn(None)
        if replay and replay.seeker.origin:
            why = msg("An export holds no diffs. `oversight report` names the changed files.")
            return paragraphs(why, width, "italic muted")
        before, upto = self._shown, run.position[0] if replay else None
        tick = context.now // _EVERY if before and before.is_open and not replay else None
        read = partial(self._read, run, self._turn, upto, before)
        self._shown = self._value.get((self._run, self._turn), (run.position, tick), read)
        if self._shown:
            self._turns = self._shown.turns
            return self._shown.page.rows(width)
        if self._value.error:
            return paragraphs(self._value.error, width, "bad")
        return [line(msg("Reading the changes…"), "muted")]

    def _read(
        self, run: RunView, turn: int | None, upto: int | None, before: _Shown | None
    ) -> _Shown:
        from oversight.ui.draw.diff import DiffPage

        turns = self.desk.turns(run, upto)
        if all(each.number != turn for each in turns):  # a replay has gone back past it
            turn = None
        if before and before[:3] == (turns, turn, run.undone) and not before.is_open:
            return before
        diff = self.desk.changes(run, turn, upto)
        is_same = before and before.page.diff == diff
        page = before.page if before and is_same else DiffPage(diff)
        return _Shown(turns, turn, run.undone, page)

    def decorate(self, frame: Frame, context: Context) -> Frame:
        if not self._turns:
            return frame
        from oversight.ui.draw.diff import totals

        shown, width = self._shown, context.width
        count = totals(shown.page.diff) if shown and shown.page.diff.files else BLANK
        chosen = shown.turn if shown else self._turn
        turns = _turn_row(self._turns, chosen, context.run.undone, width - cells(count))
        hint = _keys("previous_turn", "next_turn", msg("turn"))
        if shown and shown.page.starts:
            hint += gap(2) + _keys("previous_file", "next_file", msg("file")) + gap()
            hint += shown.page.position(self.pane.top, width - cells(hint + frame.corner) - 4)
        row = spread(turns, count, width)
        return frame._replace(above=(row, BLANK) if context.height > 10 else (row,), hint=hint)


TAB = Changes


def _keys(back: str, on: str, label: str) -> Line:
    return line(f"{ACTIONS[back].key} ", "bold accent", (back,)) + key_hint(on, label)


def _turn_row(turns: list[Turn], chosen: int | None, undone: Sequence[int], width: int) -> Line:
    """The numbers around the chosen turn, and then what that was about."""

    def chip(text: str, number: int | None, style: str = "") -> Line:
        style = "chip accent" if number == chosen else style
        return line(text, style, ("turn", str(number or "")))

    at = next((n for n, turn in enumerate(turns) if turn.number == chosen), len(turns))
    most = max(1, width // 12)
    start = max(0, min(at - most // 2, len(turns) - most))
    row = chip(msg(" All turns "), None) + (line("…", "muted") if start else BLANK)
    for turn in turns[start : start + most]:
        is_quiet = not (turn.files or turn.remarks) and turn.ended_at is not None
        style = "strike muted" if turn.number in undone else "muted" if is_quiet else "bold"
        row += chip(f" {turn.number} ", turn.number, style)
    row += line("…", "muted") if start + most < len(turns) else BLANK
    if at == len(turns):
        return row
    is_open = line(msg("under way"), "good") if turns[at].ended_at is None else BLANK
    is_undone = line(msg("undone"), "warn") if chosen in undone else BLANK
    return row + gap() + join([is_open, is_undone, line(turns[at].prompt, "italic muted")])
