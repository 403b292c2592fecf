"""Reads a TOML or JSON file that a person wrote."""

import json
import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from oversight.core.errors import OversightError
from oversight.i18n.message import msg
from oversight.store.files import naming, read_bytes

LARGEST_TOML = 256 * 1024

_KEY = re.compile(r"""\s*(\[*)\s*([\w"'-][\w"'. -]*)[]=]""")


def read_text(path: str, largest: int) -> str:
    with naming(path, "read"):
        return decoded(read_bytes(path, largest), path)


def decoded(content: bytes, name: str) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise OversightError(msg("{0}: it is not UTF-8 text. Save it as UTF-8.", name)) from None


def _keys_by_line(text: str) -> dict[int, str]:
    """Good enough to point at a mistake, which tomllib cannot do once it has parsed a file."""
    keys, table = {}, ""
    for number, line in enumerate(text.split("\n"), 1):
        if found := _KEY.match(line):
            name = re.sub(r"""["' ]""", "", found[2])
            table = f"{name}." if found[1] else table
            keys[number] = name if found[1] else table + name
    return keys


def read_toml(path: str, largest: int = LARGEST_TOML) -> dict[str, Any]:
    text = read_text(path, largest)
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise OversightError(msg("{0}: it is nested too deeply", path)) from None
    except ValueError as error:
        line = re.search(r"at line (\d+)", str(error))
        key = _keys_by_line(text).get(int(line[1]) if line else text.count("\n") + 1)
        mistake = msg("{0}: it is not valid TOML: {1}", path, error)
        raise OversightError(msg("{0} (in {1})", mistake, key) if key else mistake) from None


def read_json(path: str, largest: int = LARGEST_TOML) -> Any:
    text = read_text(path, largest)
    with blaming(path):
        try:
            return json.loads(text, object_pairs_hook=table_of_pairs)
        except RecursionError:
            raise OversightError(msg("it is nested too deeply")) from None
        except ValueError as error:
            raise OversightError(msg("it is not valid {0}: {1}", "JSON", error)) from None


def table_of_pairs(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """As in TOML, a key's second value must not silently replace its first."""
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            raise OversightError(msg("{0}: is given twice in one table", key))
        table[key] = value
    return table


def line_of(path: str, key: str) -> int | None:
    """Where a dotted key is set, or else the nearest table around it."""
    with suppress(OversightError):
        keys = _keys_by_line(read_text(path, LARGEST_TOML))
        around = (n for n, name in keys.items() if f"{key}.".startswith(f"{name}."))
        within = (n for n, name in keys.items() if name.startswith(f"{key}."))
        return max(around, key=lambda n: len(keys[n]), default=next(within, None))
    return None


@contextmanager
def blaming(path: str) -> Iterator[None]:
    """Put the file's name before an error that names only a key, and its line after."""
    try:
        yield
    except OversightError as error:
        line = line_of(path, str(error).partition(": ")[0])
        mistake = msg("{0}: {1}", path, error)
        raise OversightError(msg("{0} (line {1})", mistake, line) if line else mistake) from None
