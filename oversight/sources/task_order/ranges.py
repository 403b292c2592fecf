"""Finds ranges such as `6–12k` and `8 to 15 minutes`, and the words that go with each."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from oversight.sources.task_order.quantities import quantities
from oversight.sources.task_order.stage_names import NUMBERED_PHASE, is_bare, names_in_label
from oversight.sources.task_order.stop_losses import RANGE_MARKS

Range = tuple[float, float]

_SUFFIX = re.compile(r"(?:[千万亿]|(?<=[\d ])[a-z]+|个?(?:分钟?|小时|秒钟?|天))$")
_BREAK = re.compile(r"[;。()]|\.\s| [—–-] ")
_PAUSE = re.compile(r"[,、/+]|\band\b")


class Figure(NamedTuple):
    start: int
    end: int
    low: str  # as written; "" if the figure is open-ended or malformed
    high: str

    @property
    def unit(self) -> str:
        return quantities(self.high)[0].unit

    @property
    def is_amount(self) -> bool:
        """Not the figure in `3 agents` or `三省`."""
        high = quantities(self.high)[0]
        return bool(high.unit) or high.value is None or high.value >= 100


def figures(words: str) -> list[Figure]:
    """Each figure in folded text; two that make a range come back as one."""
    found: list[Figure] = []
    for start, end, *_ in quantities(NUMBERED_PHASE.sub(lambda m: "_" * len(m[0]), words)):
        written = words[start:end]
        last = found[-1] if found else None
        gap = words[last.end : start].strip() if last else ""
        between = last and gap == "and" and words[: last.start].endswith("between ")
        if last and (between or gap.rstrip("~约 ") in RANGE_MARKS or gap in ("~", "--", "−")):
            low = last.low if last.end - last.start == len(last.low) else ""  # not `1-2-3`
            found[-1] = Figure(last.start, end, low, written)
        elif not re.match(r"\([千万]\)", words[start - 1 : end + 1]):  # a unit in a heading
            found.append(Figure(start, end, written, written))
    return [figure for figure in found if figure.is_amount or re.search(r"\d", figure.high)]


def has_amount(words: str) -> bool:
    return any(figure.is_amount for figure in figures(words))


def clauses(words: str, staged: bool) -> Iterator[tuple[Figure, str]]:
    """Each figure, with the other words of its clause. `staged`: its label names its stages."""

    def remark(bracket: re.Match[str]) -> str:
        if has_amount(bracket[0]):
            return bracket[0]
        return f" {bracket[1]}" if not staged and names_in_label(bracket[1]) else ""

    words = re.sub(r"(?<=\S) ?\(([^()]*)\)", remark, words)
    found = figures(words)
    edges = [0, *(edge for figure in found for edge in (figure.start, figure.end)), len(words)]
    lead, *gaps = [words[start:end] for start, end in list(pairwise(edges))[::2]]
    for figure, gap in zip(found, gaps, strict=True):
        tail, following = _divided(f"{gap};" if figure is found[-1] else gap)
        is_open = re.search(r"(?:^|\s)[-−]$", lead) or re.match(r"\+(?! ?\d)", gap)
        yield figure._replace(low="") if is_open else figure, f"{lead} {tail}"
        lead = following


def _divided(gap: str) -> tuple[str, str]:
    """The words between two figures that belong to the first, and those of the second."""
    pause, stop = _PAUSE.search(gap), _BREAK.search(gap)
    if not (cut := stop or pause):
        # Nothing shows whose they are, so unless they say nothing they spoil both.
        return (gap, "") if is_bare(gap) else (f"{gap} ±", f"± {gap}")
    first = gap[: min(mark.start() for mark in (pause, stop) if mark)]
    if not names_in_label(first):
        return first, gap[cut.end() :]
    cut = stop or list(_PAUSE.finditer(gap))[-1]  # `6k for draft, audit and dispatch, 9k for…`
    return gap[: cut.start()], gap[cut.end() :]


def amount_of(figure: Figure, kind: str, hint: str) -> Range | None:
    """In "tokens" or "seconds". `hint` is the unit that a heading gives: `Time (minutes)`."""
    suffix = _SUFFIX.search(figure.high)
    unit = suffix[0] if suffix else hint
    unit = f" {unit}" if unit.isascii() else unit
    high = _value(figure.high if suffix else figure.high + unit, kind)
    # The 6 of `6–12k` is 6k; the 800 of `800–2k` is 800.
    readings = [figure.low] if _SUFFIX.search(figure.low) else [figure.low + unit, figure.low]
    for low in (_value(reading, kind) for reading in readings):
        if low is not None and high is not None and low <= high:
            return low, high
    return None


def _value(written: str, kind: str) -> float | None:
    found = quantities(written)
    if len(found) != 1 or (value := found[0].value) is None:
        return None
    if kind == "tokens":
        value = round(value / 60 * 10**6) if found[0].unit == "m" else value
        if found[0].unit == "time" or 0 < value < 100:  # so few have lost their `k`
            return None
    elif not found[0].unit:
        return None
    return int(value) if value % 1 == 0 else value
