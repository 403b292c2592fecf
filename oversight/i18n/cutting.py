"""Shortens a text, and keeps each Message in it that the cut does not reach."""

from oversight.i18n.message import JOINED, Message, join
from oversight.i18n.stored import checked


def cut(text: str, length: int) -> str:
    """Equal to `text[:length]`."""
    if len(text) <= length:
        return text
    if not isinstance(text := checked(text), Message) or text.parts[0] != JOINED:
        return text[:length]
    _, separator, items = text.parts
    kept, room = [], length
    for item in map(str, items):
        kept.append(cut(item, room))
        if (room := room - len(item) - len(separator)) < 0:
            break
    whole = join(separator, kept)
    return whole if len(whole) == length else whole + text[len(whole) : length]


def before(text: str, mark: str) -> str:
    """Equal to `text.partition(mark)[0]`."""
    return cut(text, len(text.partition(mark)[0]))
