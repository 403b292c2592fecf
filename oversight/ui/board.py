"""The main screen: holds the panes, and draws each view into them."""

from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.geometry import Region, Size
from textual.screen import Screen
from textual.timer import Timer

from oversight.api.desk import Desk
from oversight.api.model import DeskView
from oversight.i18n.message import msg
from oversight.ui.actions import REPLAY, bindings
from oversight.ui.background import Jobs
from oversight.ui.draw import bars, guide, overview, runs
from oversight.ui.draw import run as run_detail
from oversight.ui.draw.frame import MARGINS, Frame
from oversight.ui.draw.status import key_hint
from oversight.ui.keymap import DEFAULTS
from oversight.ui.safety.screen_state import ScreenState
from oversight.ui.safety.tracker import Safety
from oversight.ui.state.absence import AbsenceTracker
from oversight.ui.state.cursor import Cursor
from oversight.ui.tabs.pane import TabPane
from oversight.ui.text.lines import Line, gap, line, wrap
from oversight.ui.text.translation import ViewTranslator
from oversight.ui.theme.colours import Colours
from oversight.ui.widgets import layout
from oversight.ui.widgets.canvas import CachedLines, Canvas, Pane
from oversight.ui.widgets.card import Card
from oversight.ui.widgets.scrubber import Scrubber

if TYPE_CHECKING:
    from oversight.api.replay import Seeker
    from oversight.ui.replay.renderer import ReplayRenderer

Coach = Callable[[DeskView], str]
MOST_NOTICE_ROWS = 4
_MOST_PROBLEMS = 2
_TIMED_AS = {"edit": "approve"}
_GOOD_NEWS_LASTS = 6.0
_IDLE_CARD_FROM = 30  # rows of terminal from which a card shows for its buttons alone
_ONLY_IF_USABLE = (
    "undo",
    "edit",
    "say",
    "approve",
    "deny",
    "grant",
    "halt",
    "halt_all",
    "reopen",
    "close",
    "snooze",
)


