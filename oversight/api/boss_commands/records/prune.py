"""`prune`: shows which old runs would be archived, and with --yes archives them."""

from oversight.core.commands import DONE, ERROR, Result
from oversight.engine.context import Context
from oversight.i18n.formats import iso_time, show_amount, show_span
from oversight.i18n.lines import table
from oversight.i18n.message import as_clause, msg, term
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
        [r.id, term(r.outcome), iso_time(r.last_at)[:10], f"{show_amount(r.bytes)}B", r.title]
        for r in runs
    ]
    lines = table(["RUN", "OUTCOME", msg("LAST EVENT"), "SIZE", "TITLE"], rows) if rows else []
    lines += (msg("Kept {0}: {1}.", run.id, as_clause(run.why)) for run in kept)
    what = msg("{0} run(s) to {1}", f"{len(runs):,}", workspace.run_folders.archive)
    if not runs:
        age = show_span(older_than)
        end = msg("There is nothing to archive that has been finished for {0}.", age)
    elif yes:
        end = msg("Moved {0}, compressed. Replay, report and check still reach them.", what)
    else:
        end = msg("Nothing has changed. With --yes, this moves {0}, and deletes nothing.", what)
    return Result(as_json, [*lines, end], status=ERROR if has_failed else DONE)
