"""The only way a source touches the disk: bounded, read-only, and inside the workspace."""

import json
import os
import stat
from itertools import islice

from oversight.core.errors import OversightError
from oversight.i18n.message import msg, term

MOST_NAMES = 5000
_MOST_LOOKED_AT = 100_000


def inside(root: str, relative: str) -> str | None:
    """The real path of `relative`, or None if it or a link on the way leaves `root`."""
    top = os.path.realpath(root)
    try:
        path = os.path.realpath(os.path.join(top, relative))
    except ValueError:  # a NUL or a lone surrogate, which no file name holds
        return None
    return path if os.path.commonpath((top, path)) == top else None


def read_text(root: str, relative: str, most_bytes: int) -> str | None:
    """The text of a regular file, or None if it is absent. Raises OversightError otherwise."""
    content = read_bytes(root, relative, most_bytes)
    return None if content is None else text_of(content, relative)


def read_bytes(root: str, relative: str, most_bytes: int) -> bytes | None:
    path = _confined(root, relative)
    try:
        # Without O_NONBLOCK, opening a FIFO waits for a writer.
        with open(path, "rb", opener=lambda p, flags: os.open(p, flags | os.O_NONBLOCK)) as file:
            found = os.fstat(file.fileno())
            if not stat.S_ISREG(found.st_mode):
                raise OversightError(msg("{0} is not a regular file", relative))
            if found.st_size > most_bytes:
                why = msg("{0} is larger than {1} bytes", relative, f"{most_bytes:,}")
                raise OversightError(why)
            return file.read(found.st_size)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise OversightError(
            msg("{0} cannot be read: {1}", relative, term(error.strerror, "system"))
        ) from error


def text_of(content: bytes, name: str) -> str:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise OversightError(
            msg("{0} is not UTF-8 text (byte {1}): save it as UTF-8", name, error.start)
        ) from error
    if "\0" in text:
        raise OversightError(msg("{0} is not UTF-8 text (it holds NULs): save it as UTF-8", name))
    return text


def json_of(text: str, name: str) -> object:
    """An error gives the place of the fault, and never the text that is there."""
    try:
        return json.loads(text)
    except RecursionError:
        raise OversightError(msg("{0} is nested too deeply", name)) from None
    except ValueError as error:
        raise OversightError(msg("{0} is not valid JSON: {1}", name, error)) from error


def names_in(root: str, folder: str, ending: str = "") -> list[str]:
    """The sorted names in one folder, without hidden ones; none if it is absent."""
    try:
        with os.scandir(_confined(root, folder)) as entries:
            listed = (entry.name for entry in islice(entries, _MOST_LOOKED_AT))
            names = list(islice((n for n in listed if n.endswith(ending)), MOST_NAMES + 1))
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise OversightError(
            msg("{0}/ cannot be listed: {1}", folder, term(error.strerror, "system"))
        ) from error
    if len(names) > MOST_NAMES:
        raise OversightError(msg("{0}/ holds more than {1} entries", folder, f"{MOST_NAMES:,}"))
    return sorted(name for name in names if not name.startswith("."))


def status_of(root: str, relative: str) -> os.stat_result | None:
    """The status of a regular file inside the workspace; None for anything else."""
    path = inside(root, relative)
    try:
        found = os.stat(path) if path else None
    except OSError:
        return None
    return found if found and stat.S_ISREG(found.st_mode) else None


def _confined(root: str, relative: str) -> str:
    path = inside(root, relative)
    if path is None:
        raise OversightError(msg("{0} leads out of the workspace, so it is not read", relative))
    return path
