"""Whether a deletion that the guard would hold loses anything. Loaded only for such a call."""

import os
import time
from contextlib import suppress
from glob import iglob

from oversight.core.errors import OversightError
from oversight.engine.hook.own_files import OwnFiles
from oversight.engine.previews.files import git_states
from oversight.engine.previews.sources import files_in
from oversight.guard.call import Setting
from oversight.guard.files.classifier import PathClassifier
from oversight.guard.files.paths import fixed_part, is_within
from oversight.guard.rules.paths import CACHE_FOLDERS
from oversight.store.inspection import require_time

PATIENCE = 3.0  # seconds for all of a call's deletions, after which the boss is asked


class Deletions:
    def __init__(self, setting: Setting, own: OwnFiles | None) -> None:
        self._paths = PathClassifier(setting)
        self._own = own
        self._deadline = time.monotonic() + PATIENCE

    def loses_nothing(self, pattern: str) -> bool:
        """Each file there is committed as it is, made by tools, or made by this session."""
        with suppress(OversightError, OSError, ValueError):
            paths = self._matches(pattern)
            return bool(paths) and all(map(self._may_go, paths)) and self._is_all_safe(paths)
        return False

    def _matches(self, pattern: str) -> list[str]:
        """At least what the shell or `find` would match. Empty if that cannot be told."""
        if "**" in pattern:  # the guard keeps too little of what `find` looks for
            pattern = os.path.realpath(fixed_part(pattern))
        if fixed_part(pattern) == pattern:
            return [pattern] if os.path.lexists(pattern) else []
        found = {pattern} if os.path.lexists(pattern) else set()
        for path in iglob(pattern):
            require_time(self._deadline)
            found.add(path)
        goes_through_a_link = any(os.path.islink(path) and os.path.isdir(path) for path in found)
        if goes_through_a_link or "[^" in pattern or "[:" in pattern:
            return []
        return [os.path.join(os.path.realpath(a), b) for a, b in map(os.path.split, found)]

    def _may_go(self, path: str) -> bool:
        return not (is_within(self._paths.root, path) or "/.git/" in f"{path}/")

    def _is_all_safe(self, paths: list[str]) -> bool:
        files, own = files_in(paths, self._deadline), self._own
        if not files:
            return own is not None and own.has_made(paths, self._deadline)
        states = git_states(files, self._deadline, "tracked")
        rest = [path for path in files if not self._can_be_made_again(path, states.get(path))]
        return not rest or (own is not None and own.has_made(rest, self._deadline))

    def _can_be_made_again(self, path: str, state: str | None) -> bool:
        if state in ("kept", "edited"):
            return state == "kept"
        inside = path.removeprefix(self._paths.root).lower().split("/")
        is_output = state == "ignored" or not CACHE_FOLDERS.isdisjoint(inside)
        return is_output and self._paths.is_disposable(path) and not self._paths.is_precious(path)