class Board(CachedLines, Screen[None], inherit_bindings=False):
    BINDINGS: ClassVar[list[BindingType]] = bindings(
        *(a for a in DEFAULTS.values() if a.group != REPLAY)
    )
    AUTO_FOCUS = ""

    def __init__(
        self, desk: Desk, jobs: Jobs, safety: Safety, colours: Colours, coach: Coach | None
    ) -> None:
        super().__init__()
        self.desk = desk
        self.jobs = jobs
        self._translated = ViewTranslator()
        self.live = Cursor(self._translated(desk.first_view()))
        self.replay: ReplayRenderer | None = None
        self.away = AbsenceTracker(desk, jobs)
        self.safety = safety
        self.colours = colours
        self.stale = ""  # why the view is no longer being updated
        self.problems: Callable[[], list[str]] = list  # with the user's keys and themes
        self.filtering = False
        self.zoomed = False
        self.is_message_cut = False  # the run's pane shows only the end of a last message
        self.shows_message = False  # enough of it to count as read
        self.message_end = 0  # its last row in that pane
        self.spacing = runs.Spacing(0, 1)
        self.messages: list[tuple[str, str]] = []
        self.runs, self.run, self.aside = Pane("runs"), Pane("run"), Pane("aside")
        self.card, self.scrubber = Card(), Scrubber()
        self.tabs = TabPane(desk, jobs, self.redraw)
        self.panes = (self.runs, self.run, self.card, self.tabs, self.aside, self.scrubber)
        self.pane: Pane = self.runs  # the one that movement keys act on
        self._coach = coach
        self._advice_line = self._advice()
        self._top, self._bottom, self._welcome = Canvas("top"), Canvas("bottom"), Canvas("welcome")
        self._is_card_folded = False
        self._revealed: tuple[int, int] | None = None
        self._ready_timer: Timer | None = None
        self._notice_timer: Timer | None = None

    @property
    def cursor(self) -> Cursor:
        """What is on show. The live desk goes on behind a replay."""
        return self.replay.player.cursor if self.replay else self.live

    @property
    def is_in_conversation(self) -> bool:
        return self.pane is self.tabs and self.tabs.current is self.tabs.conversation

    def begin_replay(self, seeker: "Seeker", desk: Desk | None = None) -> "ReplayRenderer":
        """`desk` is the one that has the run, if ours has not."""
        from oversight.ui.replay.player import Player
        from oversight.ui.replay.renderer import ReplayRenderer

        self.end_replay()
        self.desk.is_replaying = True
        self.tabs.read_from(desk or self.desk)
        self.tabs.replay = Player(self, self.jobs, seeker)
        self.replay = ReplayRenderer(self.tabs.replay)
        return self.replay

    def end_replay(self) -> None:
        if self.replay:
            self.replay.player.stop()
        self.desk.is_replaying, self.replay, self.tabs.replay = False, None, None
        self.tabs.read_from(self.desk)
        self.filtering, self.zoomed, self.pane = False, False, self.runs
        self.runs.top, self.tabs.top, self.scrubber.top, self._revealed = 0, 0, 0, None

    def compose(self) -> ComposeResult:
        yield from (self._top, self._welcome, *self.panes, self._bottom)
        yield from self.card.buttons.values()

    def on_mount(self) -> None:
        self.redraw()

    on_resize = on_screen_resume = on_screen_suspend = on_pane_scrolled = on_mount

    async def action_do(self, name: str) -> None:
        await self.app.run_action(f"do({name!r})")

    def show_view(self, view: DeskView) -> None:
        before, view = self.live.view, self._translated(view)
        has_news = not self.replay and self.away.follow(view)
        is_same_minute = view.now // 60 == before.now // 60 and not self.stale and not has_news
        if is_same_minute and view._replace(now=before.now, awake=before.awake) == before:
            # Most seconds, only the time has passed.
            self.live.view = view
            if self.replay:
                return
            self._draw_details(has_news=False)
            if self.cursor.request:
                self._draw_card()
            return
        self.live.follow(view)
        self.stale = ""
        self._advice_line = self._advice()
        # Only the rows above a replay show anything of the live desk.
        if not self.replay or self._top_rows(self.app.size.width) != self._top.rows:
            self.redraw()

    def _advice(self) -> str:
        return self._coach(self.live.view) if self._coach else ""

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

    def screen_state(self) -> ScreenState:
        return self.safety.screen_state(self.cursor, self.card.read_to_end)

    def redraw(self) -> None:
        """Draw everything. That is cheap: lines are cached, and only changed rows are painted."""
        if not self.is_attached or not self.app.screen_stack:
            return
        if self.replay and not self.replay.player.update():
            return
        size, view = self.app.size, self.cursor.view
        top = self._top_rows(size.width)
        notice = bars.notice(self.messages, size.width)[:MOST_NOTICE_ROWS]
        area = Region(0, len(top), size.width, max(0, size.height - len(top) - 1))
        cramped = size.width < layout.SMALLEST.width or size.height < layout.SMALLEST.height
        if cramped or not view.runs:
            self._draw_welcome(area.shrink((0, 0, len(notice), 0)), cramped)
        else:
            self._draw_panes(area, len(notice), size)
        shown = self._draw_card()
        if self.filtering and self.is_in_conversation:
            keys = key_hint("zoom", msg("search")) + gap(2) + key_hint("back", msg("clear")) + gap()
            footer = bars.prompt(self.tabs.conversation.query, keys, size.width)
        elif self.replay:
            footer = self.replay.footer(size.width, is_typing=self.filtering)
        elif self.filtering:
            keys = key_hint("zoom", msg("keep")) + gap(2) + key_hint("back", msg("clear")) + gap()
            footer = bars.prompt(self.cursor.filter, keys, size.width)
        else:
            unusable = [name for name in _ONLY_IF_USABLE if shown.unavailable(name)]
            unusable += [] if self.cursor.inbox else ["next_request"]
            unusable += [] if view.unread else ["next_unread"]
            run = self.cursor.run
            unusable += [] if run and run.reach != "cooperative" else ["go_there", "undo"]
            if run and any(part.machine and part.name == run.workspace for part in view.parts):
                unusable.append("go_there")
            footer = bars.footer(size.width, frozenset(unusable), bool(view.runs))
        self._draw_bar(self._top, top, 0)
        self._draw_bar(self._bottom, [*notice, footer], size.height - len(notice) - 1)

    def _top_rows(self, width: int) -> list[Line]:
        view, away = self.live.view, self.away
        if self.replay:
            return self.replay.top(view, self.stale, width)
        rows = [bars.header(view, width), *bars.banners(view, self.stale, self._advice_line, width)]
        for problem in self.problems()[:_MOST_PROBLEMS]:
            rows += bars.banner("!", problem, "warn", width, 3)
        if away.absence and away.is_news:
            from oversight.ui.draw import absence

            rows.append(absence.banner(away.absence, width))
        return rows

    def _draw_bar(self, canvas: Canvas, rows: list[Line], y: int) -> None:
        canvas.place(Region(0, y, self.app.size.width, len(rows)))
        canvas.paint(rows, self.colours)

    def _draw_welcome(self, area: Region, cramped: bool) -> None:
        self._is_card_folded = False
        for pane in self.panes:
            pane.place(None)
        if cramped:
            least = f"{layout.SMALLEST.width}×{layout.SMALLEST.height}"
            rows = wrap(
                line(msg("Enlarge the terminal to at least {0}.", least), "warn"), area.width
            )
        elif self.replay:
            rows = self.replay.waiting(*area.size)
        else:
            rows = guide.welcome(self.cursor.view, *area.size)
        self._welcome.place(area)
        self._welcome.paint(rows, self.colours)

    def _draw_panes(self, area: Region, notice: int, size: Size) -> None:
        cursor, zoom = self.cursor, self.pane.id if self.zoomed else None
        scrubber = self.replay.scrubber_height(area) if self.replay else 0
        above, area = area.split_horizontal(scrubber)
        widths = layout.widths(area.width, zoom, bool(self.replay))
        sections = self._sections(widths.run)
        is_narrow = self.replay is None and widths.runs - MARGINS < runs.TABLE_FROM
        wants = layout.Wants(
            runs=len(cursor.runs) * (2 if is_narrow else 1) + 2 + (not cursor.runs),
            run=sections.height(is_spaced=size.height >= 36) + 2,
            card=self.card.measure(cursor, widths.card, size.height),
            is_reading=bool(sections.message),
            has_preview=bool(cursor.request and cursor.request.preview and not self.replay),
        )
        is_short = size.height < _IDLE_CARD_FROM or bool(zoom)
        self._is_card_folded = is_short and self.pane is not self.card and self.card.is_idle
        if self._is_card_folded:
            wants = wants._replace(card=0)
        if self.replay and widths.runs == area.width:
            wants = wants._replace(runs=5)
        regions = layout.arrange(area, widths, wants, zoom, notice)
        regions |= {"scrubber": above} if scrubber else {}
        self._welcome.place(None)
        for pane in self.panes:
            pane.place(regions.get(str(pane.id)))
            pane.active = pane is self.pane
        if self.replay:
            self.replay.draw(self.scrubber, self.runs, self.colours)
        else:
            self._draw_runs()
        self._draw_details(sections)

    def _sections(self, width: int) -> run_detail.Sections:
        run, view = self.cursor.run, self.cursor.view
        known = self.tabs.overview(run, view.now)
        progress = overview.rows(known, width - MARGINS, is_whole=self.pane is self.run)
        return run_detail.sections(
            run and run.timed(view.awake),
            view.now,
            width - MARGINS,
            progress,
            has_card=bool(self.cursor.request),
        )

    def _draw_details(
        self, sections: run_detail.Sections | None = None, *, has_news: bool = True
    ) -> None:
        """The panes about the selected run, in which times move on."""
        run, now, colours = self.cursor.run, self.cursor.view.now, self.colours
        self.is_message_cut = self.shows_message = False
        if area := self.run.area:
            sections = sections or self._sections(area.width)
            is_whole = self.pane is self.run  # which can be scrolled
            body, self.is_message_cut = sections.rows(area.height - 2, is_whole=is_whole)
            self.shows_message = is_whole or sections.has_room(area.height - 2)
            self.message_end = len(sections.prompt + sections.urgent + sections.message) - 1
            self.run.show(run_detail.frame(run, area.width - MARGINS), body, colours)
        if has_news or self.tabs.current.counts_seconds:
            self.tabs.update(run, now, self.zoomed and self.pane is self.tabs, colours)
        if area := self.aside.area:
            body = self.tabs.summary(run, now, area.width - MARGINS) if run else []
            self.aside.show(Frame(line(msg("At a glance"), "muted")), body, colours)

    def _draw_runs(self) -> None:
        pane, cursor = self.runs, self.cursor
        if pane.area is None:
            return
        page, width = pane.area.height - 2, pane.area.width - MARGINS
        self.spacing = spacing = runs.spacing(cursor.runs, page, width)
        first, after = spacing.row_of(cursor.index), spacing.row_of(cursor.index + 1)
        # Only when the selection moves, so that the wheel can scroll away from it.
        if self._revealed != (first, page):
            self._revealed = (first, page)
            pane.reveal(after - 1, page)
            pane.reveal(first, page)
        top = max(0, min(pane.top, spacing.row_of(len(cursor.runs)) - page))
        rows = runs.rows(cursor.runs, cursor.index, range(top, top + page), width)
        if not cursor.runs and cursor.view.loading:
            rows = [line(msg("Reading the journals…"), "muted")]
        frame = runs.frame(len(cursor.runs), len(cursor.view.runs), cursor.filter)
        if not cursor.filter and cursor.view.runs[-1].state == "done":
            frame = frame._replace(corner=key_hint("history"))
        pane.show(frame, rows, self.colours)

    def _draw_card(self) -> ScreenState:
        is_cramped = self.card.area is None and not self._is_card_folded
        hidden = self.app.screen is not self or is_cramped or bool(self.replay)
        if painted := self.safety.track(self.cursor, self.card.read_to_end, hidden=hidden):
            self.card.call_after_refresh(self._after_paint, painted)
        shown = self.screen_state()
        why_not = {
            name: shown.unavailable(name) or self.safety.why_not_yet(_TIMED_AS.get(name, name))
            for name in self.card.buttons
        }
        self.card.update(self.cursor, why_not, self.colours)
        self._redraw_when_ready()
        return shown

    def _after_paint(self, painted: Callable[[], None]) -> None:
        painted()
        self._redraw_when_ready()

    def _redraw_when_ready(self) -> None:
        if self._ready_timer:
            self._ready_timer.stop()
        wait = self.safety.next_change_in()
        self._ready_timer = self.set_timer(wait + 0.005, self.redraw) if wait else None
