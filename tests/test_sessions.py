"""Sessions appear by themselves, obey halts and limits, and join pipeline runs."""

import subprocess

import pytest

from oversight.api.desks.workspace import WorkspaceDesk
from oversight.engine.workspace import system_clock
from oversight.store.files import locked
from tests.session import Session


@pytest.fixture
def session(office):
    return Session(office)


def an_hour_later(office, run_id):
    def clock():
        now = system_clock()
        return now._replace(at=now.at + 3600, awake=now.awake + 3600)

    runs = WorkspaceDesk(str(office.root), read_only=True, clock=clock).view().runs
    run = next(run for run in runs if run.id == run_id)
    return run.why_quiet, [alarm.kind for alarm in run.alarms]


def test_a_session_is_titled_by_its_first_prompt_and_branch(office):
    (office.root / ".git").mkdir()
    (office.root / ".git" / "HEAD").write_text("ref: refs/heads/fix/login\n")
    session = Session(office, prompt="Fix\nthe login")
    session.prompt("And the logout")
    run = session.status()
    assert (run["title"], run["pipeline"]) == ("Fix the login · fix/login", "session")


def test_sub_agents_form_a_tree_with_their_own_tokens(session):
    child = session.sub_agent("explorer")
    session.respond(100)
    child.respond(40, cache_read=5000)
    child.call("ls")
    session.call("ls")
    run = session.status()
    tree = [(agent["label"], agent["depth"], agent["tokens"]) for agent in run["agents"]]
    assert tree == [(None, 0, 100), ("explorer", 1, 40)]
    assert (run["budgets"]["tokens"]["used"], run["usage"]["cache_read"]) == (140, 5000)


def test_exit_closes_the_run_and_resuming_needs_no_signature(session):
    session.send("SessionEnd")
    assert (session.status()["state"], session.status()["outcome"]) == ("done", "completed")
    session.send("SessionStart", source="resume")
    assert session.call("ls").action == "pass"
    assert session.status()["state"] == "running"


@pytest.mark.parametrize("verb", ["halt", "close"])
def test_exiting_and_resuming_is_no_way_out_of_the_bosss_decision(office, session, verb):
    office.ok(verb, session.run)
    session.send("SessionEnd")
    session.send("SessionStart", source="resume")
    assert session.call("ls").action == "halt"


class TestHalt:
    def test_it_stops_parent_and_sub_agents_until_reopened(self, office, session):
        child = session.sub_agent("explorer")
        office.ok("halt", session.run, "--note", "wrong branch")
        for said in (session.call("ls"), child.call("ls"), session.prompt("Go on")):
            assert (said.action, "wrong branch" in said.message) == ("halt", True)
        office.ok("reopen", session.run)
        assert [session.call("ls").action, child.call("ls").action] == ["pass", "pass"]

    def test_halting_all_stops_new_sessions(self, office):
        office.ok("halt", "--all")
        late = Session(office, "late")
        assert [late.prompt("Begin").action, late.call("ls").action] == ["halt", "halt"]
        office.ok("reopen", "--all")
        assert late.call("ls").action == "pass"

    def test_it_says_who_has_obeyed_and_who_is_inside_a_call(self, office, session):
        session.sub_agent("builder").call("make all")
        office.ok("halt", session.run)
        session.call("ls")
        run = session.status()
        assert run["activity"] == f"Obeyed: {session.run}. builder is still inside `make all`."
        assert run["decisions"][0]["status"] == "obeyed"

    def test_it_binds_while_the_journals_lock_is_stuck(self, office, session):
        with locked(str(office.journal(session.run).with_name("lock")), 1):
            office.ok("halt", session.run)
            assert session.call("ls").action == "halt"

    def test_only_a_lone_command_of_ours_passes(self, office, session):
        office.ok("halt", session.run)
        assert session.call(f"oversight brief {session.run}").action == "pass"
        assert session.call(f"oversight brief {session.run}; touch x").action == "halt"
        assert session.call(f"oversight brief {session.run} > x").action == "halt"


class TestLimits:
    @pytest.mark.parametrize("limit", ["tokens = 1000", "usd = 0.003"])
    def test_a_limit_is_shared_and_trips_in_the_hook(self, office, limit):
        (office.root / ".oversight" / "config.toml").write_text(f"[session]\n{limit}")
        session = Session(office)
        child = session.sub_agent("explorer")
        session.respond(600)
        assert session.call("ls").action == "pass"
        child.respond(600)
        assert [child.call("ls").action, session.call("ls").action] == ["halt", "halt"]
        office.ok("approve", session.request()["id"])
        assert session.call("ls").action == "pass"

    def test_an_unknown_price_stays_unknown(self, session):
        session.respond(600, model="home-made-model")
        session.call("ls")
        assert session.status()["budgets"]["usd"]["used"] is None


