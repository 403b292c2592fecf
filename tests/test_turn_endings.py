"""How a turn really ended, whether or not a hook says so."""

import json
import subprocess
import time
from datetime import UTC, datetime

import pytest

from oversight.api.desks.workspace import WorkspaceDesk
from oversight.api.hook import answer
from oversight.core.clock import Stamp
from oversight.runtimes.transcripts.turns import read_turn
from tests.session import Session, boss_at_the_desk, until
from tests.support import OVERSIGHT

PUSH = "git push origin main"
RESUME = "`claude --resume s1`"


@pytest.fixture
def session(office):
    return Session(office)


def says(session, text):
    session.transcribe(type="user", message={"content": [{"type": "text", "text": text}]})


def alarms(run):
    return {alarm["kind"]: alarm["message"] for alarm in run["alarms"]}


def an_hour_later(office):
    def clock():
        return Stamp(time.time() + 3600, time.monotonic() + 3600)

    [run] = (
        WorkspaceDesk(str(office.root), clock=clock, read_only=True, read_turn=read_turn)
        .view()
        .runs
    )
    return run


def row_of(office):
    return office.ok("status").out.splitlines()[1]


class TestFailing:
    def test_a_spent_quota_rings_until_the_next_prompt(self, office, session):
        session.send("StopFailure", error="rate_limit", error_details="429")
        run = session.status()
        assert run["turn_end"] == "error"
        assert "rate_limit: 429" in alarms(run)["turn_failed"]
        assert "turn failed" in row_of(office)
        assert "rate_limit" in office.ok("log", session.run).out
        session.prompt("Try again")
        assert (session.status()["turn_end"], session.status()["alarms"]) == (None, [])

    @pytest.mark.parametrize(
        "order", [("StopFailure", "SessionEnd"), ("SessionEnd", "StopFailure")]
    )
    def test_a_headless_death_is_no_completion(self, office, session, order):
        for event in order:
            session.send(event, error="billing_error")
        run = session.status()
        assert (run["state"], run["outcome"], run["turn_end"]) == ("done", "failed", "error")
        assert RESUME in alarms(run)["turn_failed"]
        assert "completed" not in office.ok("status").out + office.ok("report", session.run).out

    def test_the_transcript_tells_where_the_hook_was_lost(self, session):
        error = {"content": [{"type": "text", "text": "API Error: 529"}]}
        session.transcribe(type="assistant", isApiErrorMessage=True, message=error)
        session.send("SessionEnd")
        assert "API Error: 529" in alarms(session.status())["turn_failed"]

    def test_a_sub_agents_error_is_its_parents_business(self, session):
        session.sub_agent("helper").send("StopFailure", error="overloaded")
        assert (session.status()["turn_end"], session.status()["alarms"]) == (None, [])

    def test_snoozing_dismisses_it_once_the_session_is_over(self, office, session):
        session.send("StopFailure", error="rate_limit")
        session.send("SessionEnd")
        desk = WorkspaceDesk(str(office.root))
        desk.snooze(desk.view().runs[0])
        assert [alarm.snoozed for alarm in an_hour_later(office).alarms] == [True]

    def test_a_finished_turn_is_idle_and_then_completed(self, office, session):
        session.send("Stop")
        assert (session.status()["turn_end"], row_of(office).split()[1]) == ("finished", "idle")
        session.send("SessionEnd")
        assert "done (completed)" in row_of(office)

    def test_leaving_in_mid_turn_is_no_completion(self, office, session):
        session.call("make")
        session.send("SessionEnd")
        assert "done (interrupted)" in row_of(office)
        assert RESUME in session.status()["activity"]


def inside_a_call(session):
    session.call("make build")


def at_the_runtimes_prompt(session):
    session.call("make build")
    session.send("PermissionRequest", tool_name="Bash", tool_input={"command": "make build"})


