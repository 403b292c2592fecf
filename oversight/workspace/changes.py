"""Says when to look again: at once on a file event, and every second without one.

File events only make the dashboard quicker. Where they are missing, or the system's watch limit
is spent, the regular look still finds every change.
"""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

TICK = 1.0
_POLL = 0.25
_RETRY_WATCHING_AFTER = 60.0


def changes(
    folders: Callable[[], list[str]], stop: threading.Event, *, poll: bool
) -> Iterator[set[str] | None]:
    """Yield the paths that changed in `folders()`, not below them, or None for a regular look."""
    while not stop.is_set():
        if not poll:
            # watchfiles reports a spent limit as OSError, and its other troubles as RuntimeError.
            with suppress(OSError, RuntimeError):
                while not stop.is_set():
                    with suppress(FileNotFoundError):
                        yield from _watch(folders, stop)
        retry_at = time.monotonic() + _RETRY_WATCHING_AFTER
        while time.monotonic() < retry_at and not stop.wait(_POLL):
            yield None


def _watch(folders: Callable[[], list[str]], stop: threading.Event) -> Iterator[set[str] | None]:
    """Watch until the set of folders changes."""
    from watchfiles import watch  # loaded behind the first paint

    wanted = folders()
    tick_at = 0.0
    for batch in watch(
        *filter(os.path.isdir, wanted),
        watch_filter=None,
        recursive=False,
        step=20,
        debounce=20,
        rust_timeout=int(TICK * 1000),
        yield_on_timeout=True,
        stop_event=stop,
        raise_interrupt=False,
    ):
        if not batch or time.monotonic() >= tick_at:
            tick_at = time.monotonic() + TICK
            yield None
        else:
            yield {path for _, path in batch}
        if folders() != wanted:
            return
