"""Typed access to JSON that any agent may have written."""

import reprlib
from contextlib import suppress
from datetime import datetime

from oversight.core.events import is_amount
from oversight.i18n.message import join, msg
from oversight.sources.wording import some
from oversight.views.observed.observation import Finding

_EARLIEST = 10**9  # 2001; anything before is a count in some other unit
_LATEST = 10**10  # 2286


class Fields:
    """One JSON object. A value of the wrong kind reads as unknown and is noted in `problems`."""

    def __init__(self, values: dict[str, object], where: str, problems: list[str]) -> None:
        self.values = values
        self._where = where
        self._problems = problems

    def text(self, key: str) -> str:
        value = self.values.get(key)
        if isinstance(value, str):
            return value
        self._note(key, value, msg("text"))
        return ""

    def word(self, key: str, words: tuple[str, ...]) -> str | None:
        value = self.values.get(key)
        if isinstance(value, str) and value in words:
            return value
        self._note(key, value, join(" or ", words))
        return None

    def flag(self, key: str) -> bool | None:
        value = self.values.get(key)
        if value is None or isinstance(value, bool):
            return bool(value)
        self._note(key, value, msg("true or false"))
        return None

    def amount(self, key: str) -> float | None:
        value = self.values.get(key)
        if isinstance(value, int | float) and is_amount(value):
            return value
        self._note(key, value, msg("a number from zero up"))
        return None

    def count(self, key: str, absent: int | None = None) -> int | None:
        if self.values.get(key) is None:
            return absent
        value = self.amount(key)
        if value is not None and value == int(value):
            return int(value)
        self._note(key, value, msg("a whole number"))
        return None

    def integer(self, key: str) -> int | None:
        value = self.values.get(key)
        if isinstance(value, int | float) and is_amount(abs(value)) and value == int(value):
            return int(value)
        self._note(key, value, msg("a whole number"))
        return None

    def time(self, key: str) -> float | None:
        """Seconds since the epoch, from ISO 8601 with a zone or from epoch milliseconds."""
        value = self.values.get(key)
        seconds = 0.0
        with suppress(ValueError, OverflowError):
            if isinstance(value, int | float):
                seconds = value / 1000
            elif isinstance(value, str) and (moment := datetime.fromisoformat(value)).tzinfo:
                seconds = moment.timestamp()
        if _EARLIEST <= seconds <= _LATEST:
            return seconds
        self._note(key, value, msg("a time with a zone"))
        return None

    def child(self, key: str) -> "Fields":
        value = self.values.get(key)
        if not isinstance(value, dict):
            self._note(key, value, msg("an object"))
            value = {}
        return Fields(value, self._where + f"{key}.", self._problems)

    def rows(self, key: str) -> list["Fields"]:
        value = self.values.get(key)
        if not isinstance(value, list):
            self._note(key, value, msg("a list"))
            return []
        rows = []
        for index, row in enumerate(value):
            if isinstance(row, dict):
                rows.append(Fields(row, self._where + f"{key}[{index}].", self._problems))
            else:
                self._note(f"{key}[{index}]", row, msg("an object"))
        return rows

    def _note(self, key: str, value: object, wanted: str) -> None:
        if value is not None:
            self._problems.append(
                msg("{0}{1} is {2}, not {3}", self._where, key, reprlib.repr(value), wanted)
            )


def left_out(problems: list[str]) -> list[Finding]:
    message = msg("Left out: {0}.", some(list(dict.fromkeys(problems)), "; "))
    return [Finding(kind="unreadable_field", message=message)] if problems else []
