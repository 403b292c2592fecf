"""`check`: verifies journals, decision files and exports from the first line."""

import os
from collections.abc import Iterator

from oversight.api.boss_commands.records.lookup import on_this_machine
from oversight.core.commands import DONE, ERROR, Result
from oversight.core.errors import OversightError
from oversight.core.lifecycle import is_run_id
from oversight.core.state import ALL
from oversight.engine.context import Context
from oversight.engine.run import Run
from oversight.engine.workspace import Workspace
from oversight.i18n.message import msg
from oversight.store.folders import WORKSPACE_FOLDER
from oversight.store.journals.export_file import is_export
from oversight.views.records.check import Checked, check_run
from oversight.views.records.check_all import check_all

_MOST_SHOWN = 20


def check(context: Context, run: str | None) -> Result:
    extra: dict[str, object] = {}
    about_export: list[str] = []
    if not run:
        results = check_all(context.workspace)
    elif named := _run_named(context, on_this_machine(context, run)):
        results = [check_run(named[1], named[0].deps)]
    else:
        from oversight.views.records.check_export import check_export

        result, extra["export"], about_export = check_export(context.path(run))
        results = [result]
    results = [result for result in results if result.events or result.problems or result.notes]
    is_sound = not any(result.problems for result in results)
    as_json = {"ok": is_sound, "journals": [result._asdict() for result in results], **extra}
    lines = [*(line for result in results for line in _lines(result)), *about_export]
    lines = lines or [msg("There is no journal in {0}.", context.workspace.root)]
    return Result(as_json, lines, status=DONE if is_sound else ERROR)


def _run_named(context: Context, run: str) -> tuple[Workspace, Run] | None:
    """None for an export. A journal or a decision file is checked with the rest of its run."""
    path = context.path(run)
    if is_run_id(run):
        try:
            return context.workspace, context.run(run)
        except OversightError:
            if not os.path.isfile(path):
                raise
    root, found, inside = os.path.realpath(path).rpartition(f"/{WORKSPACE_FOLDER}/")
    if not found or not os.path.isfile(path) or is_export(path):
        return None
    parent, name, *_ = *inside.split("/"), ""
    workspace = Workspace(root)
    return workspace, workspace.run(name) if parent in ("runs", "archive") else workspace.open(ALL)


def _lines(result: Checked) -> Iterator[str]:
    name = msg("the workspace") if result.id == ALL else result.id
    unsigned = msg(", {0} unsigned halt(s)", result.unsigned) if result.unsigned else ""
    counts = msg("{0} event(s), {1} signed decision(s){2}", result.events, result.signed, unsigned)
    if result.problems:
        yield msg("FAILED  {0}: {1}", name, result.journal)
    else:
        yield msg("ok      {0}: {1}", name, counts)
    yield from (" " * 8 + finding for finding in (*result.problems[:_MOST_SHOWN], *result.notes))
    if len(result.problems) > _MOST_SHOWN:
        yield msg("        …and {0} more, which --json lists.", len(result.problems) - _MOST_SHOWN)
