"""Makes a workspace when the user's hook first hears from a project. That lifts no halt."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress

from oversight.core.state import ALL
from oversight.engine.run import LOCK_PATIENCE, stem_of
from oversight.engine.setup import forget, initialise, was_removed
from oversight.engine.workspace import Workspace
from oversight.i18n.message import msg
from oversight.store.files import locked, names_in, naming, read_bytes, write_whole
from oversight.store.folders import automatic_mark, place_of, state_folder
from oversight.store.journals.checkpoints import load_checkpoint
from oversight.store.journals.markers import list_markers, markers_folder
from oversight.store.user_state.connections import USER, is_any_connected


def set_up_unasked(root: str) -> None:
    """Also in place of a deleted one, unless more than sessions would be let go by that.

    A halted session's marker stays, and halts its new run.
    """
    workspace = Workspace(root)
    with locked(os.path.join(workspace.memory_folder, "setting-up"), LOCK_PATIENCE):
        if was_removed(workspace):
            if _had_more_than_sessions(workspace):
                return
            with naming(renewal_mark(workspace), "write"):
                write_whole(renewal_mark(workspace), b"")
            forget(workspace)
        elif workspace.own.is_present():
            return  # another hook was quicker
        if not os.path.isdir(workspace.folder):
            with naming(workspace.folder, msg("set up")):
                write_whole(automatic_mark(root), b"")
        workspace = Workspace(root)
        if _is_halted_everywhere():
            _begin_halted(workspace)
        initialise(workspace)


def would_be_renewed(workspace: Workspace) -> bool:
    """Whether it is deleted, and yet stops nobody: the next session makes another."""
    return (
        was_removed(workspace) and is_any_connected(USER) and not _had_more_than_sessions(workspace)
    )


def _had_more_than_sessions(removed: Workspace) -> bool:
    """A halt of all runs, or a pipeline's run whose rules may still bind its agents."""
    markers = list_markers(removed.place)
    for name in names_in(removed.run_folders.witnessed):
        if name == stem_of(ALL) or re.fullmatch(r"\..*|[a-z]+-[0-9a-f]{10}", name):
            continue
        memory = removed.open(name).ledger.memory
        last = memory.checkpoint and load_checkpoint(memory.checkpoint, memory.basis)
        if name in markers or not (last and last["state"]["outcome"]):
            return True
    return stem_of(ALL) in markers


def renewal_mark(workspace: Workspace) -> str:
    return os.path.join(workspace.memory_folder, "renewed")


def _everywhere_file() -> str:
    return os.path.join(state_folder(), "halted-everywhere")


@contextmanager
def halting_new_workspaces(roots: Callable[[], Iterable[str]]) -> Iterator[list[str]]:
    """Around a halt of all runs in all `roots`, and until any of them is reopened. Gives warnings.

    The file lists those halts' markers, so it ends by a signed decision and needs none of its own.
    """
    path, warnings = _everywhere_file(), []
    try:
        write_whole(path, b"")
    except OSError as error:
        warnings.append(
            msg("Not halted: sessions in new projects. Cannot write {0}: {1}", path, error)
        )
    try:
        yield warnings
    finally:
        halts = [m for root in roots() for m in list_markers(place_of(root)).get(stem_of(ALL), ())]
        if not halts:
            stop_halting_new_workspaces()
        else:
            with suppress(OSError):
                write_whole(path, "\n".join(os.path.basename(m.path) for m in halts).encode())


def stop_halting_new_workspaces() -> None:
    with suppress(OSError):
        os.unlink(_everywhere_file())


def _is_halted_everywhere() -> bool:
    with suppress(OSError, ValueError):
        halts = read_bytes(_everywhere_file(), 16 * 1024 * 1024).decode().split()
        return {*halts} <= {*names_in(markers_folder())}
    return False


def _begin_halted(workspace: Workspace) -> None:
    """The marker comes before the journal, so that no hook slips in between."""
    path = os.path.join(markers_folder(), f"{workspace.place}.{stem_of(ALL)}.{os.urandom(8).hex()}")
    with naming(path, "write"):
        write_whole(path, b"")
