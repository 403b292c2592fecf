"""What a script can rely on: the command lines that parse, their JSON and their exit statuses."""

import argparse
import contextlib
import io
import json
import shlex

from oversight.api.commands.parser import build_parser
from tests.support import Office


def parses(parser, words):
    with contextlib.redirect_stderr(io.StringIO()), contextlib.suppress(SystemExit):
        return bool(parser.parse_args(words))
    return False


def command_lines():
    """Each command with no more than it needs, and then with each option and choice in turn."""
    top = build_parser()
    return [shlex.join(words) for words in _lines(top, []) if parses(top, words)]


def _lines(parser, command):
    needed, extras = {}, []
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, below in action.choices.items():
                yield from _lines(below, [*command, name])
        elif not isinstance(action, argparse._HelpAction | argparse._VersionAction):
            flags = [[flag] for flag in action.option_strings] or [[]]
            forms = [flag + value for flag in flags for value in _values(action)]
            if action.required and action.nargs not in ("?", "*"):
                needed[action] = forms[0]
            extras += [{action: form} for form in forms]
    seen = []
    for extra in ({}, *extras):
        # Options first, or `exec` would take them for its command's.
        given = sorted((needed | extra).items(), key=lambda pair: not pair[0].option_strings)
        if (words := command + [word for _, form in given for word in form]) not in seen:
            seen.append(words)
            yield words


def _values(action):
    if action.nargs == 0:
        return [[]]
    for value in () if action.choices else ("1", "tokens=1"):
        with contextlib.suppress(argparse.ArgumentTypeError, ValueError):
            (action.type or str)(value)
            return [[value]]
    return [[str(choice)] for choice in action.choices]


def keys_of(value, path=""):
    """Each path into a JSON value, and with its type unless it is null."""
    yield path
    if isinstance(value, dict):
        for key, inner in value.items() if ".data." not in path else ():
            yield from keys_of(inner, f"{path}.{key}")
    elif isinstance(value, list):
        for inner in value:
            yield from keys_of(inner, f"{path}[]")
    elif value is not None:
        yield f"{path}:{'number' if type(value) in (int, float) else type(value).__name__}"


class Scripted(Office):
    """Asks every command for JSON, and notes the keys that came with each exit status."""

    def __init__(self, root, *, init=True):
        self.printed = {}
        super().__init__(root, init=init)

    def cli(self, *words):
        result = super().cli("--json", *words)
        is_group = words[0] in ("packet", "case", "contract", "hearing", "grant", "key")
        name = f"{' '.join(words[: 1 + is_group])} exits {result.code}"
        self.printed.setdefault(name, set()).update(keys_of(json.loads(result.out)))
        return result

    def promises(self):
        """Without the paths that a longer one implies."""
        return {
            name: " ".join(
                key
                for key in sorted(keys)
                if not any(other.startswith((f"{key}.", f"{key}[", f"{key}:")) for other in keys)
            )
            for name, keys in sorted(self.printed.items())
        }
