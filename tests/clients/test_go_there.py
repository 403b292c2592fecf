"""Each real client's hook sees its tmux server, and its process is found in its pane."""

import shlex
import sys

import pytest

from tests.clients.rehearsal import turn
from tests.clients.test_endings import at_a_terminal, stage  # noqa: F401

pytestmark = pytest.mark.client

FROM_OUTSIDE_TMUX = """
import os, sys
from oversight.api.go_there import go_there
from oversight.api.workspaces import desk_at
del os.environ["TMUX"]
desk = desk_at(sys.argv[1], read_only=True)
print(*go_there(desk.whereabouts(desk.view().runs[0], None)).attach)
"""


def test_its_pane_is_found(stage):  # noqa: F811
    terminal = at_a_terminal(stage, {"[go]": [turn(text="All done here.")]})
    terminal.see("All done here.")
    result = stage.folder / "went"
    words = shlex.join([sys.executable, "-c", FROM_OUTSIDE_TMUX, str(stage.root)])
    terminal._tmux("run-shell", f"{words} > {result} 2>&1")
    assert result.read_text() == f"tmux -S {stage.folder}/tmux attach-session -t %0\n"
