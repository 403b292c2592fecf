"""Where each pane goes, given the terminal's size and what the panes have to show."""

from typing import NamedTuple

from textual.geometry import Region, Size

SMALLEST = Size(60, 16)
_RUNS_BESIDE_FROM = 110  # columns from which the list of runs has the whole height
_ASIDE_FROM = 170  # columns from which agents and decisions show beside the tabs
_LEAST_PANE = 3  # two borders and one row


class Widths(NamedTuple):
    runs: int
    run: int
    card: int
    aside: int


class Wants(NamedTuple):
    """Rows that each pane would like, with its borders."""

    runs: int
    run: int
    card: int


def widths(width: int, zoom: str | None) -> Widths:
    if width >= _RUNS_BESIDE_FROM:
        runs = min(64, width * 3 // 10)
        aside = (width - runs) * 3 // 8 if width >= _ASIDE_FROM and not zoom else 0
        return Widths(runs, width - runs, width - runs, aside)
    runs = 0 if zoom else max(24, width * 7 // 20)
    return Widths(runs, width - runs, width, 0)


def arrange(area: Region, wants: Wants, zoom: str | None, notice: int) -> dict[str, Region]:
    """The regions of the panes that show. The card always does.

    The last `notice` rows are kept clear at the cost of the tabs, so a message moves no button.
    """
    across = widths(area.width, zoom)
    beside = across.card < area.width
    room = area.height - notice
    steady = 8 if area.height < 30 else 10 if area.height < 50 else 12
    card = room if zoom == "card" else min(wants.card, room, max(6, area.height // 2))
    if zoom:
        upper = room - card if zoom == "run" else 0
    else:
        wanted = max(steady, wants.run, 0 if beside else min(wants.runs, area.height // 2 - 1))
        upper = min(wanted, max(steady, (area.height - card) * 2 // 3), room - card)
        if room - card - upper < _LEAST_PANE:
            upper = room - card
    lower = room - card - upper
    left, top = area.width - across.card, area.y
    regions = {
        "runs": Region(0, top, across.runs, room if beside else upper),
        "run": Region(across.runs, top, across.run, upper),
        "card": Region(left, top + upper, across.card, card),
        "tabs": Region(left, top + upper + card, across.card - across.aside, lower),
        "aside": Region(area.width - across.aside, top + upper + card, across.aside, lower),
    }
    return {name: r for name, r in regions.items() if r.width and r.height >= _LEAST_PANE}
