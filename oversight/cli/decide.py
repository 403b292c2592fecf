"""The boss's decisions: approve, deny, halt, reopen and close."""

from argparse import Namespace
from contextlib import suppress

from oversight.cli.context import desk_at, our_run, root_of, run_of_request
from oversight.cli.output import Final, quoted, report, say, warn
from oversight.cli.passphrase import unlocked_key
from oversight.core.decisions import require_unanswered
from oversight.core.errors import OversightError
from oversight.core.holds import shown_state
from oversight.core.requests import find_request
from oversight.core.state import ALL
from oversight.engine.briefing import obstacle
from oversight.engine.decisions.signing import Boss, Receipt, Seen, seen_now
from oversight.engine.run import Run
from oversight.engine.workspace import Workspace
from oversight.i18n.language import tr
from oversight.store.signing.keys import key_if_ready
from oversight.views.model import RequestView
from oversight.views.run_view import request_view
from oversight.views.translating import translated_request


def approve(args: Namespace) -> int:
    return _answer(args, "approve")


def deny(args: Namespace) -> int:
    return _answer(args, "deny")


def _answer(args: Namespace, verb: str) -> int:
    workspace = Workspace(root_of(args))
    run = run_of_request(workspace, args.request)
    shown, seen = show_request(args, run)
    boss = Boss(workspace, unlocked_key())
    receipt = boss.answer(run, shown.id, verb, seen, args.note, args.choose)
    if verb == "approve" and (held := obstacle(run.read())) and held.rule != "done":
        receipt = receipt._replace(warnings=(f"Still held: {held.why}",))
    return report_decision(args, run, verb, receipt)


def show_request(args: Namespace, run: Run) -> tuple[RequestView, Seen]:
    state = run.read()
    request = find_request(state, args.request)
    require_unanswered(request)
    shown = request_view(state, request, root=run.root)
    if not args.json:
        card = translated_request(shown, state["pipeline"]["name"])
        say(Final(f"{tr(card.reason)} · {run.id} · {card.who or tr('a limit', 'role')}"))
        say(*quoted(card.summary), *map(Final, filter(None, (card.effect, card.unheard))))
        if card.where:
            say(Final(f"{tr('Folder')} {card.where}"))
    return shown, seen_now(run)._replace(digest=shown.digest)


def halt(args: Namespace) -> int:
    workspace = Workspace(root_of(args))
    boss = Boss(workspace, key_if_ready())
    if not args.all:
        run = our_run(workspace, args.run)
        return report_decision(args, run, "halt", boss.halt(run, seen_now(run), args.note))
    receipt = boss.halt_all(args.note)
    with suppress(OversightError):  # the halt stands, whatever else is broken
        desk = desk_at(workspace.root, read_only=True)
        desk.view()
        receipt = receipt._replace(warnings=receipt.warnings + desk.beyond_reach())
    return report_decision(args, workspace.own, "halt", receipt)


def reopen(args: Namespace) -> int:
    workspace = Workspace(root_of(args))
    if args.all:
        workspace.require_initialised()
    run = workspace.open(ALL) if args.all else our_run(workspace, args.run)
    seen = seen_now(run)
    boss = Boss(workspace, unlocked_key())
    receipt = boss.reopen(run, seen, args.note, args.stage, override=args.override)
    if held := obstacle(run.read()):
        receipt = receipt._replace(warnings=(*receipt.warnings, f"Still held: {held.why}"))
    return report_decision(args, run, "reopen", receipt)


def close(args: Namespace) -> int:
    workspace = Workspace(root_of(args))
    run = our_run(workspace, args.run)
    seen = seen_now(run)
    return report_decision(
        args, run, "close", Boss(workspace, unlocked_key()).close(run, seen, args.note)
    )


def report_decision(args: Namespace, run: Run, verb: str, receipt: Receipt) -> int:
    warn(*receipt.warnings)
    as_json = {
        "run": run.id,
        "verb": verb,
        "signed": receipt.signed,
        "file": receipt.file,
        "state": shown_state(run.read()),
        "warnings": receipt.warnings,
    }
    how = "signed" if receipt.signed else "unsigned, as the key is not unlocked"
    said = Final(tr(f"{receipt.message} ({how}).", "receipt"))
    return report(args, as_json, said, *filter(None, [receipt.file]))
