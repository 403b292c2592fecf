"""What the terminal can show, and what stands in for our glyphs where that is only ASCII."""

import os

# One cell for one, so that nothing moves.
_STAND_INS = {
    "-": "·–─▁▂",
    "|": "│‖▎▏",
    "+": "╭╮╯╰└├┼✓",
    "=": "━╸▃▄▅",
    "#": "┃■▆▇█",
    ".": "…┄",
    "<": "←◀‹↵",
    ">": "→▶▸›≥",
    "^": "↑",
    "v": "↓▾",
    "x": "×✗",
    "*": "●•▪",
    "o": "○◌",
    "?": "◆◇◈",
    "@": "↻◉",
    "X": "†",
    '"': "“”",
}
GLYPHS = {glyph: plain for plain, glyphs in _STAND_INS.items() for glyph in glyphs}


def is_ascii_only() -> bool:
    """From the locale as the user set it: Python itself turns C into UTF-8."""
    if os.environ.get("TERM") in ("dumb", "ansi", "vt100", "vt102", "vt220"):
        return True
    own = {"LC_CTYPE": "C.UTF-8"}  # what Python puts there when it does that
    names = (n for n in ("LC_ALL", "LC_CTYPE", "LANG") if os.environ.get(n) not in ("", own.get(n)))
    locale = next(filter(None, map(os.environ.get, names)), "").lower()
    return locale in ("c", "posix") or ("." in locale and "utf" not in locale)


def escaped(text: str) -> str:
    return text.encode("ascii", "backslashreplace").decode()


def in_ascii(error: UnicodeError) -> tuple[str, int]:
    """An error handler for codecs."""
    assert isinstance(error, UnicodeEncodeError)
    unknown = error.object[error.start : error.end]
    return "".join(GLYPHS.get(each) or escaped(each) for each in unknown), error.end
