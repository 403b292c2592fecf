"""`prune`: shows which old runs would be archived, and with --yes archives them."""

from oversight.core.commands import DONE, ERROR, Result
from oversight.engine.context import Context
from oversight.i18n.formats import iso_time, show_amount, show_span
from oversight.i18n.lines import table
from oversight.views.records import pruning


def prune(context: Context, older_than: float, yes: bool) -> Result:
    workspace = context.workspace
    runs, kept, has_failed = pruning.prune(workspace, older_than, for_real=yes)
    as_json = {
        "archived": yes,
        "folder": workspace.run_folders.archive,
        "runs": [
            {
                "id": run.id,
                "title": run.title,
                "outcome": run.outcome,
                "last_event_at": iso_time(run.last_at),
                "bytes": run.bytes,
            }
            for run in runs
        ],
        "kept": [run._asdict() for run in kept],
    }
    rows = [
        [run.id, run.outcome, iso_time(run.last_at)[:10], f"{show_amount(run.bytes)}B", run.title]
        for run in runs
    ]
    lines = table(["RUN", "OUTCOME", "LAST EVENT", "SIZE", "TITLE"], rows) if rows else []
    lines += (f"Kept {run.id}: {run.why.rstrip('.')}." for run in kept)
    what = f"{len(runs):,} run(s) to {workspace.run_folders.archive}"
    if not runs:
        age = show_span(older_than)
        lines.append(f"There is nothing to archive that has been finished for {age}.")
    elif yes:
        lines.append(f"Moved {what}. Nothing was deleted: replay, report and check reach them.")
    else:
        lines.append(f"Nothing has changed. With --yes, this moves {what}, and deletes nothing.")
    return Result(as_json, lines, status=ERROR if has_failed else DONE)
