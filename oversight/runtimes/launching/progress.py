"""Tells a session that works from one that hangs."""

import os
import time
from contextlib import suppress

from oversight.runtimes.headless import HeadlessTask, Session

_MOST_FILES_WATCHED = 5000
# Our records, the client's output among them, change whatever the model does.
_UNWATCHED = (".oversight", ".git")


class Progress:
    """What the model has done. A client's own chatter, such as retrying, is no progress."""

    def __init__(self, task: HeadlessTask, quiet: float) -> None:
        self._folder, self._quiet = task.folder, quiet
        self._seen: object = None
        self._looked: float | None = None
        self._silence = self._next_walk = 0.0
        self._files = 0

    @property
    def is_stalled(self) -> bool:
        return self._silence > self._quiet

    def has_moved(self, session: Session | None, *, is_held: bool) -> bool:
        """Since the last look. The time that it `is_held` for the boss is no silence."""
        now, seen = time.monotonic(), None
        since, self._looked = now - (self._looked or now), now
        if session and session.main.outputs:
            if now >= self._next_walk:
                self._files, self._next_walk = self._change_times(), now + self._quiet / 10
            seen = [(agent.outputs, len(agent.uses)) for agent in session.agents], self._files
        if seen != self._seen:
            self._seen, self._silence = seen, 0.0
            return True
        if not is_held:
            self._silence += since
        return False

    def _change_times(self) -> int:
        times = []
        for folder, below, names in os.walk(self._folder):
            below[:] = (name for name in below if name not in _UNWATCHED)
            for name in names:
                with suppress(OSError):
                    times.append(os.lstat(os.path.join(folder, name)).st_mtime_ns)
            if len(times) > _MOST_FILES_WATCHED:
                break
        return sum(times)
