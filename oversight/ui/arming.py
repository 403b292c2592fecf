"""Keeps a key press from deciding something that the boss has not seen.

All times are monotonic. A press carries the time at which it was read from the terminal, so one
that waited in a queue is judged by what was on screen back then.
"""

from collections.abc import Hashable
from math import inf
from typing import NamedTuple

# How long something must have been on screen before a press counts.
ARMING_DELAY = 0.5
# Terminals report no key release. A held key repeats after at most about 0.7 s.
REPEAT_GAP = 0.8
# No finger types two characters this close together; a paste without brackets does.
BURST_GAP = 0.015


class Press(NamedTuple):
    at: float
    repeated: bool = False
    pasted: bool = False


class Keyboard:
    """Remembers recent presses, to tell a deliberate one from auto-repeat or pasted text."""

    def __init__(self) -> None:
        self.press = Press(-inf)
        self._pressed_at: dict[str, float] = {}
        self._typed_at = -inf
        self._pasted_at = -inf

    def key(self, key: str, at: float, *, printable: bool) -> None:
        # Touching Shift turns a held `a` into a held `A`.
        key = key.lower()
        pasted = printable and at - self._typed_at < BURST_GAP
        self.press = Press(at, at < self.released_at(key), pasted)
        self._pressed_at[key] = at
        if pasted:
            self._pasted_at = at
        if printable:
            self._typed_at = at
            # Typing ends any auto-repeat, so the Enter after a short note is a new press.
            self._pressed_at.pop("enter", None)

    def click(self, at: float) -> None:
        self.press = Press(at)

    def released_at(self, key: str) -> float:
        """When a further press of `key` can no longer be its auto-repeat."""
        return self._pressed_at.get(key, -inf) + REPEAT_GAP

    def typed_on_after(self, press: Press) -> bool:
        """Whether more text followed at once, which makes `press` the start of a paste."""
        return self._pasted_at > press.at


class Arming:
    """Knows since when one subject, such as a request, has been on screen."""

    def __init__(self) -> None:
        self.subject: Hashable = None
        self.armed_at = inf

    def aim(self, subject: Hashable) -> None:
        """Say what is about to be drawn; None if nothing, or if a dialog hides it."""
        if subject != self.subject:
            self.subject = subject
            self.armed_at = inf

    @property
    def awaits_paint(self) -> bool:
        return self.subject is not None and self.armed_at == inf

    def painted(self, subject: Hashable, at: float) -> None:
        if self.awaits_paint and subject == self.subject:
            self.armed_at = at + ARMING_DELAY
