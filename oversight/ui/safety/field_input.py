"""Tells a text field that the boss opened from one that stray typing opened and then filled."""

from itertools import pairwise
from typing import Literal

from oversight.i18n.message import msg
from oversight.ui.safety.keyboard import BURST_GAP, PROSE_PAUSE, QUIET, QUIET_AFTER, Press

# What a dialog's Enter does: let work go on, decide something else, or decide nothing.
Stakes = Literal["yes", "other", ""]
CONFIRM_KEY = "ctrl+y"  # which no prose contains
STRAY_TEXT = msg("This may be stray typing. If you mean it, press ctrl+y.")
ENTER_AGAIN = msg("This may be stray typing. If you mean it, pause and press enter again.")


class FieldInput:
    """The key that opened a field, and those typed into it since."""

    def __init__(self, opener: Press) -> None:
        self.opener = opener
        self.presses: list[Press] = []

    def why_ignored(self, enter: Press, *, is_yes: bool, is_spelled_out: bool) -> str:
        """Why this Enter may only be the end of a line of prose; "" if it counts.

        A yes lets work go on. A choice that is spelled out in full was not hit by chance.
        """
        if not enter.text:
            return ""
        typed = [press for press in self.presses if press.at <= enter.at and press is not enter]
        has_lines = any(a.text == "\n" != b.text and b.text for a, b in pairwise(typed))
        if self.opener.is_typing or (has_lines and self._began_a_word(typed)):
            return STRAY_TEXT
        is_lone = enter.gap >= QUIET
        is_second = is_lone and bool(typed) and typed[-1].text == "\n"
        if is_second:
            return ""
        is_one_paste = all(press.pasted for press in (*typed, enter))
        if is_one_paste or (is_yes and enter.pasted):
            return ENTER_AGAIN
        if is_yes and not is_spelled_out and self._began_a_word(typed):
            return "" if is_lone and _is_pasted(typed) else ENTER_AGAIN
        return ""

    @property
    def was_left(self) -> bool:
        """Whether typing ran into the field and then stopped, so that the boss came on it later."""
        return self._began_a_word(self.presses) and any(p.gap >= PROSE_PAUSE for p in self.presses)

    def _began_a_word(self, typed: list[Press]) -> bool:
        """As the A does in "Add a test", or in "A test" after any pause."""
        if not (self.opener.text and typed and typed[0].text):
            return False
        return typed[0].gap < QUIET_AFTER or typed[0].text == " "


def _is_pasted(typed: list[Press]) -> bool:
    """Whether the text was pasted in after its field was opened by hand."""
    first, *rest = typed
    is_long = sum(len(press.text) for press in typed) > 3
    return is_long and first.gap >= BURST_GAP and first.text != " " and all(p.pasted for p in rest)
