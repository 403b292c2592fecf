"""Keeps a key press from deciding something that the boss has not seen."""

from collections.abc import Hashable
from math import inf

# How long something must have been on screen before a press counts.
ARMING_DELAY = 0.5
# For what takes the place of the thing just decided, which comes as no surprise.
NEXT_DELAY = 0.3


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

    def painted(self, subject: Hashable, at: float, delay: float = ARMING_DELAY) -> None:
        if self.awaits_paint and subject == self.subject:
            self.armed_at = at + delay
