"""What a session changed: the sum of its turns, without what others changed between them."""

import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from oversight.core.changes import Diff, FileChange, Turn, listing, status_of
from oversight.core.errors import OversightError
from oversight.core.events import Data
from oversight.core.sessions import is_imported
from oversight.core.undo import turns_named, undoing_of
from oversight.engine.run import Run
from oversight.engine.sessions import snapshots
from oversight.engine.sessions.turns import is_turn_over
from oversight.engine.snapshot_stores import session_store
from oversight.engine.workspace import Workspace
from oversight.i18n.message import join, msg
from oversight.store.config.settings import usable_settings
from oversight.store.diffs import file_changes
from oversight.store.journals.ledger import Ledger
from oversight.store.snapshots.checkouts import LARGEST_KEPT, Edit, entry_of, read_mark
from oversight.store.snapshots.trees import blob_id, is_folder

MOST_COMPARED, MOST_PATCHED = 5000, 32 * 1024 * 1024
NOT_A_SESSION = msg("Changes are known only for a session whose hooks report to oversight.")
_EMPTY = blob_id(b"")
DOUBTS = {
    "late": msg("uncertain: changed after the agent was last heard"),
    "shared": msg("uncertain: may be another session's"),
}


class Span(NamedTuple):
    """From one snapshot of a turn to the next."""

    id: str
    turn: int
    session: str
    folder: str
    prompt: str
    began_at: float
    problem: str
    ended_at: float | None = None
    end: Data | None = None
    head: object = None  # the commit checked out as it began


def spans_of(ledger: Ledger[Any], upto: int | None = None) -> list[Span]:
    spans: dict[str, Span] = {}
    for event, counts in ledger.events_forward(b'"kind":"snapshot"'):
        data = event["data"]
        if not counts or event["kind"] != "snapshot" or (upto is not None and event["seq"] > upto):
            continue
        if not data["ends"]:
            about = (data["session"], data["folder"], data["prompt"], event["at"], data["problem"])
            began = Span(data["span"], int(data["turn"]), *about, head=data.get("head"))
            spans[began.id] = began
        elif span := spans.get(data["span"]):
            spans[span.id] = span._replace(problem=data["problem"], ended_at=event["at"], end=data)
    return [*spans.values()]


def turns_of(ledger: Ledger[Any], upto: int | None = None) -> list[Turn]:
    turns: dict[int, Turn] = {}
    for span in spans_of(ledger, upto):
        turn = _as_turn(span)
        if earlier := turns.get(span.turn):
            files, remarks, *_ = listing(each._replace(more=0) for each in (earlier, turn))
            more = earlier.more + turn.more
            turn = earlier._replace(ended_at=turn.ended_at, files=files, more=more, remarks=remarks)
        turns[span.turn] = turn
    return [*turns.values()]


def _as_turn(span: Span) -> Turn:
    end = span.end or {"files": [], "more": 0, "remark": ""}
    files = tuple(
        FileChange(file["path"], file["status"], None, None, remark=DOUBTS.get(file["doubt"], ""))
        for file in end["files"]
    )
    remark = msg("No snapshot. {0}", span.problem) if span.problem else end["remark"]
    about = (span.session, span.prompt, span.began_at, span.ended_at)
    return Turn(span.turn, *about, files, int(end["more"]), _of_turn(span, remark))


def _of_turn(span: Span, remark: str) -> tuple[str, ...]:
    return (msg("Turn {0}: {1}", span.turn, remark),) if remark else ()


def edits_of(workspace: Workspace, run: Run, span: Span) -> list[Edit]:
    """Of a span that is open, against the tree as it is now, whose contents are in no store."""
    if span.problem:
        raise OversightError(msg("No snapshot. {0}", span.problem))
    if not span.end:
        return _so_far(workspace, run, span)[0]
    return session_store(workspace).edits(span.end["record"]) if span.end["record"] else []


def _so_far(workspace: Workspace, run: Run, span: Span) -> tuple[list[Edit], str]:
    folder, deadline = snapshots.folder_of(workspace, span.folder), time.monotonic() + 30
    try:
        changed = session_store(workspace).so_far(span.id, folder, deadline)
    except OSError as error:
        raise OversightError(str(error)) from error
    is_late = is_turn_over(run.ledger.state, span.session)
    judged, remark = snapshots.attributed(workspace, run, span.session, changed, is_late)
    now = msg("Its end is not recorded yet, so these are the files as they are now.")
    edits = [Edit(path, entry_of(a), entry_of(b), doubt) for path, a, b, doubt in judged]
    return edits, join(" ", filter(None, (now, remark)))


class _Step(NamedTuple):
    edit: Edit
    on_disk: str | None  # where its new content is, if that is not in the store


