"""`connect` and `disconnect`: put our hooks into a runtime's settings, and take them out."""

import os

from oversight.api.boss_commands.setup.init import NoPassphrase, first_key
from oversight.api.workspaces import root_of
from oversight.core.commands import DONE, ERROR, Result
from oversight.core.errors import OversightError
from oversight.engine.context import Context
from oversight.engine.workspace import Workspace
from oversight.i18n.message import msg
from oversight.runtimes.connecting.connector import Connector, every_connector, together
from oversight.runtimes.connecting.plans import Edit, Plan, Scope, install_warnings
from oversight.store.user_state.connections import user_files


def connect(
    context: Context, runtime: str, user: bool, no_passphrase: bool, key: str | None, protect: bool
) -> Result:
    connector = _connector(context, runtime, user)
    root, title = connector.scope.root, connector.descriptor.title
    if root and not Workspace(root).own.is_present():
        raise OversightError(
            msg(
                "{0} is not a workspace yet. In your project's folder, run `oversight init` and "
                "then `oversight connect {1}`. Or add --user, to guard every project.",
                root,
                runtime,
            )
        )
    about_the_key, warnings = [], install_warnings()
    try:
        about_the_key = first_key(context.console, key, no_passphrase) if user or key else []
    except NoPassphrase:  # holding needs no key, so the guard need not wait for one
        warnings.append(
            msg(
                "No passphrase was given, so you have no key and cannot approve anything yet. Run "
                "this again with one, or with --no-passphrase."
            )
        )
    done = connector.connect(protect)
    if root:
        where = msg("to {0}", root, context="connected")
        step = msg("Keep `oversight` or `oversight watch` open, so that held calls wait.")
    else:
        where = msg("for all your projects", context="connected")
        step = msg("Keep `oversight open --everywhere` open, so that held calls wait.")
    if done.edits:
        headline = msg("{0} is connected {1}, and the hook passed its test.", title, where)
    else:
        headline = msg("{0} was connected already {1}, and the hook passed its test.", title, where)
    done = together([done, Plan((), [step], warnings)])
    undo = f"oversight disconnect {runtime}{'' if root else ' --user'}"
    by_hand = [msg("{0}: {1}", _shown(edit, root), edit.undo) for edit in done.edits if edit.undo]
    lines = _lines(done, root, _section(msg("To undo, run `{0}`, or by hand:", undo), by_hand))
    return Result(_as_json(connector, done), [*about_the_key, headline, *lines])


def disconnect(context: Context, runtime: str | None, all: bool, user: bool) -> Result:
    if all or not runtime:
        return _disconnect_all(context, user)
    connector = _connector(context, runtime, user)
    root, title = connector.scope.root, connector.descriptor.title
    was_connected = connector.is_connected()
    done = connector.disconnect()
    if done.edits or was_connected:
        headline = msg("{0} is disconnected from {1}.", title, connector.scope.path)
    else:
        headline = msg("{0} was not connected to {1}.", title, connector.scope.path)
    others = [
        msg("{0} is still connected for all your projects, through {1}.", title, file)
        for file in user_files(runtime)
    ]
    done = together([done, Plan(warnings=others)])
    return Result(_as_json(connector, done), [headline, *_lines(done, root)])


def _disconnect_all(context: Context, user: bool) -> Result:
    if user:
        raise OversightError(msg("--all covers projects too. With --user, name a runtime."))
    here = root_of(context.folder, as_sessions_do=False)
    plans = [connector.remove_every_hook() for connector in every_connector(here)]
    unknown = msg(
        "A project that was copied or moved, and never opened since, keeps its hooks. Run this "
        "there too."
    )
    done = together([*plans, Plan(steps=[unknown])])
    if done.warnings:
        headline = msg("Some settings could not be changed. Mend them, and run this again.")
    else:
        headline = msg("Our hooks are out of your settings and of every known workspace.")
    status = ERROR if done.warnings else DONE
    return Result(_as_json(None, done), [headline, *_lines(done, None)], status=status)


def _connector(context: Context, runtime: str, user: bool) -> Connector:
    if user:
        return Connector.for_user(runtime)
    return Connector(runtime, Scope(root_of(context.folder, as_sessions_do=False)))


def _lines(done: Plan, root: str | None, undoing: list[str] | None = None) -> list[str]:
    return [
        *_section(msg("Changed:"), [msg("{0}: {1}", _shown(e, root), e.what) for e in done.edits]),
        *(undoing or ()),
        *_section(msg("Take care:"), [*done.warnings]),
        *_section(msg("Left for you:"), [*done.steps]),
    ]


def _shown(edit: Edit, root: str | None) -> str:
    return edit.path.removeprefix(root + os.sep) if root else edit.path


def _section(heading: str, items: list[str]) -> list[str]:
    return ["", heading, *("  " + item for item in items)] if items else []


def _as_json(connector: Connector | None, done: Plan) -> object:
    return {
        "runtime": connector and connector.runtime,
        "root": connector and connector.scope.root,
        "connected": bool(connector and connector.is_connected()),
        "changes": [{"path": e.path, "what": e.what, "undo": e.undo or None} for e in done.edits],
        "steps": done.steps,
        "warnings": done.warnings,
    }
