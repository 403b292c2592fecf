"""`report`: the account of a run, in Markdown."""

from argparse import Namespace

from oversight.cli.output import report
from oversight.cli.recorded import recorded
from oversight.cli.run_json import run_json
from oversight.workspace.report import report_of


def print_report(args: Namespace) -> int:
    with recorded(args, args.run) as found:
        account = report_of(found)
    lines = account.markdown()
    as_json = {
        "run": run_json(account.view),
        "waited_seconds": account.waited,
        "sections": account.sheets,
        "markdown": "\n".join([*lines, ""]),
    }
    return report(args, as_json, *lines)
