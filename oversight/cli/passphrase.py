"""Asks for the key's passphrase: at the terminal or, in a script, on standard input."""

import getpass
import sys

from oversight.api.model import OversightError
from oversight.i18n.language import tr

_LONGEST = 65_536


def _read(prompt: str) -> str:
    try:
        is_typed = sys.stdin.isatty()
        said = getpass.getpass(tr(prompt)) if is_typed else sys.stdin.readline(_LONGEST + 1)
        if len(said.encode()) > _LONGEST:
            raise OversightError(f"A passphrase may be {_LONGEST:,} bytes long at most.")
    except EOFError:
        return ""
    except OSError as error:
        raise OversightError(f"Cannot read standard input: {error.strerror or error}") from None
    except UnicodeError:
        raise OversightError("The passphrase is not text in this locale's encoding.") from None
    return said.rstrip("\r\n")


def new_passphrase() -> str:
    passphrase = _read("A passphrase for your new key: ")
    if not passphrase:
        raise OversightError("No passphrase was given. For a key without one, add --no-passphrase")
    if sys.stdin.isatty() and _read("The same again: ") != passphrase:
        raise OversightError("The two passphrases differ. Nothing was changed.")
    return passphrase


def passphrase_of(file: str | None) -> str:
    if passphrase := _read(f"Passphrase for {file}: "):
        return passphrase
    raise OversightError(f"{file} is locked, and no passphrase was given")
