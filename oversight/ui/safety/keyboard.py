"""Tells a key pressed on purpose from one of a run of typing, a paste or auto-repeat.

All times are monotonic. A press carries the time at which it was read from the terminal, so one
that waited in a queue is judged by what was on screen back then.
"""

from math import inf
from typing import NamedTuple

from oversight.ui.actions import ACTIONS, REPLAY

# No finger types two characters this close together; a paste without brackets does.
BURST_GAP = 0.015
# What a decision needs before its key, whatever was pressed.
QUIET = 1 / 3
# And after it. At 45 words a minute keys are 0.27 s apart on average, and often over a third.
QUIET_AFTER = 0.45
# Terminals report no key release. A held key repeats after at most about 0.7 s.
REPEAT_GAP = 0.8
# How long a key may still be the next one of some text: after a letter, after what reads as
# prose, and between two of its words, which is where people stop to think.
LETTER_PAUSE = 0.55
PROSE_PAUSE = 2.0
WORD_PAUSE = 6.0

_EDITING = {"enter": "\n", "ctrl+j": "\n", "tab": "\t", "backspace": "\b", "ctrl+w": "\b"}


class Press(NamedTuple):
    at: float
    key: str = ""  # none for a click
    text: str = ""  # what it would put in a text; none for a key such as Escape or an arrow
    gap: float = inf  # since the press before
    repeated: bool = False
    in_word: bool = False  # it came soon after a letter
    in_prose: bool = False

    @property
    def pasted(self) -> bool:
        return bool(self.text) and self.gap < BURST_GAP

    @property
    def is_typing(self) -> bool:
        return self.in_word or self.in_prose

    @property
    def is_alone(self) -> bool:
        return not self.repeated and not (self.text and (self.is_typing or self.gap < QUIET))


class Keyboard:
    def __init__(self) -> None:
        self.press = Press(-inf)
        self.prose_until = -inf
        self.space_reads_on = False  # the card has more than one page
        self._pressed_at: dict[str, float] = {}
        self._word_until = -inf
        self._run: dict[str, str] = {}  # the text keys of late, each with its role

    def key(self, key: str, character: str, at: float) -> Press:
        """`character` is empty unless the key is printable."""
        text, before = character or _EDITING.get(key, ""), self.press
        # A message is often read over before its Enter.
        in_prose = at < self.prose_until + (WORD_PAUSE - PROSE_PAUSE if text == "\n" else 0)
        gap = at - before.at
        if not text or (not in_prose and gap >= (WORD_PAUSE if text == " " else REPEAT_GAP)):
            self.forget()
            in_prose = False
        # No word goes on with a capital, so `d` and then `D` are two answers.
        in_word = at < self._word_until and not (text.isupper() and before.text.islower())
        self.press = Press(at, key, text, gap, at < self.released_at(key), in_word, in_prose)
        self._pressed_at[key.lower()] = at
        if character:
            # Typing ends any auto-repeat, so the Enter after a short note is a new press.
            self._pressed_at.pop("enter", None)
        if text:
            self._typed(self.press, is_retry=key == before.key)
        return self.press

    def _typed(self, press: Press, *, is_retry: bool) -> None:
        role = "gap" if press.text == " " and not self.space_reads_on else _role(press.key)
        self._run[press.key.lower()] = role
        if role != "move" or (press.in_word and press.text.isspace()):
            self._word_until = press.at + (REPEAT_GAP if role == "stray" else LETTER_PAUSE)
        # Trying a refused key again must not put off the moment when it counts.
        if press.in_prose and is_retry:
            return
        # An input method sends nothing while a phrase is being composed.
        is_composed = not press.text.isascii() and role == "stray"
        if press.in_prose or is_composed or self._reads_as_prose():
            ends_word = is_composed or press.text == " "
            self.prose_until = press.at + (WORD_PAUSE if ends_word else PROSE_PAUSE)

    def _reads_as_prose(self) -> bool:
        roles = [role for role in self._run.values() if role in ("command", "stray", "gap")]
        return len(roles) >= 2 and (len(self._run) >= 3 or {*roles} == {"stray", "gap"})

    def paste(self, text: str, at: float) -> Press:
        self.press = Press(at, "paste", text, at - self.press.at, in_prose=True)
        self.prose_until = at + PROSE_PAUSE
        return self.press

    def click(self, at: float) -> Press:
        self.forget()
        self.press = Press(at, gap=at - self.press.at)
        return self.press

    def forget(self) -> None:
        """The keys so far were meant for the dashboard, so the next is not part of their text."""
        self._run.clear()
        self._word_until = self.prose_until = -inf
        self.press = self.press._replace(in_word=False, in_prose=False)

    def released_at(self, key: str) -> float:
        """When a further press of `key` can no longer be its auto-repeat."""
        # Touching Shift turns a held `a` into a held `A`.
        return self._pressed_at.get(key.lower(), -inf) + REPEAT_GAP


def _role(key: str) -> str:
    """What a key does on the board. Moving and looking around are quick, and are not prose."""
    action = next((a for a in ACTIONS.values() if key in a.keys and a.group != REPLAY), None)
    if action is None:
        return "stray"
    if action.group == "Move" or action.name == "read_on":
        return "move"
    return "look" if action.group == "Look" else "command"
