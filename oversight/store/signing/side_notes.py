"""What a hook or an agent's command could not verify, or does not share with the desk.

Such a side must not write to the journal, and has no user folder in common with the boss, so it
leaves a note in the workspace. Agents can write one too: no file that a note names is ever read.
"""

import json
import os
from contextlib import suppress
from typing import NamedTuple

from oversight.core.errors import OversightError
from oversight.store.files import names_in, read_bytes, write_whole
from oversight.store.folders import state_folder
from oversight.store.signing.provenance import Provenance

COMMANDS = "commands"  # every other side is the hook of a runtime

_LARGEST = 16 * 1024
_MOST = 10


class Note(NamedTuple):
    key: str = ""  # which signed what that side does not count; none if it trusts nobody
    host: str = ""
    signers: str = ""
    state: str = ""  # set if that folder does not know the workspace
    failure: str = ""


def _read(path: str) -> Note:
    with suppress(OSError, ValueError, TypeError, LookupError, RecursionError):
        fields = json.loads(read_bytes(path, _LARGEST))
        return Note(*(str(fields[name]) for name in Note._fields))
    return Note()


def read_notes(workspace_folder: str) -> dict[str, Note]:
    folder = os.path.join(workspace_folder, "sides")
    with suppress(OversightError):
        return {side: _read(f"{folder}/{side}") for side in sorted(names_in(folder))[:_MOST]}
    return {}


def drop_note(workspace_folder: str, side: str) -> None:
    """A hook that has been written anew or taken out would never take its note back."""
    with suppress(OSError):
        os.unlink(os.path.join(workspace_folder, "sides", side))


def _has_ssh_keygen() -> bool:
    return any(os.access(f"{folder}/ssh-keygen", os.X_OK) for folder in os.get_exec_path())


def leave_note(provenance: Provenance, side: str) -> None:
    """Write this side's note, or take back what no longer holds of it."""
    path, signers = os.path.join(provenance.folder, "sides", side), provenance.signers
    note = old = _read(path)
    if doubt := max(provenance.met, key=lambda met: (met.may_be_the_boss, met.key), default=None):
        note = Note(doubt.key, os.uname().nodename, signers.path)
    elif side != COMMANDS and not signers.lines():  # the boss can know before deciding in vain
        note = Note(old.key, os.uname().nodename, signers.path)
    elif not old.key or signers.lists(old.key):
        note = Note()
    is_apart = side != COMMANDS and not provenance.is_remembered()
    failure = provenance.failure or (old.failure if old.failure and not _has_ssh_keygen() else "")
    note = note._replace(state=state_folder() if is_apart else "", failure=failure)
    with suppress(OSError):
        if note != old and not any(note):
            os.unlink(path)
        elif note != old and os.path.isdir(provenance.folder):
            write_whole(path, json.dumps(note._asdict()).encode(), durable=False)
