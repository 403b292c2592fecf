"""A pane's body whose rows are drawn only when they show."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import overload

from oversight.ui.text.lines import BLANK, Line


class LazyRows(Sequence[Line]):
    def __init__(self, count: int, draw: Callable[[int], Line]) -> None:
        self._numbers = range(count)
        self._draw = draw

    def __len__(self) -> int:
        return len(self._numbers)

    @overload
    def __getitem__(self, index: int) -> Line: ...
    @overload
    def __getitem__(self, index: slice) -> list[Line]: ...
    def __getitem__(self, index: int | slice) -> Line | list[Line]:
        if isinstance(index, slice):
            return [self._draw(number) for number in self._numbers[index]]
        return self._draw(self._numbers[index])


def in_window(
    heights: Sequence[int], top: int, page: int, draw: Callable[[slice], list[list[Line]]]
) -> list[Line]:
    """A body of items that take `heights` lines each, blank but for the items that show."""
    starts = [0, *accumulate(heights)]
    top = max(0, min(top, starts[-1] - page))
    first = bisect_right(starts, top) - 1
    last = bisect_left(starts, min(top + page, starts[-1]))
    lines = [text for item in draw(slice(first, last)) for text in item]
    return [BLANK] * starts[first] + lines + [BLANK] * (starts[-1] - starts[last])
