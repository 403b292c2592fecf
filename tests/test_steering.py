"""The boss's messages, and approvals of another wording, through the real hook."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from oversight.api.boss import Boss, Intent, Signed
from oversight.api.hook import answer
from oversight.core.errors import Refusal
from tests.hooked import USER, Hooked, git, repository
from tests.session import Session, boss_at_the_desk, until
from tests.support import Office

PUSH, REVIEW = "git push origin main", "git push origin main:review"


@pytest.fixture
def office(tmp_path):
    return Office(tmp_path / "shop")


@pytest.fixture
def session(office):
    return Session(office)


def say(session, text="Mind the gap"):
    return session.office.ok("say", session.run, text, "--json").json


def raw(session, event, runtime="claude-code", **fields):
    given = json.dumps(session.payload(event, **fields)).encode()
    return json.loads(answer(runtime, str(session.office.root), given)[0] or "{}")


def refusal(office, *words):
    return office.cli(*words, "--json").json["refused"]


def fates(session):
    return [decision["status"] for decision in session.status()["decisions"]]


def test_messages_go_once_and_in_order_to_the_main_agent(session):
    helper = session.sub_agent("helper")
    assert say(session, "First")["hears"] == "at the agent's next step"
    say(session, "Second")
    assert helper.call("ls").message == helper.finish_call().message == ""
    assert fates(session) == ["written"] * 2
    assert "will be heard at the agent's next step" in session.office.ok("status").out
    told = session.call("ls").message
    assert 0 < told.index("First") < told.index("Second")
    assert (session.finish_call().message, fates(session)) == ("", ["heard"] * 2)


def test_only_one_of_many_hooks_tells_it(tmp_path):
    office = Office(repository(tmp_path / "shop"))
    hooked = Hooked(office.root, USER, ("-C", office.root))
    office.ok("say", hooked.run, "Mind the gap")
    waits = [hooked.begin_call("ls") for _ in range(3)]
    assert sum("Mind the gap" in heard.message for wait in waits for heard in wait()) == 1
    office.ok("say", hooked.run, "And the step")
    assert sorted("And the step" in heard.message for heard in hooked.send("Stop")) == [False, True]


def test_a_signed_message_counts_once_and_only_here(session, office):
    boss = Boss(str(office.root))
    first, second = (boss.sign(boss.prepare(Intent("say", session.run, t))) for t in "ab")
    boss.submit(second)
    boss.submit(first)
    for _ in range(2):  # and again once it is no longer remembered
        with pytest.raises(Refusal, match="recorded already"):
            boss.submit(first)
        for _ in range(30):
            session.call("ls")
            boss.decide(Intent("say", session.run, "more"))
    with pytest.raises(Refusal, match="recorded already"):
        boss.submit(first)
    fresh = boss.sign(boss.prepare(Intent("say", session.run, "c")))
    with pytest.raises(Refusal, match="edited"):
        boss.submit(Signed(fresh.document.replace('"c"', '"d"'), fresh.signature))


def test_a_late_message_holds_the_turn_open_once(session):
    say(session)
    assert raw(session, "Stop", last_assistant_message="Done?")["decision"] == "block"
    assert not session.status()["unread"]
    assert raw(session, "Stop", last_assistant_message="Done.") == {}
    assert session.status()["unread"]
    assert say(session)["hears"] == "at the agent's next prompt"
    assert not session.status()["unread"]


@pytest.mark.parametrize("event", ["Interrupt", "StopFailure"])
def test_it_prolongs_no_turn_that_was_cut_short(session, event):
    say(session)
    assert (raw(session, event), raw(session, "Stop"), fates(session)) == ({}, {}, ["written"])


def test_it_waits_out_a_halt_and_an_exit(session, office):
    session.call("ls")
    office.ok("halt", session.run)
    assert say(session)["hears"] == "after you reopen the run"
    assert (session.finish_call().message, raw(session, "Stop")) == ("", {})
    office.ok("reopen", session.run)
    session.send("SessionEnd")
    assert session.status()["hears"] == "when the session is resumed"
    assert session.send("SessionStart", source="resume").message == ""
    assert "Mind the gap" in session.prompt("Go on").message


def test_after_a_message_a_denied_call_may_ask_again(session, office):
    session.call(PUSH)
    office.ok("deny", session.request()["id"])
    assert "denied" in session.call(PUSH).message
    say(session, "Now you may push")
    assert "needs the boss's approval" in session.call(PUSH).message


def test_without_hooks_the_next_command_tells_it(office):
    office.start("R1", at="execute")
    assert "next `oversight` command" in office.ok("say", "R1", "First").out
    office.ok("status", "R1")
    assert "First" in office.ok("brief", "R1").out
    assert "First" not in office.ok("brief", "R1").out
    office.ok("say", "R1", "Second")
    (told,) = office.ok("note", "R1", "--as", "works", "Hm", "--json").json["messages"]
    assert told.endswith("Second")


def test_refusals_of_a_message(session, office):
    assert session.call(f"oversight say {session.run} Hello").action == "deny"
    for text in (" ", "x" * 4001):
        assert refusal(office, "say", session.run, text) == "malformed"
    say(session, "x" * 4000)
    assert refusal(office, "say", session.run, "x" * 4000) == "too-many"
    office.ok("close", session.run)
    assert refusal(office, "say", session.run, "Hello") == "done"


@pytest.mark.skipif(sys.platform != "linux", reason="a hook finds its runtime through /proc")
def test_one_hook_listens_for_an_interactive_session_and_ends_with_it(session, office):
    office.ok("connect", "claude-code")
    file = office.root / ".claude/settings.local.json"
    settings = json.loads(file.read_text())
    line = settings["hooks"]["Stop"].pop()["hooks"][0]["command"]
    payload = office.root.parent / "payload.json"
    payload.write_text(json.dumps(session.payload("Stop")))

    def listener(entry="cli"):
        env = {"CLAUDE_CODE_ENTRYPOINT": entry, "CLAUDE_CODE_SESSION_ATTENDED": "1"}
        env["CLAUDE_PID"] = client
        with payload.open() as given:
            options = {"stdin": given, "stderr": subprocess.PIPE, "text": True}
            return subprocess.Popen(["sh", "-c", line], env=os.environ | env, **options)

    def end_of(process):
        return process.communicate(timeout=60)[1], process.returncode

    attach = next(e for e in office.events(session.run) if e["kind"] == "attach")
    client = attach["data"]["process"].partition(":")[0]
    session.send("Stop")
    assert end_of(listener("sdk-cli")) == ("", 0)
    first = listener()
    until(lambda: session.status()["hears"] == "at once")
    assert end_of(listener()) == ("", 0)
    office.ok("key", "rotate", "--no-passphrase")  # after the listener has read the list of keys
    say(session)
    told, status = end_of(first)
    assert (told.endswith("Mind the gap"), status, fates(session)) == (True, 2, ["heard"])
    again = listener()
    until(lambda: session.status()["hears"] == "at once")
    session.send("SessionEnd")
    assert end_of(again) == ("", 0)

    file.write_text(json.dumps(settings))
    assert "waits for its next prompt" in office.cli("doctor").out


def test_a_held_call_hears_a_key_that_was_made_while_it_waited(session, office):
    with boss_at_the_desk(office):
        wait = session.call_in_a_process(PUSH)
        until(lambda: session.status()["requests"])
        office.ok("key", "rotate", "--no-passphrase")
        office.ok("approve", session.request()["id"])
        assert wait().action == "allow"


def held(session, command=PUSH, instead=REVIEW):
    assert session.call(command).action == "deny"
    return session.office.ok("approve", session.request()["id"], "--instead", instead, "--json")


def test_the_bosss_wording_runs_once_and_is_what_the_records_show(session, office):
    receipt = held(session).json
    assert json.loads(Path(receipt["file"]).read_text())["instead"] == REVIEW
    assert f"runs in its place: `{REVIEW}`" in session.call("ls").message
    call = session.fields({"command": PUSH, "timeout": 5})
    said = raw(session, "PreToolUse", **call)["hookSpecificOutput"]
    assert said["updatedInput"] == {"command": REVIEW, "timeout": 5}

    def prompt_about(command):
        return raw(session, "PermissionRequest", tool_name="Bash", tool_input={"command": command})

    assert prompt_about(REVIEW)["hookSpecificOutput"]["decision"] == {"behavior": "allow"}
    assert prompt_about(PUSH) == {}
    session.finish_call()
    assert (fates(session), session.status()["alarms"]) == (["obeyed"], [])
    assert f"edited to: {REVIEW}" in office.ok("report", session.run).out
    assert "as the boss edited it" in office.ok("log", session.run).out
    assert session.call(PUSH).action == "deny"


def test_a_runtime_without_call_ids_may_report_the_original(session, office):
    call = {"tool_name": "run_shell_command", "tool_input": {"command": PUSH}}
    raw(session, "BeforeTool", "gemini-cli", **call)
    (request,) = (r for run in office.ok("status", "--json").json["runs"] for r in run["requests"])
    office.ok("approve", request["id"], "--instead", REVIEW)
    said = raw(session, "BeforeTool", "gemini-cli", **call)["hookSpecificOutput"]
    assert said["tool_input"] == {"command": REVIEW}
    assert REVIEW in str(raw(session, "AfterTool", "gemini-cli", **call))
    run = office.status(request["id"].partition(".")[0])
    assert (run["alarms"], run["agents"][0]["inside"]) == ([], [])


def test_refusals_of_a_wording(session, office):
    session.call(PUSH)
    request = session.request()["id"]
    assert refusal(office, "approve", request, "--instead", " ") == "malformed"
    assert refusal(office, "approve", request, "--instead", "oversight key rotate") == "forbidden"
    office.ok("deny", request)
    session.call({"to": "all"}, "mcp__mail__send_email")
    assert refusal(office, "approve", session.request()["id"], "--instead", "ls") == "not-editable"


@pytest.mark.parametrize("original", [PUSH, "git push origin other"])
def test_new_commits_in_either_wording_ask_again(tmp_path, original):
    root = repository(tmp_path / "shop")
    git(root, "branch", "-M", "main")
    git(root, "branch", "other")
    git(root, "init", "--bare", "../remote.git")
    git(root, "remote", "add", "origin", "../remote.git")
    session = Session(Office(root))
    held(session, original, REVIEW if original != PUSH else "git push origin other")
    git(root, "commit", "--allow-empty", "-m", "More")
    assert session.call(original).action == "deny"
    assert (session.request()["summary"], fates(session)) == (original, ["void"])


def test_an_older_openclaw_plugin_runs_neither_wording(office):
    def ask(**plugin):
        event = {"toolName": "exec", "params": {"command": PUSH}}
        where = {"session": "main#1", "cwd": str(office.root)}
        payload = {"hook": "before_tool_call", "event": event, "where": where, **plugin}
        return json.loads(answer("openclaw", str(office.root), json.dumps(payload).encode())[0])

    ask(changesParams=True)
    (request,) = office.ok("status", "--json").json["runs"][0]["requests"]
    office.ok("approve", request["id"], "--instead", REVIEW)
    assert "neither wording" in ask()["blockReason"]
    assert ask(changesParams=True)["params"] == {"command": REVIEW}
    ask()
    (request,) = office.ok("status", "--json").json["runs"][0]["requests"]
    assert refusal(office, "approve", request["id"], "--instead", REVIEW) == "not-editable"


def playing(office, role):
    session = Session(office, role)
    session.oversight(f"note R1 here --as {role}")
    return session


def test_a_message_to_a_role_is_heard_by_that_role_alone(office):
    office.start("R1")
    works, war = playing(office, "works"), playing(office, "war")
    office.ok("say", "R1", "Mind the prices", "--to", "工部")
    office.ok("say", "R1", "Everyone hurry")
    heard = war.call("ls").message
    assert "Everyone hurry" in heard
    assert "Mind the prices" not in heard
    assert war.send("Stop").action == "pass"
    assert [each["status"] for each in office.status()["decisions"]] == ["written", "heard"]
    heard = works.call("ls").message
    assert "Mind the prices" in heard
    assert "Everyone hurry" not in heard
    assert [each["obeyed_by"] for each in office.status()["decisions"]] == [works.run, war.run]


def test_a_message_waits_for_a_role_that_has_no_session_yet(office):
    office.start("R1")
    playing(office, "war")
    said = office.ok("say", "R1", "Be strict", "--to", "justice").out
    assert "It will be heard when a session next works as justice." in said
    justice = playing(office, "justice")
    assert office.status()["decisions"][0]["obeyed_by"] == justice.run


def test_a_message_to_an_unknown_role_is_refused(office):
    office.start("R1")
    assert office.refused("say", "R1", "Hello", "--to", "wroks") == "unknown-role"
    assert office.status()["decisions"] == []
