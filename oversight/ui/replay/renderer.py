"""Draws what only a replay has: its bars, the scrubber, and the list of moments."""

from collections import Counter
from functools import cached_property

from textual.geometry import Region

from oversight.api.model import DeskView, short_id
from oversight.api.replay import RUN, Index, Mark, MarkKind, Playhead
from oversight.i18n.formats import show_span
from oversight.i18n.message import msg, term
from oversight.i18n.translation import tr
from oversight.ui.draw.frame import MARGINS, Frame
from oversight.ui.draw.gauges import bar
from oversight.ui.draw.guide import centred
from oversight.ui.draw.names import labels_of, relabelled
from oversight.ui.draw.status import day_of, moment, time_of_day
from oversight.ui.replay import bars, chart
from oversight.ui.replay.player import Player
from oversight.ui.text.lazy_rows import LazyRows
from oversight.ui.text.lines import (
    BLANK,
    Line,
    Span,
    cells,
    clip,
    fit,
    gap,
    join,
    line,
    spread,
    styled,
)
from oversight.ui.theme.colours import Colours
from oversight.ui.widgets.canvas import Pane
from oversight.ui.widgets.scrubber import Scrubber

_MIN_SCRUBBER_HEIGHT = 4  # two borders, the marks and the scrubber
_LEFT_FOR_THE_RUN = 11
_LEFT_FOR_THE_CARD = 3
_TOTALS = 10
_GROWTH_UNDRAWN = 1.02
_HEADINGS = {
    "request": msg("Requests"),
    "alarm": msg("Alarms"),
    "decision": msg("Decisions"),
    "failure": msg("Failures"),
    "moment": msg("Moments"),
}


class ChartCache:
    """What depends only on the index and the width, and so outlasts a move of the playhead."""

    def __init__(self, index: Index, width: int) -> None:
        self.lines, self.width = len(index.times), width
        self.index = index
        self.names = [name for name in [*index.lanes] if name != RUN]
        self.marks = index.marks[:]
        self.label = 9 if width < 50 else 12 if width < 90 else 16
        start, self.end = index.times[0], index.times[self.lines - 1]
        self.axis = chart.Axis(
            start, max(self.end, start + 0.001), width - self.label - _TOTALS - 1
        )
        self.firsts = chart.first_marks(self.marks, self.axis)
        self.counts = Counter(mark.kind for mark in self.marks)
        self.kinds = [kind for kind in chart.MARKS if self.counts[kind]] or [*chart.MARKS][:1]
        self.holds = chart.holds(index.lanes.get(RUN), self.axis)
        self._lanes: dict[str, list[Span]] = {}
        self._mark_rows: dict[tuple[MarkKind, ...], Line] = {}

    def mark_row(self, *kinds: MarkKind) -> Line:
        if kinds not in self._mark_rows:
            self._mark_rows[kinds] = chart.mark_row(self.firsts, kinds, self.axis.width)
        return self._mark_rows[kinds]

    def lane(self, name: str) -> list[Span]:
        if name not in self._lanes:
            self._lanes[name] = chart.lane_cells(self.index.lanes[name], self.axis)
        return self._lanes[name]

    @cached_property
    def legend(self) -> Line:
        lanes = self.index.lanes
        return chart.legend({kind for name in self.names for kind in [*lanes[name]["spans"]]})


