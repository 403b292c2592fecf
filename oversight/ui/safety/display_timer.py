"""Keeps a key press from deciding something that the boss has not seen."""

from collections.abc import Hashable
from math import inf

# How long something must have been on screen before a press counts.
READING_DELAY = 0.5
# For what takes the place of the thing just decided, which comes as no surprise.
NEXT_DELAY = 0.3


class DisplayTimer:
    """Knows since when one subject, such as a request, has been on screen."""

    def __init__(self) -> None:
        self.subject: Hashable = None
        self.ready_at = inf

    def track(self, subject: Hashable) -> None:
        """Say what is about to be drawn; None if nothing, or if a dialog hides it."""
        if subject != self.subject:
            self.subject = subject
            self.ready_at = inf

    @property
    def awaits_paint(self) -> bool:
        return self.subject is not None and self.ready_at == inf

    def painted(self, subject: Hashable, at: float, delay: float = READING_DELAY) -> None:
        if self.awaits_paint and subject == self.subject:
            self.ready_at = at + delay
