"""Holds a decision back until it is clear that its key did not begin a word."""

from collections.abc import Awaitable, Callable
from functools import partial
from math import inf
from typing import NamedTuple

from oversight.ui.actions import ACTIONS
from oversight.ui.background import Jobs
from oversight.ui.safety.keyboard import QUIET, QUIET_AFTER, Keyboard, Press

# After the dashboard has been busy, keys typed meanwhile need this long to come through.
_CATCHING_UP = 0.05


class _Held(NamedTuple):
    press: Press
    act: Callable[[], Awaitable[None]]
    dropped: Callable[[], None]


class Debouncer:
    def __init__(self, keyboard: Keyboard, jobs: Jobs, clock: Callable[[], float]) -> None:
        self._keyboard = keyboard
        self._jobs = jobs
        self._clock = clock
        self._held: _Held | None = None
        self._interrupted_at = -inf

    async def then(
        self, press: Press, act: Callable[[], Awaitable[None]], dropped: Callable[[], None]
    ) -> None:
        """Act unless another key follows `press` too soon. A click or an F key needs no wait."""
        if not press.text:
            await act()
        elif press.at < self._keyboard.press.at or press.at == self._interrupted_at:
            # So the `q` of a quick `a q` cannot take away the news that nothing was approved.
            dropped()
        else:
            self._held = held = _Held(press, act, dropped)
            self._wait(held, press.at + QUIET_AFTER - self._clock())

    def _wait(self, held: _Held, seconds: float) -> None:
        seconds = max(seconds, _CATCHING_UP)
        self._jobs.after(seconds, partial(self._waited, held, self._clock() + seconds))

    async def _waited(self, held: _Held, due: float) -> None:
        if held is not self._held:
            return
        if self._clock() > due + _CATCHING_UP:
            self._wait(held, 0)
        else:
            self._held = None
            await held.act()

    async def record(self, press: Press) -> bool:
        """Settle what is held, before `press` does its own work. Says whether it was dropped."""
        held, self._held = self._held, None
        if held is None:
            return False
        # Such as `D` after `d`, which no word has.
        noted = ACTIONS["approve_noted"].keys + ACTIONS["deny_noted"].keys
        if press.key in noted and not press.is_typing and press.gap >= QUIET:
            await held.act()
            return False
        self._interrupted_at = press.at
        held.dropped()
        return True
