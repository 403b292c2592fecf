"""Adds what linked machines say they have spent to this one's report."""

from collections.abc import Mapping
from datetime import date, timedelta

from oversight.engine.spending import total
from oversight.views.records.spend import DEAREST, SpendReport, SpendRow, dearest_first


def with_machines(home: SpendReport, told: Mapping[str, SpendReport | None]) -> SpendReport:
    """Each of their paths becomes MACHINE:PATH. None stands for one that did not answer."""
    every = [home, *(_named(name, report) for name, report in told.items() if report)]
    rows = {}
    for by in home.rows:
        groups: dict[str, list[SpendRow]] = {}
        for row in (row for report in every for row in _rows(report, by)):
            groups.setdefault(row.key, []).append(row)
        found = [_sum(groups[key]) for key in sorted(groups)]
        rows[by] = found if by in ("day", "week") else sorted(found, key=dearest_first)
    return SpendReport(
        _sum([report.total for report in every]),
        rows,
        tuple(root for report in every for root in report.workspaces),
        tuple(gap for report in every for gap in report.uncounted),
        tuple(gap for report in every for gap in report.unreadable),
        tuple(name for name, report in told.items() if not report),
    )


def _rows(report: SpendReport, by: str) -> list[SpendRow]:
    """A machine tells days, and no weeks."""
    if by != "week" or by in report.rows:
        return report.rows.get(by, [])
    days = ((date.fromisoformat(row.key), row) for row in report.rows["day"])
    return [row._replace(key=str(day - timedelta(day.weekday()))) for day, row in days]


def _sum(rows: list[SpendRow]) -> SpendRow:
    unpriced = sorted({model for row in rows for model in row.unpriced})
    runs = sorted((run for row in rows for run in row.dearest), key=dearest_first)
    amounts = total([row.amounts for row in rows])
    return SpendRow(rows[0].key, amounts, (*unpriced,), (*runs[:DEAREST],))


def _named(machine: str, report: SpendReport) -> SpendReport:
    def there(path: str) -> str:
        return f"{machine}:{path}"

    def named(row: SpendRow, by: str = "") -> SpendRow:
        runs = (r._replace(root=there(r.root), project=there(r.project)) for r in row.dearest)
        return row._replace(key=there(row.key) if by == "project" else row.key, dearest=(*runs,))

    return SpendReport(
        named(report.total),
        {by: [named(row, by) for row in rows] for by, rows in report.rows.items()},
        tuple(map(there, report.workspaces)),
        tuple(gap._replace(root=there(gap.root)) for gap in report.uncounted),
        tuple(gap._replace(root=there(gap.root)) for gap in report.unreadable),
    )
