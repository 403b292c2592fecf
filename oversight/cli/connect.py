"""`connect` and `disconnect`: put our hooks into a runtime's settings, and take them out."""

import os
from argparse import Namespace

from oversight.cli.context import root_of
from oversight.cli.first_key import NoPassphrase, first_key
from oversight.cli.output import ERROR, report
from oversight.core.errors import OversightError
from oversight.engine.workspace import Workspace
from oversight.i18n.language import tr
from oversight.runtimes.connecting.connector import Connector, every_connector, together
from oversight.runtimes.connecting.plans import Edit, Plan, Scope, install_warnings
from oversight.store.user_state.connections import user_files


def connect(args: Namespace) -> int:
    connector = _connector(args)
    root, title = connector.scope.root, connector.descriptor.title
    if root and not Workspace(root).own.is_present():
        raise OversightError(
            f"{root} is not a workspace yet. In your project's folder, run `oversight init` and "
            f"then `oversight connect {args.runtime}`. Or add --user, to guard every project."
        )
    about_the_key, warnings = [], install_warnings()
    try:
        about_the_key = first_key(args) if args.user or args.key else []
    except NoPassphrase:  # holding needs no key, so the guard need not wait for one
        warnings.append(
            "No passphrase was given, so you have no key and cannot approve anything yet. Run this "
            "again with one, or with --no-passphrase."
        )
    done = connector.connect(args.protect)
    outcome = "is connected" if done.edits else "was connected already"
    if root:
        headline = f"{title} {outcome} to {root}, and the hook passed its test."
        step = "Keep `oversight` or `oversight watch` open, so that held calls wait."
    else:
        headline = f"{title} {outcome} for all your projects, and the hook passed its test."
        step = "Keep `oversight open --everywhere` open, so that held calls wait."
    done = together([done, Plan((), [step], warnings)])
    undo = f"oversight disconnect {args.runtime}{'' if root else ' --user'}"
    by_hand = [f"{_shown(edit, root)}: {edit.undo}" for edit in done.edits if edit.undo]
    lines = _lines(done, root, _section(f"To undo, run `{undo}`, or by hand:", by_hand))
    return report(args, _as_json(connector, done), *about_the_key, headline, *lines)


def disconnect(args: Namespace) -> int:
    if args.all:
        return _disconnect_all(args)
    connector = _connector(args)
    root, title = connector.scope.root, connector.descriptor.title
    was_connected = connector.is_connected()
    done = connector.disconnect()
    outcome = "is disconnected from" if done.edits or was_connected else "was not connected to"
    others = [
        f"{title} is still connected for all your projects, through {file}."
        for file in user_files(args.runtime)
    ]
    done = together([done, Plan(warnings=others)])
    headline = f"{title} {outcome} {connector.scope.path}."
    return report(args, _as_json(connector, done), headline, *_lines(done, root))


def _disconnect_all(args: Namespace) -> int:
    if args.user:
        raise OversightError("--all covers projects too. With --user, name a runtime.")
    here = root_of(args, as_sessions_do=False)
    plans = [connector.remove_every_hook() for connector in every_connector(here)]
    unknown = (
        "A project that was copied or moved, and never opened since, keeps its hooks. Run this "
        "there too."
    )
    done = together([*plans, Plan(steps=[unknown])])
    if done.warnings:
        headline = "Some settings could not be changed. Mend them, and run this again."
    else:
        headline = "Our hooks are out of your settings and of every known workspace."
    status = report(args, _as_json(None, done), headline, *_lines(done, None))
    return ERROR if done.warnings else status


def _connector(args: Namespace) -> Connector:
    if args.user:
        return Connector.for_user(args.runtime)
    return Connector(args.runtime, Scope(root_of(args, as_sessions_do=False)))


def _lines(done: Plan, root: str | None, undoing: list[str] | None = None) -> list[str]:
    return [
        *_section("Changed:", [f"{_shown(e, root)}: {tr(e.what, 'list')}" for e in done.edits]),
        *(undoing or ()),
        *_section("Take care:", [*done.warnings]),
        *_section("Left for you:", [*done.steps]),
    ]


def _shown(edit: Edit, root: str | None) -> str:
    return edit.path.removeprefix(root + os.sep) if root else edit.path


def _section(heading: str, items: list[str]) -> list[str]:
    return ["", heading, *(f"  {item}" for item in items)] if items else []


def _as_json(connector: Connector | None, done: Plan) -> object:
    return {
        "runtime": connector and connector.runtime,
        "root": connector and connector.scope.root,
        "connected": bool(connector and connector.is_connected()),
        "changes": [{"path": e.path, "what": e.what, "undo": e.undo or None} for e in done.edits],
        "steps": done.steps,
        "warnings": done.warnings,
    }
