"""The threads that talk to the desk, so that the screen never waits for it."""

import threading
from collections.abc import Awaitable, Callable, Hashable
from functools import partial
from typing import Generic, TypeVar

from textual.message_pump import MessagePump

from oversight.api.desk import Desk
from oversight.api.model import DeskView, OversightError

T = TypeVar("T")
_RETRY_AFTER = 1.0


def _crash(error: Exception) -> None:
    """Raise a thread's bug on the UI thread, rather than leave a stale screen in silence."""
    raise error


class Jobs:
    """Gives each job a thread of its own, so a halt never queues behind a stuck one."""

    def __init__(self, pump: MessagePump) -> None:
        self._pump = pump
        self.pending = 0

    def start(
        self,
        work: Callable[[], T],
        done: Callable[[T], object],
        failed: Callable[[str], object],
        *,
        outlives_quit: bool = False,
    ) -> None:
        """Run `work`, then call `done` or `failed` on the UI thread."""

        def run() -> None:
            try:
                report: Callable[[], object] = partial(done, work())
            except (OversightError, OSError) as error:
                report = partial(failed, str(error))
            except Exception as error:
                report = partial(_crash, error)
            self._pump.call_later(self._finish, report)

        self.pending += 1
        threading.Thread(target=run, daemon=not outlives_quit).start()

    def after(self, seconds: float, act: Callable[[], Awaitable[None]]) -> None:
        async def run() -> None:
            await act()
            self.pending -= 1

        self.pending += 1
        self._pump.set_timer(seconds, run)

    def _finish(self, report: Callable[[], object]) -> None:
        report()
        self.pending -= 1


class Feed:
    """Follows the desk. A newer view replaces one not yet drawn, so bursts stay cheap."""

    def __init__(
        self,
        desk: Desk,
        pump: MessagePump,
        changed: Callable[[DeskView], None],
        failed: Callable[[str], None],
    ) -> None:
        self._desk = desk
        self._pump = pump
        self._changed = changed
        self._failed = failed
        self._stop = threading.Event()
        self._lock = threading.Lock()
        self._newest: DeskView | None = None
        self._thread = threading.Thread(target=self._follow, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stop.set()
        if self._thread.is_alive():
            # The file watcher is native code, which aborts if Python exits under it.
            self._thread.join(timeout=2)

    def _follow(self) -> None:
        while not self._stop.is_set():
            try:
                for view in self._desk.follow(self._stop):
                    self._offer(view)
            except (OversightError, OSError) as error:
                self._pump.call_later(self._failed, str(error))
            except Exception as error:
                self._pump.call_later(_crash, error)
                return
            self._stop.wait(_RETRY_AFTER)

    def _offer(self, view: DeskView) -> None:
        with self._lock:
            queued, self._newest = self._newest, view
        if queued is None:
            self._pump.call_later(self._deliver)

    def _deliver(self) -> None:
        with self._lock:
            view, self._newest = self._newest, None
        if view is not None:
            self._changed(view)


class BackgroundValue(Generic[T]):
    """A value read in the background, one read at a time, kept until a newer one is in."""

    def __init__(self, jobs: Jobs, changed: Callable[[], None]) -> None:
        self._jobs = jobs
        self._changed = changed
        self._busy = False
        self._asked: Hashable = None
        self._subject: Hashable = None
        self._value: T | None = None
        self.error = ""

    def get(self, subject: Hashable, version: Hashable, read: Callable[[], T]) -> T | None:
        """The value for `subject`, perhaps of an older version; None until there is one."""
        if subject != self._subject:
            self._subject, self._value, self.error = subject, None, ""
            self._asked = None
        if not self._busy and self._asked != (subject, version):
            self._busy, self._asked = True, (subject, version)
            self._jobs.start(
                read,
                lambda value: self._finish(subject, value, ""),
                lambda error: self._finish(subject, None, error),
            )
        return self._value

    def _finish(self, subject: Hashable, value: T | None, error: str) -> None:
        self._busy = False
        if subject == self._subject:
            self._value, self.error = value, error
        self._changed()
