"""`status`: every run at a glance, or one in full."""

from collections.abc import Iterator

from oversight.api.workspaces import desk_at
from oversight.core.commands import Result
from oversight.core.errors import OversightError
from oversight.core.short_ids import whole_id
from oversight.core.tables import suggest
from oversight.engine.context import Context
from oversight.engine.workspace import Workspace
from oversight.i18n.formats import show_budget
from oversight.i18n.lines import table
from oversight.i18n.message import join, msg, term
from oversight.store.config.settings import load_settings
from oversight.views.addresses import split_id
from oversight.views.lookup import find_run
from oversight.views.model import BudgetView, DeskView, Gauge, RunView
from oversight.views.run_json import alarms_json, run_json
from oversight.views.run_text import (
    alarm_text,
    amount_text,
    full_lines,
    needs_lines,
    state_text,
    turn_lines,
)

_MARKS = {"self-reported": "*", "inferred": "~"}


def status(context: Context, run: str | None, everywhere: bool) -> Result:
    if everywhere or any(split_id(run or "")[:2]):
        from oversight.api.boss_commands.runs.status_everywhere import status_everywhere

        return status_everywhere(context, run)
    view = desk_at(context.workspace.root).view()
    runs = [_archived(view, run) or run_named(view, run)] if run else view.runs
    if context.json:
        alarms = alarms_json(view.alarms)
        budgets = [*map(budget_json, view.spend.budgets if view.spend else ())]
        as_json = {"runs": [*map(run_json, runs)], "halted": view.all_halted, "alarms": alarms}
        return Result(as_json | {"budget": budgets} if budgets else as_json)
    context.say(*(full_lines(runs[0]) if run else _overview(view)))
    context.say(*map(alarm_text, view.alarms))
    load_settings(view.root)  # text has no key for a script to look at, so a mistake is an error
    return Result()


def budget_json(budget: BudgetView) -> dict[str, object]:
    return {key: getattr(budget, key) for key in ("name", "scope", "used", "limit", "level")}


def _archived(view: DeskView, name: str) -> RunView | None:
    archived = Workspace(view.root).archived_ids()
    return (
        find_run(view.root, name, ()).view() if name.lower() in map(str.lower, archived) else None
    )


def run_named(view: DeskView, name: str) -> RunView:
    """By key (SOURCE:ID) or by id, ours before another tool's, exactly before in any case."""
    name = whole_id(name, (run.id for run in view.runs))
    matches = [run for run in view.runs if name.lower() in (run.key.lower(), run.id.lower())]
    if not matches:
        ids = [run.id for run in view.runs]
        raise OversightError(
            msg("There is no run {0} in {1}. {2}", repr(name), view.root, suggest(name, ids))
        )
    return min(matches, key=lambda run: (run.key != name, run.id != name))


def _overview(view: DeskView) -> Iterator[str]:
    if view.all_halted:
        yield msg("All runs are halted. Lift that with: oversight reopen --all")
    if not view.runs:
        if view.is_connected:
            yield msg(
                "No runs in {0}. A connected runtime's sessions appear by themselves.", view.root
            )
            return
        first = "oversight start PIPELINE --id RUN" if view.initialised else "oversight init"
        yield msg("No runs in {0}. Begin with `{1}`, or try `oversight demo`.", view.root, first)
        return
    yield from runs_lines(view)


def runs_lines(view: DeskView) -> Iterator[str]:
    headings = ["RUN", "STATE", "STAGE", "TOKENS", "TIME", "COST", "TITLE"]
    yield from table(headings, [*map(_row, view.runs)])
    working = (run for run in view.runs if run.pipeline != "budget")
    if bases := {_basis(gauge) for run in working for gauge in run.gauges[:2]} & {*_MARKS}:
        yield join("  ", (f"{_MARKS[basis]} " + term(basis) for basis in sorted(bases)))
    for budget in view.spend.budgets if view.spend else ():
        used, limit = (show_budget(budget.unit, n) for n in (budget.used, budget.limit))
        own = budget.workspace or msg("this project")
        whose = msg("all projects") if budget.scope == "user" else own
        used = "≥" * budget.is_floor + used
        yield msg("Budget of {0}: {1} of {2} ({3})", whose, used, limit, budget.name)
    needs = [line for run in view.runs for line in needs_lines(run)]
    if needs := needs + [line for run in view.unread for line in turn_lines(run, in_full=False)]:
        yield from ("", *needs)


def _row(run: RunView) -> list[str]:
    stage = term(run.stage or "-", "stage", run.pipeline)
    cost = next((amount_text(g) for g in run.gauges if g.name == "usd"), msg("unknown"))
    if run.pipeline == "budget":  # it has one figure, and spends nothing itself
        limited = {g.name: amount_text(g) for g in run.gauges if g.limit is not None}
        figures = (limited.get(name, "-") for name in ("tokens", "seconds", "usd"))
        return [run.id, state_text(run), stage, *figures, run.title]
    return [run.id, state_text(run), stage, *map(_figure, run.gauges[:2]), cost, run.title]


def _basis(gauge: Gauge) -> str:
    return "" if gauge.used is None else gauge.basis


def _figure(gauge: Gauge) -> str:
    return amount_text(gauge, _MARKS.get(_basis(gauge), ""))
