"""How a run and each of its agents spent their time."""

from bisect import bisect_right
from collections.abc import Mapping
from itertools import pairwise
from typing import TypedDict

RUN = ""  # the lane of the run itself; no agent has this name
_ACTS_APART = 0.5  # seconds; closer ones would share a column


class Spans(TypedDict):
    """Stretches of time. The last is still open if the edges are odd in number."""

    edges: list[float]
    sums: list[float]  # the seconds covered up to each edge


class Lane(TypedDict):
    label: str
    doing: str  # the kind whose last span is open, or ""
    spans: dict[str, Spans]
    acts: list[float]  # when it acted, for an agent whose runtime tells us nothing more


Lanes = dict[str, Lane]


def lane_named(lanes: Lanes, name: str) -> Lane:
    if name not in lanes:
        lanes[name] = Lane(label="", doing="", spans={}, acts=[])
    return lanes[name]


def note_act(lanes: Lanes, name: str, at: float) -> None:
    acts = lane_named(lanes, name)["acts"]
    if not acts or at - acts[-1] >= _ACTS_APART:
        acts.append(at)


def follow(lanes: Lanes, activities: Mapping[str, str], at: float) -> None:
    """From `at` on, those named do as given, and all others nothing."""
    for name in activities:
        lane_named(lanes, name)
    for name, lane in lanes.items():
        before, now = lane["doing"], activities.get(name, "")
        if before != now:
            lane["doing"] = now
            for kind in filter(None, (before, now)):
                spans = lane["spans"].setdefault(kind, Spans(edges=[], sums=[]))
                # The sum first, because another thread may be drawing.
                spans["sums"].append(round(covered(spans, at), 3))
                spans["edges"].append(at)


def covered(spans: Spans, until: float) -> float:
    passed = bisect_right(spans["edges"], until)
    if not passed:
        return 0.0
    return spans["sums"][passed - 1] + (until - spans["edges"][passed - 1]) * (passed % 2)


def totals(lane: Lane, until: float) -> dict[str, float]:
    return {kind: covered(spans, until) for kind, spans in [*lane["spans"].items()]}


def cells_of(lane: Lane, start: float, end: float, count: int) -> list[tuple[str, float]]:
    """For each of `count` equal slices, what filled most of it, and how full it is in all."""
    step = (end - start) / count
    bounds = [totals(lane, start + step * n) for n in range(count + 1)]
    cells = []
    for before, after in pairwise(bounds):
        spent = {kind: after[kind] - before.get(kind, 0) for kind in after}
        kind = max(spent, key=spent.__getitem__, default="")
        cells.append((kind, sum(spent.values()) / step) if spent.get(kind, 0) > 1e-3 else ("", 0.0))
    return cells
