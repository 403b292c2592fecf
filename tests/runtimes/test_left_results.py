"""Claude Code does not wait for a result to be recorded, and the journal is as if it had."""

import json
import os
import stat
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from oversight.api import hook
from oversight.runtimes.connecting import hook_lines
from oversight.runtimes.connecting.plans import Scope
from oversight.store.folders import state_folder
from oversight.store.user_state.left_results import results_prefix
from tests.hooked import Hooked, office_at, repository, runs_at
from tests.runtimes.test_connect import FILES, findings, git, run_hook
from tests.runtimes.test_connect_user import line_in, put
from tests.session import Session, until
from tests.support import Office


@pytest.fixture
def session(office):
    return Session(office)


def left():
    return [*Path(state_folder(), "results").glob("*")]


def result_of(session, event="PostToolUse", **fields):
    return json.dumps(session.payload(event, **session.last, **fields))


def leave(session, event="PostToolUse", **fields):
    """As the line does, but with no hook to follow in a second."""
    prefix = results_prefix("claude-code", str(session.office.root))
    return put(Path(prefix + session.last["tool_use_id"]), result_of(session, event, **fields))


def steps(session):
    events = session.office.events(session.run)
    return [(e["kind"], e["data"]["summary"]) for e in events if e["kind"] in ("call", "result")]


def done(*commands):
    return [(kind, command) for command in commands for kind in ("call", "result")]


def shell(session, line, **options):
    given = {"input": result_of(session), "text": True, "capture_output": True}
    ran = subprocess.run(["/bin/sh", "-c", line], **given, **options)
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, "", "")


def installed(office):
    office.ok("connect", "claude-code")
    return line_in(office.root / FILES["claude-code"], "PostToolUse")


def test_the_line_leaves_a_private_file_and_runs_nothing_from_the_path(office, session, tmp_path):
    line = installed(office).replace("command -p sleep 1", "exit")
    for name in ("cat", "mkdir"):
        put(tmp_path / "bin" / name, "#!/bin/sh\nexit 1").chmod(0o755)
    session.call("ls")
    shell(session, line, env=os.environ | {"PATH": str(tmp_path / "bin")})
    [file] = left()
    assert (stat.S_IMODE(file.stat().st_mode), steps(session)) == (0o600, [("call", "ls")])
    session.call("pwd")
    assert (steps(session), left()) == ([*done("ls"), ("call", "pwd")], [])


def test_with_no_later_hook_it_is_recorded_all_the_same_and_takes_no_message(tmp_path):
    office = Office(tmp_path / "it's a $HOME")
    line, session = installed(office), Session(office)
    session.call("ls")
    office.ok("say", session.run, "Use tabs.")
    shell(session, line)
    until(lambda: not left(), 120)
    assert steps(session) == done("ls")
    assert "Use tabs." in session.send("PostToolBatch").message


def test_what_cannot_be_left_is_recorded_at_once(office, session):
    line = installed(office)
    put(Path(state_folder(), "results"), "not a folder")
    session.call("ls")
    shell(session, line)
    assert steps(session) == done("ls")


@pytest.mark.parametrize("event", ["PostToolBatch", "Stop", "SessionEnd"])
def test_it_is_recorded_before_whatever_comes_next(office, session, event):
    session.call("false")
    leave(session, "PostToolUseFailure", error="Exit code 1")
    before = len(office.events(session.run))
    session.send(event)
    first = office.events(session.run)[before]
    assert (first["kind"], bool(first["data"]["error"])) == ("result", True)


def test_a_halt_stops_the_agent_and_a_denied_call_that_ran_is_noticed(office, session):
    assert session.call("git push").action == "deny"
    leave(session)
    office.ok("halt", session.run)
    assert session.send("PostToolBatch").action == "halt"
    assert "denied_call_ran" in office.alarms(session.run)


def test_hooks_side_by_side_record_each_once_and_in_order(session):
    commands, calls = [f"echo {number}" for number in range(6)], []
    for command in commands:
        session.call(command)
        calls.append(session.last)
    for number, session.last in enumerate(calls):
        os.utime(leave(session), (time.time() - 10 + number,) * 2)
    with ThreadPoolExecutor(4) as pool:
        [*pool.map(session.send, ["PostToolBatch"] * 4)]
    assert steps(session)[6:] == [("result", command) for command in commands]
    assert left() == []


