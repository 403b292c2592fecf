"""One replay: reads its journal in the background, and keeps a scene ready for the playhead."""

import threading
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import Protocol, TypeVar

from textual.timer import Timer

from oversight.api.model import DeskView, TimelineRow
from oversight.api.replay import Mark, Playhead, Position, Scene, Seeker, Sighting
from oversight.i18n.message import msg
from oversight.i18n.translation import translated
from oversight.ui.background import BackgroundValue, Jobs
from oversight.ui.safety.tracker import Safety
from oversight.ui.state.cursor import Cursor

T = TypeVar("T")
_FRAME = 0.1  # seconds between two pictures while playing
_PROGRESS_EVERY = 0.3
_PROGRESS_DELAY = 1.0  # how much later progress may show while keys are being answered
_YIELD_FOR = 0.02  # how long the reading leaves the interpreter to the screen
_ANSWERED_WITHIN = 0.05
_FIRST_ROWS = 32


class Host(Protocol):
    """The screen that a replay plays in."""

    live: Cursor
    safety: Safety

    def redraw(self) -> None: ...
    def say(self, text: str, colour: str) -> None: ...
    def call_later(self, callback: Callable[..., object], *args: object) -> bool: ...
    def set_interval(self, interval: float, callback: Callable[[], None]) -> Timer: ...


class Player:
    def __init__(self, board: Host, jobs: Jobs, seeker: Seeker) -> None:
        self.seeker = seeker
        self.head: Playhead | None = None  # until the first part is read
        self.read_share: float | None = 0.0  # None once all of it is
        self.lines_read = 0  # as of the last report of progress
        self.scene: Scene | None = None
        self.cursor = Cursor(_past(board.live.view, None))
        self.seen_decision: tuple[Mark, Sighting] | None = None
        self.query = ""
        self.shows_lanes = False
        self._board = board
        self._jobs = jobs
        self._failure = ""
        self._scenes: BackgroundValue[Scene] = BackgroundValue(jobs, board.redraw)
        self._rows = _FIRST_ROWS
        self._asked: object = None
        self._wanted: int | None = None  # a decision that the reading has yet to reach
        self._stop = threading.Event()
        self._timer: Timer | None = None
        self._played_at = 0.0

    @property
    def failure(self) -> str:
        return self._failure or self._scenes.error

    def start(self) -> None:
        self._jobs.start(self._read, self._has_read, self._failed)

    def stop(self) -> None:
        self._stop.set()
        if self._timer:
            self._timer.stop()

    def _read(self) -> None:
        due = 0.0
        with closing(self.seeker.read(self._yield_to_ui)) as shares:
            for share in shares:
                if self._stop.is_set():
                    return
                delay = _PROGRESS_DELAY if self.head and self._is_answering() else 0
                if time.monotonic() >= due + delay:
                    due = time.monotonic() + _PROGRESS_EVERY
                    self._show_progress(share)

    def _show_progress(self, share: float) -> None:
        """Waits for the drawing, which beside the reading would take four times as long."""
        drawn = threading.Event()
        self._board.call_later(self._has_read, share)
        self._board.call_later(drawn.set)
        drawn.wait(_FRAME)

    def _yield_to_ui(self) -> None:
        if self._is_answering():
            time.sleep(_YIELD_FOR)

    def _is_answering(self) -> bool:
        safety = self._board.safety
        return safety.clock() - safety.keyboard.press.at < _ANSWERED_WITHIN

    def _has_read(self, share: float | None) -> None:
        if self._stop.is_set() or self.read_share is None:
            return
        self.read_share, self.lines_read = share, len(self.seeker.index.times)
        if self.head is None and self.seeker.index.times:
            self.head = Playhead(self.seeker)
        if self._wanted is not None:
            self.show_decision(self._wanted)
        self._board.redraw()

    def _failed(self, why: str) -> None:
        self._failure, self.read_share = why, None
        self.lines_read = len(self.seeker.index.times)
        self._board.redraw()

    def update(self) -> bool:
        """Ask for the playhead's scene, and take in the newest that is ready.

        False if drawing now would be wasted, since the scene just asked for will prompt another.
        """
        if self.head is None:
            return True
        self._keep_time(self.head)
        wanted, before = (self.head.position, self._rows), self._asked
        self._asked = wanted
        scene = self._scenes.get(self, wanted, partial(self.seeker.scene, *wanted))
        if scene and scene is not self.scene:
            self.scene = scene
            self.cursor.follow(_past(self.cursor.view, scene))
            return True
        return wanted == before

    def timeline(self, limit: int) -> list[TimelineRow] | None:
        if max(limit, _FIRST_ROWS) != self._rows:
            self._rows = max(limit, _FIRST_ROWS)
            self.update()
        return self.scene.timeline if self.scene else None

    def _keep_time(self, head: Playhead) -> None:
        if head.is_playing and not self._timer:
            self._played_at = self._board.safety.clock()
            self._timer = self._board.set_interval(_FRAME, partial(self._play, head))
        elif self._timer and not head.is_playing:
            self._timer.stop()
            self._timer = None

    def _play(self, head: Playhead) -> None:
        before, self._played_at = self._played_at, self._board.safety.clock()
        if head.is_playing and self._played_at > before:
            head.play(self._played_at - before)
            head.is_playing = head.position < head.end or self.read_share is not None
            self._board.redraw()

    def cancel_jump(self) -> None:
        """The boss has moved the playhead, so a jump that was waiting is off."""
        self._wanted = None

    def show_decision(self, number: int) -> None:
        mark = self.seeker.decision(number) if self.head else None
        self._wanted = None if mark or self.read_share is None else number
        if mark:
            self.show_seen(mark)
        elif self.read_share is None:
            self._board.say(msg("Decision #{0} is not in the journal yet.", number), "warn")

    def show_seen(self, decision: Mark) -> None:
        def show(sighting: Sighting) -> None:
            self.seen_decision = decision, sighting
            self.cursor.prefer(sighting.request)
            self._go(sighting.position)

        self._ask(partial(self.seeker.sighting, decision), show)

    def search(self, step: int) -> None:
        def show(found: Position | None) -> None:
            if found:
                self._go(found)
            elif self.read_share is None:
                self._board.say(msg("No event holds “{0}”.", self.query), "warn")
            else:
                self._board.say(
                    msg("No event in what is read so far holds “{0}”.", self.query), "warn"
                )

        if self.head and self.query.strip():
            self._ask(partial(self.seeker.search, self.query, self.head.position.line, step), show)

    def _go(self, position: Position) -> None:
        if self.head:
            self.head.go(position)
        self._board.redraw()

    def _ask(self, work: Callable[[], T], then: Callable[[T], None]) -> None:
        self._jobs.start(work, then, lambda why: self._board.say(why, "bad"))


def _past(view: DeskView, scene: Scene | None) -> DeskView:
    runs, now = ((translated(scene.run),), scene.position.at) if scene else ((), view.now)
    return DeskView(view.name, view.root, now, True, True, view.key, False, runs, (), is_past=True)
