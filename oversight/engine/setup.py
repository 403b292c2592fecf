"""Sets a workspace up."""

import os

from oversight.core.lifecycle import PLAIN_RULES_VERSION
from oversight.engine.archive import JOURNAL
from oversight.engine.workspace import Workspace
from oversight.i18n.message import msg
from oversight.store.files import make_folder, names_in, naming, write_whole
from oversight.store.journals.markers import clear_marker, list_markers, markers_folder
from oversight.store.user_state.known_workspaces import remember_workspace

_CONFIG = """\
# This workspace's settings, which win over the user's and the defaults. For example:
#
# [stall]
# after = "10m"
"""


def was_removed(workspace: Workspace) -> bool:
    """Whether the user's side remembers a workspace here of which no journal is left.

    `git clean` spares a config.toml that was committed, and with it the folder.
    """
    is_left = {JOURNAL, "runs"} & {*names_in(workspace.folder)}
    return not is_left and workspace.own.is_present()


def forget(workspace: Workspace) -> None:
    """Stop raising alarms about a removed workspace. What was witnessed is kept aside."""
    witnessed = workspace.run_folders.witnessed
    with naming(witnessed, "move"):
        os.rename(witnessed, f"{witnessed}.before-{os.urandom(3).hex()}")


def lift_forgotten_halts(workspace: Workspace) -> None:
    for markers in list_markers(workspace.place).values():
        for marker in markers:
            clear_marker(marker)


def initialise(workspace: Workspace) -> bool:
    """Create whatever is missing, and say whether the workspace is new."""
    remember_workspace(workspace.root)  # first, to tell settings that were here from our own
    with naming(workspace.folder, msg("set up")):
        make_folder(os.path.join(workspace.folder, "runs"))
        for name, content in ((".gitignore", "*\n"), ("config.toml", _CONFIG)):
            if not os.path.lexists(path := os.path.join(workspace.folder, name)):
                write_whole(path, content.encode())
    # Made now, because a full disk may still take an empty file but not a folder.
    with naming(markers_folder(), "create"):
        make_folder(markers_folder())
    if workspace.own.is_present():
        return False
    first = {
        "workspace": os.urandom(16).hex(),
        "place": workspace.place,
        "rules": PLAIN_RULES_VERSION,
    }
    workspace.own.begin(("init", first), workspace.clock())
    workspace.key_trust.note()
    return True
