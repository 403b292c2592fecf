"""The theme in use, which follows its file, and what the terminal cannot show."""

import os
from collections.abc import Sequence

from rich.cells import cell_len
from rich.segment import Segment
from textual.color import Color
from textual.filter import LineFilter, NoColor

from oversight.core.text import name_key
from oversight.store.language import keep_to_english
from oversight.store.settings import Settings
from oversight.store.terminal import GLYPHS, is_ascii_only
from oversight.ui import ink
from oversight.ui.themes import PLAIN, Colours, choose_theme, load_themes, themes_version


class Looks:
    def __init__(self, settings: Settings) -> None:
        self._version = themes_version()
        self.themes, self.problems = load_themes()
        alike = (name for name in self.themes if name_key(name) == name_key(settings.theme))
        self.name = settings.theme if settings.theme in self.themes else next(alike, settings.theme)
        self._colours = choose_theme(self.themes, self.name, self.problems)
        self.is_plain = bool(os.environ.get("NO_COLOR"))
        is_ascii = is_ascii_only() if settings.glyphs == "auto" else settings.glyphs == "ascii"
        ink.keep_to_ascii(is_ascii)
        if is_ascii:
            keep_to_english()
        self.filters: Sequence[LineFilter] = [
            *[NoColor()] * self.is_plain,
            *[_Ascii()] * is_ascii,
        ]

    @property
    def colours(self) -> Colours:
        return PLAIN if self.is_plain else self._colours

    def switch(self, name: str = "") -> None:
        """To the theme named, or else the next."""
        names = list(self.themes)
        # A theme that is missing or broken has another's colours in its place.
        shown = [n for n in names if n == self.name] or [
            n for n in names if self.themes[n] == self._colours
        ]
        after = names.index(shown[0]) + 1 if shown else 0
        self.name = name if name in names else names[after % len(names)]
        self._colours = self.themes[self.name]

    def reload(self) -> bool:
        """Say whether any theme's file has changed. A broken one keeps its last good colours."""
        version = themes_version()
        if version == self._version:
            return False
        self._version, (themes, self.problems) = version, load_themes()
        self.themes = themes or self.themes
        if not any(f"{self.name}.toml" in problem for problem in self.problems):
            self._colours = self.themes.get(self.name, self._colours)
        return True


class _Ascii(LineFilter):
    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [s if s.text.isascii() else s._replace(text=_plain(s.text)) for s in segments]


def _plain(text: str) -> str:
    return "".join(c if c.isascii() else GLYPHS.get(c) or "?" * cell_len(c) for c in text)
