"""`import`: past transcripts become finished runs."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from oversight.core.commands import Result
from oversight.core.events import Data
from oversight.core.usage import TOKEN_KINDS
from oversight.engine.context import Context
from oversight.i18n.formats import show_budget
from oversight.i18n.lines import columns
from oversight.i18n.message import join, msg, term
from oversight.runtimes import runtime_named
from oversight.runtimes.importing.importer import Imported, import_folder
from oversight.runtimes.importing.usual_folders import (
    LISTED,
    import_usual,
    usual_folders,
    workspace_for,
)

_RUNS_LISTED = 20
_BAR = 24


def import_transcripts(context: Context, runtime: str | None, transcripts: str | None) -> Result:
    workspace, sources = context.workspace, []
    if runtime and transcripts:
        with _progress_bar(context) as progress:
            (bar := partial(progress, runtime_named(runtime).title))(0, 0)
            runs, unchanged, problems = import_folder(workspace, runtime, transcripts, bar)
    elif folders := usual_folders(runtime):
        workspace = workspace_for(workspace.root)
        with _progress_bar(context) as progress:
            runs, unchanged, problems = import_usual(workspace, runtime, progress)
        sources = [msg("Read {0} into {1}.", join(", ", (f for _, f in folders)), workspace.root)]
    else:
        runs, unchanged, problems = [], 0, []
    total = _sum([entry for run in runs for entry in run.usage])
    as_json = {
        "runs": [
            {
                "id": run.run,
                "title": run.title,
                "new": run.is_new,
                "calls": run.calls,
                "usage": _sum(run.usage),
            }
            for run in runs
        ],
        "unchanged": unchanged,
        "usage": total,
        "problems": [problem._asdict() for problem in problems],
    }
    rows = columns([_row(run) for run in runs[-_RUNS_LISTED:]])
    if len(runs) > _RUNS_LISTED:
        rows.insert(0, msg("… {0} earlier", f"{len(runs) - _RUNS_LISTED:,}"))
    warnings = [msg("oversight: {0}: {1}", problem.file, problem.why) for problem in problems]
    lines = [*rows, *sources, _summary(runs, unchanged, total)]
    if sources and len(runs) > LISTED:
        lines.append(msg("Older ones are archived: History, `usage` and `replay` reach them."))
    return Result(as_json, lines, warnings)


@contextmanager
def _progress_bar(context: Context) -> Iterator[Callable[[str, int, int], None]]:
    """On a terminal only, where it leaves no trace."""
    console, shown = context.console, ""

    def progress(name: str, done: int, total: int) -> None:
        nonlocal shown
        share = done / (total or 1)
        text = f"{'━' * int(share * _BAR):─<{_BAR}} {share:4.0%} {name}"
        if text != shown and console.shows_progress():
            console.write_error(f"\r{text:{len(shown)}}")
            shown = text

    try:
        yield progress
    finally:
        console.write_error(f"\r{'':{len(shown) + 2}}\r" if shown else "")  # and an echoed ^C
        if isinstance(sys.exception(), KeyboardInterrupt):
            context.warn(msg("Stopped. Importing again adds only what is missing."))


def _sum(entries: Sequence[Data]) -> Data | None:
    if not entries:
        return None
    prices = [entry["usd"] for entry in entries]
    tokens = {kind: sum(entry[kind] for entry in entries) for kind in TOKEN_KINDS}
    return {**tokens, "usd": None if None in prices else round(sum(prices), 9)}


def _tokens(usage: Data | None) -> str:
    if usage is None:
        return msg("no usage recorded")
    return msg("{0} tokens", f"{usage['input'] + usage['cache_write'] + usage['output']:,}")


def _cost(usage: Data | None) -> str:
    usd = usage["usd"] if usage else None
    return msg("cost unknown") if usd is None else show_budget("usd", usd)


def _row(run: Imported) -> list[str]:
    usage, status = _sum(run.usage), term("new" if run.is_new else "grown")
    return [run.run, status, _tokens(usage), _cost(usage), run.title]


def _summary(runs: list[Imported], unchanged: int, total: Data | None) -> str:
    def sessions(count: int) -> str:
        return msg("1 session") if count == 1 else msg("{0} sessions", f"{count:,}")

    if not (runs or unchanged):
        return msg("No past session was found. Name a folder: oversight import RUNTIME FOLDER")
    if not runs:
        return msg("Nothing new in {0}.", sessions(unchanged))
    added = _tokens(total)
    if total:
        reads = f"{total['cache_read']:,}"
        added = msg("{0} and {1} cache reads, {2}", added, reads, _cost(total))
    rest = [msg("Nothing new in {0} more.", f"{unchanged:,}")] if unchanged else []
    return join(" ", (msg("Imported {0}: {1}.", sessions(len(runs)), added), *rest))
