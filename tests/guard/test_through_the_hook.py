"""What the hook must pass on for the guard's verdicts to hold."""

import pytest

from oversight.guard import questions
from tests.session import Session


@pytest.fixture
def session(office):
    (office.root / ".oversight/config.toml").write_text('[guard]\nexternal = ["./notify"]')
    return Session(office)


def test_the_hooks_environment_says_where_the_settings_are(session, home, monkeypatch):
    write = {"file_path": str(home / "work/settings.json"), "content": "{}"}
    assert session.call(write, "Write").action == "pass"
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "work"))
    assert "where a runtime keeps its hooks" in session.call(write, "Write").message


def test_a_grant_on_the_users_own_rule_covers_the_rule(office, session):
    session.call("./notify team-a")
    office.ok("grant", "add", session.request()["id"])
    assert session.call("./notify team-b").action == "pass"
    assert session.call("cd /opt/billing && ./notify team-b").action == "deny"


def test_an_older_grant_on_such_a_rule_covers_its_one_spelling(office, session, monkeypatch):
    verdict = questions.question
    with monkeypatch.context() as older:
        older.setattr(
            questions,
            "question",
            lambda *given: verdict(*given)._replace(grantable="notify team-a"),
        )
        session.call("./notify team-a")
    office.ok("grant", "add", session.request()["id"])
    assert session.call("./notify team-a").action == "allow"  # the approval that came with it
    assert session.call("./notify team-a").action == "pass"
    assert session.call("./notify team-b").action == "deny"
    assert session.call("cd /opt/billing && ./notify team-a").action == "deny"
