"""Puts a text on one line, so that it cannot pass for another part of a card or a table."""

from oversight.i18n.message import JOINED, Message, join
from oversight.i18n.stored import as_text, checked


def one_line(text: str) -> str:
    line = " ".join(text.split())
    return text if line == text else line  # a Message stays one


def cut(text: str, longest: int) -> str:
    """As `text[:longest]`, but the joined Messages that fit stay Messages."""
    text = checked(text)
    if len(text) <= longest or not isinstance(text, Message) or text.parts[0] != JOINED:
        return text[:longest]
    _, separator, items = text.parts
    kept = []
    for item in map(as_text, items):
        kept.append(cut(item, longest))
        longest -= len(item) + len(separator)
        if longest < 0:
            break
    return join(separator, kept) + separator[: max(0, longest + len(separator))]


def excerpt(text: str, longest: int = 160) -> str:
    line = one_line(text)
    return line if len(line) <= longest else f"{line[: longest - 1]}…"
