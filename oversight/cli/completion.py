"""Answers a shell that asks how a command line may go on."""

import argparse

import argcomplete

from oversight.api.commands.completion import FINDERS, candidates


def complete(parser: argparse.ArgumentParser) -> None:
    """Exits once it has answered."""
    _add_completers(parser)
    argcomplete.autocomplete(parser, always_complete_options=False)


def _add_completers(parser: argparse.ArgumentParser) -> None:
    for action in parser._actions:
        if action.dest in FINDERS:
            action.completer = _completer  # type: ignore[attr-defined]
        for command in action.choices.values() if isinstance(action.choices, dict) else ():
            _add_completers(command)


def _completer(action: argparse.Action, parsed_args: argparse.Namespace, **_: object) -> list[str]:
    return candidates(action.dest, parsed_args.folder, getattr(parsed_args, "run", None))
