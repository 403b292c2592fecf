"""Calls a command's handler, and turns a refusal or an error into a result."""

import os
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any

from oversight.api.commands import COMMANDS
from oversight.api.workspaces import foreign_runs, root_of
from oversight.core.commands import ERROR, REFUSED, Command, Console
from oversight.core.commands import Result as Result
from oversight.core.errors import OversightError, Refusal
from oversight.engine.context import Context as Context
from oversight.i18n.message import msg, term
from oversight.i18n.translation import tr

_FOR_CONTEXT = ("folder", "json", "read_only", "role", "actor")


def context_for(console: Console, values: Mapping[str, Any], argv: Sequence[str] = ()) -> Context:
    common = {key: values[key] for key in _FOR_CONTEXT if key in values}
    return Context(console, root_of, foreign_runs, argv=argv, **common)


def call(name: str, context: Context, values: Mapping[str, Any]) -> Result:
    """`values` has each argument of the command, by its keyword."""
    try:
        return _call(COMMANDS[name], context, values)
    except Refusal as raised:
        refusal = _advised(raised, context)
        as_json = {"refused": refusal.rule, "why": refusal.why, "next": refusal.next_step}
        complaint = msg("Refused ({0}): {1}", refusal.rule, refusal)
        return Result(as_json, warnings=[complaint], status=REFUSED)
    except (OversightError, OSError) as error:
        message = _explained(error) if isinstance(error, OSError) else str(error)
        return Result({"error": message}, warnings=[msg("oversight: {0}", message)], status=ERROR)


def _advised(refusal: Refusal, context: Context) -> Refusal:
    """For one that a handler raised itself, without asking the rules."""
    if not context.acted:
        return refusal
    from oversight.core.due import advised
    from oversight.engine.features import mechanisms_in

    run, actor = context.acted
    state = run.ledger.state
    role = state["actors"][actor]["role"] if actor in state["actors"] else None
    return advised(refusal, state, mechanisms_in(state), role)


def _call(command: Command, context: Context, values: Mapping[str, Any]) -> Result:
    keywords = (argument.keyword for argument in command.all_arguments())
    arguments = {key: values[key] for key in keywords if key not in _FOR_CONTEXT}
    path, _, name = command.handler.partition(":")
    name, _, method = name.partition(".")
    handler = getattr(import_module(f"oversight.{path}"), name)
    if method:
        result: Result = getattr(handler(context), method)(**arguments)
    else:
        result = handler(context, **arguments)
    if context.acted and command.who != "boss" and isinstance(result.json, dict):
        from oversight.engine.messages import messages_for_a_command

        if told := messages_for_a_command(*context.acted):
            lines = [*result.lines, *(line for text in told for line in tr(text).splitlines())]
            return result._replace(json=result.json | {"messages": told}, lines=lines)
    return result


def _explained(error: OSError) -> str:
    """An error of the system's that no command has put in its own words."""
    cause = term(error.strerror or error, "system")
    if error.filename is not None:
        return msg("Cannot use {0}: {1}", error.filename, cause)
    try:
        os.getcwd()
    except OSError:
        return msg("Cannot find the current folder: {0}", cause)
    return msg("The system refused a step of this command: {0}", cause)
