"""Results that a runtime's shell has left for our next hook, so that no call waits for them.

Each is a payload in a file of its own, there before the runtime goes on. Every hook of a session
first takes that session's, so the journal has the order that waiting would have given it.
"""

import json
import os
import stat
import time
from collections.abc import Iterator
from contextlib import suppress

from oversight.core.errors import OversightError
from oversight.core.hashing import sha256
from oversight.store.files import locked, names_in, read_bytes, remove_file, write_whole
from oversight.store.folders import state_folder

# Between a line's prefix and a client's pid, it names a file that tells the shell to leave none.
DECLINED = "declined."

_PATIENCE = 30.0  # for another hook to finish with one
_KEPT_FOR = 24 * 3600.0  # if its session died within the second, or it was never written in full
_BEGUN = stat.S_IXUSR  # on a file that a hook has begun to record


def results_prefix(runtime: str, folder: str | None) -> str:
    """How the paths of one hook line's files begin. A session may have several lines."""
    line = sha256(os.fsencode(f"{runtime} {folder or ''}")).hexdigest()[:12]
    return f"{state_folder()}/results/{line}."


def decline_results(prefix: str, pid: int, is_declined: bool) -> None:
    """For a session that is left alone, whose output is none of our business. A mark that is out of
    date only makes a call wait for the hook."""
    with suppress(OSError):
        if is_declined:
            write_whole(f"{prefix}{DECLINED}{pid}", b"", durable=False)
        else:
            remove_file(f"{prefix}{DECLINED}{pid}")


def discard_results(prefix: str) -> None:
    """Of a line that is gone, so that no hook would ever take them."""
    folder = os.path.dirname(prefix)
    with suppress(OSError, OversightError):
        for name in names_in(folder):
            if (path := f"{folder}/{name}").startswith(prefix):
                remove_file(path)


def take_results(prefix: str, session: str, largest: int) -> Iterator[tuple[bytes, bool]]:
    """Oldest first, each with whether a killed hook may have recorded it. No other hook gets it
    meanwhile, and it is gone once the next is asked for."""
    for _, path, payload in sorted(_written_for(prefix, session, largest)):
        with locked(path, _PATIENCE) as file:
            status = os.fstat(file)
            if status.st_nlink and status.st_size:  # or else another hook was first
                os.fchmod(file, status.st_mode | _BEGUN)
                yield payload, bool(status.st_mode & _BEGUN)
            with suppress(FileNotFoundError):
                os.unlink(path)


def _written_for(prefix: str, session: str, largest: int) -> Iterator[tuple[int, str, bytes]]:
    folder = os.path.dirname(prefix)
    for name in names_in(folder):
        # One that is still being written is no JSON yet.
        with suppress(OSError, OversightError, ValueError, LookupError, TypeError, RecursionError):
            status = os.stat(path := f"{folder}/{name}")
            if time.time() - status.st_mtime > _KEPT_FOR:
                os.unlink(path)
            elif path.startswith(prefix):
                payload = read_bytes(path, largest)
                if json.loads(payload)["session_id"] == session:
                    yield status.st_mtime_ns, path, payload
