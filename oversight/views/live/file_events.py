"""Says when to refresh: at once on a file event, and every second without one.

File events only make the dashboard quicker. Where they are missing, or the system's watch limit
is spent, the regular poll still finds every change.
"""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress

TICK = 1.0
HAS_INOTIFY = sys.platform == "linux"
_STEP = 0.06
# A lone change is told at once. In a burst, the next waits for this many times the last one's cost.
_REST_FACTOR = 4
_SHORTEST_REST = 0.025
_POLL = 0.25
_RETRY_WATCHING_AFTER = 60.0


def changes(
    folders: Callable[[], list[str]], stop: threading.Event, *, poll: bool
) -> Iterator[set[str] | None]:
    """Yield the paths that changed in `folders()`, not below them, or None for a regular poll."""
    while not stop.is_set():
        if not poll:
            # watchfiles reports a spent limit as OSError, and its other troubles as RuntimeError.
            with suppress(OSError, RuntimeError):
                while not stop.is_set():
                    with suppress(FileNotFoundError):
                        yield from (_wait_for if HAS_INOTIFY else _watch)(folders, stop)
        retry_at = time.monotonic() + _RETRY_WATCHING_AFTER
        while time.monotonic() < retry_at and not stop.wait(_POLL):
            yield None


def _next_tick(due: float, now: float) -> float:
    """On the beat, so that a clock on the screen skips no second."""
    return now + TICK - (now - due) % TICK


def _wait_for(folders: Callable[[], list[str]], stop: threading.Event) -> Iterator[set[str] | None]:
    from oversight.views.live.inotify import Inotify  # loaded behind the first paint

    with closing(Inotify(stop)) as inotify:
        tick_at = time.monotonic()
        while not stop.is_set():
            if inotify.watch(folders()):  # for what changed before the watch began
                tick_at = min(tick_at, time.monotonic())
            if paths := inotify.changed(tick_at - time.monotonic()):
                began, used = time.monotonic(), time.thread_time()
                yield paths
                rest = max(_SHORTEST_REST, (time.thread_time() - used) * _REST_FACTOR)
                stop.wait(began + min(rest, _STEP) - time.monotonic())
            if (now := time.monotonic()) >= tick_at:
                tick_at = _next_tick(tick_at, now)
                yield None


class _Pace:
    """Does the watcher's waiting for it, in the guise of its stop event.

    Its queue has to be polled, and each waking costs CPU. With a step of its own it would also
    wait a second step after every change, in case more follow. Here only the first poll waits.
    """

    def __init__(self, stop: threading.Event) -> None:
        self._stop = stop
        self.has_waited = False

    def is_set(self) -> bool:
        if not self.has_waited:
            time.sleep(_STEP)
            self.has_waited = True
        return self._stop.is_set()


def _watch(folders: Callable[[], list[str]], stop: threading.Event) -> Iterator[set[str] | None]:
    """Where there is no inotify. Watches until the set of folders changes."""
    from watchfiles import watch  # loaded behind the first paint

    wanted, pace = folders(), _Pace(stop)
    tick_at = 0.0  # at once, for what changed before the watch began
    for batch in watch(
        *filter(os.path.isdir, wanted),
        watch_filter=None,
        recursive=False,
        step=0,
        debounce=0,
        rust_timeout=1,
        yield_on_timeout=True,
        stop_event=pace,
        raise_interrupt=False,
    ):
        pace.has_waited = False
        now = time.monotonic()
        if batch:
            yield {path for _, path in batch}
        if is_due := now >= tick_at:
            tick_at = _next_tick(tick_at, now)
            yield None
        if (batch or is_due) and folders() != wanted:
            return