class ReplayRenderer:
    def __init__(self, player: Player) -> None:
        self.player = player
        self._drawn: ChartCache | None = None
        self._revealed: tuple[int, int] | None = None

    def top(self, live: DeskView, stale: str, width: int) -> list[Line]:
        return bars.top(self.player, live, stale, width)

    def footer(self, width: int, *, is_typing: bool) -> Line:
        player = self.player
        return bars.search_prompt(player.query, width) if is_typing else bars.footer(player, width)

    def waiting(self, width: int, height: int) -> list[Line]:
        return centred([self._progress()], width, height)

    def draw(self, scrubber: Scrubber, moments: Pane, colours: Colours) -> None:
        if head := self.player.head:
            self._draw_scrubber(scrubber, head, colours)
            self._draw_moments(moments, head, colours)

    def scrubber_height(self, area: Region) -> int:
        drawn, room = self._drawn_at(area.width - MARGINS), area.height
        wanted, more_marks = _MIN_SCRUBBER_HEIGHT + len(drawn.names), len(drawn.kinds) - 1
        if self.player.shows_lanes:
            left = _LEFT_FOR_THE_RUN if room >= 20 else _LEFT_FOR_THE_CARD
            return min(wanted + more_marks, room - left)
        if room >= 48:
            return min(wanted, _MIN_SCRUBBER_HEIGHT + 9) + more_marks
        return min(wanted, _MIN_SCRUBBER_HEIGHT + 4) if room >= 28 else _MIN_SCRUBBER_HEIGHT

    def _drawn_at(self, width: int) -> ChartCache:
        """While a long journal is read, the chart is drawn anew now and then, never by a seek."""
        drawn, index = self._drawn, self.player.seeker.index
        slack = 1 if self.player.read_share is None else _GROWTH_UNDRAWN
        if (
            drawn is None
            or (drawn.index, drawn.width) != (index, width)
            or self.player.lines_read > drawn.lines * slack
        ):
            self._drawn = drawn = ChartCache(index, width)
        return drawn

    def _draw_scrubber(self, scrubber: Scrubber, head: Playhead, colours: Colours) -> None:
        if scrubber.area is None:
            return
        width = scrubber.area.width - MARGINS
        drawn, rows = self._drawn_at(width), scrubber.area.height - _MIN_SCRUBBER_HEIGHT
        axis, kinds = drawn.axis, drawn.kinds
        column = max(0, min(int(head.share * axis.width), axis.width - 1))
        has_room = rows - len(kinds) + 1 >= min(len(drawn.names), 6)
        groups = [[kind] for kind in kinds] if has_room else [kinds]
        above = (*(self._mark_row(drawn, group) for group in groups), self._track(drawn, column))
        scrubber.track = range(2 + drawn.label, 2 + drawn.label + axis.width)
        scrubber.track_row = len(above)
        controls = bars.transport(head, width - 2)
        shows_legend = rows > len(groups) - 1 and cells(controls + drawn.legend) + 6 < width
        frame = Frame(
            title=self._place(head),
            badge=self._progress() or self._event(width - cells(self._place(head)) - 6),
            hint=controls,
            corner=drawn.legend if shows_legend else BLANK,
            above=above,
        )
        body = LazyRows(len(drawn.names), lambda n: self._lane_row(drawn, drawn.names[n], column))
        scrubber.show(frame, body, colours)

    def _place(self, head: Playhead) -> Line:
        place = line(f"{head.position.line:,}", "bold") + line(f"/{head.end.line:,}", "muted")
        return line(msg("Event "), "bold") + place

    def _progress(self) -> Line:
        return BLANK if (share := self.player.read_share) is None else _reading(share)

    def _event(self, width: int) -> Line:
        if (scene := self.player.scene) is None:
            return BLANK
        row, labels = scene.row, labels_of(scene.run)
        ago = scene.position.at - (row.at or scene.position.at)
        lead = line(msg("{0} after: ", show_span(ago)), "italic muted") if ago >= 5 else BLANK
        who, text = line(dict(labels).get(row.who, row.who)), line(tr(row.text)[:width], "muted")
        return clip(lead + join([who, line(row.what, "bold"), text], gap()), width)

    def _mark_row(self, drawn: ChartCache, kinds: list[MarkKind]) -> Line:
        kind = kinds[0] if len(kinds) == 1 else "moment"
        label = fit(line(_HEADINGS[kind], "muted", (f"{kind}_on",)), drawn.label)
        count = line(f"{sum(drawn.counts[kind] for kind in kinds):,}", "muted")
        return label + drawn.mark_row(*kinds) + fit(count, _TOTALS + 1, right=True)

    def _track(self, drawn: ChartCache, column: int) -> Line:
        start, end = drawn.axis.start, drawn.end
        pattern = "%H:%M:%S" if day_of(start) == day_of(end) else "%b %d %Hh"
        left = fit(line(time_of_day(start, pattern), "muted", ("start",)), drawn.label)
        right = fit(line(time_of_day(end, pattern), "muted", ("finish",)), _TOTALS + 1, right=True)
        return left + chart.track(drawn.holds, column) + right

    def _lane_row(self, drawn: ChartCache, name: str, column: int) -> Line:
        lane = drawn.index.lanes[name]
        scene = self.player.scene
        role = term(short_id(name), "role", scene.run.pipeline if scene else "")
        label = fit(line(lane["label"] or role), drawn.label - 1) + gap()
        totals = chart.lane_totals(lane, drawn.end, _TOTALS + 1)
        return label + chart.lane_row(drawn.lane(name), column) + totals

    def _draw_moments(self, pane: Pane, head: Playhead, colours: Colours) -> None:
        if pane.area is None:
            return
        marks, passed = head.seeker.index.marks, head.marks_passed()
        width, page = pane.area.width - MARGINS, pane.area.height - 2
        if self._revealed != (passed, page):
            self._revealed = passed, page
            pane.reveal(min(passed + page // 3, len(marks) - 1), page)
            pane.reveal(max(0, passed - 1), page)
        today, scene = day_of(head.position.at), self.player.scene
        labels = labels_of(scene.run) if scene else ()

        def row(number: int) -> Line:
            mark = marks[number]._replace(text=relabelled(tr(marks[number].text), labels))
            text = _moment(mark, number < passed, today, width)
            return styled(text, "raised" if number == passed - 1 else "", ("mark", str(number)))

        title = line(msg("Moments "), "bold") + line(f"{passed:,}/{len(marks):,}", "muted")
        none = [line(msg("Nothing stood out."), "italic muted")]
        pane.show(Frame(title), LazyRows(len(marks), row) if marks else none, colours)


def _moment(mark: Mark, is_passed: bool, today: str, width: int) -> Line:
    glyph, colour = chart.MARKS[mark.kind]
    when = moment(mark.at, today)
    when = when[:5] if width < 40 and ":" in when else when
    text = line(f"{glyph} ", colour) + line(mark.text, "" if is_passed else "muted")
    return fit(spread(text, line(when, "muted"), width), width)


def _reading(share: float) -> Line:
    return line(msg("Reading "), "warn") + bar(share, 10, "warn") + line(f" {share:4.0%}", "warn")
