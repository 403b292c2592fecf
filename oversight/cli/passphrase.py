"""Asks for the key's passphrase: at the terminal or, in a script, on standard input."""

import getpass
import sys

from oversight.api.model import OversightError
from oversight.i18n.message import msg, term
from oversight.i18n.translation import tr

_LONGEST = 65_536


def _read(prompt: str) -> str:
    try:
        is_typed = sys.stdin.isatty()
        said = getpass.getpass(tr(prompt)) if is_typed else sys.stdin.readline(_LONGEST + 1)
        if len(said.encode()) > _LONGEST:
            raise OversightError(
                msg("A passphrase may be {0} bytes long at most.", f"{_LONGEST:,}")
            )
    except EOFError:
        return ""
    except OSError as error:
        cause = term(error.strerror or error, "system")
        raise OversightError(msg("Cannot read standard input: {0}", cause)) from None
    except UnicodeError:
        raise OversightError(msg("The passphrase is not text in this locale's encoding.")) from None
    return said.rstrip("\r\n")


def new_passphrase() -> str:
    passphrase = _read(msg("A passphrase for your new key: "))
    if not passphrase:
        raise OversightError(
            msg("No passphrase was given. For a key without one, add --no-passphrase")
        )
    if sys.stdin.isatty() and _read(msg("The same again: ")) != passphrase:
        raise OversightError(msg("The two passphrases differ. Nothing was changed."))
    return passphrase


def passphrase_of(file: str | None) -> str:
    if passphrase := _read(msg("Passphrase for {0}: ", file)):
        return passphrase
    raise OversightError(msg("{0} is locked, and no passphrase was given", file))
