"""The service as a launchd agent."""

import os
import re
import shutil
import time
from contextlib import suppress

from oversight.api.service.manager import Job, ask, must
from oversight.guard.rules.paths import SERVICE_NAMES
from oversight.i18n.message import msg
from oversight.store.files import make_folder, naming, remove_file, write_whole

_LABEL = SERVICE_NAMES[1]
_LOG = "~/Library/Logs/oversight.log"
_LARGEST_LOG = 1024 * 1024
_LONGEST_STOP = 25.0  # launchd kills a job 20 seconds after it has asked it to end


def plist_bytes(job: Job) -> bytes:
    import plistlib

    log = os.path.expanduser(_LOG)
    return plistlib.dumps(
        {
            "Label": _LABEL,
            "ProgramArguments": job.words,
            "EnvironmentVariables": job.variables,
            "WorkingDirectory": os.path.expanduser("~"),
            "RunAtLoad": True,
            "KeepAlive": True,
            "ProcessType": "Interactive",  # agents wait for it, so it must not be throttled
            "StandardOutPath": log,
            "StandardErrorPath": log,
        }
    )


def trim_log() -> None:
    """If it is this process's output. launchd never rotates it, and keeps it open to append."""
    log = os.path.expanduser(_LOG)
    with suppress(OSError):
        output = os.fstat(1)
        if output.st_size > _LARGEST_LOG and os.path.samestat(output, os.stat(log)):
            with suppress(OSError):  # on a full disk it is cut all the same
                shutil.copy(log, f"{log}.1")
            os.ftruncate(1, 0)
            os.lseek(1, 0, os.SEEK_SET)


class Launchd:
    name = "launchd"
    logs = f"tail -F {_LOG}"

    def __init__(self) -> None:
        self.path = os.path.expanduser(f"~/Library/LaunchAgents/{_LABEL}.plist")
        self._domain = f"gui/{os.getuid()}"
        self._target = f"{self._domain}/{_LABEL}"

    @staticmethod
    def is_there() -> bool:
        """Not for a user who has only logged in over SSH."""
        return not ask("launchctl", "print", f"gui/{os.getuid()}").returncode

    def install(self, job: Job) -> None:
        with naming(log := os.path.expanduser(_LOG), "write"):
            make_folder(os.path.dirname(log))
            os.close(os.open(log, os.O_CREAT | os.O_WRONLY, 0o600))  # launchd's would be public
        with naming(self.path, "write"):
            write_whole(self.path, plist_bytes(job))
        self._stop()
        must("launchctl", "enable", self._target)
        # `bootout` returns before the old one has gone, and until then the new one is refused.
        start, began = ("launchctl", "bootstrap", self._domain, self.path), time.monotonic()
        while ask(*start).returncode:
            if not self._is_loaded() or time.monotonic() - began > _LONGEST_STOP:
                must(*start)
                break
            time.sleep(0.5)

    def uninstall(self) -> None:
        self._stop()
        remove_file(self.path)

    def _stop(self) -> None:
        if ask("launchctl", "bootout", self._target).returncode and self.is_running():
            must("launchctl", "bootout", self._target)

    def _is_loaded(self) -> bool:
        return not ask("launchctl", "print", self._target).returncode

    def is_running(self) -> bool:
        return bool(re.search(r"\bstate = running", ask("launchctl", "print", self._target).stdout))

    def logout_warning(self) -> str:
        return msg(
            "It outlasts the terminal and a locked screen. macOS stops it when you log out, "
            "and starts it at your next login."
        )
