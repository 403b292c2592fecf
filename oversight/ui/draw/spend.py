"""The Spend screen: days, projects, models and runtimes side by side, and the dearest runs."""

import os
import time
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from oversight.api.model import Spend, short_id
from oversight.api.spend import (
    Amounts,
    RunSpend,
    SpendReport,
    SpendRow,
    cost_text,
    key_text,
    tokens_text,
)
from oversight.i18n.message import msg, term
from oversight.ui.draw.gauges import LEVEL_COLOURS, bar, budget_figures
from oversight.ui.draw.status import day_of, time_of_day
from oversight.ui.text.lines import BLANK, Line, cells, fit, flow, gap, join, line, spread, styled

SECTIONS = {
    "day": msg("Days"),
    "project": msg("Projects"),
    "model": msg("Models"),
    "runtime": msg("Runtimes"),
}
RUNS = "runs"

_TWO_COLUMNS_FROM = 68
_RUNS_BELOW_FROM = 30  # rows
_RUNS_BESIDE_FROM = 110
_TOKENS_FROM = 50
_GUTTER = 3
_LEAST_STACKED = 15  # rows, which give each section two


class Selection(NamedTuple):
    by: str = "day"
    row: int = -1  # before the first: all of them
    run: int | None = None  # among that row's dearest, once they have the keys


def rows_of(report: SpendReport, by: str) -> Sequence[SpendRow]:
    return report.rows[by][::-1] if by == "day" else report.rows[by]


def chosen_row(report: SpendReport, at: Selection) -> SpendRow:
    rows = rows_of(report, at.by)
    return rows[at.row] if 0 <= at.row < len(rows) else report.total


def summary(report: SpendReport, now: float, period: str, width: int) -> list[Line]:
    def figure(label: str, amounts: Amounts) -> Line:
        return line(label, "muted") + gap() + styled(_cost(amounts), "bold")

    today = next((r.amounts for r in report.rows["day"] if r.key == day_of(now)), Amounts())
    tokens = line(tokens_text(report.total.amounts), "bold") + line(msg(" tokens"), "muted")
    figures = [figure(msg("Today"), today)] if period != msg("Today") else []
    return flow([*figures, figure(period, report.total.amounts), tokens], width, 3)


def budgets(spend: Spend, width: int) -> list[Line]:
    figures = [budget_figures(budget, spend) for budget in spend.budgets]
    longest, rows = max(map(cells, figures), default=0), []
    for budget, text in zip(spend.budgets, figures, strict=True):
        whose = msg("all projects") if budget.scope == "user" else budget.workspace
        state = line(term("paused"), "bold bad") if budget.is_paused else BLANK
        about = join([state, line(whose or msg("this project"), "muted")])
        length = max(4, min(40, width - longest - 35))
        gauge = bar(budget.used / budget.limit, length, LEVEL_COLOURS[budget.level])
        rows.append(
            join([line(msg("Budget"), "muted"), gauge, fit(text, longest + 1), about], gap())
        )
    return rows


def page(report: SpendReport, at: Selection, now: float, width: int, height: int) -> list[Line]:
    """The dearest runs stand below the groups where there is room, or else in their place."""
    has_both = height >= _RUNS_BELOW_FROM and width >= _RUNS_BESIDE_FROM
    if width < _TWO_COLUMNS_FROM:
        rows = _column(report, [*SECTIONS], at, now, width, max(height, _LEAST_STACKED))
    else:
        narrow = (width - _GUTTER) * (7 if has_both else 9) // 20
        wide, share = width - _GUTTER - narrow, height * 3 // 5 if has_both else height
        left = _column(report, ["day"], at, now, narrow, height)
        right = _column(report, [*SECTIONS][1:], at, now, wide, share)
        if has_both:
            most = min(len(report.total.dearest), height - len(right) - 2)
            right += [BLANK, *_padded(_runs(report, at, now, wide, most), most + 1)]
        pairs = zip_longest(left, right, fillvalue=BLANK)
        rows = [fit(a, narrow + _GUTTER) + b for a, b in pairs]
    if at.run is None or has_both:
        return rows
    return _padded(_runs(report, at, now, width, height - 1), min(height, len(rows)))


def _padded(rows: list[Line], height: int) -> list[Line]:
    """So that the frame keeps its size as the selection moves."""
    return rows + [BLANK] * (height - len(rows))


