"""An agent's questions: ask and wait."""

import os
from argparse import Namespace

from oversight.cli.context import Caller, our_run, root_of, run_of_request
from oversight.cli.output import DONE, REFUSED, STILL_WAITING, quoted, report, say, warn
from oversight.core.requests import find_request, request_id
from oversight.engine.answers import wait_for_answer
from oversight.engine.briefing import wait_command
from oversight.engine.run import Run
from oversight.engine.workspace import Workspace


def ask(args: Namespace) -> int:
    workspace = Workspace(root_of(args))
    run = our_run(workspace, args.run)
    folder = "." if args.folder else os.path.relpath(os.getcwd(), workspace.root)
    data = {"reason": args.reason, "text": args.text, "folder": folder}
    event = Caller(args, workspace).submit(run, "ask", data)
    asked = request_id(run.id, event)
    if not args.json:
        say(asked)
    if args.wait is not None:
        return _await(args, run, asked, event["data"]["actor"])
    command = wait_command(find_request(run.ledger.state, asked))
    warn(f"Asked the boss. Do not go ahead until this exits with 0: {command}")
    return report(args, {"id": asked, "run": run.id, "status": "waiting", "note": None})


def wait(args: Namespace) -> int:
    workspace = Workspace(root_of(args))
    run = run_of_request(workspace, args.request)
    request = find_request(run.read(), args.request)
    actor = Caller(args, workspace).acting(run, default=request["role"] or "agent")["actor"]
    return _await(args, run, args.request, actor)


def _await(args: Namespace, run: Run, asked: str, actor: str) -> int:
    answer = wait_for_answer(run, asked, actor, args.wait)
    if answer.status == "waiting":
        command = wait_command(find_request(run.read(), asked))
        lines = [f"Still waiting, which is not a yes. Wait again with: {command}"]
        warn(*filter(None, [answer.trouble]))
    else:
        lines = ["Approved: go ahead." if answer.status == "approved" else "Denied: do not do it."]
    if answer.choice:
        lines = ["The boss picked:", *quoted(answer.choice)]
    if answer.note:
        lines += ["The boss's note:", *quoted(answer.note)]
    as_json = {"id": asked, "run": run.id, "status": answer.status, "note": answer.note or None}
    report(args, as_json | ({"choice": answer.choice} if answer.choice else {}), *lines)
    return {"approved": DONE, "denied": REFUSED, "waiting": STILL_WAITING}[answer.status]
