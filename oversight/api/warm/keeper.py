"""Keeps a server running for as long as a desk is open. Of several desks, one at a time does."""

import os
import selectors
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from oversight.api.warm import wire
from oversight.api.warm.loaded_code import LoadedCode
from oversight.core.errors import OversightError
from oversight.store.files import locked, make_folder, remove_file

_RETRY_SECONDS, _LONGEST_PAUSE = 1.0, 60.0
_LONGEST_SILENCE = 30.0
_UPGRADE_LOOK_SECONDS = 5.0
# Enough for Python to start. All else that a worker knows comes from its hook.
_INHERITED = ("HOME", "PYTHONUSERBASE", "LD_LIBRARY_PATH")


@contextmanager
def serving_hooks(*, after: float = 0.0) -> Iterator[None]:
    """Begins `after` so many seconds. Calls that are under way at its end are still answered."""
    ended, end = os.pipe()
    keeper = threading.Thread(target=_keep, args=(ended, after), name="hook server", daemon=True)
    keeper.start()
    try:
        yield
    finally:
        os.close(end)
        keeper.join()
        os.close(ended)


def _keep(ended: int, after: float) -> None:
    pause, failures, folder = after, 0, ""
    while not _readable([ended], pause):
        pause = _RETRY_SECONDS
        with suppress(OSError, OversightError):  # another desk has it, or hooks do without
            folder = folder or wire.server_folder(wire.confinement(os.getpid()))
            make_folder(folder)
            os.chmod(folder, 0o700)
            with locked(os.path.join(folder, wire.LOCK), timeout=0):
                failures = 0 if _run_server(folder, ended) else failures + 1
            pause = min(0.1 * 2 ** min(failures, 10), _LONGEST_PAUSE)


def _run_server(folder: str, ended: int) -> bool:
    """Until it ends, falls silent or is no longer wanted. Says whether it ever served."""
    has_served = False
    with subprocess.Popen(
        [*_python(), "-m", "oversight.api.warm.server", str(time.time())],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        cwd=folder,
        env={name: os.environ[name] for name in _INHERITED if name in os.environ},
        start_new_session=True,  # so that Ctrl-C on the desk cuts no call short
    ) as server:
        assert server.stdout
        heart = server.stdout.fileno()
        while _readable([ended, heart], _LONGEST_SILENCE) == [heart] and os.read(heart, 4096):
            has_served = True
        server.kill()
    remove_file(os.path.join(folder, wire.SOCKET))
    return has_served


def _readable(descriptors: list[int], seconds: float) -> list[int]:
    """Not by select(2), since a desk may have more files open than that can count."""
    with selectors.DefaultSelector() as selector:
        for descriptor in descriptors:
            selector.register(descriptor, selectors.EVENT_READ)
        return [key.fd for key, _ in selector.select(seconds)]


def _python() -> list[str]:
    from oversight.runtimes.connecting.plans import isolated_python  # not before the first paint

    return isolated_python()


@contextmanager
def restarting_when_upgraded() -> Iterator[None]:
    """Meanwhile, this process becomes the new program once that is whole enough to load."""
    code, trial = LoadedCode(), [*_python(), "-c", "import oversight.cli.main, oversight.cli.watch"]
    ended = threading.Event()

    def look() -> None:
        while not ended.wait(_UPGRADE_LOOK_SECONDS):
            with suppress(OSError, subprocess.SubprocessError):
                if not code.is_current():
                    subprocess.run(trial, capture_output=True, check=True, timeout=60)
                    if not ended.is_set():
                        os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])

    threading.Thread(target=look, name="upgrades", daemon=True).start()
    try:
        yield
    finally:
        ended.set()