def test_twin_hooks_record_it_once(tmp_path):
    git(top := Office(tmp_path / "top", init=False), "init")
    session = Session(office := Office(top.root / "shop"))
    session.call("ls")
    root = str(office.root)
    for scope in (Scope(root), Scope(root, above=str(top.root))):
        line = hook_lines.result_line("claude-code", scope).replace("command -p sleep 1", "exit")
        shell(session, line, cwd=root)
    assert len(left()) == 2
    for folder in (root, f"{root}/"):
        hook.answer("claude-code", folder, json.dumps(session.payload("PostToolBatch")).encode())
    assert (steps(session), left()) == (done("ls"), [])


@pytest.mark.parametrize("has_recorded", [False, True])
def test_a_hook_that_is_killed_neither_loses_nor_doubles_it(session, monkeypatch, has_recorded):
    def killed(*arguments, respond=hook._respond, **named):
        if has_recorded:
            respond(*arguments, **named)
        raise KeyboardInterrupt

    session.call("ls")
    leave(session)
    with monkeypatch.context() as patch:
        patch.setattr(hook, "_respond", killed)
        with pytest.raises(KeyboardInterrupt):
            session.send("PostToolBatch")
    session.send("PostToolBatch")
    assert (steps(session), left()) == (done("ls"), [])


def test_only_whole_results_of_the_session_are_taken_and_old_ones_are_swept(office, session):
    other = Session(office, "other")
    other.call("ls")
    session.call("ls")
    theirs, unfinished = leave(other), leave(session)
    unfinished.write_text(unfinished.read_text()[:-1])
    session.fields("git push")
    leave(session, "PreToolUse")
    assert session.send("PostToolBatch").action == "pass"
    assert ({*left()}, session.status()["requests"]) == ({theirs, unfinished}, [])
    os.utime(unfinished, (1, 1))
    session.send("PostToolBatch")
    assert left() == [theirs]


def test_a_line_that_waits_still_works_and_doctor_says_what_is_quicker(office, session):
    line, file = installed(office), office.root / FILES["claude-code"]
    waiting = hook_lines.report_line("claude-code", Scope(str(office.root)))
    put(file, file.read_text().replace(json.dumps(line), json.dumps(waiting)))
    session.call("ls")
    run_hook(office, line_in(file, "PostToolUse"), result_of(session))
    assert steps(session) == done("ls")
    assert [level for level, text in findings(office, "claude-code") if "quicker" in text] == [
        "note"
    ]
    assert installed(office) == line
    assert "quicker" not in str(findings(office, "claude-code"))


def test_no_output_of_an_excluded_folder_is_saved(home, tmp_path, monkeypatch):
    office_at(home).ok("connect", "claude-code", "--user", "--no-passphrase")
    line = line_in(home / ".claude/settings.json", "PostToolUse")
    shop = repository(tmp_path / "shop")
    settings = put(home / "config/oversight/config.toml", f'[connect]\nexclude = ["{shop}"]')
    monkeypatch.setenv("CLAUDE_PID", str(os.getpid()))

    def saved_of(session):
        session.call("cat diary", "c1")
        call = {"tool_name": "Bash", "tool_input": {"command": "cat diary"}, "tool_use_id": "c1"}
        result = {"session_id": session.id, "hook_event_name": "PostToolUse", "cwd": str(shop)}
        payload = json.dumps(result | call | {"tool_response": "Dear diary"})
        ran = run_hook(office_at(shop), line.replace("command -p sleep 1", "exit"), payload)
        assert (ran.returncode, ran.stdout, ran.stderr) == (0, "", "")
        return [file for file in left() if "Dear diary" in file.read_text()]

    ended = Hooked(shop)
    assert saved_of(ended) == []
    ended.send("SessionEnd")
    assert left() == []
    session = Hooked(shop)
    assert saved_of(session) == []
    settings.write_text("")
    assert (len(saved_of(session)), [*runs_at(shop)]) == (1, [session.run])


@pytest.mark.parametrize("words", [["claude-code"], ["--all"]])
def test_disconnect_deletes_what_no_hook_would_take(office, session, words):
    installed(office)
    session.call("ls")
    leave(session)
    others = put(Path(results_prefix("claude-code", "/another/project") + "1"), "{}")
    office.ok("disconnect", *words)
    assert left() == [others]
