"""Changes a JSON file that a person keeps, leaving their comments and layout as they are."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from oversight.core.errors import OversightError
from oversight.i18n.message import msg
from oversight.runtimes.connecting.plans import text_of

Keys = Sequence[str | int]

_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|//[^\n\r]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_FILLER = re.compile(r"[\s,:]*")
_decode = json.JSONDecoder().raw_decode


class _Item(NamedTuple):
    """A member of an object or an array, by its offsets in the text."""

    key: str | int
    start: int
    value: int
    end: int


class JsonSettings:
    def __init__(self, path: str, *, allows_comments: bool = False) -> None:
        self.path = path
        self._allows_comments = allows_comments
        self.original = text_of(path)
        self._take(self.original if self.original and self.original.strip() else "{}\n")
        self._newline = "\r\n" if "\r\n" in self.text else "\n"
        indented = re.search(r'^([ \t]+)"', self.text, re.MULTILINE)
        self._step = indented[1] if indented else "  "

    def _take(self, text: str) -> None:
        self.text = text
        # The same text with blanks for comments, so that offsets hold for both.
        self._plain = _STRING_OR_COMMENT.sub(_blanked, text) if self._allows_comments else text
        try:
            self.data = json.loads(self._plain)
        except (ValueError, RecursionError) as error:
            why = msg("it is nested too deeply") if isinstance(error, RecursionError) else error
            raise OversightError(msg("{0}: it is not valid JSON: {1}", self.path, why)) from None
        if not isinstance(self.data, dict):
            raise OversightError(msg("{0}: it must hold a JSON object", self.path))

    def get(self, keys: Keys) -> Any:
        """None if it is absent."""
        value = self.data
        for depth, key in enumerate(keys):
            if value is None:
                break
            self._require(keys[:depth], value, list if isinstance(key, int) else dict)
            value = value[key] if isinstance(key, int) else value.get(key)
        return value

    def listed(self, keys: Keys) -> list[Any]:
        if (value := self.get(keys)) is None:
            return []
        self._require(keys, value, list)
        return list(value)

    def _require(self, keys: Keys, value: object, kind: type) -> None:
        if not isinstance(value, kind):
            name = ".".join(map(str, keys))
            wanted = msg("a list") if kind is list else msg("an object")
            raise OversightError(msg("{0}: {1} must be {2}", self.path, name, wanted))

    def set(self, keys: Keys, value: object) -> None:
        *above, key = keys
        if self.get(above) is None:
            self.set(above, {key: value})
        elif self.get(keys) != value:
            if item := self._find(keys):
                self._splice(item.value, item.end, self._written(value, len(keys)))
            else:
                self._add(above, f"{json.dumps(key)}: {self._written(value, len(keys))}")

    def append(self, keys: Keys, value: object) -> None:
        if self.listed(keys):
            self._add(keys, self._written(value, len(keys) + 1))
        else:
            self.set(keys, [value])

    def remove(self, keys: Keys) -> None:
        """Whatever held only this goes with it."""
        *above, _ = keys
        opening, item = self._opening(above), self._find(keys)
        assert item is not None
        items = self._items(opening)
        if len(items) == 1:
            closing = _decode(self._plain, opening)[1] - 1
            around = self.text[opening + 1 : item.start] + self.text[item.end : closing]
            if above and not around.strip():
                self.remove(above)
            else:
                self._splice(opening + 1, closing, around if around.strip() else "")
            return
        start = len(self.text[: item.start].rstrip())
        follows_comment = self._plain[start - 1] == " "
        if follows_comment and not self.text.startswith(("\r", "\n"), item.end):
            start = item.start  # the line break that ends the comment must stay
        if item == items[-1]:
            comma = self._plain.rindex(",", 0, item.start)
            self._splice(comma, item.end, self.text[comma + 1 : start])
        else:
            comma = self._plain.index(",", item.end)
            self._splice(start, comma + 1, self.text[item.end : comma])

    def _add(self, keys: Keys, member: str) -> None:
        opening = self._opening(keys)
        closing = _decode(self._plain, opening)[1] - 1
        items = self._items(opening)
        end = items[-1].end if items else opening + 1
        comments = self.text[end:closing].rstrip()
        space = self.text[end + len(comments) : closing] if items else self._line(len(keys))
        added = msg(
            "{0}{1}{2}{3}{4}",
            "," if items else "",
            comments,
            self._line(len(keys) + 1),
            member,
            space,
        )
        self._splice(end, closing, added)

    def _line(self, depth: int) -> str:
        return self._newline + self._step * depth

    def _written(self, value: object, depth: int) -> str:
        return json.dumps(value, indent=self._step).replace("\n", self._line(depth))

    def _splice(self, start: int, end: int, text: str) -> None:
        self._take(self.text[:start] + text + self.text[end:])

    def _opening(self, keys: Keys) -> int:
        item = self._find(keys) if keys else None
        return item.value if item else self._plain.index("{")

    def _find(self, keys: Keys) -> _Item | None:
        """Of a key that is given twice, the last, as that is the one that counts."""
        items = self._items(self._opening(keys[:-1]))
        return next((item for item in reversed(items) if item.key == keys[-1]), None)

    def _items(self, opening: int) -> list[_Item]:
        items: list[_Item] = []
        start = self._skip(opening + 1)
        while self._plain[start] not in "]}":
            key, value = len(items), start
            if self._plain[opening] == "{":
                key, after = _decode(self._plain, start)
                value = self._skip(after)
            items.append(_Item(key, start, value, _decode(self._plain, value)[1]))
            start = self._skip(items[-1].end)
        return items

    def _skip(self, offset: int) -> int:
        filler = _FILLER.match(self._plain, offset)
        assert filler is not None
        return filler.end()


def _blanked(found: re.Match[str]) -> str:
    return found[0] if found[0].startswith('"') else re.sub(r"[^\r\n]", " ", found[0])
