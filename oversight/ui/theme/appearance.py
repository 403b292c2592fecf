"""The theme in use, which follows its file, and what the terminal cannot show."""

import os

from rich.cells import cell_len
from rich.segment import Segment
from textual.color import Color
from textual.filter import LineFilter, NoColor

from oversight.api.model import Settings, suggest
from oversight.api.preferences import themes_version
from oversight.i18n.language import keep_to_english
from oversight.i18n.message import msg
from oversight.i18n.terminal import GLYPHS, is_ascii_only
from oversight.i18n.text import name_key
from oversight.ui.text import lines
from oversight.ui.theme.colours import PLAIN, Colours, choose_theme, load_themes


class Appearance:
    def __init__(self, settings: Settings) -> None:
        self._version = themes_version()
        self.themes, self._errors = load_themes()
        self.choose(settings.theme)
        self.is_plain = bool(os.environ.get("NO_COLOR"))
        is_ascii = is_ascii_only() if settings.glyphs == "auto" else settings.glyphs == "ascii"
        lines.set_ascii_only(is_ascii)
        self.filters: list[LineFilter] = [NoColor()] if self.is_plain else []
        if is_ascii:
            keep_to_english()
            self.filters.append(_Ascii())

    def choose(self, name: str) -> None:
        """The theme that the settings name, or the default one in its place."""
        alike = (known for known in self.themes if name_key(known) == name_key(name))
        self.name = name if name in self.themes else next(alike, name)
        self._colours = choose_theme(self.themes, self.name)

    @property
    def problems(self) -> list[str]:
        if self.name in self.themes or self._is_broken():
            return self._errors
        missing = msg(
            "There is no usable theme {0}. {1}", repr(self.name), suggest(self.name, self.themes)
        )
        return [missing, *self._errors]

    def _is_broken(self) -> bool:
        return any(f"{self.name}.toml" in fault for fault in self._errors)

    @property
    def colours(self) -> Colours:
        return PLAIN if self.is_plain else self._colours

    def switch(self, name: str = "") -> None:
        """To the theme named, or else the next."""
        names = list(self.themes)
        if not names:
            return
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
        self._version, (themes, self._errors) = version, load_themes()
        self.themes = themes or self.themes
        if not self._is_broken():
            self._colours = self.themes.get(self.name, self._colours)
        return True


class _Ascii(LineFilter):
    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [s if s.text.isascii() else s._replace(text=_plain(s.text)) for s in segments]


def _plain(text: str) -> str:
    return "".join(c if c.isascii() else GLYPHS.get(c) or "?" * cell_len(c) for c in text)
