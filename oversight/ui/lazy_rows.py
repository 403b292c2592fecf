"""A pane's body whose rows are drawn only when they show."""

from collections.abc import Callable, Sequence
from typing import overload

from oversight.ui.ink import Line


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
