"""The user's first key, which `init` and `connect --user` make or adopt."""

import sys
from argparse import Namespace

from oversight.cli.passphrase import new_passphrase
from oversight.core.errors import OversightError
from oversight.store.signing import keys
from oversight.store.signing.key_changes import adopt_key, create_key, current_public


class NoPassphrase(OversightError):
    """A script gave none. A person who mistypes one gets a plain error, and tries again."""


def first_key(args: Namespace) -> list[str]:
    """What to tell the user, which is nothing if there is a key already."""
    if keys.key_state() != "missing":
        if args.key:
            remedy = f"oversight key use {args.key}"
            raise OversightError(f"You have a key already. To change it: {remedy}")
        return []
    if current_public():
        remedy = "Put it back, or run: oversight key rotate --lost"
        raise OversightError(f"Your key's file is gone: {keys.key_file()}. {remedy}")
    if args.key:
        from oversight.cli.key import proven_key

        adopt_key(proven_key(args.key))
        return [f"Your key is {keys.key_file() or 'in ssh-agent'}."]
    create_key(None if args.no_passphrase else _passphrase())
    lines = [f"Made your key: {keys.key_path()}"]
    if args.no_passphrase:
        lines.append("Without a passphrase, the key stops mistakes but not an agent that reads it.")
    return lines


def _passphrase() -> str:
    try:
        return new_passphrase()
    except OversightError as error:
        if sys.stdin and sys.stdin.isatty():
            raise
        raise NoPassphrase(str(error)) from None
