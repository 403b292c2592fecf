"""Where each session runs.

Not in the journal, which agents can write: a tmux client runs whatever its server tells it to.
"""

import os
from contextlib import suppress
from typing import NamedTuple

from oversight.store.files import read_short, write_whole
from oversight.store.folders import place_of, state_folder


class Terminal(NamedTuple):
    folder: str = ""  # that the session was started in
    socket: str = ""  # of its tmux server, if it has one


def own_socket() -> str:
    """That of the tmux server under which this process runs."""
    return os.environ.get("TMUX", "").rsplit(",", 2)[0]


def _path(runtime: str, session: str) -> str:
    return os.path.join(state_folder(), "terminals", place_of(ascii((runtime, session))))


def load_terminal(runtime: str, session: str) -> Terminal:
    return Terminal(*read_short(_path(runtime, session)).split("\0")[:2])


def save_terminal(runtime: str, session: str, cwd: str, *, is_starting: bool) -> None:
    """From the session's hook. A later `cd` does not move the folder in which it resumes."""
    folder = cwd if is_starting else load_terminal(runtime, session).folder or cwd
    with suppress(OSError, UnicodeError):
        kept = os.fsencode(f"{folder}\0{own_socket()}")
        write_whole(_path(runtime, session), kept, durable=False)