class TestEsc:
    @pytest.mark.parametrize("doing", [lambda _: None, inside_a_call, at_the_runtimes_prompt])
    @pytest.mark.parametrize(
        "esc",
        [
            lambda session: session.send("Interrupt", source="user", reason="stop"),
            lambda session: says(session, "[Request interrupted by user]"),
            lambda session: says(session, "[Request interrupted by user for tool use]"),
        ],
    )
    def test_it_leaves_the_session_idle(self, office, session, doing, esc):
        doing(session)
        esc(session)
        run = an_hour_later(office)
        assert (run.condition, run.turn_end, run.alarms) == ("idle", "interrupted", ())
        assert run.agents[0].inside == ()
        assert run.gauges[1].used < 60
        assert session.status()["turn_end"] == "interrupted"

    def test_an_earlier_turns_marker_means_nothing(self, session):
        says(session, "[Request interrupted by user]")
        session.prompt("Rather do this")
        assert (session.status()["turn_end"], session.status()["why_quiet"]) == (None, None)
        assert "interrupted" in session.office.ok("log", session.run).out

    def test_a_result_that_quotes_the_marker_means_nothing(self, session):
        quoting = [{"type": "tool_result", "content": "[Request interrupted by user]"}]
        session.transcribe(type="user", message={"content": quoting})
        assert session.status()["turn_end"] is None

    @pytest.mark.parametrize("line", ["{", "[]", '{"type":"user"}', '{"type":"user","message":3}'])
    def test_a_damaged_transcript_changes_nothing(self, session, line):
        session.transcript.write_text(f"{line}\n")
        assert session.status()["turn_end"] is None


class TestPermitted:
    def test_by_the_transcript(self, session):
        at_the_runtimes_prompt(session)
        session.transcribe(type="call-started", toolUseId="another")
        assert list(alarms(session.status())) == ["needs_user"]
        session.transcribe(type="call-started", toolUseId=session.last["tool_use_id"])
        run = session.status()
        assert (run["alarms"], run["agents"][0]["inside"]) == ([], ["make build"])

    def test_by_its_process(self, office, monkeypatch):
        shell = "read go; sh -c 'read stop; : make build' ; :".replace("make", "ma'\"ke\"'")
        with subprocess.Popen(["sh", "-c", shell], stdin=subprocess.PIPE, bufsize=0) as runtime:
            monkeypatch.setenv("CLAUDE_PID", str(runtime.pid))
            session = Session(office)
            at_the_runtimes_prompt(session)
            assert list(alarms(session.status())) == ["needs_user"]
            runtime.stdin.write(b"\n")
            until(lambda: session.status()["agents"][0]["status"] == "working")

    def test_another_calls_result_answers_nothing(self, session):
        session.call("ls")
        other = session.last
        at_the_runtimes_prompt(session)
        session.send("PostToolUse", **other)
        assert list(alarms(session.status())) == ["needs_user"]

    def test_a_servers_question(self, session):
        session.send("Elicitation", mcp_server_name="crm", message="Which account?")
        assert list(alarms(session.status())) == ["needs_user"]
        session.send("ElicitationResult", action="accept")
        assert session.status()["alarms"] == []


class TestApprovedAndNotRun:
    def approve(self, session):
        session.office.ok("approve", session.request()["id"])

    def test_after_the_session_has_exited(self, office, session):
        session.call(PUSH)
        session.send("Stop")
        session.send("SessionEnd")
        self.approve(session)
        message = alarms(session.status())["approved_not_run"]
        assert (PUSH in message, RESUME in message) == (True, True)
        assert "done (unfinished)" in row_of(office)
        session.send("SessionStart", source="resume")
        session.prompt("Go on")
        assert session.call(PUSH).action == "allow"
        session.send("Stop")
        assert session.status()["alarms"] == []

    def test_until_its_user_moves_on(self, session):
        session.call(PUSH)
        self.approve(session)
        assert session.status()["alarms"] == []  # it is at work, and is told at its next step
        session.send("PostToolBatch")
        session.send("Stop")
        assert "any prompt" in alarms(session.status())["approved_not_run"]
        session.prompt("Leave that")
        session.send("Stop")
        assert session.status()["alarms"] == []

    def test_a_raised_limit_that_came_too_late(self, office):
        (office.root / ".oversight/config.toml").write_text("[session]\ntokens = 100")
        session = Session(office)
        session.respond(120)
        assert session.call("ls").action == "halt"
        session.send("SessionEnd")
        self.approve(session)
        assert RESUME in alarms(session.status())["approved_not_run"]


@pytest.mark.parametrize(
    ("errors", "is_looping"),
    [
        (["9 failed, 1 passed", "5 failed, 5 passed", "1 failed, 9 passed"], False),
        (["assert 3 == 6", "assert 4 == 6", "assert 5 == 6"], False),
        ([f"2 failed in {n}.2s at 10:0{n}:11 (pid {n}1) 0x7f3a9c0{n}" for n in (1, 2, 3)], True),
        ([f"Exit Code: 1\nProcess Group PGID: 5{n}, took {n}ms" for n in (1, 2, 3)], True),
    ],
)
def test_only_the_same_failure_is_a_loop(session, errors, is_looping):
    for number, error in enumerate(errors):
        session.write("app.py", f"v{number}")
        session.call("pytest -q")
        session.finish_call(error)
    assert ("looping" in alarms(session.status())) == is_looping


