"""`init`: a workspace and, once, a key."""

from argparse import Namespace

from oversight.cli.context import root_of
from oversight.cli.output import report
from oversight.cli.passphrase import new_passphrase, unlocked_key
from oversight.core.errors import OversightError
from oversight.store import keys
from oversight.store.key_changes import adopt_key, create_key, current_public
from oversight.workspace.setup import forget, initialise, was_removed
from oversight.workspace.workspace import Workspace


def init(args: Namespace) -> int:
    root = root_of(args)
    lines = []
    is_new_key = keys.key_state() == "missing"
    if is_new_key and current_public():
        remedy = "Put it back, or run: oversight key rotate --lost"
        raise OversightError(f"Your key's file is gone: {keys.key_file()}. {remedy}")
    if args.key and not is_new_key:
        raise OversightError(f"You have a key already. To change it: oversight key use {args.key}")
    if args.key:
        from oversight.cli.key import proven_key

        adopt_key(proven_key(args.key))
        lines.append(f"Your key is {keys.key_file() or 'in ssh-agent'}.")
    elif is_new_key:
        create_key(None if args.no_passphrase else new_passphrase())
        lines.append(f"Made your key: {keys.key_path()}")
    if was_removed(Workspace(root)):
        if not is_new_key:  # forgetting also lifts halts, which only the key's holder may do
            unlocked_key()("A workspace forgotten")
        forget(Workspace(root))
        lines.append("An earlier workspace here was deleted. Its runs and halts are now forgotten.")
    is_new = initialise(Workspace(root))
    lines.append(f"Set up {root}." if is_new else f"{root} is set up already.")
    if is_new_key and args.no_passphrase:
        lines.append("Without a passphrase, the key stops mistakes but not an agent that reads it.")
    lines.append(
        "Next: `oversight connect RUNTIME` guards an agent, and `oversight` opens the dashboard."
    )
    as_json = {"root": root, "created": is_new, "key": keys.key_file()}
    as_json["key_created"] = is_new_key and not args.key
    return report(args, as_json, *lines)
