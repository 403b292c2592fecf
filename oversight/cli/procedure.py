"""The commands that a pipeline's mechanisms add: packet, submit and case."""

from argparse import Namespace
from contextlib import suppress

from oversight.cli.act import pinned, report_act, submit_action
from oversight.cli.context import Caller, our_run, root_of
from oversight.core.errors import Refusal
from oversight.core.pipeline import find_role
from oversight.engine.workspace import Workspace
from oversight.i18n.text import name_key


def send_packet(args: Namespace) -> int:
    workspace = Workspace(root_of(args))
    run = our_run(workspace, args.run)
    to = args.to
    with suppress(Refusal):
        to = find_role(run.ledger.state["pipeline"], to)
    parts = {key: getattr(args, key) for key in ("goal", "input", "output", "stop_loss", "budget")}
    Caller(args, workspace).submit(run, "packet", {"to": to, "owner": args.owner or to, **parts})
    return report_act(args, run, f"Sent the packet to {to}.")


def acknowledge(args: Namespace) -> int:
    return report_act(args, submit_action(args, "ack", {}), "Acknowledged.")


def submit(args: Namespace) -> int:
    workspace = Workspace(root_of(args))
    run = our_run(workspace, args.run)
    records = run.ledger.state["pipeline"]["mechanisms"].get("records", {}).get("records", ())
    name = next((name for name in records if name_key(name) == name_key(args.record)), args.record)
    data = {"record": name, "evidence": pinned(args, workspace), "note": args.note}
    Caller(args, workspace).submit(run, "submit", data)
    return report_act(args, run, f"Submitted the {name}.")


def case(args: Namespace) -> int:
    workspace = Workspace(root_of(args))
    run = our_run(workspace, args.run)
    caller, data = Caller(args, workspace), {"step": args.step, "note": args.note}
    if args.step == "file":
        data |= {"responsible": args.responsible, "remedy": args.remedy, "trigger": args.trigger}
        data["evidence"] = pinned(args, workspace)
    elif args.step == "rule":
        data["ruling"] = args.ruling
    elif args.step == "review":
        from oversight.features.ministries.rollback import Restorer

        Restorer(workspace, run).require_restored(("case", caller.acting(run)))
    caller.submit(run, "case", data)
    return report_act(args, run, "Recorded.")
