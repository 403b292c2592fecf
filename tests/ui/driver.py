"""Plays the boss: presses keys by the names of their actions, on a clock that the test owns."""

import asyncio
import time

from rich.cells import cell_len
from textual import events
from textual.keys import key_to_character

from oversight.api.desks.workspace import WorkspaceDesk
from oversight.ui.actions import ACTIONS
from oversight.ui.app import Dashboard

PATIENCE = 30.0


class QuietDesk(WorkspaceDesk):
    """A real desk whose news arrives only when the test says so."""

    def follow(self, stop):
        stop.wait()
        yield from ()


class Boss:
    """Time passes only through `wait` and between presses, so load cannot change an outcome."""

    def __init__(self, desk, coach=None, seeker=None):
        self.desk = desk
        self.now = 0.0
        self.app = Dashboard(desk, coach, clock=lambda: self.now, seeker=seeker)
        self.board = self.app.board
        self.pilot = None

    def plays(self, journey, size=(120, 36)):
        async def play():
            async with self.app.run_test(size=size, tooltips=True) as pilot:
                await self.sit_down(pilot)
                await journey(self)

        asyncio.run(play())

    async def sit_down(self, pilot):
        self.pilot = pilot
        await self.wait(1)

    async def idle(self):
        """Until nothing is left to do or paint."""
        deadline = time.monotonic() + PATIENCE
        calm = 0
        while calm < 2:
            assert time.monotonic() < deadline, "the dashboard never came to rest"
            painted = asyncio.Event()
            self.app.screen.call_after_refresh(painted.set)
            await self.pilot.pause(0.001)
            while not painted.is_set() and time.monotonic() < deadline:
                self.app.screen.call_after_refresh(painted.set)
                await self.pilot.pause(0.001)
            calm = calm + 1 if not self.app.jobs.pending else 0

    async def until(self, condition):
        """For what another thread or process does, which `idle` cannot know about."""
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, self.screen
            await self.pilot.pause(0.01)

    async def wait(self, seconds):
        await self.idle()
        self.now += seconds
        self.board.redraw()
        await self.idle()

    async def sees_news(self):
        """What the feed does when the workspace changes."""
        self.app.show_view(self.desk.view())
        await self.idle()

    def send(self, key, after=0.1):
        """Queue a key, as the terminal would, without waiting for its effect."""
        self.now += after
        event = events.Key(key, key if len(key) == 1 else key_to_character(key))
        event.time = self.now
        self.app.post_message(event)

    async def press(self, *names, after=0.1):
        for name in names:
            self.send(ACTIONS[name].keys[0] if name in ACTIONS else name, after)
            await self.idle()

    async def types(self, text, *, then="enter"):
        for character in text:
            self.send(character)
        await self.press(then)

    async def click(self, text):
        """Click on the first cell of `text`, wherever it shows."""
        y, found = next((y, r) for y, r in enumerate(self.rows) if text in r)
        x = cell_len(found[: found.index(text)])
        for kind in (events.MouseDown, events.MouseUp):
            event = kind(None, x, y, 0, 0, 1, False, False, False, x, y)
            event.time = self.now
            self.app.post_message(event)
        await self.idle()

    @property
    def rows(self):
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    @property
    def screen(self):
        return "\n".join(self.rows)

    def can(self, name):
        return not self.board.card.buttons[name].disabled
