"""What the service is, whichever of the system's managers keeps it."""

import os
import shlex
import subprocess
import sys
from collections.abc import Mapping
from typing import NamedTuple, Protocol

from oversight.core.errors import OversightError
from oversight.i18n.message import msg
from oversight.runtimes import all_facts
from oversight.store.folders import config_folder, state_folder

_PATIENCE = 60
# By name, so that no token, proxy password or agent's socket can come along.
_CARRIED = """HOME LANG LC_ALL LC_CTYPE LC_MESSAGES OVERSIGHT_LANGUAGE TZ PYTHONUSERBASE
    LD_LIBRARY_PATH SSL_CERT_FILE REQUESTS_CA_BUNDLE KUBECONFIG DOCKER_CONTEXT"""


class Job(NamedTuple):
    words: list[str]
    variables: dict[str, str]


class Manager(Protocol):
    """Each method raises OversightError if the system refuses."""

    name: str
    path: str  # of the file that defines the service
    logs: str  # the command that shows them

    def install(self, job: Job) -> None:
        """Start it now and from now on, in place of any that runs."""

    def uninstall(self) -> None: ...

    def is_running(self) -> bool: ...

    def logout_warning(self) -> str:
        """Empty if it outlasts a logout."""


def ask(*words: str, env: Mapping[str, str] | None = None) -> subprocess.CompletedProcess[str]:
    """A program that is missing or hangs has failed like any other."""
    try:
        return subprocess.run(
            words,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            env=env,
            timeout=_PATIENCE,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return subprocess.CompletedProcess(words, 127, "", str(error))


def must(*words: str, env: Mapping[str, str] | None = None) -> None:
    if (ran := ask(*words, env=env)).returncode:
        said = " ".join((ran.stderr or ran.stdout).split())[-600:] or ran.returncode
        raise OversightError(msg("`{0}` failed: {1}", shlex.join(words), said))


def watch_job() -> Job:
    """Tried first, since a manager would restart a program that cannot load for ever."""
    program, variables = _program(), _variables()
    for text in (*program, *variables.values()):
        if any(char < " " or "\ud800" <= char <= "\udfff" for char in text):
            why = msg("A service's file cannot hold {0}, which is not plain text.", ascii(text))
            raise OversightError(why)
    must(*program, "--version", env=variables)
    return Job([*program, "watch", "--everywhere"], variables)


def _program() -> list[str]:
    """By a path with no version in it, which an upgrade of ours or of Python leaves in place."""
    from oversight.runtimes.connecting.plans import isolated_python

    ours = os.path.join(os.path.dirname(sys.executable), "oversight")
    for path in (os.path.join(folder, "oversight") for folder in _path()):
        if os.path.islink(path) and os.path.realpath(path) == os.path.realpath(ours):
            return [path]  # the installer's link
    return [*isolated_python(), "-m", "oversight"]


def _path() -> list[str]:
    return [*dict.fromkeys(filter(os.path.isabs, os.get_exec_path()))]


def _variables() -> dict[str, str]:
    names = [*_CARRIED.split(), *(name for facts in all_facts() for name in facts.folder_variables)]
    return {name: os.environ[name] for name in names if os.environ.get(name)} | {
        "PATH": os.pathsep.join(_path()),
        "XDG_CONFIG_HOME": os.path.dirname(config_folder()),
        "XDG_STATE_HOME": os.path.dirname(state_folder()),
    }
