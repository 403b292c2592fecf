"""What the demo needs that no command offers."""

import os

from oversight.core.errors import OversightError
from oversight.i18n.message import msg
from oversight.store.files import names_in, naming
from oversight.store.folders import WORKSPACE_FOLDER


def make_demo_folder(folder: str) -> str:
    """Returns the folder of ours inside it. One that holds anything is refused."""
    if names_in(folder):
        raise OversightError(msg("{0} is not empty. Name a new folder for the demo.", folder))
    root = os.path.abspath(folder)
    own = os.path.join(root, WORKSPACE_FOLDER)
    with naming(root, "create"):
        os.makedirs(own, exist_ok=True)
    return own
