"""Tells whether the program on disk is still the one that this process has loaded."""

import os
import sys
import time

_CLOCK_LAG = 0.02  # seconds by which a file's time may be behind


class LoadedCode:
    """Our modules, the first file of each library, which any installer replaces, and Python."""

    def __init__(self, loading_since: float | None = None) -> None:
        files = (
            getattr(module, "__file__", None)
            for name, module in list(sys.modules.items())
            if name.startswith("oversight.") or not ("." in name or name in sys.stdlib_module_names)
        )
        self._files = [os.fsencode(file) for file in (sys.executable, *files) if file]
        self._stamps = self._stamp()
        # Of a file that changed meanwhile, either version may have been read.
        self._is_mixed = loading_since is not None and any(
            loading_since - _CLOCK_LAG <= changed <= time.time() for _, changed in self._stamps
        )

    def is_current(self) -> bool:
        return not self._is_mixed and bool(self._stamps) and self._stamp() == self._stamps

    def _stamp(self) -> list[tuple[int, float]]:
        try:
            return [(status.st_ino, status.st_ctime) for status in map(os.stat, self._files)]
        except OSError:
            return []
