"""With a project's hook and the user's, each signal is judged once, and never by neither."""

import os
import time
from collections import Counter
from pathlib import Path

import pytest

from oversight.engine.hook.duplicates import judged_once
from oversight.engine.hook.signals import Reply
from tests.hooked import USER, Hooked, repository
from tests.session import boss_at_the_desk, until
from tests.support import Office


@pytest.fixture
def both(office):
    return Hooked(office.root, USER, ("-C", office.root))


def kinds(office, session):
    return Counter(event["kind"] for event in office.events(session.run))


def test_each_signal_is_recorded_once(office, both):
    for _ in range(2):  # the same payload again is another prompt
        both.send("UserPromptSubmit", prompt="Go on")
        assert both.call().action == "pass"
    assert both.call("git push").action == "deny"
    seen = kinds(office, both)
    assert [seen[kind] for kind in ("prompt", "call", "ask", "blocked", "repeat")] == [
        2,
        2,
        1,
        1,
        0,
    ]


def test_an_approval_lets_the_held_call_past_both_and_no_other(office, both):
    with boss_at_the_desk(office):
        answers = both.begin_call("git push", "one")
        (request,) = until(lambda: office.status(both.run)["requests"])
        office.ok("halt", office.start())  # another run's halt does not outdate the answer
        office.ok("approve", request["id"], "--note", "Mind the gap")
        said = answers()
    assert [each.action for each in said] == ["allow", "allow"]
    assert sum("Mind the gap" in each.message for each in said) == 1
    assert (kinds(office, both)["ask"], kinds(office, both)["call"]) == (1, 1)
    assert both.call("git push", "one").action == "deny"


def test_the_users_hook_judges_when_the_projects_is_not_loaded(office):
    office.ok("connect", "claude-code")
    assert "needs the boss" in Hooked(office.root).call("git push").message


def test_hooks_that_run_in_turn_share_an_answer_unless_a_halt_comes_between(office):
    session = Hooked(office.root)
    session.call("ls", "one")
    session.call("ls", "two")
    session.lines = [("-C", office.root)]
    assert (session.call("ls", "one").action, kinds(office, session)["call"]) == ("pass", 2)
    office.ok("halt", session.run)
    assert session.call("ls", "two").action == "halt"


def test_the_users_hook_follows_the_projects_to_its_workspace(tmp_path):
    office = Office(repository(tmp_path / "shop") / "src")
    session = Hooked(tmp_path / "shop", ("-C", office.root))
    session.lines = [USER, *session.lines]
    session.call("git push")
    assert len(office.status(session.run)["requests"]) == 1
    assert not (session.cwd / ".oversight").exists()


def test_a_hook_that_fails_leaves_no_answer(office):
    place = office.workspace().place
    with pytest.raises(ZeroDivisionError):
        judged_once(place, "user", b"call", 1, lambda: 1 / 0)
    assert judged_once(place, "project", b"call", 1, lambda: Reply("deny")).action == "deny"


def test_old_answers_count_no_more_and_are_cleared_away(office, monkeypatch):
    workspace, later = office.workspace(), time.time() + 100
    judged_once(workspace.place, "user", b"call", 1, lambda: Reply("allow"))
    monkeypatch.setattr(time, "time", lambda: later)
    for payload in (b"call", *(b"%d" % number for number in range(100))):
        said = judged_once(workspace.place, "project", payload, 1, lambda: Reply("deny"))
        assert said.action == "deny"
    assert len(os.listdir(Path(workspace.memory_folder, "answers"))) < 50


def test_with_nowhere_to_leave_an_answer_each_hook_judges(office, both):
    answers = Path(office.workspace().memory_folder, "answers")
    answers.rename(answers.with_name("aside"))
    answers.touch()
    assert "needs the boss" in both.call("git push").message