def event_message(**payload):
    return {"type": "event_msg", "payload": payload}


QUOTA = json.dumps({"error": {"code": 429, "message": "Quota spent."}})


@pytest.mark.parametrize(
    ("runtime", "records", "turn_end"),
    [
        ("codex", [event_message(type="task_complete", error={"message": QUOTA})], "error"),
        ("codex", [event_message(type="turn_aborted")], "interrupted"),
        ("codex", [event_message(type="turn_aborted"), event_message(type="task_started")], None),
        ("gemini-cli", [{"type": "error", "content": f"[API Error: {QUOTA}]"}], "error"),
        ("gemini-cli", [{"type": "info", "content": "Request cancelled."}], "interrupted"),
        ("gemini-cli", [{"type": "user", "content": []}, {"$rewindTo": "a"}], "interrupted"),
        ("gemini-cli", [{"$rewindTo": "a"}, {"type": "user", "content": []}], None),
    ],
)
def test_the_other_runtimes_transcripts(office, tmp_path, runtime, records, turn_end):
    transcript = tmp_path / "transcript.jsonl"
    event = "UserPromptSubmit" if runtime == "codex" else "BeforeAgent"
    where = {"session_id": "s", "cwd": str(office.root), "transcript_path": str(transcript)}
    payload = json.dumps({"hook_event_name": event, "prompt": "Go", **where})
    answer(runtime, str(office.root), payload.encode())
    time.sleep(0.02)  # a file's time is coarser than the clock
    now = {"timestamp": datetime.now(UTC).isoformat()}
    transcript.write_text("".join(json.dumps(now | record) + "\n" for record in records))
    [run] = office.ok("status", "--json").json["runs"]
    assert run["turn_end"] == turn_end
    assert ("error: Quota spent." in str(run["alarms"])) == (turn_end == "error")


class TestWhileHeld:
    def test_a_hook_that_outlives_its_turn_spends_no_approval(self, office, session):
        with boss_at_the_desk(office):
            answered = session.call_in_a_process(PUSH)
            until(lambda: session.status()["requests"])
            says(session, "[Request interrupted by user for tool use]")
            assert answered().action == "deny"
        office.ok("approve", session.request()["id"])
        assert "approved_not_run" in alarms(session.status())

    def test_esc_just_as_the_call_is_held_ends_the_wait(self, office, session, monkeypatch):
        def press_esc():
            says(session, "[Request interrupted by user for tool use]")

        monkeypatch.setattr("oversight.store.signing.sshsig.warm_up", press_esc)
        with boss_at_the_desk(office):
            assert "The turn is over" in session.call(PUSH).message

    def test_a_hook_that_its_runtime_killed_means_esc(self, office, session):
        words = [*OVERSIGHT, "hook", "claude-code", "-C", office.root]
        call = session.payload("PreSkillShellCommand", **session.fields(PUSH))
        with boss_at_the_desk(office), subprocess.Popen(words, stdin=subprocess.PIPE) as hook:
            hook.stdin.write(json.dumps(call).encode())
            hook.stdin.close()
            until(lambda: session.status()["requests"])
            hook.kill()
        assert session.status()["turn_end"] == "interrupted"

    def test_a_dead_session_can_be_resumed(self, office, monkeypatch):
        with subprocess.Popen(["sleep", "60"]) as runtime:
            monkeypatch.setenv("CLAUDE_PID", str(runtime.pid))
            session = Session(office)
            session.call(PUSH)
            runtime.kill()
        assert RESUME in session.request()["unheard"]
        office.ok("approve", session.request()["id"])
        assert RESUME in alarms(session.status())["approved_not_run"]


def test_a_skill_whose_inline_command_fails_ends_the_turn(session):
    session.send("PreSkillShellCommand", **session.fields("git log nothing"))
    session.transcribe(type="system", content="<local-command-stderr>Shell command failed")
    assert session.status()["why_quiet"] == "user"


@pytest.mark.parametrize(("tasks", "status"), [([], "ended"), ([{"id": "helper"}], "working")])
def test_only_background_agents_outlive_the_turn(session, tasks, status):
    session.sub_agent("helper")
    session.send("Stop", background_tasks=tasks)
    assert session.status()["agents"][1]["status"] == status
