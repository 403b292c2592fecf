"""What an undo would do: which turns, which files, and what the boss should know first."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple

from oversight.core.changes import Diff, FileChange, status_of
from oversight.core.errors import OversightError, Refusal
from oversight.core.state import Undoing
from oversight.core.undo import MOST_NAMED, Terms, turns_named, undoing_of
from oversight.engine.run import Run
from oversight.engine.snapshot_stores import session_store, store_of
from oversight.engine.undo import checked_folder, saved_changes
from oversight.engine.workspace import Workspace
from oversight.i18n.message import capitalized, fill, join, msg
from oversight.i18n.text import visible
from oversight.store.diffs import file_changes
from oversight.store.inspection import Repository
from oversight.store.masking import mask
from oversight.store.snapshots.checkouts import Edit
from oversight.store.snapshots.reverting import Reversal
from oversight.store.snapshots.trees import Change, Entry, blob_id, digest_of, is_folder
from oversight.views.changes import DOUBTS, Span, edits_of, spans_of, why_none
from oversight.views.model import UndoPlan

_MOST_COMPARED = 500
_MOST_READ = 8 * 1024 * 1024
_UNSEEN = msg("Not undone: what scripts did to ignored files, or anything outside this folder.")
_LEFT = msg("Left as it is: {0}: {1}.")


class _Work(NamedTuple):
    """What is to be taken back."""

    turns: list[int]
    spans: list[str]
    folder: str
    reversal: Reversal
    remarks: list[str]
    doubts: dict[str, str]  # by path


def plan_of(
    workspace: Workspace, run: Run, turn: int | None, *, redo: bool
) -> tuple[UndoPlan, Reversal]:
    """Of the last turn that changed files, of all from `turn` on, or of the latest undo."""
    undoing = undoing_of(run.read())
    if redo or undoing["begun"]:
        work = _of_latest_undo(workspace, run, undoing, redo=redo)
    else:
        work = _of_turns(workspace, run, undoing, turn)
    reversal, turns = work.reversal, turns_named(work.turns)
    files = [*_files(reversal, work.doubts)]
    remarks = [*work.remarks]
    summary = [msg("Folder {0}", reversal.root)] * (work.folder != ".")
    summary += [_UNSEEN] * (not redo)
    remarks += (fill(_LEFT, *each) for each in reversal.spared.items())
    if not (reversal.changes or reversal.conflicts):
        remarks.append(msg("The files are like that already, so only the record changes."))
    conflicts = tuple(msg("{0}: {1}", visible(p), why) for p, why in reversal.conflicts.items())
    remarks[:0] = (msg("Conflict, so nothing can be done: {0}.", each) for each in conflicts)
    terms = Terms(
        number=undoing["count"] + 1,
        redo=redo,
        turns=work.turns,
        spans=work.spans,
        folder=work.folder,
        files=[repr(visible(mask(file.path))[:90]) for file in files[:MOST_NAMED]],
        count=len(files),
    )
    title = msg("Take back the undo of {0}", turns) if redo else msg("Undo {0}", turns)
    diff = Diff(tuple(files), tuple(remarks), tuple(summary))
    if conflicts:
        diff = _later_work(reversal, remarks[: len(conflicts)])
    return UndoPlan(run.id, title, terms, digest_of(reversal.changes), diff, conflicts), reversal


def _of_latest_undo(workspace: Workspace, run: Run, undoing: Undoing, *, redo: bool) -> _Work:
    if not undoing["undos"]:
        why = msg("{0} has no undo to take back.", run.id)
        raise Refusal("nothing-to-undo", why, msg("Nothing was changed."))
    undo, is_cut_short = undoing["undos"][-1], bool(undoing["begun"])
    done = saved_changes(workspace, run, undo)
    if not redo:  # finishing it is taking back its opposite
        done = [Change(path, after, before) for path, before, after in done]
    folder, store = checked_folder(workspace, undo["folder"], done), store_of(workspace, run)
    # One way out must always be open. This one leaves the turn to be undone later.
    spares = is_cut_short and redo
    reversal = Reversal(folder, store, done, is_cut_short=is_cut_short, spares=spares)
    remarks = [msg("The last attempt was cut short. This settles its files.")] * is_cut_short
    return _Work(undo["turns"], undo["spans"], undo["folder"], reversal, remarks, {})


def _of_turns(workspace: Workspace, run: Run, undoing: Undoing, first: int | None) -> _Work:
    spans, edits, remarks = _spans_to_undo(workspace, run, undoing, first)
    unkept = {edit.path for edit in edits if not edit.is_kept}
    remarks += (fill(_LEFT, path, msg("no snapshot holds it")) for path in sorted(unkept))
    doubts = {edit.path: DOUBTS[edit.doubt] for edit in edits if edit.doubt in DOUBTS}
    for span in spans:
        if span.end and span.end["remark"]:
            remarks.append(msg("Turn {0}: {1}", span.turn, span.end["remark"]))
    if doubts:
        named = ", ".join([*doubts][:MOST_NAMED]) + (", …" if len(doubts) > MOST_NAMED else "")
        remarks.append(msg("These changes may be yours or another session's: {0}", named))
    if committed := sorted({s.turn for s in spans if s.end and s.end.get("head") != s.head}):
        turns = capitalized(turns_named(committed))
        remarks.append(msg("{0} made commits or moved HEAD. Git's history and index stay.", turns))
    done = [Change(edit.path, edit.before, edit.after) for edit in edits if edit.path not in unkept]
    folder, numbers = spans[0].folder, sorted({span.turn for span in spans})
    reversal = Reversal(checked_folder(workspace, folder, done), session_store(workspace), done)
    if mine := _uncommitted(workspace, run, spans[-1], reversal.root, done):
        named = ", ".join(mine[:MOST_NAMED]) + (", …" if len(mine) > MOST_NAMED else "")
        remarks.insert(0, msg("It changed your uncommitted edits, which come back: {0}", named))
    return _Work(numbers, [s.id for s in spans], folder, reversal, remarks, doubts)


def _uncommitted(
    workspace: Workspace, run: Run, first: Span, root: str, done: list[Change]
) -> list[str]:
    """The files that were, as `first` began, neither as committed nor as the run had left them."""
    found = {path: before for path, before, _ in done}  # the oldest comes last
    blobs = {path: entry.blob for path, entry in found.items() if entry and entry.kind == "file"}
    with suppress(OversightError, OSError, ValueError):
        earlier = takewhile(lambda span: span.id != first.id, spans_of(run.ledger))
        edits = (edit for span in earlier if span.end for edit in edits_of(workspace, run, span))
        own = {(edit.path, edit.after.blob) for edit in edits if edit.after}
        paths = [path for path in blobs if (path, blobs[path]) not in own][:_MOST_COMPARED]
        if paths and isinstance(first.head, str) and first.head:
            repository = Repository(root, time.monotonic() + 2)
            listed = repository.fields("ls-tree", "-z", first.head, "--", *paths)
            ids = {row.partition("\t")[2]: row.split()[2] for row in listed}
            committed = repository.blobs(ids.values(), _MOST_READ)
            forms = {
                path: (content, content.replace(b"\n", b"\r\n"))  # as a checkout may have it
                for path, name in ids.items()
                if (content := committed.get(name)) is not None
            }
            return sorted(
                path
                for path in paths
                if path not in ids
                or (path in forms and blobs[path] not in map(blob_id, forms[path]))
            )
    return []


def _later_work(reversal: Reversal, remarks: list[str]) -> Diff:
    """What stands in the way of an undo."""
    since = [*reversal.since.values()][:_MOST_COMPARED]
    contents = reversal.contents([entry for _, *both in since for entry in both if entry])
    files = file_changes(
        (path, next(contents) if left else None, next(contents) if now else None)
        for path, left, now in since
    )
    next(contents, None)
    lead = msg("Below is what has changed since. Set that work aside, and try again.")
    return Diff(tuple(files), tuple(remarks), (lead,) if files else ())


def _spans_to_undo(
    workspace: Workspace, run: Run, undoing: Undoing, first: int | None
) -> tuple[list[Span], list[Edit], list[str]]:
    """Newest first, and all in one folder. With them come their edits, and remarks on the rest."""
    if not (spans := spans_of(run.ledger)):
        raise Refusal("no-snapshot", why_none(workspace, run), msg("Nothing was changed."))
    if first is not None and not any(span.turn == first for span in spans):
        last = max(span.turn for span in spans)
        raise OversightError(msg("{0} has no turn {1}. Its last is {2}.", run.id, first, last))
    chosen, edits, remarks = list[Span](), list[Edit](), list[str]()
    for span in reversed(spans):
        if span.id in undoing["spans"] or (first is not None and span.turn < first):
            continue
        try:
            its_edits = edits_of(workspace, run, span)
        except OversightError as error:
            remarks.append(why := msg("Turn {0} cannot be undone. {1}", span.turn, str(error)))
            if first is None:
                advice = msg("To undo earlier turns all the same, name one with --turn.")
                raise Refusal("no-snapshot", why, advice) from None
            continue
        if its_edits and chosen and span.folder != chosen[0].folder:
            remarks.append(
                msg("Turn {0} changed files in {1}. Undo again for those.", span.turn, span.folder)
            )
        elif its_edits:
            chosen.append(span)
            edits += its_edits
            first = span.turn if first is None else first
    if not chosen:
        why = join(" ", remarks) or msg("{0} has no changes to files left to undo.", run.id)
        rule = "no-snapshot" if remarks else "nothing-to-undo"
        raise Refusal(rule, why, msg("Nothing was changed."))
    return chosen, edits, remarks


def _files(reversal: Reversal, doubts: dict[str, str]) -> Iterator[FileChange]:
    """A folder is listed only if nothing in it is."""
    sides = {
        path: [None if is_folder(entry) else entry for entry in both]
        for path, *both in reversal.changes
    }
    compared = [(path, both) for path, both in sides.items() if any(both)][:_MOST_COMPARED]
    contents = reversal.contents([entry for _, both in compared for entry in both if entry])
    found = file_changes(
        (path, next(contents) if before else None, next(contents) if after else None)
        for path, (before, after) in compared
    )
    next(contents, None)  # to its end, where git is waited for
    by_path, parents = {file.path: file for file in found}, {*map(os.path.dirname, sides)}
    for path, before, after in reversal.changes:
        if any(sides[path]):
            file = by_path.get(path) or FileChange(path, status_of(*sides[path]), None, None)
        elif path not in parents:
            file = FileChange(f"{path}/", status_of(before, after), 0, 0)
        else:
            continue
        merged = msg("later changes to it are kept") if reversal.is_merged(after) else ""
        remarks = (doubts.get(path, ""), merged, _form(before, after), file.remark)
        yield file._replace(remark=join("; ", filter(None, remarks)))


def _form(before: Entry | None, after: Entry | None) -> str:
    if after and after.kind == "link":
        return msg("symbolic link")
    if before and after and before.kind == after.kind and before.mode != after.mode:
        return msg("mode {0} to {1}", f"{before.mode:o}", f"{after.mode:o}")
    return ""
