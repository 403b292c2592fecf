"""Where a replay stands, and where each control takes it. Reads nothing but the index."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from operator import attrgetter

from oversight.views.replay.index import Mark, MarkKind, Position
from oversight.views.replay.seeker import Seeker

SPEEDS = (1, 2, 5, 10, 30, 60, 300, 1800)
# While quiet stretches are skipped, none keeps the viewer waiting for more seconds than this.
LONGEST_QUIET = 1.0

_POSITION = attrgetter("position")


class Playhead:
    def __init__(self, seeker: Seeker) -> None:
        self.seeker = seeker
        self.position = seeker.position_at(1)
        self.is_playing = False
        self.speed = 10
        self.skips_quiet = True

    @property
    def end(self) -> Position:
        return self.seeker.position_at(len(self.seeker.index.times))

    def go(self, position: Position) -> None:
        self.position, self.is_playing = position, False

    def step(self, lines: int) -> None:
        self.go(self.seeker.position_at(self.position.line + lines))

    def scrub(self, share: float) -> None:
        """To a share of the run's time."""
        start, end = self.seeker.position_at(1), self.end
        between = self.seeker.position_when(start.at + (end.at - start.at) * share)
        self.go(start if share <= 0 else end if share >= 1 else between)

    @property
    def share(self) -> float:
        start, end = self.seeker.position_at(1), self.end
        if end.at == start.at:
            return (self.position.line - 1) / max(1, end.line - 1)
        return (self.position.at - start.at) / (end.at - start.at)

    def toggle(self, *, is_all_read: bool = True) -> None:
        if is_all_read and not self.is_playing and self.position >= self.end:
            self.position = self.seeker.position_at(1)
        self.is_playing = not self.is_playing

    def change_speed(self, step: int) -> None:
        self.speed = SPEEDS[max(0, min(SPEEDS.index(self.speed) + step, len(SPEEDS) - 1))]

    def play(self, seconds: float) -> None:
        """Move on by so many of the viewer's seconds."""
        at = self.position.at + seconds * self.speed
        if self.skips_quiet:
            coming = self.seeker.position_at(self.position.line + 1).at
            if mark := self.next_mark(None, 1):
                coming = min(coming, mark.at)
            at = max(at, coming - LONGEST_QUIET * self.speed)
        self.position = max(self.position, self.seeker.position_when(at))

    def marks_passed(self) -> int:
        return bisect_right(self.seeker.index.marks, self.position, key=_POSITION)

    def next_mark(self, kind: MarkKind | None, step: int) -> Mark | None:
        marks = self.seeker.index.marks
        numbers: Iterable[int] = range(self.marks_passed(), len(marks))
        if step < 0:
            numbers = reversed(range(bisect_left(marks, self.position, key=_POSITION)))
        return next((marks[n] for n in numbers if kind in (None, marks[n].kind)), None)
