"""The desk claims no more than is enforced, after a disconnection, an exclusion or a cleaning."""

import json
import shutil

import pytest

from oversight.api.boss import Intent
from oversight.api.desks.workspace import WorkspaceDesk
from oversight.api.hook import answer
from tests.session import Session, heard


@pytest.fixture
def call(office):
    office.ok("connect", "claude-code", "--user")

    def call(command, session="s"):
        given = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "session_id": session}
        given |= {"tool_input": {"command": command}, "cwd": str(office.root)}
        return heard(*answer("claude-code", None, json.dumps(given).encode(), for_user=True)).action

    return call


def test_a_session_is_not_enforced_once_its_hooks_are_gone(office):
    office.ok("connect", "claude-code")
    session = Session(office)
    office.ok("disconnect", "--all")
    assert session.status()["reach"] == "cooperative"


def test_an_exclusion_frees_only_later_sessions(office, home, call):
    call("ls")
    (home / "config/oversight/config.toml").write_text(f'[connect]\nexclude = ["{office.root}"]')
    assert (call("npm publish"), call("npm publish", "later")) == ("deny", "pass")


def test_a_cleaned_workspace_is_not_shown_as_halted_and_can_be(office, call):
    call("ls")
    desk = WorkspaceDesk(str(office.root))
    shutil.rmtree(office.root / ".oversight")
    view = desk.view()
    assert (view.all_halted, [a.kind for a in view.alarms]) == (False, ["workspace_renewed"])
    desk.decide(Intent.halt_all())
    assert (call("ls"), desk.view().all_halted) == ("halt", True)
