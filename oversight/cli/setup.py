"""`init`: a workspace and, once, a key."""

import os
from argparse import Namespace

from oversight.cli.context import root_of
from oversight.cli.first_key import first_key
from oversight.cli.output import report
from oversight.cli.passphrase import unlocked_key
from oversight.engine.setup import forget, initialise, lift_forgotten_halts, was_removed
from oversight.engine.workspace import Workspace
from oversight.store.folders import automatic_mark, repository_at
from oversight.store.signing import keys
from oversight.store.user_state.known_workspaces import accept_settings


def init(args: Namespace) -> int:
    root = root_of(args, as_sessions_do=False)
    if not args.folder and os.path.exists(automatic_mark(root)) and not repository_at(os.getcwd()):
        root = os.getcwd()  # nobody chose to have this folder in the one above
    is_new_key = keys.key_state() == "missing"
    lines = first_key(args)
    if was_removed(removed := Workspace(root)):
        if not is_new_key:  # forgetting also lifts halts, which only the key's holder may do
            unlocked_key()("A workspace forgotten")
        forget(removed)
        lift_forgotten_halts(removed)
        lines.append("An earlier workspace here was deleted. Its runs and halts are now forgotten.")
    is_new = initialise(Workspace(root))
    accept_settings(root)
    lines.append(f"Set up {root}." if is_new else f"{root} is set up already.")
    lines.append(
        "Next: `oversight connect RUNTIME --user` guards an agent, and `oversight` opens the "
        "dashboard."
    )
    as_json = {"root": root, "created": is_new, "key": keys.key_file()}
    as_json["key_created"] = is_new_key and not args.key
    return report(args, as_json, *lines)
