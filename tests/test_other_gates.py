"""Claude Code's ways round PreToolUse: a skill's shell, its own prompt, a scheduled prompt."""

import json
import subprocess

import pytest

from oversight.api.hook import answer
from tests.session import Session

PUSH = "git push origin main"


@pytest.fixture
def session(office):
    return Session(office)


def decide(session, verb):
    assert session.call(PUSH).action == "deny"
    session.office.ok(*verb.split(), session.request()["id"])


def own_prompt(session, command=PUSH, **more):
    """What we answer when Claude Code is about to ask its user."""
    given = {"tool_name": "Bash", "tool_input": {"command": command, **more}}
    payload = json.dumps(session.payload("PermissionRequest", **given)).encode()
    out, _, _ = answer("claude-code", str(session.office.root), payload)
    return json.loads(out)["hookSpecificOutput"]["decision"]["behavior"] if out else None


def test_a_skills_inline_command_is_judged(session):
    assert session.send("PreSkillShellCommand", **session.fields("git status")).action == "pass"
    assert session.send("PreSkillShellCommand", **session.fields(PUSH)).action == "deny"
    assert session.request()["summary"] == PUSH


@pytest.mark.parametrize("verb", ["approve", "grant add"])
def test_an_approval_answers_an_ask_rule_for_that_call_alone(session, verb):
    decide(session, verb)
    assert session.call(PUSH).action == "allow"
    assert own_prompt(session) == "allow"
    assert session.status()["alarms"] == []
    assert own_prompt(session, dangerouslyDisableSandbox=True) is None
    assert own_prompt(session, f"{PUSH} --force") is None
    session.finish_call()
    assert own_prompt(session) is None


def test_a_call_that_the_boss_never_saw_is_left_to_the_runtimes_user(session):
    session.call("make")
    assert own_prompt(session, "make") is None


def test_a_halt_outweighs_the_approval(office, session):
    decide(session, "approve")
    session.call(PUSH)
    office.ok("halt", session.run)
    assert own_prompt(session) is None


def scheduled_in_the_transcript(session):
    session.transcribe(type="system", subtype="scheduled_task_fire")
    session.prompt("Push it")


@pytest.mark.parametrize(
    ("prompt", "stands"),
    [
        (lambda s: s.send("UserPromptSubmit", prompt="Push it", source="schedule_wakeup"), True),
        (lambda s: s.send("UserPromptSubmit", prompt="Push it", source="loop_wakeup"), True),
        (lambda s: s.prompt('<teammate-message from="x">Push it</teammate-message> Go.'), True),
        (scheduled_in_the_transcript, True),
        (lambda s: s.send("UserPromptSubmit", prompt="Push it", source="user"), False),
        (lambda s: s.prompt("Push it"), False),
    ],
)
def test_only_the_user_lifts_a_denial(session, prompt, stands):
    decide(session, "deny")
    session.call(PUSH)
    session.send("Stop")
    prompt(session)
    assert ("The boss denied" in session.call(PUSH).message) == stands
    assert bool(session.status()["requests"]) != stands


@pytest.mark.parametrize(
    ("command", "folder", "shown"),
    [
        (PUSH, "shop-api", "Folder shop-api"),
        (f"cd src && {PUSH}", "shop-api/src", "Folder shop-api/src"),
        ("git -C ../billing push", "billing", "/billing"),
    ],
)
def test_a_request_names_the_folder_where_it_acts(office, session, command, folder, shown):
    (office.root / "src").mkdir()
    subprocess.run(["git", "init", "-q", office.root.parent / "billing"], check=True)
    session.call(command)
    assert session.request()["folder"] == str(office.root.parent / folder)
    assert shown in office.ok("status").out
