"""`diff`: what a session changed."""

from oversight.api.boss_commands.records.lookup import found_at, looked_up
from oversight.core.changes import diff_lines
from oversight.core.commands import Result
from oversight.core.errors import OversightError
from oversight.engine.context import Context
from oversight.i18n.message import msg
from oversight.views.changes import NOT_A_SESSION, changes_of


def diff(context: Context, run: str, turn: int | None) -> Result:
    with looked_up(context, run) as at:
        found = found_at(at)
        if not found.run:
            raise OversightError(NOT_A_SESSION)
        if at.linked:
            changes = at.linked.changes(found.view(), turn)
        else:
            changes = changes_of(found.workspace, found.run, turn)
    files = [
        {"path": file.path, "status": file.status, "added": file.added, "removed": file.removed}
        | {key: text for key in ("old_path", "remark") if (text := getattr(file, key))}
        for file in changes.files
    ]
    lines = diff_lines(changes) or [msg("No file was changed.")]
    return Result({"files": files, "remarks": changes.remarks}, lines)
