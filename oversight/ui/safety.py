"""Tracks how long each thing that can be decided has been on screen."""

from collections.abc import Callable
from math import inf

from oversight.api.model import RequestView
from oversight.ui.actions import ACTIONS
from oversight.ui.arming import ARMING_DELAY, NEXT_DELAY, Arming
from oversight.ui.background import Jobs
from oversight.ui.cursor import Cursor
from oversight.ui.keyboard import Keyboard, Press
from oversight.ui.opening import Opening
from oversight.ui.quiet import Quiet
from oversight.ui.sight import Sight

# Everything that answers a request or lets work go on. Stopping is never held back.
_ARMED = ("approve", "deny", "grant", "reopen", "reopen_all")
ARMING = "One moment: look it over…"
TYPING = "That reads as typing. Pause, or press esc, before you decide."


class Safety:
    def __init__(self, clock: Callable[[], float], jobs: Jobs) -> None:
        self.clock = clock
        self.keyboard = Keyboard()
        self.quiet = Quiet(self.keyboard, jobs, clock)
        self._opening: Opening | None = None
        self._armings = {name: Arming() for name in _ARMED}
        self._expected: RequestView | None = None

    async def hear(self, press: Press) -> bool:
        """Take in each press before it acts. Says whether it stopped a decision."""
        if self._opening:
            self._opening.presses.append(press)
        return await self.quiet.hear(press)

    def open_field(self, opener: Press | None = None) -> Opening:
        self._opening = Opening(opener or self.keyboard.press)
        return self._opening

    def close_field(self, *, was_meant: bool = True) -> None:
        """What was typed into a field that the boss opened does not count as stray prose."""
        if was_meant and self._opening and not self._opening.opener.is_typing:
            self.keyboard.forget()
        self._opening = None

    def expect(self, request: RequestView | None) -> None:
        """The boss has answered a request, and knows that this one takes the card next."""
        self._expected = request and request.substance

    def aim(self, cursor: Cursor, read_to_end: bool, *, hidden: bool) -> Callable[[], None] | None:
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
        for name, arming in self._armings.items():
            arming.aim(None if hidden else subjects[name])
        if not any(arming.awaits_paint for arming in self._armings.values()):
            return None

        def painted() -> None:
            for name, arming in self._armings.items():
                delay = NEXT_DELAY if subjects[name] == self._expected else ARMING_DELAY
                arming.painted(subjects[name], self.clock(), delay)
            if request == self._expected:
                self._expected = None

        return painted

    def sight(self, cursor: Cursor, read_to_end: bool) -> Sight:
        armed_at = {name: arming.armed_at for name, arming in self._armings.items()}
        return Sight(cursor.view, cursor.run, cursor.request, read_to_end, armed_at)

    def ready_in(self, name: str) -> float:
        """Seconds until a press of the action's key would count; `inf` before the paint."""
        if name not in self._armings:
            return 0
        released_at = self.keyboard.released_at(ACTIONS[name].keys[0])
        ready_at = max(self._armings[name].armed_at, released_at, self.keyboard.prose_until)
        return max(0, ready_at - self.clock())

    def why_not_yet(self, name: str) -> str:
        if not self.ready_in(name):
            return ""
        is_stray = self.clock() < self.keyboard.prose_until and not self._opening
        return TYPING if is_stray else ARMING

    def next_change_in(self) -> float | None:
        waits = [self.ready_in(name) for name in self._armings]
        return min((wait for wait in waits if 0 < wait < inf), default=None)
