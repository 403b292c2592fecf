"""`init`: a workspace and, once, a key."""

from argparse import Namespace

from oversight.cli.context import root_of
from oversight.cli.output import report
from oversight.cli.passphrase import new_passphrase, unlocked_key
from oversight.store import keys
from oversight.workspace.setup import forget, initialise, was_removed
from oversight.workspace.workspace import Workspace


def init(args: Namespace) -> int:
    root = root_of(args)
    lines = []
    is_new_key = keys.key_state() == "missing"
    if is_new_key:
        keys.create_key(None if args.no_passphrase else new_passphrase())
        lines.append(f"Made your key: {keys.key_path()}")
    if was_removed(Workspace(root)):
        if not is_new_key:
            unlocked_key()  # forgetting also lifts halts, which only the key's holder may do
        forget(Workspace(root))
        lines.append("An earlier workspace here was deleted. Its runs and halts are now forgotten.")
    is_new = initialise(Workspace(root))
    lines.append(f"Set up {root}." if is_new else f"{root} is set up already.")
    if is_new_key and args.no_passphrase:
        lines.append("Without a passphrase, the key stops mistakes but not an agent that reads it.")
    lines.append("Next: `oversight` opens the dashboard; an agent begins with `oversight start`.")
    as_json = {"root": root, "created": is_new, "key": keys.key_path(), "key_created": is_new_key}
    return report(args, as_json, *lines)
