"""Has a second core check a large checkout's folders from the far end, as `git status` does with
threads. A scan never waits for it, and checks by itself whatever it has not reached."""

import mmap
import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from oversight.store.snapshots.tree_index import Index, is_unchanged

_WORTH_A_FORK = 5000  # files


@contextmanager
def prechecked(root: str, known: Index) -> Iterator[Callable[[str], bool]]:
    """Gives a test of whether a folder's files have been found unchanged since this began."""
    is_large = sum(len(folder.ctimes) for folder in known.values()) >= _WORTH_A_FORK
    # A fork would inherit the locks that other threads hold.
    if not is_large or threading.active_count() > 1 or os.cpu_count() == 1:
        yield lambda _: False
        return
    places, pid = {name: place for place, name in enumerate(known)}, 0
    with mmap.mmap(-1, len(known)) as unchanged:
        with suppress(OSError):  # the system may allow no more processes
            if not (pid := os.fork()):
                try:
                    for name, place in reversed(places.items()):
                        unchanged[place] = _is_unchanged(root, name, known)
                finally:
                    os._exit(0)
        try:
            yield lambda name: bool(unchanged[places[name]])
        finally:
            if pid:
                with suppress(ProcessLookupError, ChildProcessError):
                    os.kill(pid, signal.SIGKILL)
                    os.waitpid(pid, 0)


def _is_unchanged(root: str, name: str, known: Index) -> bool:
    with suppress(OSError):
        descriptor = os.open(f"{root}/{name}", os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        try:
            own = os.fstat(descriptor)
            return is_unchanged(known[name], [own.st_ino, own.st_ctime_ns], descriptor)
        finally:
            os.close(descriptor)
    return False
