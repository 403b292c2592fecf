"""The main screen: holds the panes, and draws each view into them."""

from collections.abc import Callable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.geometry import Region, Size
from textual.screen import Screen
from textual.timer import Timer

from oversight.ui import layout
from oversight.ui.actions import bindings
from oversight.ui.background import Jobs
from oversight.ui.canvas import Canvas, Pane, Steady
from oversight.ui.card import Card
from oversight.ui.cursor import Cursor
from oversight.ui.draw import bars, guide, runs, tabs
from oversight.ui.draw import run as run_detail
from oversight.ui.draw.frame import MARGINS, Frame
from oversight.ui.ink import BLANK, Line, line, wrap
from oversight.ui.safety import ARMING, Safety
from oversight.ui.sight import Sight
from oversight.ui.tabs import Tabs
from oversight.ui.themes import Colours
from oversight.workspace.desk import Desk
from oversight.workspace.views import DeskView

Coach = Callable[[DeskView], str]
MOST_NOTICE_ROWS = 4
_GOOD_NEWS_LASTS = 6.0
_DIMMED_IN_FOOTER = ("approve", "deny", "grant", "halt", "halt_all", "reopen", "close", "snooze")


class Board(Steady, Screen[None], inherit_bindings=False):
    BINDINGS: ClassVar[list[BindingType]] = bindings()
    AUTO_FOCUS = ""

    def __init__(
        self, desk: Desk, jobs: Jobs, safety: Safety, colours: Colours, coach: Coach | None
    ) -> None:
        super().__init__()
        self.cursor = Cursor(desk.view())
        self.safety = safety
        self.colours = colours
        self.stale = ""  # why the view is no longer being updated
        self.filtering = False
        self.zoomed = False
        self.messages: list[tuple[str, str]] = []
        self.runs, self.run, self.aside = Pane("runs"), Pane("run"), Pane("aside")
        self.card = Card()
        self.tabs = Tabs(desk, jobs, self.redraw)
        self.panes = (self.runs, self.run, self.card, self.tabs, self.aside)
        self.pane: Pane = self.runs  # the one that movement keys act on
        self._coach = coach
        self._guidance = coach(self.cursor.view) if coach else ""
        self._top, self._bottom, self._welcome = Canvas("top"), Canvas("bottom"), Canvas("welcome")
        self._revealed: tuple[int, int] | None = None
        self._arming_timer: Timer | None = None
        self._notice_timer: Timer | None = None

    def compose(self) -> ComposeResult:
        yield from (self._top, self._welcome, *self.panes, self._bottom)
        yield from self.card.buttons.values()

    def on_mount(self) -> None:
        self.redraw()

    on_resize = on_screen_resume = on_screen_suspend = on_pane_scrolled = on_mount

    async def action_do(self, name: str) -> None:
        await self.app.run_action(f"do({name!r})")

    def show_view(self, view: DeskView) -> None:
        self.cursor.follow(view)
        self.stale = ""
        self._guidance = self._coach(view) if self._coach else ""
        self.redraw()

    def show_failure(self, why: str) -> None:
        self.stale = why
        self.redraw()

    def say(self, text: str, colour: str, warnings: tuple[str, ...] = ()) -> None:
        """Report above the footer. Good news fades; anything else stays until the next key."""
        self.messages = [(text, colour), *((warning, "warn") for warning in warnings)]
        if self._notice_timer:
            self._notice_timer.stop()
        if colour == "good" and not warnings:
            self._notice_timer = self.set_timer(_GOOD_NEWS_LASTS, self._fade)
        self.redraw()

    def _fade(self) -> None:
        self.messages = []
        self.redraw()

    def sight(self) -> Sight:
        return self.safety.sight(self.cursor, self.card.read_to_end)

    def redraw(self) -> None:
        """Draw everything. That is cheap: lines are cached, and only changed rows are painted."""
        if not self.is_attached or not self.app.screen_stack:
            return
        size, view = self.app.size, self.cursor.view
        top = [bars.header(view, size.width)]
        top += bars.banners(view, self.stale, self._guidance, size.width)
        notice = bars.notice(self.messages, size.width)[:MOST_NOTICE_ROWS]
        area = Region(0, len(top), size.width, max(0, size.height - len(top) - 1))
        cramped = size.width < layout.SMALLEST.width or size.height < layout.SMALLEST.height
        if cramped or not view.runs:
            self._draw_welcome(area.shrink((0, 0, len(notice), 0)), cramped)
        else:
            self._draw_panes(area, len(notice), size)
        sight = self._draw_card()
        if self.filtering:
            footer = bars.filter_prompt(self.cursor.filter, size.width)
        else:
            unusable = [name for name in _DIMMED_IN_FOOTER if sight.unavailable(name)]
            unusable += [] if self.cursor.inbox else ["next_request"]
            footer = bars.footer(size.width, frozenset(unusable), bool(view.runs))
        self._draw_bar(self._top, top, 0)
        self._draw_bar(self._bottom, [*notice, footer], size.height - len(notice) - 1)

    def _draw_bar(self, canvas: Canvas, rows: list[Line], y: int) -> None:
        canvas.place(Region(0, y, self.app.size.width, len(rows)))
        canvas.paint(rows, self.colours)

    def _draw_welcome(self, area: Region, cramped: bool) -> None:
        for pane in self.panes:
            pane.place(None)
        if cramped:
            least = f"{layout.SMALLEST.width}×{layout.SMALLEST.height}"
            rows = wrap(line(f"Enlarge the terminal to at least {least}.", "warn"), area.width)
        else:
            rows = guide.welcome(self.cursor.view, *area.size)
        self._welcome.place(area)
        self._welcome.paint(rows, self.colours)

    def _draw_panes(self, area: Region, notice: int, size: Size) -> None:
        cursor, colours = self.cursor, self.colours
        zoom = self.pane.id if self.zoomed else None
        widths = layout.widths(area.width, zoom)
        sections = run_detail.sections(cursor.run, cursor.view.now, widths.run - MARGINS)
        packed = [row for section in sections for row in section]
        spaced = [row for section in sections for row in (*section, BLANK)][:-1]
        wants = layout.Wants(
            runs=len(cursor.runs) + 2,
            run=len(spaced if size.height >= 36 else packed) + 2,
            card=self.card.measure(cursor.request, widths.card, size.height),
        )
        regions = layout.arrange(area, wants, zoom, notice)
        self._welcome.place(None)
        for pane in self.panes:
            pane.place(regions.get(str(pane.id)))
            pane.active = pane is self.pane
        self._draw_runs()
        if self.run.area:
            body = spaced if len(spaced) <= self.run.area.height - 2 else packed
            self.run.show(run_detail.frame(cursor.run, widths.run - MARGINS), body, colours)
        self.tabs.update(cursor.run, cursor.view.now, zoom == "tabs", colours)
        if self.aside.area:
            body = tabs.aside(cursor.run, cursor.view.now, widths.aside - MARGINS)
            self.aside.show(Frame(line("At a glance", "muted")), body, colours)

    def _draw_runs(self) -> None:
        pane, cursor = self.runs, self.cursor
        if pane.area is None:
            return
        page = pane.area.height - 2
        # Only when the selection moves, so that the wheel can scroll away from it.
        if self._revealed != (cursor.index, page):
            self._revealed = (cursor.index, page)
            pane.reveal(cursor.index, page)
        top = max(0, min(pane.top, len(cursor.runs) - page))
        rows = runs.rows(cursor.runs, cursor.index, range(top, top + page), pane.area.width - 4)
        frame = runs.frame(len(cursor.runs), len(cursor.view.runs), cursor.filter)
        pane.show(frame, rows, self.colours)

    def _draw_card(self) -> Sight:
        hidden = self.app.screen is not self or self.card.area is None
        if painted := self.safety.aim(self.cursor, self.card.read_to_end, hidden=hidden):
            self.card.call_after_refresh(self._after_paint, painted)
        sight = self.sight()
        why_not = {
            name: sight.unavailable(name) or (ARMING if self.safety.ready_in(name) else "")
            for name in self.card.buttons
        }
        self.card.update(self.cursor, why_not, self.colours)
        self._redraw_when_armed()
        return sight

    def _after_paint(self, painted: Callable[[], None]) -> None:
        painted()
        self._redraw_when_armed()

    def _redraw_when_armed(self) -> None:
        if self._arming_timer:
            self._arming_timer.stop()
        wait = self.safety.next_change_in()
        self._arming_timer = self.set_timer(wait + 0.005, self.redraw) if wait else None
