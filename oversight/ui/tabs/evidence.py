"""A run's evidence: the list of its files, and the one that is chosen."""

from collections.abc import Callable, Sequence
from functools import partial

from oversight.api.desk import Desk
from oversight.api.model import LOST, EvidenceView, RunView
from oversight.i18n.message import msg, term
from oversight.ui.background import BackgroundValue, Jobs
from oversight.ui.draw.frame import Frame
from oversight.ui.draw.status import key_hint
from oversight.ui.tabs.base import Context, Tab
from oversight.ui.text.lines import (
    BLANK,
    Line,
    cells,
    clip,
    gap,
    join,
    line,
    paragraphs,
    spread,
    styled,
)
from oversight.ui.widgets.canvas import Pane


class Evidence(Tab):
    key, title, help = "3", msg("Evidence"), msg("Show its evidence")
    empty = msg("No evidence has been given.")

    def __init__(self, pane: Pane, desk: Desk, jobs: Jobs, redraw: Callable[[], None]) -> None:
        super().__init__(pane, desk, jobs, redraw)
        self.index = 0
        self._times_opened = 0  # the file is read again at each
        self._remark = ""
        self._file: BackgroundValue[tuple[list[Line], str]] = BackgroundValue(jobs, redraw)

    def count(self, run: RunView) -> int:
        return len(run.evidence)

    def opened(self) -> None:
        self._times_opened += 1

    def choose(self, index: int) -> None:
        self.index, self.pane.top = index, 0

    def body(self, context: Context) -> list[Line]:
        run, width = context.run, context.width
        if not run.evidence:
            return []
        self.index %= len(run.evidence)
        item = run.evidence[self.index]
        source = context.replay.seeker.evidence if context.replay else self.desk.evidence
        version = (source, width, self._times_opened, run.position if item.digest is None else None)
        loaded = self._file.get(item, version, partial(_read, source, item, width))
        body, self._remark = loaded or (paragraphs(self._file.error, width, "bad"), "")
        return body or [BLANK]

    def decorate(self, frame: Frame, context: Context) -> Frame:
        items, height = context.run.evidence, context.height
        if not items:
            return frame
        above = _files(items, self.index, max(1, height // 5), context.width)
        hint = line("← ", "bold accent", ("previous_file",)) + key_hint("next_file", msg("file"))
        hint += line(f" {self.index + 1}/{len(items)}", "muted")
        if self._remark:
            hint += gap(2) + line(self._remark, "bold warn")
        return frame._replace(above=(*above, BLANK) if height > 6 else tuple(above), hint=hint)

    def summary(self, run: RunView, now: float, width: int) -> list[Line]:
        return [
            spread(line(item.path), clip(line(item.label, "muted"), width // 3), width)
            for item in run.evidence
        ]


TAB = Evidence


def _read(
    evidence: Callable[[EvidenceView], tuple[str, str]], item: EvidenceView, width: int
) -> tuple[list[Line], str]:
    text, remark = evidence(item)
    if not item.path.lower().endswith((".md", ".markdown")):
        return paragraphs(text, width), remark
    from oversight.ui.draw import markdown  # the parser would slow the first paint

    return markdown.render(text, width), remark


def _files(items: Sequence[EvidenceView], chosen: int, most: int, width: int) -> list[Line]:
    """A window of at most `most` files around the chosen one."""
    start = max(0, min(chosen - most // 2, len(items) - most))
    rows = []
    for index, item in enumerate(items[start : start + most], start):
        name = line("▶ " if index == chosen else "  ", "accent") + line(item.path, "bold")
        digest = line(f"sha256 {item.digest[:8]}" if item.digest else msg("observed"), "muted")
        lost = line(term(item.status), "bold bad") if item.status in LOST else BLANK
        past = line(msg("voided round"), "italic muted") if item.status == "past" else BLANK
        about = join([lost, past, line(item.label), line(item.who, "muted"), digest])
        row = spread(name, clip(about, max(width // 3, width - cells(name) - 2)), width)
        rows.append(styled(row, "raised" if index == chosen else "", ("file", str(index))))
    return rows
