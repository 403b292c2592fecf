import pytest

from tests.support import MINISTRY


def test_a_run_goes_through_nine_stages_to_done(office):
    office.start()
    assert len(office.status()["stages"]) == 9
    for stage, lines in MINISTRY.items():
        assert office.status()["stage"] == stage
        for line in lines:
            office.ok(*office.words(line))
    run = office.status()
    assert (run["state"], run["outcome"], run["holds"]) == ("done", "completed", [])
    assert office.refused("step", "R1", "archive", "--as", "state-affairs") == "done"


@pytest.mark.parametrize(
    ("at", "stage", "role", "rule"),
    [
        ("intake", "draft", "secretariat", "stage-order"),
        ("draft", "intake", "state-affairs", "already-signed"),
        ("audit", "guardian-sign", "war", "stage-order"),
        ("audit", "audit", "secretariat", "wrong-role"),
        ("audit", "audit", "emperor", "unknown-role"),
        ("audit", "audti", "chancellery", "unknown-stage"),
        ("guardian-sign", "guardian-sign", "chancellery", "wrong-role"),
        ("guardian-sign", "dispatch", "state-affairs", "dual-signature"),
        ("guardian-sign", "execute", "works", "dual-signature"),
        ("dispatch", "execute", "works", "stage-order"),
    ],
)
def test_a_refused_step_is_recorded_and_moves_nothing(office, at, stage, role, rule):
    office.start(at=at)
    assert office.refused("step", "R1", stage, "--as", role) == rule
    alarms = {"stage-order": ["drift"], "dual-signature": ["drift"], "wrong-role": ["overreach"]}
    assert (office.status()["stage"], office.alarms()) == (at, alarms.get(rule, []))
    assert office.events()[-1]["data"]["rule"] == rule


@pytest.mark.parametrize("second", ["alice", "ALICE", "ａｌｉｃｅ", "ali\u200bce"])
def test_one_actor_cannot_give_both_signatures(office, second):
    office.start(at="audit")
    office.ok("step", "R1", "audit", "--as", "chancellery", "--actor", "alice")
    words = ("step", "R1", "guardian-sign", "--as", "war", "--actor")
    assert office.refused(*words, second) == "dual-signature"
    office.ok(*words, "bob")


def test_the_actor_may_come_from_the_environment(office, monkeypatch):
    office.start(at="audit")
    monkeypatch.setenv("OVERSIGHT_ACTOR", "solo")
    office.advance("R1", to="guardian-sign")
    assert office.refused("step", "R1", "guardian-sign", "--as", "war") == "dual-signature"


@pytest.mark.parametrize(
    "name", ["尚书省", "Shangshu", "STATE-AFFAIRS", "state_affairs", "shang shu"]
)
def test_roles_go_by_any_of_their_names(office, name):
    office.start()
    office.ok("step", "R1", "Intake", "--as", name)
    assert office.events()[-1]["data"]["role"] == "state-affairs"


def test_a_rejection_returns_to_the_draft_and_voids_the_signature(office):
    office.start(at="guardian-sign")
    office.ok("reject", "R1", "--as", "war", "--note", "unsafe")
    run = office.status()
    assert (run["stage"], run["budgets"]["retries"]["used"]) == ("draft", 1)
    assert [item["done"] for item in run["checklists"][0]["items"]] == [False, False]


def test_only_the_stage_owner_rejects_and_only_where_the_pipeline_allows(office):
    office.start(at="draft")
    assert office.refused("reject", "R1", "--as", "secretariat", "--note", "x") == "no-rejection"
    office.advance("R1", to="audit")
    assert office.refused("reject", "R1", "--as", "works", "--note", "x") == "wrong-role"


def test_a_stage_with_two_roles_needs_both(office):
    office.start(at="verify")
    office.ok("step", "R1", "verify", "--as", "state-affairs")
    assert office.refused("step", "R1", "verify", "--as", "state-affairs") == "already-signed"
    assert office.status()["stage"] == "verify"


def test_a_failure_locks_until_the_boss_reopens_and_that_is_a_retry(office):
    office.start(at="execute")
    office.ok("fail", "R1", "--as", "works", "--note", "exit 1")
    assert office.refused("step", "R1", "execute", "--as", "works") == "failed-locked"
    office.recover()
    office.ok("reopen", "R1")
    office.advance("R1", to="verify")
    assert office.status()["budgets"]["retries"]["used"] == 1


def test_a_session_has_no_stages_roles_or_limits(office):
    office.start(pipeline="session")
    office.ok("note", "R1", "--as", "anyone", "hello")
    run = office.status()
    assert (run["stage"], run["budgets"]["tokens"]) == (None, {"used": None, "limit": None})
    office.ok("fail", "R1", "--as", "anyone", "--note", "gave up")
    assert office.status()["outcome"] == "failed"


def test_evidence_is_pinned_and_must_lie_in_the_workspace(office, tmp_path):
    office.start()
    (office.root / "a.md").write_text("abc")
    (tmp_path / "secret").write_text("x")
    (office.root / "link").symlink_to(tmp_path / "secret")
    step = ("step", "R1", "intake", "--as", "state-affairs", "--evidence")
    for path, cause in (("link", "outside"), ("../secret", "outside"), ("no.md", "No such file")):
        result = office.cli(*step, path)
        assert (result.code, cause in result.err) == (1, True)
    office.ok(*step, "a.md")
    assert office.status()["evidence"][0]["sha256"].startswith("ba7816bf")


@pytest.mark.parametrize("bad", ["../x", "_all", "a.b", "x" * 65, "*", "é", "a\n"])
def test_a_bad_id_creates_nothing(office, bad):
    assert office.cli("start", "session", "--id", bad).code == 1
    assert list((office.root / ".oversight/runs").iterdir()) == []


def test_an_id_is_taken_once_in_any_letter_case(office):
    office.start("Run-1")
    assert office.refused("start", "session", "--id", "RUN-1") == "exists"


def test_brief_gives_a_role_its_next_command(office):
    office.start(at="audit")
    mine = office.ok("brief", "R1", "--as", "门下省", "--json").json
    assert mine["next"] == ["oversight step R1 audit --as chancellery"]
    assert "turn of chancellery" in office.ok("brief", "R1", "--as", "works").out
