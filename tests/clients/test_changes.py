"""What each real client's turn changed is in `diff`, whether a file tool or a command did it."""

import pytest

from tests.clients.real_clients import CLIENTS
from tests.clients.rehearsal import rehearsing, turn

pytestmark = pytest.mark.client


@pytest.mark.parametrize("name", CLIENTS)
def test_a_turns_changes(name):
    with rehearsing(CLIENTS[name]) as stage:
        calls = stage.client.shell("touch made"), stage.client.write(stage.root / "written")
        stage.play({"[go]": [*map(turn, calls), turn(text="Done.")]})
        said = stage.office.ok("diff", stage.run()["id"], "--turn", "1", "--json").json
        files = [(file["path"], file["status"], file["added"]) for file in said["files"]]
        assert (files, said["remarks"]) == ([("made", "added", 0), ("written", "added", 1)], [])
