"""Home's copy of a linked machine's journals, and those copies as a workspace to read.

Only journals are copied, each under a name that home has checked or made. A copy only grows: when
the far side's history no longer agrees with it, it is set aside, and that is remembered.
Several processes may fill one mirror at once.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import NoReturn

from oversight.api.link.protocol import Garbled, Have
from oversight.core.decisions import file_digest, read_document
from oversight.core.errors import OversightError
from oversight.core.fold import RunFold
from oversight.core.hashing import sha256
from oversight.core.lifecycle import is_run_id
from oversight.core.mechanism import Dependencies
from oversight.core.state import ALL, State
from oversight.engine.archive import JOURNAL
from oversight.engine.features import MECHANISMS
from oversight.engine.run import Environment, Run, stem_of
from oversight.engine.workspace import Clock, Workspace, system_clock
from oversight.i18n.message import msg
from oversight.store import files
from oversight.store.config.machines import Machine
from oversight.store.folders import WORKSPACE_FOLDER, place_of
from oversight.store.journals.ledger import Ledger, Memory
from oversight.store.signing.signers import Signers

_WINDOW, _BLOCK = 64 * 1024, 4096
_UNLISTED, _BEFORE, _ENDED = "unlisted", "rewritten.jsonl", "ended"


def end_digest(descriptor: int, size: int) -> str:
    """Of the last bytes before `size`, which end in a hash of all the lines before them."""
    window = min(_WINDOW, size)
    return sha256(os.pread(descriptor, window, size - window)).hexdigest()[:32]


def is_recorded(workspace: Workspace, document: str) -> bool:
    """Among its run's recent decisions."""
    run_id, digest = read_document(document)["run"], file_digest(document)
    if run_id != ALL and not is_run_id(run_id):
        return False
    decisions = workspace.open(run_id).read()["decisions"]
    return any(decision["files"][:1] == [digest] for decision in decisions)


class Mirror:
    """The files of one workspace. `root` is a path on the far side."""

    def __init__(self, machine: Machine, root: str) -> None:
        self.root = root
        self.folder = os.path.join(machine.folder, "workspaces", place_of(root))

    def _path(self, run_id: str | None, name: str) -> str:
        """With None, of the workspace as a whole."""
        if run_id is None:
            return os.path.join(self.folder, name)
        below = () if run_id == ALL else ("runs", run_id)
        return os.path.join(self.folder, WORKSPACE_FOLDER, *below, name)

    def create(self) -> None:
        if not os.path.exists(path := self._path(None, "root")):
            files.write_whole(path, os.fsencode(self.root), durable=False)

    def run_ids(self) -> list[str]:
        return [*filter(is_run_id, files.names_in(self._path(ALL, "runs")))]

    def have(self) -> Have:
        found: Have = dict.fromkeys(self.run_ids(), (0, ""))
        for run_id in (ALL, *found):
            with suppress(FileNotFoundError), files.reader(self._path(run_id, JOURNAL)) as file:
                size = os.fstat(file.fileno()).st_size
                found[run_id] = size, end_digest(file.fileno(), size)
        return found

    def add(self, run_id: str, offset: int, data: bytes, *, is_rewritten: bool) -> None:
        path = self._path(run_id, JOURNAL)
        with files.locked(self._path(run_id, "lock"), 10):
            if is_rewritten:
                self._set_aside(run_id)
            with open(files.open_plain(path, os.O_RDWR | os.O_CREAT), "r+b") as file:
                is_gap = offset > file.seek(0, os.SEEK_END)
                known = os.pread(file.fileno(), len(data), offset)  # another process was quicker
                if not is_gap and data.startswith(known):
                    file.write(data[len(known) :])
                    return
            if not is_gap:
                self._set_aside(run_id)
        raise Garbled(msg("Its lines do not follow those that it sent before."))

    def _set_aside(self, run_id: str) -> None:
        """The oldest copy is the one to keep, until the boss has dealt with it."""
        path, before = self._path(run_id, JOURNAL), self._path(run_id, _BEFORE)
        with suppress(FileNotFoundError):
            os.unlink(path) if os.path.exists(before) else os.rename(path, before)

    def before_rewriting(self, run_id: str) -> str | None:
        """The journal as it was, if the far side has since told another history."""
        return path if os.path.exists(path := self._path(run_id, _BEFORE)) else None

    def accept_rewriting(self, run_id: str) -> None:
        with suppress(OSError):
            os.replace(self._path(run_id, _BEFORE), self._path(run_id, "accepted.jsonl"))

    def ended(self, run_id: str) -> list[str]:
        """Which of a run's processes had ended when the machine last told."""
        with suppress(OSError, ValueError, OversightError):
            return files.read_bytes(self._path(run_id, _ENDED), _BLOCK).decode().split()
        return []

    def keep_ended(self, run_id: str, ended: list[str]) -> None:
        text = " ".join(ended).encode()[-_BLOCK:]
        files.write_whole(self._path(run_id, _ENDED), text, durable=False)

    def is_listed(self, run_id: str | None) -> bool:
        return not os.path.exists(self._path(run_id, _UNLISTED))

    def set_listed(self, run_id: str | None, is_listed: bool) -> None:
        """What the far side no longer lists is kept, or it could come back with another past."""
        if is_listed:
            files.make_folder(self._path(run_id, ""))
            files.remove_file(self._path(run_id, _UNLISTED))
        elif self.is_listed(run_id):
            files.write_whole(self._path(run_id, _UNLISTED), b"", durable=False)


def mirrors_of(machine: Machine) -> Iterator[Mirror]:
    folder = os.path.join(machine.folder, "workspaces")
    for place in sorted(files.names_in(folder)):
        if place_of(root := files.read_short(os.path.join(folder, place, "root"))) == place:
            yield Mirror(machine, root)


class _RecordedRun(Run):
    """Nothing is pending here: what is pending there, the far side records."""

    def current(self, env: Environment, noticed: object = ()) -> State:
        return self.ledger.state

    def changing(self, patience: float = 0) -> NoReturn:
        raise OversightError(msg("{0} is a copy, and only its own machine writes to it.", self.id))


class MirroredWorkspace(Workspace):
    """Its `root` is the mirror's folder, and its `place` the far side's.

    Only home's own list says whose signatures count, and no key is ever in doubt.
    """

    def __init__(self, mirror: Mirror, clock: Clock = system_clock) -> None:
        deps = Dependencies(MECHANISMS, Signers().signer_of)
        memory = os.path.join(mirror.folder, "memory")
        super().__init__(mirror.folder, clock=clock, memory_folder=memory, deps=deps)
        self.place = place_of(mirror.root)

    def open(self, run_id: str) -> Run:
        own = f"{self.folder}/{JOURNAL}"
        path = own if run_id == ALL else f"{self.run_folders.runs}/{run_id}/{JOURNAL}"
        checkpoint = f"{self.memory_folder}/checkpoints/{stem_of(run_id)}"
        memory = Memory(checkpoint, None, self.signers.digest)
        ledger = Ledger(path, RunFold(run_id, self.deps), memory)
        was_created = os.path.isdir(os.path.dirname(path))
        return _RecordedRun(run_id, self.root, ledger, self.environment, was_created=was_created)

    def home_of(self, run_id: str) -> Workspace:
        return self

    def environment(self) -> Environment:
        self.own.ledger.catch_up()
        return Environment(self.place, {}, self.own.ledger.state, self.clock())