def _column(
    report: SpendReport, names: list[str], at: Selection, now: float, width: int, height: int
) -> list[Line]:
    """The short sections take what they need, and the long ones share the rest."""
    room, sizes = height - 2 * len(names) + 1, {}
    for n, by in enumerate(sorted(names, key=lambda by: len(report.rows[by]))):
        sizes[by] = max(1, min(len(report.rows[by]), room // (len(names) - n)))
        room -= sizes[by]
    shown = {by: _window(len(report.rows[by]), sizes[by], at, by) for by in names}
    widest = width - 20 if width < _TOKENS_FROM else (width - 10) // 2
    labels = {
        (by, n): _label(by, rows_of(report, by)[n].key, now, widest)
        for by in names
        for n in shown[by]
    }
    label_width = min(widest, max(map(cells, labels.values())))
    lines: list[Line] = []
    for by in names:
        rows, is_focused = rows_of(report, by), at.by == by and at.run is None
        lines += [_heading(line(SECTIONS[by]), shown[by], len(rows), is_focused, width)]
        scale = _Scale([row.amounts for row in rows], report.total.amounts)
        for n in shown[by]:
            label = fit(labels[by, n], label_width)
            text = label + scale.figures(rows[n].amounts, width - 2 - label_width, width)
            lines.append(_row(text, (at.by, at.row) == (by, n), is_focused, (by, str(n))))
        lines.append(BLANK)
    return lines[:-1]


def _window(count: int, size: int, at: Selection, by: str) -> range:
    index = (at.run or 0) if by == RUNS else at.row if at.by == by else 0
    first = max(0, min(index, count - 1) - size + 1)
    return range(first, min(count, first + size))


def _runs(report: SpendReport, at: Selection, now: float, width: int, most: int) -> list[Line]:
    row = chosen_row(report, at)
    runs, title = row.dearest, line(msg("Dearest runs"))
    if row.key:
        title += line(" · ", "border") + _label(at.by, row.key, now, width // 2)
    shown = _window(len(runs), max(1, most), at, RUNS)
    lines = [_heading(title, shown, len(runs), at.run is not None, width)]
    scale = _Scale([run.amounts for run in runs], report.total.amounts)
    figures = 14 if width < _TOKENS_FROM else max(26, width // 4)
    for n in shown:
        text = _about(runs[n], width - 2 - figures) + scale.figures(runs[n].amounts, figures, width)
        lines.append(_row(text, at.run == n, True, (RUNS, str(n))))
    return lines


def _about(run: RunSpend, width: int) -> Line:
    details = [
        fit(line(time_of_day(run.last_at, "%b %d"), "muted"), 8) if width >= 44 else BLANK,
        fit(line(short_id(run.id), "muted"), 12) if width >= 84 else BLANK,
    ]
    if width >= 36:
        machine = "".join(run.root.partition(":")[:2]) if run.root[:1] != "/" else ""
        project = machine + os.path.basename(run.project)
        details.insert(0, fit(line(project, "muted"), min(20, width // 4)))
    return spread(line(run.title or run.id), join(details, gap()), width)


def _heading(title: Line, shown: range, count: int, is_focused: bool, width: int) -> Line:
    part = f" {shown.start + 1}–{shown.stop}/{count:,}" if len(shown) < count else ""
    title = styled(title, "bold accent" if is_focused else "bold") + gap()
    rule = line("┄" * (width - cells(title) - len(part)), "border")
    return fit(title + rule + line(part, "muted"), width)


def _row(text: Line, is_chosen: bool, is_focused: bool, target: tuple[str, str]) -> Line:
    mark = line(("▶ " if is_focused else "▸ ") if is_chosen else "  ", "accent")
    return styled(mark + text, "raised" if is_chosen else "", ("pick", *target))


def _label(by: str, key: str, now: float, width: int) -> Line:
    if by == "day":
        noon = time.mktime(time.strptime(f"{key} 12", "%Y-%m-%d %H"))
        is_this_year = key[:4] == day_of(now)[:4]
        text = time_of_day(noon, "%a %b %d") if is_this_year else key
        return line(text, "bold" if key == day_of(now) else "")
    label = line(key_text(by, key))
    if by != "project" or cells(label) <= width:
        return label
    machine = "" if os.path.isabs(key) else key[: key.find(":") + 1]
    return line(machine + os.path.basename(key))


def _cost(amounts: Amounts) -> Line:
    return line(cost_text(amounts), "warn" if amounts.unpriced or amounts.reported else "")


class _Scale:
    """Bars show dollars, or tokens where nothing at all has a price."""

    def __init__(self, amounts: list[Amounts], whole: Amounts) -> None:
        self._unit = "usd" if whole.usd else "tokens"
        self._most = max([getattr(each, self._unit) for each in amounts], default=0) or 1
        self._cost_width = max(8, *(cells(_cost(each)) + 1 for each in (whole, *amounts)))

    def figures(self, amounts: Amounts, room: int, width: int) -> Line:
        right = fit(_cost(amounts), self._cost_width, right=True)
        if width >= _TOKENS_FROM:
            right = fit(line(tokens_text(amounts), "muted"), 8, right=True) + right
        length, share = max(1, room - cells(right) - 1), getattr(amounts, self._unit) / self._most
        return gap() + bar(max(share, 0.51 / length) if share else 0, length, "accent") + right
