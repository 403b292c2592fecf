"""Takes the boss to a session's terminal on this machine. Nothing is ever typed into one."""

import os
import re
import shlex
import shutil
import subprocess
from contextlib import suppress
from typing import NamedTuple

from oversight.core.errors import OversightError
from oversight.i18n.message import msg
from oversight.i18n.translation import tr
from oversight.runtimes import RUNTIMES, resume_command, runtime_named
from oversight.store.processes import ancestry
from oversight.store.user_state.terminals import own_socket
from oversight.views.whereabouts import Whereabouts

_PLAIN_ID = re.compile(r"[A-Za-z0-9][\w.:@#/+=-]{0,299}", re.ASCII)
# A window closes with its command, and would take the reason for a failure with it.
_STAY_IF_FAILED = '"$@" || { echo "$0"; read -r _; }'


class Outcome(NamedTuple):
    message: str
    attach: tuple[str, ...] = ()  # a command to which the caller must lend its terminal
    copy: str = ""  # a command for the clipboard


def go_there(where: Whereabouts) -> Outcome:
    is_served = where.runtime in RUNTIMES and not runtime_named(where.runtime).has_terminal
    return _jump(where) if where.is_live and not is_served else _resume(where)


def _jump(where: Whereabouts) -> Outcome:
    if not (processes := ancestry(where.process)):
        raise OversightError(
            msg("Its process cannot be seen from here, as in a container, so neither can its pane.")
        )
    own = own_socket()
    for socket in filter(None, dict.fromkeys((own, where.socket))):
        if not (pane := _pane_holding(socket, processes)):
            continue
        attach = ("tmux", "-S", socket, "attach-session", "-t", pane)
        if not own:
            return Outcome(msg("Back from tmux."), attach=attach)
        if socket == own:
            _tmux(own, "switch-client", "-t", pane)
            return Outcome(msg("Went to its tmux pane."))
        _new_window(attach, "/")
        return Outcome(msg("Opened its tmux server in a new window."))
    raise OversightError(
        msg("No tmux pane holds it. It is process {0}, in {1}.", str(processes[0]), where.folder)
    )


def _pane_holding(socket: str, processes: list[int]) -> str | None:
    """Asked afresh, since a pane may have gone to another program, or its number to another."""
    with suppress(OversightError):
        listed = _tmux(socket, "list-panes", "-a", "-F", "#{pane_pid} #{pane_id}")
        panes = dict(re.findall(r"(?m)^(\d+) (%\d+)$", listed))
        return next(filter(None, (panes.get(str(pid)) for pid in processes)), None)
    return None


def _resume(where: Whereabouts) -> Outcome:
    if not (command := resume_command(where.runtime, where.session)):
        raise OversightError(msg("It has ended, and {0} cannot resume a session.", where.runtime))
    # Shells differ on a backslash inside quotes, and a pasted line break is an Enter.
    is_plain = where.folder.isprintable() and "\\" not in where.folder
    if not (is_plain and _PLAIN_ID.fullmatch(where.session)):
        raise OversightError(msg("Its id or its folder is not safe to put in a command."))
    if not os.path.isdir(where.folder):
        raise OversightError(msg("Its folder, {0}, is gone.", where.folder))
    words = shlex.split(command)
    if own_socket() and shutil.which(words[0]):
        with suppress(OversightError):
            _new_window(tuple(words), where.folder)
            return Outcome(msg("Opened in a new tmux window: {0}", command))
    command = f"cd {shlex.quote(where.folder)} && {command}"
    return Outcome(msg("Sent the command that resumes it to the clipboard."), copy=command)


def _new_window(words: tuple[str, ...], folder: str) -> None:
    """It starts where its client is: the option for a folder would expand `#()` in the name."""
    shell = ("/bin/sh", "-c", _STAY_IF_FAILED, tr(msg("It failed. Enter closes this window.")))
    _tmux(own_socket(), "new-window", "-n", words[0], "--", *shell, *words, folder=folder)


def _tmux(socket: str, *words: str, folder: str = "/") -> str:
    escaped = (re.sub(r";\Z", r"\\;", word) for word in words)  # or it would end the command
    try:
        done = subprocess.run(
            ["tmux", "-S", socket, *escaped],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=5,
        )
    except (OSError, subprocess.SubprocessError) as error:
        raise OversightError(msg("tmux failed: {0}", str(error))) from None
    if done.returncode:
        raise OversightError(msg("tmux failed: {0}", os.fsdecode(done.stderr).strip()))
    return os.fsdecode(done.stdout)
