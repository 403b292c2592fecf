"""`report`: the account of a run, in Markdown."""

from oversight.api.boss_commands.records.lookup import run_or_export
from oversight.core.commands import Result
from oversight.engine.context import Context
from oversight.i18n.translation import translated
from oversight.store.masking import mask, mask_all
from oversight.views.records.report import report_of
from oversight.views.run_json import run_json


def report(context: Context, run: str) -> Result:
    with run_or_export(context, run) as found:
        account = report_of(found)
    as_json = {
        "run": run_json(account.view),
        "damage": account.damage,
        "waited_seconds": account.waited,
        "sections": account.sheets,
    }
    as_json = mask_all(as_json) | {"markdown": "\n".join([*account.markdown(), ""])}
    sheets = [translated(sheet, mask) for sheet in account.sheets]
    view = account.view._replace(title=translated(account.view.title, mask))
    return Result(as_json, account._replace(view=view, sheets=sheets).markdown())
