"""The dashboard's own words, in the user's language. An agent's words never come through here."""

import sys

from oversight.i18n.language import language
from oversight.i18n.message import term
from oversight.i18n.translation import tr
from oversight.ui.text.lines import Line, Target, line

_CACHE_LINES = ("oversight.ui.draw.", "oversight.ui.tabs.")


def tr_text(text: str, place: str = "screen") -> str:
    """A Message, or a word that comes from data."""
    return tr(term(text))


def reload_language() -> None:
    """Read the setting again, and drop the lines that were drawn in the language before."""
    language.cache_clear()
    drawing = [m for name, m in [*sys.modules.items()] if name.startswith(_CACHE_LINES)]
    for function in (value for module in drawing for value in vars(module).values()):
        if hasattr(function, "cache_clear"):
            function.cache_clear()


def tr_line(text: str, style: str = "", target: Target = ()) -> Line:
    return line(tr_text(text), style, target)
