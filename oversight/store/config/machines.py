"""The machines that this user has linked, and the command that reaches each."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from oversight.core.errors import OversightError
from oversight.i18n.message import msg
from oversight.store.files import locked, naming, read_bytes, write_whole
from oversight.store.folders import config_folder, state_folder

MOST_MACHINES = 100
_LARGEST = 1024 * 1024


class Machine(NamedTuple):
    name: str
    command: tuple[str, ...]

    @property
    def folder(self) -> str:
        """All that is kept of it here: its mirrors, and the decisions on their way to it."""
        return os.path.join(state_folder(), "machines", self.name)


def is_machine_name(text: str) -> bool:
    """It names a folder, and is given to ssh, which must not take it for an option."""
    return re.fullmatch(r"[A-Za-z0-9_][A-Za-z0-9_.@-]{0,99}", text) is not None


def machines_path() -> str:
    return os.path.join(config_folder(), "machines.json")


def list_machines() -> list[Machine]:
    path = machines_path()
    if not os.path.lexists(path):
        return []
    with naming(path, "read"), suppress(ValueError, AttributeError, RecursionError):
        commands = json.loads(read_bytes(path, _LARGEST))
        if all(is_machine_name(name) and _is_command(c) for name, c in commands.items()):
            return [Machine(name, tuple(commands[name])) for name in sorted(commands)]
    shape = '{"NAME": ["PROGRAM", "ARGUMENT"]}'
    raise OversightError(msg("{0} is damaged. It must have this form: {1}", path, shape))


def _is_command(words: object) -> bool:
    return isinstance(words, list) and {*map(type, words)} == {str} and "\0" not in "".join(words)


@contextmanager
def changing_machines() -> Iterator[list[Machine]]:
    with locked(os.path.join(config_folder(), "lock"), 10):
        yield (machines := list_machines())
        text = json.dumps({each.name: each.command for each in machines}, indent=2)
        with naming(machines_path(), "write"):
            write_whole(machines_path(), f"{text}\n".encode())