def changes_of(
    workspace: Workspace, run: Run, turn: int | None = None, upto: int | None = None
) -> Diff:
    """Of one turn or of all, as of the journal's event `upto`."""
    run.ledger.catch_up()
    spans = spans_of(run.ledger, upto)
    if not spans:
        return Diff((), (why_none(workspace, run),))
    if turn is not None and turn not in {span.turn for span in spans}:
        last = max(span.turn for span in spans)
        raise OversightError(msg("{0} has no turn {1}. Its last is {2}.", run.id, turn, last))
    steps: dict[tuple[str, str], list[_Step]] = {}
    remarks: list[str] = []
    lost: list[Turn] = []
    for span in (span for span in spans if turn in (None, span.turn)):
        edits: list[Edit] = []
        try:
            if span.end or span.problem:
                edits, remark = edits_of(workspace, run, span), (span.end or {}).get("remark", "")
            elif upto is None:
                edits, remark = _so_far(workspace, run, span)
            else:
                remark = msg("It had not ended yet.")
        except OversightError as error:
            remark = str(error)
            lost.append(_as_turn(span))
        remarks += _of_turn(span, remark)
        folder = snapshots.folder_of(workspace, span.folder)
        for edit in edits:
            step = _Step(edit, None if span.end else f"{folder}/{edit.path}")
            _add(steps.setdefault((edit.path, folder), []), step)
    undone = [n for n in undoing_of(run.ledger.state)["turns"] if turn in (None, n)]
    if undone and upto is None:
        remarks.append(msg("Undone since, and still shown here: {0}.", turns_named(undone)))
    if not usable_settings(workspace.root)[0].snapshot_sessions:
        remarks.append(why_none(workspace, run))
    files = _files(workspace, [steps[key] for key in sorted(steps)])
    gone, known = msg("its contents are no longer kept"), {file.path for file in files}
    files += (f._replace(remark=gone) for f in listing(lost).files if f.path not in known)
    return Diff(tuple(sorted(files, key=lambda file: file.path)), tuple(dict.fromkeys(remarks)))


def why_none(workspace: Workspace, run: Run) -> str:
    state = run.ledger.state
    if not state["sessions"] or is_imported(state):
        return NOT_A_SESSION
    if not usable_settings(workspace.root)[0].snapshot_sessions:
        return msg("Snapshots of turns are switched off by `[snapshots] sessions` in config.toml.")
    return msg("No turn has a snapshot yet.")


def _add(steps: list[_Step], step: _Step) -> None:
    """A step that begins where the last one ended is merged with it. Folders are not shown."""
    before, after = (None if is_folder(e) else e for e in (step.edit.before, step.edit.after))
    edit = step.edit._replace(before=before, after=after)
    if steps and steps[-1].edit.after == before:
        last = steps.pop().edit
        edit = edit._replace(before=last.before, doubt=edit.doubt or last.doubt)
    if edit.before != after or not edit.is_kept:
        steps.append(step._replace(edit=edit))


def _files(workspace: Workspace, paths: list[list[_Step]]) -> list[FileChange]:
    paths, moved = _without_renames([steps for steps in paths if steps])
    kept = [step for steps in paths for step in steps if step.edit.is_kept][:MOST_COMPARED]
    compared = dict(zip(kept, file_changes(_contents(workspace, kept)), strict=True))
    files, room = [], MOST_PATCHED
    for steps in paths:
        files.append(_sum(steps, [compared.get(step) for step in steps]))
        if (room := room - len(files[-1].patch)) < 0:
            files[-1] = files[-1]._replace(patch="", remark=msg("too many changes to show"))
    return files + moved


def _without_renames(paths: list[list[_Step]]) -> tuple[list[list[_Step]], list[FileChange]]:
    """A file that went, and one that came with the very same content, are one that was moved."""
    lone = [steps[0].edit for steps in paths if len(steps) == 1 and steps[0].edit.is_kept]
    went = {edit.before: edit for edit in lone if not edit.after}
    moved = [
        FileChange(e.path, "renamed", 0, 0, "", DOUBTS.get(e.doubt or old.doubt, ""), old.path)
        for e in lone
        if e.after and not e.before and e.after.blob != _EMPTY and (old := went.pop(e.after, None))
    ]
    named = {path for file in moved for path in (file.path, file.old_path)}
    return [steps for steps in paths if steps[0].edit.path not in named], moved


def _contents(
    workspace: Workspace, steps: list[_Step]
) -> Iterator[tuple[str, bytes | None, bytes | None]]:
    stored = [e.blob for s, disk in steps for e in (s.before, None if disk else s.after) if e]
    with session_store(workspace).reading(stored) as streams:
        for edit, on_disk in steps:
            before = b"".join(next(streams)) if edit.before else None
            after: list[bytes] = []
            if edit.after and on_disk:
                read_mark(on_disk, after.append)
            elif edit.after:
                after += next(streams)
            yield edit.path, before, b"".join(after) if edit.after else None


def _sum(steps: list[_Step], parts: list[FileChange | None]) -> FileChange:
    first, last = steps[0].edit, steps[-1].edit
    remarks = [DOUBTS.get(step.edit.doubt, "") for step in steps]
    for (edit, _), part in zip(steps, parts, strict=True):
        if not edit.is_kept:
            remarks.append(msg("left out: unreadable, or over {0} MB", LARGEST_KEPT >> 20))
        else:
            remarks += (part.remark if part else msg("too many changes to show"), _kind(edit))
    if len(steps) > 1:
        remarks.append(msg("somebody else changed it between turns"))
    known = [part for part in parts if part and part.added is not None]
    is_counted = len(known) == len(parts)
    return FileChange(
        first.path,
        status_of(first.before, last.after),
        sum(part.added or 0 for part in known) if is_counted else None,
        sum(part.removed or 0 for part in known) if is_counted else None,
        "\n".join(part.patch for part in known if part.patch),
        join("; ", dict.fromkeys(filter(None, remarks))),
    )


def _kind(edit: Edit) -> str:
    """What no patch shows."""
    before, after = edit.before, edit.after
    if any(entry and entry.kind == "link" for entry in (before, after)):
        return msg("symbolic link")
    if before and after and before.mode != after.mode:
        return msg("mode {0} to {1}", f"{before.mode:o}", f"{after.mode:o}")
    return ""
