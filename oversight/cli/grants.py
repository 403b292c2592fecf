"""`grant add`, `grant list` and `grant revoke`."""

from argparse import Namespace

from oversight.cli.context import desk_at, root_of, run_of_request
from oversight.cli.decide import report_decision, show_request
from oversight.cli.output import report, say, table
from oversight.cli.passphrase import unlocked_key
from oversight.cli.run_json import grant_json
from oversight.engine.decisions.signing import Boss, seen_now
from oversight.engine.workspace import Workspace
from oversight.i18n.formats import show_span
from oversight.store.signing.keys import key_if_ready


def add(args: Namespace) -> int:
    workspace = Workspace(root_of(args))
    run = run_of_request(workspace, args.request)
    shown, seen = show_request(args, run)
    if shown.grantable and not args.json:
        lasting = "until it ends" if args.seconds is None else f"for {show_span(args.seconds)}"
        say(f"This grant lets every agent of {run.id} do this {lasting}: {shown.grantable}")
    boss = Boss(workspace, unlocked_key())
    receipt = boss.grant(run, shown.id, shown.grantable, args.seconds, seen, args.note)
    return report_decision(args, run, "grant", receipt)


def revoke(args: Namespace) -> int:
    workspace = Workspace(root_of(args))
    run = run_of_request(workspace, args.grant)
    receipt = Boss(workspace, key_if_ready()).revoke(run, args.grant, seen_now(run), args.note)
    return report_decision(args, run, "revoke", receipt)


def list_grants(args: Namespace) -> int:
    view = desk_at(root_of(args), read_only=True).view()
    grants = [grant for run in view.runs for grant in run.grants]
    rows = [
        [g.id, show_span(g.until - view.now) if g.until else "the run", str(g.uses), g.covers]
        for g in grants
    ]
    lines = table(["GRANT", "LASTS", "USES", "COVERS"], rows) if rows else ["No grants."]
    return report(args, {"grants": list(map(grant_json, grants))}, *lines)
