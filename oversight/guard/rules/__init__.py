"""The built-in rules, as tables. Each module loads only when a call needs it."""


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())
