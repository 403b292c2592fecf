"""Themes: a few colours in a TOML file, and the styles made from them."""

import os
import re
from functools import lru_cache
from typing import NamedTuple

from rich.style import Style
from textual.color import Color
from textual.theme import Theme

from oversight.api.model import OversightError, suggest
from oversight.api.preferences import read_theme, theme_folders
from oversight.i18n.message import msg

DEFAULT = "dark"


class Colours(NamedTuple):
    dark: bool
    background: str
    surface: str
    border: str
    text: str
    muted: str
    accent: str
    good: str
    warn: str
    bad: str


# Stands for no colour at all, where weight and reversal have to say everything.
PLAIN = Colours(True, "#000000", "#000001", *(f"#fffff{digit}" for digit in range(7)))


def load_themes() -> tuple[dict[str, Colours], list[str]]:
    """The usable themes by name, the user's over the built-in ones, and the others' faults."""
    themes, problems = {}, []
    for folder in theme_folders():
        try:
            names = sorted(name for name in os.listdir(folder) if name.endswith(".toml"))
        except FileNotFoundError:
            continue
        except OSError as error:
            problems.append(f"{folder}: {error.strerror}")
            continue
        for name in names:
            try:
                themes[name.removesuffix(".toml")] = _read(os.path.join(folder, name))
            except OversightError as error:
                problems.append(str(error))
    return themes, problems


def choose_theme(themes: dict[str, Colours], name: str) -> Colours:
    """The named theme, or else the default one, or else whatever can be drawn with."""
    return themes.get(name) or themes.get(DEFAULT) or next(iter(themes.values()), PLAIN)


def _read(path: str) -> Colours:
    table = read_theme(path)
    if unknown := sorted(table.keys() - Colours._fields):
        raise OversightError(
            msg(
                "{0}: unknown key {1}. {2}",
                path,
                repr(unknown[0]),
                suggest(unknown[0], Colours._fields),
            )
        )
    dark = table.get("dark")
    if not isinstance(dark, bool):
        raise OversightError(msg("{0}: 'dark' must be true or false", path))
    for key in Colours._fields[1:]:
        if not re.fullmatch("#[0-9a-fA-F]{6}", str(table.get(key))):
            raise OversightError(
                msg('{0}: {1} must be a colour such as "#a48bff"', path, repr(key))
            )
    return Colours(dark, *(str(table[key]) for key in Colours._fields[1:]))


def textual_theme(colours: Colours) -> Theme:
    """The same colours for Textual's own widgets. The name changes whenever a colour does."""
    return Theme(
        name="".join(colours[1:]).replace("#", "c"),
        primary=colours.accent,
        accent=colours.accent,
        success=colours.good,
        warning=colours.warn,
        error=colours.bad,
        foreground=colours.text,
        background=colours.background,
        surface=colours.surface,
        panel=colours.surface,
        dark=colours.dark,
        variables={"text-muted": colours.muted, "input-cursor-background": colours.accent},
    )


@lru_cache(maxsize=512)
def rich_style(colours: Colours, words: str) -> Style:
    """Resolve a span's style: a colour's name, `bold`, `italic`, `underline`, `strike`, a ground.

    The grounds are `raised` (the surface), `tint` (a wash of the colour) and `chip` (solid).
    A diff's are `added` and `removed`, which are deeper where a line has `changed`.
    """
    names = words.split()
    if colours == PLAIN:
        return Style(
            bold=bool({"bold", "chip", "accent", "added"} & {*names}),
            dim=bool({"muted", "border", "removed"} & {*names}),
            reverse="chip" in names,
            italic="italic" in names,
            underline=bool({"underline", "changed"} & {*names}),
        )
    colour = next((getattr(colours, n) for n in names if n in Colours._fields), colours.text)
    ground = colours.surface if "raised" in names else colours.background
    if "chip" in names:
        colour, ground = colours.background, colour
    elif "tint" in names:
        ground = Color.parse(ground).blend(Color.parse(colour), 0.16).hex
    elif wash := colours.good if "added" in names else colours.bad if "removed" in names else "":
        depth = 0.26 if "changed" in names else 0.11
        ground = Color.parse(ground).blend(Color.parse(wash), depth).hex
    return Style(
        color=colour,
        bgcolor=ground,
        bold="bold" in names or "chip" in names or None,
        italic="italic" in names or None,
        underline="underline" in names or None,
        strike="strike" in names or None,
    )
