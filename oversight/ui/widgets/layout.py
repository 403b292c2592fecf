"""Where each pane goes, given the terminal's size and what the panes have to show."""

from typing import NamedTuple

from textual.geometry import Region, Size

SMALLEST = Size(44, 16)
_RUNS_BESIDE_FROM = 110  # columns from which the list of runs has the whole height
_MOMENTS_BESIDE_FROM = 60  # and from which a replay's list is beside the run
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
    is_reading: bool = False  # the run has a message to show, which a request must leave room for
    has_preview: bool = False  # the card then says more of the run than the run's own pane


def widths(width: int, zoom: str | None, is_replay: bool = False) -> Widths:
    if width >= _RUNS_BESIDE_FROM:
        runs = min(64, width // 3)
        aside = (width - runs) * 3 // 8 if width >= _ASIDE_FROM and not zoom else 0
        return Widths(runs, width - runs, width - runs, aside)
    if zoom or (is_replay and width >= _MOMENTS_BESIDE_FROM):
        runs = 0 if zoom else max(24, width * 7 // 20)
        return Widths(runs, width - runs, width, 0)
    return Widths(width, width, width, 0)


def arrange(
    area: Region, across: Widths, wants: Wants, zoom: str | None, notice: int
) -> dict[str, Region]:
    """The regions of the panes that show. The card does whenever it wants a row.

    The last `notice` rows are kept clear at the cost of the tabs, so a message moves no button.
    """
    beside, stacked = across.card < area.width, across.runs == area.width
    room = area.height - notice
    steady = 8 if area.height < 30 else 10 if area.height < 50 else 12
    share = area.height // 2 if wants.is_reading or zoom else area.height * 2 // 3
    if wants.has_preview and stacked and not wants.is_reading:
        share = max(share, area.height - 5)
    card = room if zoom == "card" else min(wants.card, room, max(6, share))
    rest, above = area.height - card, 0
    if zoom:
        upper = room - card if zoom == "run" else 0
    elif stacked:
        above = min(wants.runs, max(5, rest // 5 * 2 + 2))
        upper = max(wants.run, 0 if wants.is_reading or card > _LEAST_PANE else steady - 2)
        if rest - above - upper <= _LEAST_PANE:  # no room for the tabs, so the list may grow
            above = max(above, min(wants.runs, rest - upper))
            upper = rest
        above = min(above, room - card)
        upper = min(upper, room - card - above)
    else:
        wanted = max(steady, wants.run, 0 if beside else min(wants.runs, area.height // 2 - 1))
        upper = min(wanted, max(steady, rest * 2 // 3), room - card)
    if not zoom and room - card - above - upper < _LEAST_PANE:
        upper = room - card - above
    if above and upper < _LEAST_PANE:
        above, upper = room - card, 0
    left, top = area.width - across.card, area.y + above
    lower = room - card - above - upper
    regions = {
        "runs": Region(0, area.y, across.runs, above if stacked else room if beside else upper),
        "run": Region(area.width - across.run, top, across.run, upper),
        "card": Region(left, top + upper, across.card, card),
        "tabs": Region(left, top + upper + card, across.card - across.aside, lower),
        "aside": Region(area.width - across.aside, top + upper + card, across.aside, lower),
    }
    return {name: r for name, r in regions.items() if r.width and r.height >= _LEAST_PANE}
