"""The pane that holds the tabs, and their summary beside it."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple, cast

from oversight.api.desk import Desk
from oversight.api.model import Overview, RunView
from oversight.i18n.message import msg
from oversight.i18n.translation import tr
from oversight.ui.actions import ACTIONS
from oversight.ui.background import Jobs
from oversight.ui.draw.frame import MARGINS, Frame
from oversight.ui.draw.status import key_hint
from oversight.ui.tabs import TABS
from oversight.ui.tabs.base import Context, Tab
from oversight.ui.tabs.changes import Changes
from oversight.ui.tabs.conversation import Conversation
from oversight.ui.tabs.evidence import Evidence
from oversight.ui.text.lines import BLANK, Line, first_fitting, gap, join, line, styled
from oversight.ui.theme.colours import Colours
from oversight.ui.widgets.canvas import Pane

if TYPE_CHECKING:
    from oversight.ui.replay.player import Player


class _Title(NamedTuple):
    action: str
    key: str
    text: str
    items: int
    is_current: bool

    def drawn(self, count: int) -> Line:
        text = tr(self.text) + (f" ({count})" if count else "")
        label = line(text, "bold underline" if self.is_current else "muted")
        return styled(line(f"{self.key} ", "accent") + label, target=(self.action,))


@lru_cache(maxsize=8)
def _row_of(titles: tuple[_Title, ...], width: int) -> Line:
    counted, plain = [t.drawn(t.items) for t in titles], [t.drawn(0) for t in titles]
    keys = [each if t.is_current else each[:1] for each, t in zip(plain, titles, strict=True)]
    rule = line(" ─ ", "border")
    choices = [join(counted, rule), join(plain, rule), join(plain, gap()), join(keys, gap())]
    return first_fitting(choices, width)


class TabPane(Pane):
    def __init__(self, desk: Desk, jobs: Jobs, redraw: Callable[[], None]) -> None:
        super().__init__("tabs")
        self.replay: Player | None = None
        self.evidence = Evidence(self, desk, jobs, redraw)  # which has keys of its own
        self._tabs = {
            name: self.evidence if tab is Evidence else tab(self, desk, jobs, redraw)
            for name, tab in TABS.items()
        }
        self.conversation = cast(Conversation, self._tabs["conversation"])
        self.changes = cast(Changes, self._tabs["changes"])
        self.current = next(iter(self._tabs.values()))
        # Sessions keep one tab, and all other runs another.
        self._is_session = False
        self._other: Tab = self.conversation
        self._run_key: str | None = None

    def read_from(self, desk: Desk) -> None:
        for tab in self._tabs.values():
            tab.desk = desk

    def open(self, name: str) -> None:
        self.current, self.top = self._tabs[name], 0
        self.current.opened()

    def scroll_rows(self, rows: int) -> None:
        self.current.scroll(rows)

    def turn_on_show(self, run: RunView) -> int | None:
        """None unless the changes of just one turn of that run are."""
        return self.changes.turn_of(run) if self.current is self.changes else None

    def open_file(self, run: RunView | None, path: str) -> None:
        """Show a file of the run's evidence. Any other is the journal, which the timeline shows."""
        paths = [item.path for item in run.evidence] if run else []
        self.open("evidence" if path in paths else "timeline")
        if path in paths:
            self.evidence.choose(paths.index(path))

    def _follow(self, run: RunView | None) -> None:
        if run and self._is_session != any(agent.has_transcript for agent in run.agents):
            self._is_session, self.top = not self._is_session, 0
            self.current, self._other = self._other, self.current

    def overview(self, run: RunView | None, now: float) -> Overview | None:
        """It may take the whole transcript, so a page that is awaited is read first."""
        self._follow(run)
        tab = self.conversation
        if run:
            tab.load_ahead()
        # A team's sessions come and go, and the panes would jump with each.
        if not (run and self._is_session and not run.team_words) or (
            self.area and self.current is tab and tab.is_opening(run)
        ):
            return None
        return tab.overview(run, now, is_past=bool(self.replay))

    def update(self, run: RunView | None, now: float, zoomed: bool, colours: Colours) -> None:
        self._follow(run)
        if self.area is None:
            return
        if run and run.key != self._run_key:
            self._run_key = run.key
            self.evidence.choose(0)
        width, height = self.area.width - MARGINS, self.area.height - 2
        frame = Frame(self._titles(run, width - 2))
        if self.active:
            frame = frame._replace(corner=key_hint("back" if zoomed else "zoom"))
        body: Sequence[Line] = []
        if run:
            context = Context(run, now, width, height, zoomed, self.replay)
            body = self.current.body(context) or [line(self.current.empty, "italic muted")]
            frame = self.current.decorate(frame, context)
        self.show(frame, body, colours)

    def _titles(self, run: RunView | None, width: int) -> Line:
        tabs = (
            _Title(name, ACTIONS[name].key, tab.title, tab.count(run) if run else 0, is_current)
            for name, tab in self._tabs.items()
            if (is_current := tab is self.current) or tab.is_offered(run)
        )
        return _row_of(tuple(tabs), width)

    def summary(self, run: RunView, now: float, width: int) -> list[Line]:
        rows: list[Line] = []
        for name, tab in self._tabs.items():
            if (section := tab.summary(run, now, width)) is not None:
                heading = line(tab.title, "bold accent")
                section = [heading, *(section or [line(msg("None yet."), "italic muted")])]
                rows += [*(styled(row, target=(name,)) for row in section), BLANK]
        return rows[:-1]
