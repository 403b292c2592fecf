"""Carries Messages through JSON, as a note beside the English.

The note gives each Message's path and *layout*: `[length, context, template, *arguments]`, where an
argument is a length or another layout. Arguments are therefore read from the English and never
copied, so text that was masked or withheld cannot survive here. Anybody can write a note: a layout
counts only if it spells out exactly the English beside it.
"""

import json
import re
from typing import Any, TypeVar

from oversight.i18n.message import CAPITALIZED, CLAUSE, JOINED, Message, make

T = TypeVar("T")

KEY = "i18n"
_DEEPEST = 40


class Stored(Message):
    """Its layout is not read until it is translated, so a fold pays almost nothing for it."""

    __slots__ = ("layout",)
    layout: Any


def with_templates(data: dict[str, Any]) -> dict[str, Any]:
    """`data` as it is to be written, with a note if it holds a Message at any depth."""
    notes = []
    waiting: list[tuple[tuple[object, ...], Any]] = [((), data)]
    for path, container in waiting:
        for key, value in container.items() if type(container) is dict else enumerate(container):
            kind = type(value)
            if kind is str or not value:
                continue
            if kind is Message or kind is Stored:
                notes.append([*path, key, _layout(value, 0)])
            elif (kind is dict or isinstance(value, (list, tuple))) and len(path) < _DEEPEST:
                waiting.append(((*path, key), value))
    return {**data, KEY: notes} if notes else data


def restore_messages(data: T) -> T:
    """Undo `with_templates`, in place, on what was read."""
    notes = data.pop(KEY, None) if isinstance(data, dict) else None
    for note in notes if type(notes) is list else ():
        try:
            container: Any = data
            for step in note[:-2]:
                container = container[step]
            if type(english := container[note[-2]]) is str:
                container[note[-2]] = stored = Stored(english)
                stored.layout = note[-1]
        except (LookupError, TypeError):
            continue
    return data


def json_copy(value: T) -> T:
    """A deep copy, as it would be read back from a file."""
    copy: T = restore_messages(json.loads(json.dumps(with_templates({"": value}))))[""]
    return copy


def _layout(value: object, depth: int) -> Any:
    text = value if isinstance(value, str) else as_text(value)
    if isinstance(text, Stored) and not depth:
        return text.layout
    text = checked(text)
    if not isinstance(text, Message) or depth > _DEEPEST:
        return len(text)
    context, template, args = text.parts
    if not args:
        return [len(text), context]
    return [len(text), context, template, *(_layout(arg, depth + 1) for arg in args)]


def as_text(argument: object) -> str:
    """What stands for an argument in the English. An error gives its Message."""
    return str(argument) if isinstance(argument, (str, BaseException)) else format(argument)


def checked(text: str) -> str:
    """A stored text as a Message with its parts, or as plain English if its layout is wrong."""
    if not isinstance(text, Stored):
        return text
    english = "".join((text, ""))
    try:
        return _read(english, text.layout, 0)
    except (ValueError, LookupError, TypeError):
        return english


def pieces(template: str) -> list[str]:
    """Literal text at the even positions, and placeholders' numbers between."""
    found = [""]
    for n, piece in enumerate(re.split(r"(\{\{|\}\}|\{[0-9]{1,2}\})", template)):
        if n % 2 and len(piece) > 2:
            found += piece[1:-1], ""
        else:
            found[-1] += piece[0] if n % 2 else piece
    return found


def _read(english: str, layout: Any, depth: int) -> str:
    if type(layout) is int:
        return english
    length, context, *rest = layout
    template, *layouts = rest or [english]
    if length != len(english) or depth > _DEEPEST or {type(context), type(template)} != {str}:
        raise ValueError(layout)
    if not rest and context not in (JOINED, CAPITALIZED, CLAUSE):
        return make(english, context, english)
    if context == CAPITALIZED and len(template) == 1 and template.upper() == english[0]:
        texts = [template + english[1:]]
    elif context == CLAUSE and not template.strip("."):
        texts = [english + template]
    else:
        texts = _arguments(english, context, template, layouts)
    args = tuple(_read(*pair, depth + 1) for pair in zip(texts, layouts, strict=True))
    return make(english, context, template, args)


def _arguments(english: str, context: str, template: str, layouts: list[Any]) -> list[str]:
    """Cut them out of the English, which must be the template around them and nothing else."""
    if context == JOINED:
        parts = [*(p for n in range(len(layouts)) for p in (template if n else "", str(n))), ""]
    else:
        parts = pieces(template)
    texts: dict[int, str] = {}
    at = 0
    for n, part in enumerate(parts):
        if n % 2:
            layout = layouts[int(part)]
            length = layout if type(layout) is int else layout[0]
            part = texts.setdefault(int(part), english[at : at + length])
            if len(part) != length:
                raise ValueError(layout)
        if not english.startswith(part, at):
            raise ValueError(template)
        at += len(part)
    if at != len(english) or not layouts or context in (CAPITALIZED, CLAUSE):
        raise ValueError(template)
    return [texts[n] for n in range(len(layouts))]
