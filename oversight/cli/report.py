"""`report`: the account of a run, in Markdown."""

from argparse import Namespace

from oversight.cli.output import Final, report
from oversight.cli.recorded import recorded
from oversight.cli.run_json import run_json
from oversight.store.masking import mask_all
from oversight.views.records.report import report_of
from oversight.views.translating import translated_sheet


def print_report(args: Namespace) -> int:
    with recorded(args, args.run) as found:
        account = report_of(found)
    as_json = {
        "run": run_json(account.view),
        "damage": account.damage,
        "waited_seconds": account.waited,
        "sections": account.sheets,
    }
    as_json = mask_all(as_json) | {"markdown": "\n".join([*account.markdown(), ""])}
    sheets = [translated_sheet(sheet, account.view.pipeline) for sheet in account.sheets]
    return report(args, as_json, *map(Final, account._replace(sheets=sheets).markdown()))
