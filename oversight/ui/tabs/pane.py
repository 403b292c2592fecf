"""The tabbed pane. It reads a timeline or a file only while that is on show."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import TYPE_CHECKING, Generic, TypeVar

from oversight.api.desk import Desk
from oversight.api.model import EvidenceView, RunView, TimelineRow
from oversight.i18n.language import tr
from oversight.ui.background import Jobs
from oversight.ui.draw import agents, sheets
from oversight.ui.draw import tabs as draw
from oversight.ui.draw.frame import MARGINS, Frame
from oversight.ui.draw.status import key_hint
from oversight.ui.text.lazy_rows import in_window
from oversight.ui.text.lines import BLANK, Line, gap, line, paragraphs
from oversight.ui.text.translation import tr_line
from oversight.ui.theme.colours import Colours
from oversight.ui.widgets.canvas import Pane

if TYPE_CHECKING:
    from oversight.ui.replay.player import Player

T = TypeVar("T")
_BATCH = 32  # timeline rows are asked for in multiples of this


class BackgroundValue(Generic[T]):
    """A value read in the background, one read at a time, kept until a newer one is in."""

    def __init__(self, jobs: Jobs, changed: Callable[[], None]) -> None:
        self._jobs = jobs
        self._changed = changed
        self._busy = False
        self._asked: Hashable = None
        self._subject: Hashable = None
        self._value: T | None = None
        self.error = ""

    def get(self, subject: Hashable, version: Hashable, read: Callable[[], T]) -> T | None:
        """The value for `subject`, perhaps of an older version; None until there is one."""
        if subject != self._subject:
            self._subject, self._value, self.error = subject, None, ""
            self._asked = None
        if not self._busy and self._asked != (subject, version):
            self._busy, self._asked = True, (subject, version)
            self._jobs.start(
                read,
                lambda value: self._finish(subject, value, ""),
                lambda error: self._finish(subject, None, error),
            )
        return self._value

    def _finish(self, subject: Hashable, value: T | None, error: str) -> None:
        self._busy = False
        if subject == self._subject:
            self._value, self.error = value, error
        self._changed()


class Tabs(Pane):
    def __init__(self, desk: Desk, jobs: Jobs, changed: Callable[[], None]) -> None:
        super().__init__("tabs")
        self.tab = draw.TABS[0]
        self.past: Player | None = None
        self._desk = desk
        self._file = 0
        self._openings = 0
        self._run_key: str | None = None
        self._newest_row: TimelineRow | None = None
        self._heights: tuple[int, dict[TimelineRow, int]] = (0, {})
        self._drawn_sheets: tuple[object, list[Line]] = (None, [])
        self._timeline: BackgroundValue[list[TimelineRow]] = BackgroundValue(jobs, changed)
        self._document: BackgroundValue[tuple[list[Line], str]] = BackgroundValue(jobs, changed)

    def open(self, tab: str) -> None:
        self.tab, self.top = tab, 0
        self._openings += 1

    def forget(self) -> None:
        """Draw the tables again, though they have not changed."""
        self._drawn_sheets = (None, [])

    def choose_file(self, index: int) -> None:
        self._file, self.top = index, 0

    def open_file(self, run: RunView | None, path: str) -> None:
        """Show a file of the run's evidence. Any other is the journal, which the timeline shows."""
        paths = [item.path for item in run.evidence] if run else []
        self.open("evidence" if path in paths else "timeline")
        if path in paths:
            self.choose_file(paths.index(path))

    def step_file(self, step: int) -> None:
        if self.tab == "evidence":
            self.choose_file(self._file + step)

    def update(self, run: RunView | None, now: float, zoomed: bool, colours: Colours) -> None:
        if self.area is None:
            return
        if run and run.key != self._run_key:
            self._run_key, self.top, self._file = run.key, 0, 0
        width, height = self.area.width - MARGINS, self.area.height - 2
        frame = Frame(draw.title(self.tab, run, width - 2))
        if self.active:
            frame = frame._replace(corner=key_hint("back") if zoomed else key_hint("zoom"))
        if run is None:
            body = []
        elif self.tab == "timeline":
            body = self._timeline_body(run, now, width, height, zoomed)
        elif self.tab == "agents":
            body = agents.tab(run, now, width) or draw.nothing("No agent has been heard from.")
        elif self.tab == "decisions":
            body = draw.decisions(run, now, width)
            frame = frame._replace(hint=key_hint("seen") if run.decisions else BLANK)
        elif self.tab == "procedure":
            body = self._sheets(run, width) or draw.nothing("This run keeps no tables.")
        elif run.evidence:
            frame, body = self._evidence(frame, run, width, height)
        else:
            body = draw.nothing("No evidence has been given.")
        self.show(frame, body, colours)

    def _sheets(self, run: RunView, width: int) -> list[Line]:
        if self._drawn_sheets[0] != (run.sheets, width):
            self._drawn_sheets = (run.sheets, width), sheets.tab(run.sheets, width)
        return self._drawn_sheets[1]

    def _timeline_body(
        self, run: RunView, now: float, width: int, height: int, wrapped: bool
    ) -> list[Line]:
        # The End key goes to the end of what is loaded: a journal is never read whole.
        self.top = min(self.top, self.length)
        limit = ((self.top + height * 3 // 2) // _BATCH + 1) * _BATCH
        timeline, read = self._timeline, partial(self._desk.timeline, run, limit)
        rows = (
            self.past.timeline(limit)
            if self.past
            else timeline.get(run.key, (run.position, limit), read)
        )
        if rows is None:
            return paragraphs(tr(timeline.error), width, "bad")
        drawn = partial(draw.timeline, run=run, now=now, width=width, wrapped=wrapped)
        arrived = rows.index(self._newest_row) if self.top and self._newest_row in rows else 0
        self._newest_row = rows[0] if rows else None
        # Each row takes a line at least, so those past these cannot show.
        within_reach = rows[: arrived + self.top + height]
        heights = self._wrapped_heights(within_reach, drawn, width) if wrapped else []
        heights += [1] * (len(rows) - len(heights))
        # A reader who has scrolled down keeps their place as rows arrive above.
        self.top += sum(heights[:arrived])
        body = in_window(heights, self.top, height, lambda part: drawn(rows[part]))
        return body or draw.nothing("Nothing has happened yet.")

    def _wrapped_heights(
        self,
        rows: list[TimelineRow],
        drawn: Callable[[list[TimelineRow]], list[list[Line]]],
        width: int,
    ) -> list[int]:
        known = self._heights[1] if self._heights[0] == width else {}
        heights = [known.get(row) or len(drawn([row])[0]) for row in rows]
        self._heights = width, dict(zip(rows, heights, strict=True))
        return heights

    def _evidence(
        self, frame: Frame, run: RunView, width: int, height: int
    ) -> tuple[Frame, list[Line]]:
        self._file %= len(run.evidence)
        item = run.evidence[self._file]
        source = self.past.seeker.evidence if self.past else self._desk.evidence
        version = (source, width, self._openings, run.position if item.digest is None else None)
        loaded = self._document.get(item, version, partial(_read, source, item, width))
        body, remark = loaded or (paragraphs(tr(self._document.error), width, "bad"), "")
        above = draw.files(run.evidence, self._file, max(1, height // 5), width)
        keys = line("← ", "bold accent", ("previous_file",)) + key_hint("next_file", "file")
        place = line(f" {self._file + 1}/{len(run.evidence)}", "muted")
        return frame._replace(
            above=(*above, BLANK) if height > 6 else tuple(above),
            hint=keys + place + (gap(2) + tr_line(remark, "bold warn") if remark else BLANK),
        ), body


def _read(
    evidence: Callable[[EvidenceView], tuple[str, str]], item: EvidenceView, width: int
) -> tuple[list[Line], str]:
    text, remark = evidence(item)
    if not item.path.lower().endswith((".md", ".markdown")):
        return paragraphs(text, width), remark
    from oversight.ui.draw import markdown  # the parser would slow the first paint

    return markdown.render(text, width), remark
