"""Writes an undo: first what it overwrites is saved, then the decision, and then the files."""

import os
import tempfile
from collections.abc import Sequence

from oversight.core.errors import OversightError, Refusal
from oversight.core.events import Data
from oversight.core.state import Undo
from oversight.core.undo import Terms, cut_short
from oversight.engine.run import Run
from oversight.engine.snapshot_stores import store_of
from oversight.engine.workspace import Workspace
from oversight.i18n.message import msg
from oversight.i18n.text import visible
from oversight.store.files import naming
from oversight.store.folders import checkouts_of, config_folder, is_within, state_folder
from oversight.store.snapshots import trees
from oversight.store.snapshots.restoring import restore
from oversight.store.snapshots.reverting import Reversal
from oversight.store.snapshots.trees import Change

_MANIFEST = "manifest"


def checked_folder(workspace: Workspace, named: str, changes: Sequence[Change]) -> str:
    """Agents can write to the journal and the store, and so name any folder or path there."""
    folder = os.path.realpath(os.path.join(workspace.root, named.replace("\0", "")))
    tops = [top for top in checkouts_of(workspace.root) if is_within(folder, top)]
    is_ours = any(not trees.is_left_out(os.path.relpath(folder, top)) for top in tops)
    if not (is_ours and os.path.isdir(folder)):
        why = msg("{0} is not a folder of this workspace or its worktrees.", visible(folder))
        raise Refusal("snapshot-path", why, msg("Nothing was changed."))
    private = [*map(os.path.realpath, (config_folder(), state_folder()))]
    for path in (os.path.join(folder, change.path) for change in changes):
        if any(is_within(path, each) for each in private):
            why = msg("Cannot restore '{0}': {1}.", visible(path), msg("it belongs to oversight"))
            raise Refusal("snapshot-path", why, msg("Nothing was changed."))
    return folder


def saved_changes(workspace: Workspace, run: Run, undo: Undo) -> list[Change]:
    """What an undo set out to do, which must still be what the boss signed."""
    store = store_of(workspace, run)
    replaced, manifest = store.tree(undo["replaced"]), store.tree(undo["written"]).get(_MANIFEST)
    try:
        written = trees.from_manifest(store.content(manifest)) if manifest else {}
    except ValueError:
        written = {}
    changes = trees.changes(replaced, written, lambda _: False)
    if trees.digest_of(changes) != undo["digest"]:
        why = msg("What is saved of this undo is not what you signed.")
        raise Refusal("snapshot-path", why, msg("Nothing was changed. Do not trust this snapshot."))
    return changes


def write_undo(
    workspace: Workspace, run: Run, reversal: Reversal, terms: Terms, decision: Data
) -> None:
    """The caller holds the lock on undoing."""
    try:
        saved = _save(workspace, run, reversal)
    except OversightError as error:
        why = msg("What this would overwrite cannot be saved. {0}", str(error))
        raise Refusal("undo-unsaved", why, msg("Nothing was changed.")) from None
    with run.changing():
        run.record(("decision", decision | saved))
    try:
        restore(reversal.root, reversal.scope, store_of(workspace, run), reversal.changes)
    except OversightError as error:
        cause = error.why if isinstance(error, Refusal) else str(error)
        raise OversightError(msg("{0} {1}", cause, cut_short(run.id))) from None
    with run.changing():
        run.record(("undone", {"number": terms["number"], "count": terms["count"]}))


def _save(workspace: Workspace, run: Run, reversal: Reversal) -> Data:
    """The files as they are, and those to write, which a merge may have made."""
    store, changes = store_of(workspace, run), reversal.changes
    paths = {path for c in changes for path in (c.path, *trees.folders_above(c.path))}
    new = [*{c.after.blob: c.after for c in changes if c.after and c.after.blob}.values()]
    with naming(tempfile.gettempdir(), msg("write to")), tempfile.TemporaryDirectory() as home:
        # These first: to make room for the rest, their own store may drop them.
        for content in reversal.contents(new):
            with open(os.path.join(home, trees.blob_id(content)), "wb") as file:
                file.write(content)
        replaced, now = store.take(reversal.root, ["."], lambda path: path not in paths)
        if moved := next((c.path for c in changes if now.get(c.path) != c.before), None):
            raise trees.FileChanged(reversal.root, moved)
        after = now | {change.path: change.after for change in changes}
        with open(os.path.join(home, _MANIFEST), "wb") as file:
            file.write(trees.to_manifest({path: entry for path, entry in after.items() if entry}))
        return {"replaced": replaced, "written": store.take(home, ["."])[0]}
