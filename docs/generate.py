"""Writes the reference pages that derive from the code. Run: python docs/generate.py"""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from oversight.api.commands import COMMANDS, examples_of
from oversight.api.commands.parser import GROUPS
from oversight.core.commands import Argument, Command, Section
from oversight.core.events import _TYPES
from oversight.core.fold import RULES
from oversight.engine.features import MECHANISMS
from oversight.ui.actions import shown_key
from oversight.ui.keymap import DEFAULTS

FOLDER = Path(__file__).parent / "reference"

_COMMANDS = """\
# Commands

With no command, `oversight` opens the dashboard. `oversight COMMAND --help` prints what is below.
[Scripting](scripting.md) covers exit statuses, JSON and `--actor`.

Every command takes `-C DIR` to name the workspace. Without it, the workspace is the nearest
folder upward that has `.oversight/`, or else the current one.
"""
_EVENTS = """\
# Events

Each line of [a journal](files.md#the-journal) has a `kind`, and its `data` must hold these fields.
It may hold more. A field is a `name` unless its type follows it, and a type with `?` may be `null`.
"""
_KEYS = """\
# Key bindings

`?` lists the keys in force. [Change one](dashboard.md#preferences) by its action's name.
"""
_WHO = {
    "boss": "Boss only.",
    "agent": "For agents.",
    "anyone": "For anyone.",
}


def commands_page() -> str:
    parts = [_COMMANDS]
    for group, title in GROUPS.items():
        parts.append(f"## {title.capitalize()}\n")
        for name, command in COMMANDS.items():
            if COMMANDS[name.split()[0]].group == group:
                parts += (f"{paragraph}\n" for paragraph in _paragraphs(command))
    return "\n".join(parts)


def _paragraphs(command: Command) -> Iterator[str]:
    yield f"{'####' if ' ' in command.name else '###'} {command.name}"
    summary = command.help.removeprefix("(agent) ").removeprefix("(boss) ")
    summary = summary[0].upper() + summary[1:] + ("" if summary.endswith("?") else ".")
    if any(other.startswith(f"{command.name} ") for other in COMMANDS):
        yield summary
        return
    yield f"{summary} {_WHO[command.who]}"
    usage = [*map(_usage, command.arguments), *(["[--json]"] if command.has_json else [])]
    usage.sort(key=lambda word: word.startswith("-- "))
    yield f"`{' '.join(['oversight', command.name, *usage])}`"
    explained = [a for a in command.all_arguments() if "help" in a.options and a.keyword != "actor"]
    if explained:
        yield "\n".join(f"- `{_words(each)}`: {each.options['help']}" for each in explained)
    yield "\n".join(["```sh", *examples_of(command.name), "```"])


def _usage(each: Argument | Section) -> str:
    if isinstance(each, Section):
        if each.title:
            return " ".join(map(_usage, each.members))
        choice = " | ".join(map(_words, each.members))
        return f"({choice})" if each.required else f"[{choice}]"
    is_option, nargs = each.names[0].startswith("-"), each.options.get("nargs")
    is_needed = each.options.get("required") if is_option else nargs not in ("?", "*")
    words = _words(each) if is_needed else f"[{_words(each)}]"
    return f"{words}..." if each.options.get("action") == "append" else words


def _words(argument: Argument) -> str:
    options, names = argument.options, "/".join(argument.names)
    if options.get("action") == "store_true":
        return names
    choices = "|".join(options.get("choices", ()))
    value = options.get("metavar") or choices or argument.keyword.upper()
    if options.get("nargs") in ("*", "+"):
        value += "..."
    if not names.startswith("-"):
        return value
    return f"{names} [{value}]" if options.get("nargs") == "?" else f"{names} {value}"


def events_page() -> str:
    owners = {"Any run, and the workspace": {kind: rule.shape for kind, rule in RULES.items()}}
    owners |= {f"With `[{name}]`": dict(m.shapes) for name, m in MECHANISMS.items() if m.shapes}
    parts = [_EVENTS]
    for title, shapes in owners.items():
        rows = ((f"`{kind}`", _fields(shape)) for kind, shape in sorted(shapes.items()))
        parts.append(_table(title, ("kind", "fields"), rows))
    types = ((f"`{name}`", text) for name, (_, text) in _TYPES.items() if "?" not in name)
    return "\n".join([*parts, _table("Types", ("type", "is"), types)])


def _fields(shape: Mapping[str, str]) -> str:
    return ", ".join(f"`{f}`" if kind == "name" else f"`{f}:{kind}`" for f, kind in shape.items())


def keys_page() -> str:
    groups: dict[str, list[tuple[str, ...]]] = {}
    for action in DEFAULTS.values():
        keys = " ".join(f"`{shown_key(key)}`" for key in action.keys)
        groups.setdefault(action.group, []).append((keys, f"`{action.name}`", action.help))
    tables = (_table(group, ("keys", "action", "does"), rows) for group, rows in groups.items())
    return "\n".join([_KEYS, *tables])


def _table(title: str, columns: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    head, *body = (f"| {' | '.join(row)} |\n" for row in (columns, *rows))
    return f"## {title}\n\n{head}{'|---' * len(columns)}|\n{''.join(body)}"


def pages() -> dict[Path, str]:
    mark = "<!-- Generated by `python docs/generate.py`. Do not edit. -->\n\n"
    texts = {"commands": commands_page(), "events": events_page(), "key-bindings": keys_page()}
    return {FOLDER / f"{name}.md": mark + text for name, text in texts.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
