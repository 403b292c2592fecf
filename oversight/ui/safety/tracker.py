"""Tracks how long each thing that can be decided has been on screen."""

from collections.abc import Callable
from math import inf

from oversight.api.model import RequestView
from oversight.i18n.message import msg
from oversight.ui.actions import ACTIONS
from oversight.ui.background import Jobs
from oversight.ui.safety.debounce import Debouncer
from oversight.ui.safety.display_timer import NEXT_DELAY, READING_DELAY, DisplayTimer
from oversight.ui.safety.field_input import FieldInput
from oversight.ui.safety.keyboard import Keyboard, Press
from oversight.ui.safety.screen_state import ScreenState
from oversight.ui.state.cursor import Cursor

# Everything that answers a request or lets work go on. Stopping is never held back.
_DELAYED = ("approve", "deny", "grant", "reopen", "reopen_all")
JUST_SHOWN = msg("One moment: look it over…")
TYPING = msg("That reads as typing. Pause, or press esc, before you decide.")


class Safety:
    def __init__(self, clock: Callable[[], float], jobs: Jobs) -> None:
        self.clock = clock
        self.keyboard = Keyboard()
        self.debouncer = Debouncer(self.keyboard, jobs, clock)
        self._field: FieldInput | None = None
        self._timers = {name: DisplayTimer() for name in _DELAYED}
        self._expected: RequestView | None = None

    async def record(self, press: Press) -> bool:
        """Take in each press before it acts. Says whether it stopped a decision."""
        if self._field:
            self._field.presses.append(press)
        return await self.debouncer.record(press)

    def open_field(self, opener: Press | None = None) -> FieldInput:
        self._field = FieldInput(opener or self.keyboard.press)
        return self._field

    def close_field(self, *, was_meant: bool = True) -> None:
        """What was typed into a field that the boss opened does not count as stray prose."""
        if was_meant and self._field and not self._field.opener.is_typing:
            self.keyboard.forget()
        self._field = None

    def expect(self, request: RequestView | None) -> None:
        """The boss has answered a request, and knows that this one takes the card next."""
        self._expected = request and request.substance

    def track(
        self, cursor: Cursor, read_to_end: bool, *, hidden: bool
    ) -> Callable[[], None] | None:
        """Say what is about to be drawn. If any of it is new, returns what to call once painted."""
        view, run = cursor.view, cursor.run
        request = cursor.request.substance if cursor.request else None
        reopens = run and "reopen" not in run.unavailable and (run.key, run.hold_digest)
        subjects = {
            "approve": request if read_to_end else None,
            "deny": request,
            "grant": request if read_to_end else None,
            "reopen": reopens or None,
            "reopen_all": (view.hold_digest,) if view.any_halted else None,
        }
        for name, timer in self._timers.items():
            timer.track(None if hidden else subjects[name])
        if not any(timer.awaits_paint for timer in self._timers.values()):
            return None

        def painted() -> None:
            for name, timer in self._timers.items():
                delay = NEXT_DELAY if subjects[name] == self._expected else READING_DELAY
                timer.painted(subjects[name], self.clock(), delay)
            if request == self._expected:
                self._expected = None

        return painted

    def screen_state(self, cursor: Cursor, read_to_end: bool) -> ScreenState:
        ready_at = {name: timer.ready_at for name, timer in self._timers.items()}
        return ScreenState(cursor.view, cursor.run, cursor.request, read_to_end, ready_at)

    def ready_in(self, name: str) -> float:
        """Seconds until a press of the action's key would count; `inf` before the paint."""
        if name not in self._timers:
            return 0
        released_at = self.keyboard.released_at(ACTIONS[name].keys[0])
        ready_at = max(self._timers[name].ready_at, released_at, self.keyboard.prose_until)
        return max(0, ready_at - self.clock())

    def why_not_yet(self, name: str) -> str:
        if not self.ready_in(name):
            return ""
        is_stray = self.clock() < self.keyboard.prose_until and not self._field
        return TYPING if is_stray else JUST_SHOWN

    def next_change_in(self) -> float | None:
        waits = [self.ready_in(name) for name in self._timers]
        return min((wait for wait in waits if 0 < wait < inf), default=None)
