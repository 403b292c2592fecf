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
        found = [*map(_status, self._files)]
        self._stamps = [*map(_stamp, found)]
        # Of a file that changed meanwhile, either version may have been read.
        self._is_mixed = loading_since is not None and any(
            loading_since - _CLOCK_LAG <= each.st_ctime <= time.time() for each in found if each
        )

    def is_current(self) -> bool:
        return not self._is_mixed and [*map(_stamp, map(_status, self._files))] == self._stamps


def _status(file: bytes) -> os.stat_result | None:
    try:
        return os.stat(file)
    except OSError:
        return None


def _stamp(status: os.stat_result | None) -> object:
    """Without the ctime, which moves whenever uv links the same file into another install."""
    return status and (status.st_ino, status.st_size, status.st_mtime_ns)
