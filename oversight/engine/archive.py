"""Where a run lies: in runs/ or, once pruned, in archive/.

One rename moves it either way, so a kill leaves it whole in one of the two. It is left out of the
lists only when its witnessed position has been set aside too. That is in the user's own folder, so
a program that merely moves or empties a run's folder hides nothing. Only in archive/ is a journal
compressed.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from oversight.core.events import Data
from oversight.core.state import State
from oversight.engine.run import LOCK_PATIENCE, Environment, Run
from oversight.i18n.message import msg
from oversight.store.files import locked, make_folder, names_in, naming, sync_folder
from oversight.store.journals.journal import journal_in
from oversight.store.journals.ledger import Ledger

JOURNAL = "journal.jsonl"


class RunFolders:
    """The two folders of a workspace's runs, and the two of their witnessed positions."""

    def __init__(self, folder: str, memory_folder: str) -> None:
        self.runs, self.archive = f"{folder}/runs", f"{folder}/archive"
        self.witnessed = f"{memory_folder}/witnessed"
        self.set_aside = f"{self.witnessed}/.archived"

    def paths_of(self, run_id: str) -> tuple[str, str]:
        """Its journal and its witness."""
        journal, archived = (f"{f}/{run_id}/{JOURNAL}" for f in (self.runs, self.archive))
        witness = f"{self.witnessed}/{run_id}"
        if os.path.lexists(journal) or not os.path.isdir(os.path.dirname(archived)):
            return journal, witness
        witness = witness if os.path.lexists(witness) else f"{self.set_aside}/{run_id}"
        return journal_in(archived), witness

    def listed(self, created: set[str]) -> set[str]:
        witnessed, present = names_in(self.witnessed), names_in(self.runs)
        return created.difference(names_in(self.archive)).union(witnessed, present)

    def put_away(self, run_id: str, *, durable: bool = True) -> None:
        """Under the run's lock. Repeating it finishes what a kill cut short.

        Unless it is `durable`, a power cut may put the run back in the list.
        """
        folder, witness = f"{self.runs}/{run_id}", f"{self.witnessed}/{run_id}"
        with naming(folder, "archive"):
            if os.path.lexists(f"{folder}/{JOURNAL}"):
                _move(folder, f"{self.archive}/{run_id}", durable=durable)
            _remove_if_only_a_lock(folder)
        with naming(witness, "move"), suppress(FileNotFoundError):
            _move(witness, f"{self.set_aside}/{run_id}", durable=durable)

    def compress(self, run_id: str) -> None:
        """An archived run's journal, unless it is already, or has been brought back."""
        from oversight.store.journals.compressed import compress

        journal = f"{self.archive}/{run_id}/{JOURNAL}"
        if os.path.lexists(journal):
            with naming(journal, msg("compress")), self._holding_archived(run_id, LOCK_PATIENCE):
                compress(journal)

    @contextmanager
    def _holding_archived(self, run_id: str, patience: float) -> Iterator[None]:
        folder = f"{self.archive}/{run_id}"
        with locked(f"{folder}/lock", patience), suppress(FileNotFoundError):  # another was quicker
            try:
                yield
            finally:
                _remove_if_only_a_lock(folder)

    def bring_back(self, run_id: str, patience: float = LOCK_PATIENCE) -> None:
        from oversight.store.journals.compressed import decompress

        folder, witness = f"{self.runs}/{run_id}", f"{self.witnessed}/{run_id}"
        # A sandbox may make the user's folder read-only, and a session must resume there too.
        with suppress(OSError):
            if not os.path.lexists(witness):
                _move(f"{self.set_aside}/{run_id}", witness)
        archived = f"{self.archive}/{run_id}"
        with naming(archived, msg("bring back")), self._holding_archived(run_id, patience):
            if not os.path.lexists(f"{folder}/{JOURNAL}"):
                decompress(f"{archived}/{JOURNAL}")
                _remove_if_only_a_lock(folder)
                _move(archived, folder)


def _move(source: str, target: str, *, durable: bool = True) -> None:
    make_folder(os.path.dirname(target))
    os.rename(source, target)
    for path in (target, source) if durable else ():
        sync_folder(os.path.dirname(path))


def _remove_if_only_a_lock(folder: str) -> None:
    """What a writer makes that reaches for the lock just as the run is moved."""
    if names_in(folder) == ["lock"]:
        os.unlink(f"{folder}/lock")
        os.rmdir(folder)


class ArchivableRun(Run):
    """A run that is followed if it is moved while open, and that any write brings back."""

    def __init__(
        self,
        run_id: str,
        root: str,
        ledger: Ledger[State],
        read_environment: Callable[[], Environment],
        run_folders: RunFolders,
        *,
        was_created: bool,
    ) -> None:
        super().__init__(run_id, root, ledger, read_environment, was_created=was_created)
        self._run_folders = run_folders

    @property
    def is_archived(self) -> bool:
        return os.path.dirname(self.folder) == self._run_folders.archive

    def _has_moved(self) -> bool:
        if self.ledger.cursor["file"]:
            return False
        return self._run_folders.paths_of(self.id)[0] != self.ledger.path

    def _find_again(self) -> None:
        ledger = self.ledger
        ledger.path, witness = self._run_folders.paths_of(self.id)
        ledger.memory = ledger.memory._replace(witness=witness)
        self.folder = os.path.dirname(ledger.path)

    def is_present(self) -> bool:
        is_present = super().is_present()
        if not self._has_moved():
            return is_present
        self._find_again()
        return super().is_present()

    def read(self) -> State:
        self.is_present()
        return super().read()

    def unrecorded_loss(self, state: State) -> Data | None:
        return None if self._has_moved() else super().unrecorded_loss(state)

    @contextmanager
    def changing(self, patience: float = LOCK_PATIENCE) -> Iterator[State]:
        while True:
            if self.is_archived:
                self._run_folders.bring_back(self.id, patience)
                self._find_again()
            with super().changing(patience) as state:
                if not self._has_moved():
                    yield state
                    return
            self._find_again()
