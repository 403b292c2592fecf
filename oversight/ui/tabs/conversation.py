"""What a session's agents were told, said and called, read from their transcripts when shown."""

import re
from collections.abc import Callable
from functools import partial
from importlib import import_module
from threading import Thread

from oversight.api.desk import Desk
from oversight.api.model import Entry, Overview, Page, Place, RunView
from oversight.i18n.message import msg
from oversight.ui.background import BackgroundValue, Jobs
from oversight.ui.draw import roles
from oversight.ui.draw.frame import Frame
from oversight.ui.draw.names import called
from oversight.ui.draw.status import day_of, key_hint
from oversight.ui.state.speaker import Speaker, role_of, speakers
from oversight.ui.state.viewport import Spot, Viewport
from oversight.ui.tabs.base import Context, Tab
from oversight.ui.text.lines import BLANK, Line, clip, gap, join, line, paragraphs, plain
from oversight.ui.widgets.canvas import Pane

_DRAWING = "oversight.ui.draw.conversation"  # its Markdown parser would slow the first paint
_LOADS_AFTER = 0.4  # seconds, when the first paint is over and no key has come yet
_TO_AN_END = 10_000  # rows: no page or wheel scrolls so far
_SCALE = 1000  # the length that the scroll bar is told of
_IDLE_POLL = 5  # seconds between looks at what seldom changes


