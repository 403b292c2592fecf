"""The Spend screen, which reads in the background and can import past sessions."""

import threading
from collections.abc import Sequence
from typing import ClassVar

from textual.binding import Binding, BindingType

from oversight.api.model import OversightError
from oversight.api.spend import RunSpend, SpendReport, caveats, midnight
from oversight.i18n.message import join, msg, plural
from oversight.ui.actions import BUILT_IN, bindings
from oversight.ui.dialogs.base import Dialog, key_label
from oversight.ui.draw import spend as draw
from oversight.ui.draw.frame import Frame
from oversight.ui.draw.gauges import bar
from oversight.ui.safety.keyboard import Press
from oversight.ui.safety.screen_state import AMID_TYPING
from oversight.ui.text import lines
from oversight.ui.text.lines import BLANK, Line, cells, gap, line, paragraphs, styled
from oversight.ui.widgets.canvas import Canvas

# Each with the days that it takes in before today.
_PERIODS = ((msg("All time"), None), (msg("30 days"), 29), (msg("7 days"), 6), (msg("Today"), 0))
_REFRESH_EVERY = 10.0


class SpendScreen(Dialog[RunSpend]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "back", priority=True),
        Binding("q,dollar_sign", "cancel", priority=True),
        Binding("j", "move(1)", priority=True),
        Binding("k", "move(-1)", priority=True),
        Binding("home", "move(-100000)", priority=True),
        Binding("end", "move(100000)", priority=True),
        Binding("tab,right", "section(1)", priority=True),
        Binding("shift+tab,left", "section(-1)", priority=True),
        Binding("p", "period", priority=True),
        Binding("i", "import", priority=True),
        *bindings(BUILT_IN["halt"], BUILT_IN["halt_all"]),
    ]
    WIDTH = 200

    def __init__(self) -> None:
        super().__init__(msg("Spend"), "", None)
        self._report: SpendReport | None = None
        self._failure = ""
        self._period = self._shown_period = 0
        self._is_loading = False
        self._at = draw.Selection()
        self._importable: Sequence[str] = ()
        self._progress: tuple[str, int, int] | None = None  # while an import is under way
        self._outcome: list[tuple[str, str]] = []
        self._stop = threading.Event()

    def on_mount(self) -> None:
        self._load()
        self.set_interval(_REFRESH_EVERY, self._reload)

    def _reload(self) -> None:
        if not (self._is_loading or self._progress):
            self._load()

    def on_unmount(self) -> None:
        self._stop.set()

    def _load(self) -> None:
        desk, period, back = self._board.desk, self._period, _PERIODS[self._period][1]
        since = 0 if back is None else midnight(self._board.live.view.now, back)

        def loaded(found: tuple[SpendReport, list[str]]) -> None:
            if period == self._period:
                self._report, self._importable = found
                self._shown_period, self._failure, self._is_loading = period, "", False
                self._say(self._hint)

        def failed(why: str) -> None:
            self._report, self._failure, self._is_loading = None, why, False
            self._say("")

        self._is_loading = True
        self._board.jobs.start(lambda: (desk.spend(since), desk.importable()), loaded, failed)

    def body(self, width: int) -> Sequence[Line]:
        if self._failure:
            return paragraphs(self._failure, width, "bad")
        if not self._report:
            return [line(msg("Reading the journals…"), "muted")]
        if not self._report.total.dearest:
            return paragraphs(msg("No usage is recorded in this period."), width, "italic muted")
        height = self.app.size.height - 4 - len(self._above(width)) - len(self._below(width))
        rows = draw.page(self._report, self._at, self._board.live.view.now, width, height)
        chosen = next((y for y, row in enumerate(rows) if row and row[0].text == "▶ "), 0)
        self.pane.reveal(max(0, chosen - 1), max(1, height))
        self.pane.reveal(chosen, max(1, height))
        return rows

    def _above(self, width: int) -> list[Line]:
        if not self._report:
            return []
        view, period = self._board.live.view, _PERIODS[self._shown_period][0]
        budgets = draw.budgets(view.spend, width) if view.spend else []
        return [*draw.summary(self._report, view.now, period, width), *budgets, BLANK]

    def _below(self, width: int) -> list[Line]:
        notes = [(text, "warn") for text in caveats(self._report)] if self._report else []
        rows = [r for text, style in notes + self._outcome for r in paragraphs(text, width, style)]
        if self._progress:
            name, done, total = self._progress
            count = f" {done / (total or 1):.0%}"
            text = gap() + line(msg("Importing {0}", name)) + line(count, "muted")
            rows.append(bar(done / (total or 1), min(40, width - cells(text)), "good") + text)
        elif self._importable and not self._outcome:
            offer = msg("Import your past sessions of {0}", join(", ", self._importable))
            offered = lines.hanging_indent(line("i ", "bold accent"), line(offer), width)
            rows += [styled(row, target=("import",)) for row in offered]
        return [BLANK, *rows] if rows else []

    def decorate(self, frame: Frame, width: int) -> Frame:
        is_in_runs = self._at.run is not None
        verb = msg("go to it") if is_in_runs else msg("dearest runs")
        leave = msg("stop") if self._progress else msg("back") if is_in_runs else msg("close")
        keys = [key_label("enter", verb, "enter"), key_label("esc", leave, "back")]
        corner = lines.join(
            keys if self._report and self._report.total.dearest else keys[1:], gap(2)
        )
        period, section = (
            key_label("p", msg("period"), "period"),
            key_label("tab", msg("next"), "section"),
        )
        is_roomy = width >= cells(period + section + corner) + 16
        scope = line(" · ", "border") + line(msg("all projects"), "muted")
        return frame._replace(
            title=frame.title + scope,
            badge=line(msg("local time, list prices"), "muted") if is_roomy else period,
            hint=period + gap(2) + section if is_roomy else BLANK,
            corner=corner,
            above=(*self._above(width),),
            below=(*self._below(width),),
        )

    def action_move(self, rows: int) -> None:
        if not (report := self._report):
            return
        at = self._at
        if at.run is None:
            last = len(report.rows[at.by]) - 1
            self._at = at._replace(row=max(-1, min(at.row + rows, last)))
        else:
            last = len(draw.chosen_row(report, at).dearest) - 1
            self._at = at._replace(run=max(0, min(at.run + rows, last)))
        self._say("")

    def action_section(self, step: int = 1) -> None:
        names = [*draw.SECTIONS]
        self._at = draw.Selection(names[(names.index(self._at.by) + step) % len(names)], 0)
        self._say("")

    def action_period(self) -> None:
        self._period, self._at = (self._period + 1) % len(_PERIODS), draw.Selection()
        self._load()

    def action_back(self) -> None:
        if self._progress and not self._stop.is_set():
            self._stop.set()
        elif self._at.run is None:
            self.action_cancel()
        else:
            self._at = self._at._replace(run=None)
            self._say("")

    async def entered(self, press: Press) -> None:
        """Nothing is at stake here, so two quick presses both count."""
        if self.app.screen is self:
            await self.accept()

    async def accept(self) -> None:
        runs = draw.chosen_row(self._report, self._at).dearest if self._report else ()
        if runs and self._at.run is not None:
            await self.finish(runs[min(self._at.run, len(runs) - 1)])
        elif runs:
            self._at = self._at._replace(run=0)
            self._say("")

    def action_import(self) -> None:
        if self._board.safety.keyboard.press.in_prose:
            self._say(AMID_TYPING)
        elif not self._progress:
            self._stop.clear()
            self._progress, self._outcome = ("…", 0, 0), []
            self._board.jobs.start(self._import, self._imported, self._not_imported)
            self.set_timer(0.1, self._show_progress)
            self._say("")

    def _import(self) -> tuple[int, list[str]]:
        def progress(name: str, done: int, total: int) -> None:
            if self._stop.is_set():
                raise OversightError(msg("Stopped. Importing again adds only what is missing."))
            self._progress = name, done, total

        return self._board.desk.import_past(progress)

    def _show_progress(self) -> None:
        if self._progress:
            self._say(self._hint)
            self.set_timer(0.1, self._show_progress)

    def _imported(self, outcome: tuple[int, list[str]]) -> None:
        count, problems = outcome
        done = plural("Imported {0} session.", "Imported {0} sessions.", count)
        said = [(done if count else msg("There is nothing new to import."), "good")]
        if problems:
            some = msg(
                "{0} could not be read in full: `oversight import` names them.", len(problems)
            )
            said.append((problems[0] if len(problems) == 1 else some, "warn"))
        self._end_import(said)

    def _not_imported(self, why: str) -> None:
        self._end_import([(why, "warn" if self._stop.is_set() else "bad")])

    def _end_import(self, said: list[tuple[str, str]]) -> None:
        self._progress, self._outcome = None, said
        if self.is_attached:
            self._load()
            self._say("")

    def on_canvas_clicked(self, event: Canvas.Clicked) -> None:
        match event.target:
            case ("pick", draw.RUNS, index):
                self._at = self._at._replace(run=int(index))
                self.action_enter()
            case ("pick", by, index):
                self._at = draw.Selection(by, int(index))
                self.action_enter()
            case ("period" | "section" | "back" | "import" as name,):
                getattr(self, f"action_{name}")()
