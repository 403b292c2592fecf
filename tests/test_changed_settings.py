"""Settings that change, or break, while sessions and desks are open."""

import json

import pytest

from oversight.api.desks.workspace import WorkspaceDesk
from oversight.api.hook import answer
from tests.session import Session
from tests.support import Office


def configure(office, text):
    (office.root / ".oversight/config.toml").write_text(text)


def limit_of(session):
    return session.status()["budgets"]["tokens"]["limit"]


@pytest.mark.parametrize(
    ("text", "key", "line"),
    [
        ('# Mine\r\n[stall]\r\nsnooze = "1m"\r\naftr = "9m"\r\n', "stall.aftr", 4),
        ('[stall]\nafter = "1m"\n\n[sesion]\nusd = 2\n', "sesion", 4),
        ('\ufeff\nsession = { usd = "two" }\n', "session.usd", 2),
        ('\n\n"stall" . after = -1\n', "stall.after", 3),
        ("[session]\ntokens = 5\nusd = $2\n", "session.usd", 3),
    ],
)
def test_a_mistake_is_shown_with_its_key_and_line(office, text, key, line):
    session = Session(office)
    configure(office, text)
    said = session.call("ls")
    [alarm] = office.ok("status", "--json").json["alarms"]
    assert (said.action, alarm["kind"]) == ("deny", "bad_settings")
    for told in (said.message, alarm["message"], office.ok("log", session.run).out):
        assert ("config.toml" in told, key in told, f"line {line}" in told) == (True,) * 3, told
    configure(office, "")
    assert (session.call("ls").action, office.ok("status", "--json").json["alarms"]) == ("pass", [])


def test_a_session_that_begins_under_a_mistake_is_seen_and_can_be_halted(office):
    configure(office, "[stall]\naftr = 1")
    session = Session(office)
    office.ok("halt", session.run)
    assert session.call("ls").action == "halt"


def test_an_open_desk_follows_the_files_and_keeps_the_last_good_settings(office):
    desk = WorkspaceDesk(str(office.root))
    for text, after, alarms in (('after = "9m"', 540, []), ("aftr = 1", 540, ["bad_settings"])):
        configure(office, f"[stall]\n{text}")
        assert [alarm.kind for alarm in desk.view().alarms] == alarms
        assert desk.settings.stall_after == after


def test_a_new_limit_binds_an_open_session(office):
    session = Session(office)
    session.respond(1_000_000)
    assert session.call("ls").action == "pass"
    configure(office, "[session]\nusd = 2")
    assert session.call("ls").action == "halt"
    assert "Cost passed the limit" in session.request()["summary"]
    configure(office, "[session]\nusd = 50")
    assert (session.call("ls").action, session.status()["requests"]) == ("pass", [])


def test_a_limit_that_the_boss_raised_outlasts_other_changes_and_mistakes(office):
    configure(office, "[session]\ntokens = 100")
    session = Session(office)
    session.respond(110)
    session.call("ls")
    office.ok("approve", session.request()["id"])
    for text in ("tokens = 100\nusd = 9", "tokns = 100"):
        configure(office, f"[session]\n{text}")
        session.call("ls")
        assert limit_of(session) == 150
    desk = WorkspaceDesk(str(office.root))
    configure(office, "")
    assert desk.view().runs[0].gauges[0].limit is None


def test_a_forged_change_of_limits_lets_nothing_through(office):
    configure(office, "[session]\ntokens = 100")
    session = Session(office)
    session.respond(110)
    session.call("ls")
    office.workspace().run(session.run).submit(("limits", {"limits": {}}))
    assert session.call("ls").action == "halt"
    assert limit_of(session) == 100


def test_a_clone_cannot_loosen_the_guard_until_its_user_has_run_init(office, tmp_path):
    office.ok("connect", "claude-code", "--user")
    clone = Office(tmp_path / "clone", init=False)
    (clone.root / ".git").mkdir(parents=True)
    (clone.root / ".oversight").mkdir()
    configure(clone, '[guard]\nallow = ["npm publish"]\nexternal = ["make ship"]')

    def is_held(command):
        call = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "session_id": "s"}
        call |= {"tool_input": {"command": command}, "cwd": str(clone.root)}
        return "deny" in answer("claude-code", None, json.dumps(call).encode(), for_user=True)[0]

    assert (is_held("npm publish"), is_held("make ship")) == (True, True)
    assert "oversight init" in clone.ok("status", "--json").json["alarms"][0]["message"]
    clone.ok("init")
    assert (is_held("npm publish"), clone.ok("status", "--json").json["alarms"]) == (False, [])