class Conversation(Tab):
    key, title, help = "6", msg("Conversation"), msg("Show its conversation")
    empty = msg("No runtime's session works in this run.")

    def __init__(self, pane: Pane, desk: Desk, jobs: Jobs, redraw: Callable[[], None]) -> None:
        super().__init__(pane, desk, jobs, redraw)
        self.query = ""
        self.replayed_in = ""  # the workspace, which a replay's own views do not name
        self._view = Viewport()
        self._context: Context | None = None
        self._subject = ("", "")  # a run's key and an agent
        self.speaker = Speaker()
        self._page: Page | None = None
        self._pages: BackgroundValue[tuple[Place, Page]] = BackgroundValue(jobs, self._has_read)
        self._taken: object = None
        self._error = ""
        self._overviews: BackgroundValue[Overview] = BackgroundValue(jobs, self._has_overview)
        self._overview: Callable[[], Overview | None] = lambda: None
        self._overview_shown: Overview | None = None
        self._unfolds_all = False
        self._toggled: set[str] = set()
        self._match: Spot | None = None
        self._searching: object = None
        self._verdict = ""
        self._is_painted = self._is_loading = False

    def is_offered(self, run: RunView | None) -> bool:
        return bool(run and speakers(run))

    def load_ahead(self) -> None:
        """Loading the Markdown parser is most of the time that a first conversation takes."""
        if not self._is_loading:
            self._is_loading = True
            self.pane.set_timer(_LOADS_AFTER, Thread(target=import_module, args=[_DRAWING]).start)

    def _may_read(self) -> bool:
        """Not before the first paint, which loading the readers would slow."""

        def begin() -> None:
            if not self._is_painted:
                self._is_painted = True
                self.redraw()

        if not self._is_painted:
            self.pane.screen.call_after_refresh(begin)
        return self._is_painted

    def _own(self, run: RunView) -> RunView:
        return run._replace(workspace=run.workspace or self.replayed_in)

    def agent_on_show(self, run: RunView) -> str:
        return self.speaker.of(run, is_reading=bool(self._view.top or self.query))

    def _main(self, run: RunView) -> str:
        return self.agent_on_show(run).partition("/")[0]

    def is_opening(self, run: RunView) -> bool:
        return self._subject[0] != run.key or not (self._page or self._error)

    def overview(self, run: RunView, now: float, *, is_past: bool) -> Overview | None:
        if not self._may_read():
            return None
        agent, until = self._main(run), now if is_past else None
        read = partial(self.desk.overview, self._own(run), agent, until)
        version = run.position, until, now // _IDLE_POLL
        self._overview = partial(self._overviews.get, (run.key, agent, is_past), version, read)
        self._overview_shown = self._overview()
        return self._overview_shown

    def _has_overview(self) -> None:
        if self._overview() != self._overview_shown:
            self.redraw()

    def body(self, context: Context) -> list[Line]:
        run, before, self._context = context.run, self._context, context
        if not speakers(run):
            self._subject, self._page = ("", ""), None
            return []
        subject = run.key, self.agent_on_show(run)
        if subject != self._subject or (before and before.replay is not context.replay):
            self._subject, self._page, self._error, self._toggled = subject, None, "", set()
            self._view, self._match, self._searching = Viewport(), None, None
            self.query = self._verdict = ""
        elif before and context.replay and before.now != context.now:
            self._view.go(None)
        if not self._may_read():
            return [BLANK]
        self._take_page()
        if self._page is None:
            return paragraphs(self._error, context.width, "warn")
        height = max(1, context.height - len(self._above(context)))
        self._view.lay_out(self._page, self._rows_of, height)
        self._ask_for_page()
        if not (self._page.entries or self._page.remarks):
            return paragraphs(msg("Nothing has been said yet."), context.width, "muted")
        return self._shown_rows(self._page)

    def _place(self, context: Context) -> Place:
        until = context.now if context.replay else None
        return Place(self._subject[1], self._view.around, until, self.query if self._match else "")

    def _ask_for_page(self) -> tuple[Place, Page] | None:
        assert self._context
        run, place = self._own(self._context.run), self._place(self._context)

        def read() -> tuple[Place, Page]:
            import_module(_DRAWING)
            return place, self.desk.conversation(run, place)

        tick = self._context.now // (_IDLE_POLL if run.state == "done" else 1)
        return self._pages.get(
            (self._subject, place.until is None), (place, run.position, tick), read
        )

    def _take_page(self) -> bool:
        """Whether there is anything new to draw."""
        before, loaded = (self._page, self._error), self._ask_for_page()
        if self._pages.error:
            self._page = None
        elif loaded and loaded is not self._taken and loaded[0].around == self._view.around:
            self._taken, self._page = loaded, loaded[1]
        self._error = self._pages.error
        return before != (self._page, self._error)

    def _has_read(self) -> None:
        if self._subject[0] and self._take_page():
            self.redraw()

    def _rows_of(self, entry: Entry) -> list[Line]:
        from oversight.ui.draw.conversation import rows

        assert self._context
        is_open = self._unfolds_all != (entry.id in self._toggled)
        is_open |= bool(self._match and self._match.id == entry.id)
        return rows(entry, self._context.width, is_open, day_of(self._context.now))

    @property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(re.escape(self.query), re.IGNORECASE)

    def _shown_rows(self, page: Page) -> list[Line]:
        """Between blank rows, which stand for the rest and put the scroll bar in its place."""
        from oversight.ui.draw.conversation import highlighted

        rows, top = [], self._view.top
        laid_out = {n: self._rows_of(page.entries[n]) for n in dict(self._view.shown)}
        for n, row in self._view.shown:
            text = laid_out[n][row]
            if self._match and self.query:
                is_current = page.entries[n].id == self._match.id
                text = highlighted(text, self._pattern, "chip warn" if is_current else "tint warn")
            rows.append(text)
        share = (top.position - page.first) / max(1, page.end - page.first) if top else 1.0
        is_at_start = self._view.shown[:1] in ([], [(0, 0)]) and page.start <= page.first
        self.pane.top = 0 if is_at_start else max(1, int(share * _SCALE))
        return [
            *[BLANK] * self.pane.top,
            *rows,
            *[BLANK] * (_SCALE - self.pane.top if top else 0),
        ] or [BLANK]

    def _above(self, context: Context) -> list[Line]:
        remarks = self._page.remarks if self._page else ()
        rows = [row for remark in remarks for row in paragraphs(remark, context.width, "warn")]
        run, agent = context.run, self._subject[1]
        team = [roles.strip(run, role_of(run, agent), agent, context.width)] if run.roles else []
        return team + rows[: max(1, context.height // 2)]

    def decorate(self, frame: Frame, context: Context) -> Frame:
        if not self._subject[0]:
            return frame
        hints = []
        run, agent = context.run, self._subject[1]
        if any(each.name == agent and each.seat for each in run.agents):
            how = msg("chosen") if self.speaker.is_chosen(run) else msg("following")
            hints += [roles.keys(), key_hint("pick_agent", how)]
        elif len(speakers(run)) > 1:
            name = clip(line(called(agent, run), "bold", ("pick_agent",)), 24)
            hints.append(name + gap() + key_hint("pick_agent"))
        if self._verdict or self._match:
            hints.append(line(self._verdict, "warn") or line(f"“{self.query}”", "warn"))
        if self._match:
            hints += [key_hint("previous_match"), key_hint("next_match")]
        elif self.pane.active:
            hints.append(key_hint("filter", msg("search")))
        hints.append(key_hint("fold", msg("fold") if self._unfolds_all else msg("unfold")))
        if self._view.top and self.pane.active:
            hints.append(key_hint("last", msg("follow")))
        return frame._replace(above=tuple(self._above(context)), hint=join(hints))

    def scroll(self, rows: int) -> None:
        if abs(rows) < _TO_AN_END:
            self._view.moved += rows
        else:
            self._view.go(None if rows > 0 else Spot("", 0, 0))

    def fold(self, name: str) -> None:
        """One entry, which stays where it is on screen; with no name, all of them."""
        if name and self._match and self._match.id == name:
            self._match, self._toggled = None, self._toggled | {name}
        if not name:
            self._unfolds_all, self._toggled = not self._unfolds_all, set()
        else:
            self._toggled ^= {name}
        if self._page and self._view.shown and (name or self._view.top):
            index, row = self._view.shown[0]
            entry = self._page.entries[index]
            row = min(row, len(self._rows_of(entry)) - 1)
            self._view.go(Spot(entry.id, entry.position, row))

    def clear_search(self) -> None:
        self.query, self._verdict, self._match, self._searching = "", "", None, None

    def search(self, step: int) -> None:
        """Go to the next match, later (1) or earlier (-1), from the last one or from the screen."""
        if not (self._page and self._context and self.query):
            return
        entries, shown, match = self._page.entries, self._view.shown, self._match
        in_view = [n for n, _ in shown if match and entries[n].id == match.id]
        if match and in_view:
            edge = [row for n, row in shown if n == in_view[0]][-1 if step > 0 else 0]
            if self._show_match(entries[in_view[0]], step, edge):
                return
        behind = in_view[0] if in_view else shown[0 if step > 0 else -1][0] - step if shown else -1
        after = entries[behind].id if 0 <= behind < len(entries) else ""
        place = self._place(self._context)._replace(query=self.query)
        work = partial(
            self.desk.search_conversation, self._own(self._context.run), place, after, step
        )
        self._searching, self._verdict = work, msg("Searching…")

        def done(found: Page | str) -> None:
            if self._searching is work:
                self._searching, self._verdict = None, ""
                self._show_found(found, step)
                self.redraw()

        self.jobs.start(work, done, done)

    def _show_found(self, found: Page | str, step: int) -> None:
        if isinstance(found, str):
            self._verdict = found
        elif entry := next((each for each in found.entries if each.id == found.found), None):
            self._page, self._match = found, Spot(entry.id, entry.position, 0)
            if not self._show_match(entry, step, -1 if step > 0 else len(self._rows_of(entry))):
                self._view.go(self._match)  # the match is broken over two rows, or by Markdown
        else:
            self._match, self._verdict = None, msg("Nothing holds “{0}”.", self.query)

    def _show_match(self, entry: Entry, step: int, beyond: int) -> bool:
        rows, pattern = self._rows_of(entry), self._pattern
        further = range(beyond + step, len(rows) if step > 0 else -1, step)
        row = next((n for n in further if pattern.search(plain(rows[n]))), None)
        if row is not None:
            self._view.go(Spot(entry.id, entry.position, row))
            self._view.moved = -(len(self._view.shown) // 3)
        return row is not None


TAB = Conversation
