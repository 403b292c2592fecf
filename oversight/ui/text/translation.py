"""Keeps what the dashboard shows in the user's language."""

import sys

from oversight.api.model import DeskView, RunView
from oversight.i18n.language import is_english, language
from oversight.i18n.translation import translated

_CACHE_LINES = ("oversight.ui.draw.", "oversight.ui.tabs.")


class ViewTranslator:
    """Most runs are the very ones of the last view, so their translation is kept, by identity."""

    def __init__(self) -> None:
        self._language = ""
        self._runs: dict[int, tuple[RunView, RunView]] = {}

    def __call__(self, view: DeskView) -> DeskView:
        if is_english():
            return view
        known = self._runs if self._language == language() else {}
        pairs = [known.get(id(run)) or (run, translated(run)) for run in view.runs]
        self._language, self._runs = language(), {id(pair[0]): pair for pair in pairs}
        return translated(view._replace(runs=()))._replace(runs=tuple(run for _, run in pairs))


def reload_language() -> None:
    """Read the setting again, and drop the lines that were drawn in the language before."""
    language.cache_clear()
    drawing = [m for name, m in [*sys.modules.items()] if name.startswith(_CACHE_LINES)]
    for function in (value for module in drawing for value in vars(module).values()):
        if hasattr(function, "cache_clear"):
            function.cache_clear()
