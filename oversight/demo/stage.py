"""Sets the demo up in a folder of its own, runs its team, and clears up after it."""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from oversight.api.demo import make_demo_folder
from oversight.api.model import OversightError
from oversight.demo.agent import OVERSIGHT
from oversight.demo.team import SCRIPTS
from oversight.i18n.language import language
from oversight.i18n.message import msg

_ENDING = (signal.SIGHUP, signal.SIGTERM)


@contextmanager
def staged_team(folder: str | None) -> Iterator[str]:
    """Yield the root of a workspace in which the team is at work.

    Meanwhile this process's XDG folders are the demo's own, so the user's key is never used.
    """
    with ExitStack() as cleanup:
        # A closed terminal or a kill should clear up just as quitting does.
        for number in _ENDING:
            before = signal.signal(number, lambda *_: _leave(cleanup))
            cleanup.callback(signal.signal, number, before)
        if folder is None:
            # A file that the dashboard writes meanwhile must not save the rest from removal.
            base = tempfile.TemporaryDirectory(prefix="oversight-demo-", ignore_cleanup_errors=True)
            root = os.path.join(cleanup.enter_context(base), "shop-api")
        else:
            root = os.path.abspath(folder)
        own_folder = make_demo_folder(root if folder is None else folder)
        chosen = language()  # while the user's own settings are still in reach
        cleanup.callback(_restore_environment, dict(os.environ))
        home = os.path.join(own_folder, "demo-home")
        os.environ.update(XDG_CONFIG_HOME=f"{home}/config", XDG_STATE_HOME=f"{home}/state")
        for name in [name for name in os.environ if name.startswith("OVERSIGHT_")]:
            del os.environ[name]
        os.environ["OVERSIGHT_LANGUAGE"] = chosen
        _initialise(root)
        for script in SCRIPTS:
            cleanup.callback(_end, _begin(script, root, os.path.join(own_folder, "demo.log")))
        for number in _ENDING:  # Once the clearing up has begun, it is not cut short.
            cleanup.callback(signal.signal, number, lambda *_: None)
        yield root


def _leave(cleanup: ExitStack) -> None:
    if os.isatty(0):
        sys.exit(1)
    # Textual's own way out can block for ever on writing to a terminal that has gone.
    try:
        cleanup.close()
    finally:
        os._exit(1)


def _restore_environment(saved: dict[str, str]) -> None:
    os.environ.clear()
    os.environ.update(saved)


def _initialise(root: str) -> None:
    command = [*OVERSIGHT, "init", "-C", root, "--no-passphrase"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        raise OversightError(msg("The demo could not be set up: {0}", result.stderr.strip()))


def _begin(script: str, root: str, log_path: str) -> subprocess.Popen[bytes]:
    with open(log_path, "ab") as log:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "oversight.demo.team", script],
            cwd=root,
            stdin=subprocess.PIPE,  # the agent ends when this closes, even if we are killed
            stdout=log,
            stderr=log,
            start_new_session=True,
        )


def _end(agent: subprocess.Popen[bytes]) -> None:
    with agent, suppress(ProcessLookupError, PermissionError):
        os.killpg(agent.pid, signal.SIGKILL)
