"""Reads a TOML file that a person wrote."""

import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from oversight.core.errors import OversightError
from oversight.store.files import naming, read_bytes

LARGEST_TOML = 256 * 1024


def read_toml(path: str) -> dict[str, Any]:
    with naming(path, "read"):
        content = read_bytes(path, LARGEST_TOML)
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise OversightError(f"{path}: it is not UTF-8 text. Save it as UTF-8.") from None
    except RecursionError:
        raise OversightError(f"{path}: it is nested too deeply") from None
    except ValueError as error:
        raise OversightError(f"{path}: it is not valid TOML: {error}") from None


@contextmanager
def blaming(path: str) -> Iterator[None]:
    """Put the file's name before an error that names only a key."""
    try:
        yield
    except OversightError as error:
        raise OversightError(f"{path}: {error}") from None