class TestWhyQuiet:
    def test_a_finished_turn_never_rings(self, office, session):
        session.send("Stop")
        assert an_hour_later(office, session.run) == ("user", [])

    def test_waiting_for_the_boss(self, office, session):
        session.call("git push")
        assert an_hour_later(office, session.run) == ("boss", [])

    def test_the_runtimes_own_prompt(self, office, session):
        session.call("touch x")
        session.send("PermissionRequest", **session.last)
        assert an_hour_later(office, session.run) == ("user", ["needs_user"])
        session.finish_call()
        assert office.alarms(session.run) == []

    def test_inside_a_long_call_and_then_silent(self, office, session):
        session.call("make all")
        assert an_hour_later(office, session.run) == ("call", ["stall"])
        session.finish_call()
        assert an_hour_later(office, session.run) == ("silent", ["stall"])

    def test_looping_on_one_failure(self, office, session):
        for attempt in range(3):
            assert office.alarms(session.run) == []
            session.call("pytest")
            session.finish_call(f"1 failed in 0.{attempt}s")
        assert (session.status()["why_quiet"], office.alarms(session.run)) == (
            "looping",
            ["looping"],
        )
        session.call("pytest")
        session.finish_call()
        assert office.alarms(session.run) == []

    @pytest.mark.parametrize(("is_idle", "seen"), [(False, ["dead"]), (True, [])])
    def test_dying_is_an_alarm_only_in_mid_turn(self, office, monkeypatch, is_idle, seen):
        with subprocess.Popen(["sleep", "60"]) as runtime:
            monkeypatch.setenv("CLAUDE_PID", str(runtime.pid))
            session = Session(office)
            if is_idle:
                session.send("Stop")
            runtime.kill()
        assert office.alarms(session.run) == seen
        assert session.status()["state"] == ("done" if is_idle else "running")


class TestJoining:
    @pytest.fixture(autouse=True)
    def run(self, office):
        office.start("R1")

    def test_by_the_environment_with_its_sub_agents(self, office, monkeypatch):
        monkeypatch.setenv("OVERSIGHT_RUN", "R1")
        session = Session(office)
        child = session.sub_agent("explorer")
        assert "oversight brief R1" in session.first.message
        assert "oversight ask R1" in child.first.message
        office.ok("halt", "R1")
        assert [session.call("ls").action, child.call("ls").action] == ["halt", "halt"]
        assert [run["id"] for run in office.ok("status", "--json").json["runs"]] == ["R1"]

    def test_a_mistyped_run_denies_instead_of_working_unbound(self, office, monkeypatch):
        monkeypatch.setenv("OVERSIGHT_RUN", "R9")
        said = Session(office).call("ls")
        assert (said.action, "R9" in said.message) == ("deny", True)

    def test_by_acting_with_each_token_counted_once(self, office, session):
        session.respond(100)
        session.oversight("step R1 intake --as state-affairs")
        session.respond(30)
        session.call("ls")
        used = [office.status(run)["budgets"]["tokens"]["used"] for run in (session.run, "R1")]
        assert used == [100, 30]
        assert (session.status()["state"], office.status()["reach"]) == ("done", "enforced")

    def test_a_halted_session_cannot_leave_for_another_run(self, office, session):
        office.ok("halt", session.run)
        session.oversight("note R1 --as works hello")
        assert session.call("ls").action == "halt"

    def test_a_request_pauses_every_agent_of_a_pipeline_run(self, office, monkeypatch):
        monkeypatch.setenv("OVERSIGHT_RUN", "R1")
        session = Session(office)
        office.ask("R1")
        assert "paused" in session.call("ls").message


class TestAttestation:
    @pytest.fixture
    def auditor(self, office, session):
        office.start("R1", at="audit")
        assert session.oversight("step R1 audit --as chancellery --actor one").code == 0
        return session

    def test_one_agent_cannot_sign_twice_under_two_names(self, auditor):
        second = auditor.oversight("step R1 guardian-sign --as war --actor two --json")
        assert second.json["refused"] == "dual-signature"

    def test_a_declared_actor_no_longer_separates(self, office, auditor):
        assert office.refused("step", "R1", "guardian-sign", "--as", "war") == "not-attested"

    def test_a_sub_agent_is_another_actor(self, auditor):
        assert auditor.sub_agent("war").oversight("step R1 guardian-sign --as war").code == 0

    def test_a_record_is_used_once(self, office, auditor):
        auditor.oversight("note R1 --as rites hello")
        office.ok("note", "R1", "--as", "rites", "hello")
        notes = [event["data"] for event in office.events() if event["kind"] == "note"]
        assert [note["actor"] for note in notes] == [auditor.run, "rites"]
