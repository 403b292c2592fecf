"""Reads a TOML table key by key, so that every mistake is named with its key."""

from collections.abc import Callable, Collection
from typing import Any, TypeVar

from oversight.core.errors import OversightError
from oversight.core.events import is_amount, is_name
from oversight.core.units import parse_amount, parse_budget, parse_duration, parse_size
from oversight.i18n.message import join, msg
from oversight.i18n.text import name_key

T = TypeVar("T")


def suggest(word: str, known: Collection[str]) -> str:
    """A sentence that helps with a mistyped `word`."""
    from difflib import get_close_matches  # slow to import, and needed only for an error

    spellings = {name.lower(): name for name in known}
    if close := get_close_matches(word.lower(), spellings, 1, 0.5 if len(word) < 3 else 0.6):
        return msg("Did you mean {0}?", spellings[close[0]])
    return (
        msg("Use one of: {0}.", join(", ", list(known)[:20])) if known else msg("There are none.")
    )


class Table:
    def __init__(self, values: object, path: str = "") -> None:
        if not isinstance(values, dict):
            raise OversightError(msg("{0}: must be a table", path))
        self.values: dict[str, Any] = values
        self.path = path

    def error(self, key: str, cause: str) -> OversightError:
        return OversightError(msg("{0}: {1}", self._path_of(key), cause))

    def only(self, *known: str) -> None:
        for key in self.values:
            if key not in known:
                raise self.error(key, msg("unknown key. {0}", suggest(key, known)))

    def table(self, key: str) -> "Table":
        return Table(self.values.get(key, {}), self._path_of(key))

    def tables(self, key: str) -> list["Table"]:
        rows = self._list(key)
        return [Table(row, f"{self._path_of(key)}[{n}]") for n, row in enumerate(rows, 1)]

    def name(self, key: str, default: str | None = None) -> str:
        value = self.values.get(key, default)
        if not is_name(value):
            raise self.error(
                key, msg("is missing") if value is None else msg("must be a short text")
            )
        return str(value)

    def names(self, key: str) -> list[str]:
        """A list of short texts, or a single one."""
        value = self.values.get(key)
        names = [value] if isinstance(value, str) else self._list(key)
        if not all(map(is_name, names)):
            raise self.error(key, msg("must be a list of short texts"))
        return list(names)

    def choice(self, key: str, choices: Collection[str], default: str | None = None) -> str:
        return self._among(key, self.name(key, default), choices)

    def stage(self, key: str, stages: Collection[str], allowed: Collection[str], rule: str) -> str:
        """One of the `allowed` stages. `rule` says why another of the `stages` will not do."""
        if (name := self.choice(key, stages)) not in allowed:
            raise self.error(key, join(" ", (repr(name), rule)))
        return name

    def choices(self, key: str, choices: Collection[str]) -> list[str]:
        return [self._among(key, name, choices) for name in self.names(key)]

    def flag(self, key: str, default: bool = False) -> bool:
        value = self.values.get(key, default)
        if not isinstance(value, bool):
            raise self.error(key, msg("must be true or false, without quotes"))
        return value

    def amount(self, key: str) -> int | None:
        return self._quantity(key, parse_amount)

    def duration(self, key: str) -> float | None:
        return self._quantity(key, parse_duration)

    def size(self, key: str) -> int | None:
        return self._quantity(key, parse_size)

    def budget(self, key: str) -> float | None:
        return self._quantity(key, lambda text: parse_budget(key, text))

    def range(self, key: str) -> list[float]:
        """The low and the high end of one amount of the budget `key`, or of two; or nothing."""
        value = self.values.get(key, [])
        ends = [
            Table({key: end}, self.path).budget(key) or 0
            for end in (value if isinstance(value, list) else [value])
        ]
        if len(ends) > 2 or ends != sorted(ends):
            raise self.error(key, msg("must be one amount, or a low one and a high one"))
        return [*ends[:1], *ends[-1:]]

    def _quantity(self, key: str, parse: Callable[[str], T]) -> T | None:
        value = self.values.get(key)
        if value is None:
            return None
        if not isinstance(value, str) and not is_amount(value):
            raise self.error(key, msg("must be a number from 0 up, or a text with a unit"))
        try:
            return parse(str(value))
        except OversightError as error:
            raise self.error(key, str(error)) from None

    def _among(self, key: str, name: str, choices: Collection[str]) -> str:
        if name in choices:
            return name
        alike = [choice for choice in choices if name_key(choice) == name_key(name)]
        if len(alike) != 1:
            raise self.error(key, msg("{0} is not known. {1}", repr(name), suggest(name, choices)))
        return alike[0]

    def _list(self, key: str) -> list[Any]:
        value = self.values.get(key, [])
        if not isinstance(value, list) or len(value) > 200:
            raise self.error(key, msg("must be a list of at most 200 entries"))
        return value

    def _path_of(self, key: str) -> str:
        return f"{self.path}.{key}" if self.path else key
