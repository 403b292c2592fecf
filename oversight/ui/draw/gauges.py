"""Budgets: how much is used, how fast it is going, and how we know."""

from collections.abc import Sequence

from oversight.core.units import show_budget, show_span
from oversight.ui.ink import BLANK, Line, cells, fit, gap, join, line
from oversight.workspace.views import Gauge

LEVEL_COLOURS = {"ok": "good", "warning": "warn", "over": "bad"}
LABEL_WIDTH = 8

_BASIS_MARKS = {"measured": "", "self-reported": "*", "inferred": "~"}
_ROOMY_FROM = 76
_MOST_DOTS = 8


def bar(share: float, width: int, colour: str) -> Line:
    halves = int(max(0.0, min(share, 1.0)) * width * 2)
    filled = "━" * (halves // 2) + "╸" * (halves % 2)
    return line(filled, colour) + line("━" * (width - len(filled)), "border")


def rows(gauges: Sequence[Gauge], width: int) -> list[Line]:
    """One aligned row for each gauge: label, bar, figures, then what there is room for."""
    roomy = width >= _ROOMY_FROM
    slices = 16 if width >= 110 else 8 if roomy else 5
    table = [
        [
            _figures(gauge, roomy),
            _share(gauge, roomy),
            _sparkline(gauge.burn, slices),
            _outlook(gauge, roomy),
            line(gauge.basis, "italic muted") if roomy and _is_marked(gauge) else BLANK,
        ]
        for gauge in gauges
    ]
    spacing = 2 if width >= 90 else 1
    widths = [max(map(cells, column)) for column in zip(*table, strict=True)]
    room = width - LABEL_WIDTH - sum(w + spacing for w in widths if w)
    drawn = []
    for gauge, columns in zip(gauges, table, strict=True):
        label = "Time" if gauge.name == "seconds" else gauge.name.capitalize()
        row = fit(line(label, "muted"), LABEL_WIDTH - 1) + gap()
        row += _meter(gauge, max(4, min(room, 48)))
        for column, column_width in zip(columns, widths, strict=True):
            row += gap(spacing) + fit(column, column_width) if column_width else BLANK
        drawn.append(row)
    return drawn


def legend(gauges: Sequence[Gauge], width: int) -> Line:
    """Explains the marks that stand for a basis where there is no room for the word."""
    bases = sorted({g.basis for g in gauges if _is_marked(g)}) if width < _ROOMY_FROM else []
    return join((line(_BASIS_MARKS[basis] + basis, "muted") for basis in bases), gap())


def _is_marked(gauge: Gauge) -> bool:
    return gauge.basis != "measured" and gauge.used is not None


def _meter(gauge: Gauge, width: int) -> Line:
    colour = LEVEL_COLOURS[gauge.level]
    if gauge.used is None or gauge.limit is None:
        return line("┄" * width, "border")
    dots = int(max(gauge.used, gauge.limit))
    if gauge.name == "retries" and 0 < dots <= min(_MOST_DOTS, width):
        used, space = int(gauge.used), " " if dots * 2 <= width else ""
        spent = line(f"●{space}" * used, colour)
        return fit(spent + line(f"○{space}" * (dots - used), "muted"), width)
    return bar(gauge.used / gauge.limit if gauge.limit else float(gauge.used > 0), width, colour)


def _figures(gauge: Gauge, roomy: bool) -> Line:
    if gauge.used is None:
        used = line("unknown", "italic muted")
    else:
        colour = "" if gauge.level == "ok" else LEVEL_COLOURS[gauge.level]
        used = line(show_budget(gauge.name, gauge.used), f"bold {colour}")
        used += BLANK if roomy else line(_BASIS_MARKS[gauge.basis], "muted")
    if gauge.limit is None:
        return used + line(", no limit", "muted")
    return used + line(f" / {show_budget(gauge.name, gauge.limit)}", "muted")


def _share(gauge: Gauge, roomy: bool) -> Line:
    """A warning always has a glyph beside its colour."""
    style = "muted" if gauge.level == "ok" else f"bold {LEVEL_COLOURS[gauge.level]}"
    mark = "" if gauge.level == "ok" else "!"
    if not roomy or gauge.used is None or not gauge.limit or gauge.name == "retries":
        return line(mark, style)
    return line(f"{int(gauge.used * 100 / gauge.limit):>2}%{mark}", style)


def _sparkline(burn: Sequence[float], most: int) -> Line:
    if not any(amount > 0 for amount in burn):
        return BLANK
    group = -(-len(burn) // most)
    sums = [sum(burn[max(0, end - group) : end]) for end in range(len(burn), 0, -group)][::-1]
    peak = max(sums) or 1
    return line("".join("▁▂▃▄▅▆▇"[round(max(0, s) * 6 / peak)] for s in sums), "accent")


def _outlook(gauge: Gauge, roomy: bool) -> Line:
    if gauge.level == "over":
        return line("over", "bold bad")
    if gauge.full_in is None:
        return BLANK
    text = f"full {'in ' if roomy else ''}~{show_span(gauge.full_in)}"
    return line(text, "muted" if gauge.level == "ok" else "warn")
