"""Puts a text on one line, so that it cannot pass for another part of a card or a table."""


def one_line(text: str) -> str:
    line = " ".join(text.split())
    return text if line == text else line  # so that a Message stays one


def excerpt(text: str, longest: int = 160) -> str:
    line = one_line(text)
    return line if len(line) <= longest else f"{line[: longest - 1]}…"
