"""Puts a text on one line, so that it cannot pass for another part of a card or a table."""


def one_line(text: str) -> str:
    return " ".join(text.split())


def excerpt(text: str, longest: int = 160) -> str:
    line = one_line(text)
    return line if len(line) <= longest else f"{line[: longest - 1]}…"
