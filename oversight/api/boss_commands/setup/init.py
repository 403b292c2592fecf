"""`init`: a workspace and, once, a key."""

import os

from oversight.api.workspaces import root_of
from oversight.core.commands import Console, Result
from oversight.core.errors import OversightError
from oversight.engine.context import Context
from oversight.engine.decisions.ssh_keys import proven_key, public_key_named
from oversight.engine.setup import forget, initialise, lift_forgotten_halts, was_removed
from oversight.engine.workspace import Workspace
from oversight.i18n.message import msg
from oversight.store.folders import automatic_mark, repository_at
from oversight.store.signing import keys
from oversight.store.signing.key_changes import (
    adopt_key,
    create_key,
    current_public,
    is_decided_elsewhere,
    trust_a_desk,
)
from oversight.store.signing.sshsig import fingerprint
from oversight.store.user_state.known_workspaces import accept_settings

_NEXT = msg(
    "Next: `oversight connect RUNTIME --user` guards an agent, and `oversight` opens the dashboard."
)
_NEXT_AT_THE_DESK = msg(
    "Next: `oversight connect RUNTIME --user` guards an agent here, and at your desk `oversight "
    "machine add NAME` links this machine."
)


class NoPassphrase(OversightError):
    """A script gave none. A person who mistypes one gets a plain error, and tries again."""


def init(context: Context, no_passphrase: bool, key: str | None, trust: str | None) -> Result:
    root = root_of(context.folder, as_sessions_do=False)
    is_automatic = not context.folder and os.path.exists(automatic_mark(root))
    if is_automatic and not repository_at(os.getcwd()):
        root = os.getcwd()  # nobody chose to have this folder in the one above
    is_new_key = keys.key_state() == "missing"
    if trust is None:
        lines = first_key(context.console, key, no_passphrase)
    else:
        lines = _trust(context, trust)
    if was_removed(removed := Workspace(root)):
        if not is_new_key:  # forgetting also lifts halts, which only the key's holder may do
            context.unlocked_key()("A workspace forgotten")
        forget(removed)
        lift_forgotten_halts(removed)
        lines.append(
            msg("An earlier workspace here was deleted. Its runs and halts are now forgotten.")
        )
    is_new = initialise(Workspace(root))
    accept_settings(root)
    lines.append(msg("Set up {0}.", root) if is_new else msg("{0} is set up already.", root))
    is_keyless = is_decided_elsewhere()
    lines.append(_NEXT_AT_THE_DESK if is_keyless else _NEXT)
    as_json = {"root": root, "created": is_new, "key": None if is_keyless else keys.key_file()}
    as_json["key_created"] = is_new_key and not (key or is_keyless)
    return Result(as_json, lines)


def _trust(context: Context, named: str) -> list[str]:
    public = public_key_named(named)
    if keys.key_state() != "missing":  # or else whoever runs this could sign as the boss
        context.unlocked_key()("Another key trusted")
    trust_a_desk(public)
    return [msg("Decisions signed by the key {0} count here.", fingerprint(public))]


def first_key(console: Console, key: str | None, no_passphrase: bool) -> list[str]:
    """What to tell the user, which is nothing if there is a key already."""
    if keys.key_state() != "missing":
        if key:
            remedy = f"oversight key use {key}"
            raise OversightError(msg("You have a key already. To change it: {0}", remedy))
        return []
    if is_decided_elsewhere() and not key:
        return []
    if current_public():
        remedy = msg("Put it back, or run: oversight key rotate --lost")
        raise OversightError(msg("Your key's file is gone: {0}. {1}", keys.key_file(), remedy))
    if key:
        adopt_key(proven_key(key, console.passphrase_of))
        return [msg("Your key is {0}.", keys.key_file() or msg("in ssh-agent"))]
    create_key(None if no_passphrase else _passphrase(console))
    lines = [msg("Made your key: {0}", keys.key_path())]
    if no_passphrase:
        lines.append(
            msg("Without a passphrase, the key stops mistakes but not an agent that reads it.")
        )
    return lines


def _passphrase(console: Console) -> str:
    try:
        return console.new_passphrase()
    except OversightError as error:
        if console.is_interactive():
            raise
        raise NoPassphrase(str(error)) from None
