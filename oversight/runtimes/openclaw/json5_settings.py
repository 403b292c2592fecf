"""Changes a JSON5 file in place, by mirroring the changes to a copy that is JSON with comments."""

import json
import re
from bisect import bisect_right

from oversight.runtimes.connecting.json_settings import JsonSettings, Keys

_COMMENT = r"//[^\n\r]*+|/\*.*?(?:\*/|\Z)"
_GAP = rf"(?>\s++|{_COMMENT})*+"
_TOKEN = re.compile(
    rf"""{_COMMENT}
    | (?P<string> "(?:[^"\\\n]|\\\r\n|\\.)*+" | '(?:[^'\\\n]|\\\r\n|\\.)*+' )
    | (?P<key> [\w$]++ (?={_GAP}:) )
    | (?P<comma> , (?={_GAP}[\]}}]) )
    | (?P<word> [-+.\w]++ )
    | (?P<space> [^\S\t\n\r\ ] )""",
    re.DOTALL | re.VERBOSE,
)
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|\r\n|.)", re.DOTALL)
_ESCAPED = dict(zip("bfnrtv0", "\b\f\n\r\t\v\0", strict=True))
_ESCAPED |= dict.fromkeys(("\n", "\r", "\r\n", "\u2028", "\u2029"), "")
_NUMBER = re.compile(
    r"[-+]?(?:(?P<hex>0[xX][0-9a-fA-F]+)|Infinity|NaN|\d+\.\d*|\.\d+|\d+)(?:[eE][-+]?\d+)?"
)


class Json5Settings(JsonSettings):
    """`source` is the file's text. `text` and `data` are those of the copy."""

    def __init__(self, path: str) -> None:
        super().__init__(path, allows_comments=True)

    def _take(self, text: str) -> None:
        self.source = text
        # Pairs of offsets, in the copy and in the source, from each of which on the two agree.
        self._marks = [(0, 0)]

        def convert(token: re.Match[str]) -> str:
            converted = _as_json(token)
            copied, read = self._marks[-1]
            self._marks.append((copied + token.start() - read + len(converted), token.end()))
            return converted

        super()._take(_TOKEN.sub(convert, text))

    def _add(self, keys: Keys, member: str) -> None:
        items = self._items(self._opening(keys))
        super()._add(keys, f"{member}," if items and self._has_comma_at(items[-1].end) else member)

    def _splice(self, start: int, end: int, text: str) -> None:
        first, last = self._in_source(start) - self._has_comma_at(start), self._in_source(end)
        if self.text[start] == "," and self._has_comma_at(end):
            first += 1  # the last member goes, and the one before it now has the trailing comma
        self._take(self.source[:first] + text + self.source[last:])

    def _has_comma_at(self, offset: int) -> bool:
        """Whether the source has a trailing comma here, which the copy lacks."""
        return self.source[self._in_source(offset) - 1] == "," and self.text[offset - 1] != ","

    def _in_source(self, offset: int) -> int:
        copied, read = self._marks[bisect_right(self._marks, offset, key=lambda m: m[0]) - 1]
        return read + offset - copied


def _as_json(token: re.Match[str]) -> str:
    match token.lastgroup:
        case "string":
            return json.dumps(_ESCAPE.sub(_unescaped, token[0][1:-1]))
        case "key":
            return json.dumps(token[0])
        case "comma":
            return ""
        case "space":
            return " "
        case "word" if number := _NUMBER.fullmatch(token[0]):
            return json.dumps(int(token[0], 16) if number["hex"] else float(token[0]))
    return token[0]


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[1]
    return chr(int(code[1:], 16)) if len(code) > 2 else _ESCAPED.get(code, code)
