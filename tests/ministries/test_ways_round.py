"""Ways round the procedure that a user might try, and what the team is told."""

import shutil

import pytest

from tests.support import MINISTRY, RECOVERY


@pytest.mark.parametrize(
    ("at", "script", "state"),
    [
        ("intake", "echo x > org/ran.py", "failed_locked"),
        ("execute", "echo x > ran.py", "failed_locked"),
        ("audit", "make && touch org/ran.md", "running"),
    ],
)
def test_exec_is_bound_like_any_call(office, at, script, state):
    office.start(at=at)
    process = office.spawn("exec", "R1", "--", "sh", "-c", script, cwd=office.root)
    assert (process.communicate()[0], process.returncode) == ("", 125)
    assert (office.status()["state"], list(office.root.rglob("ran.*"))) == (state, [])


def test_exec_may_start_the_team_itself(office):
    office.start()
    process = office.spawn("exec", "R1", "--team", "--", "sh", "-c", "$0 -c true", "sh")
    assert (process.communicate()[1], process.returncode) == ("", 0)


def test_an_approval_lifts_no_lock_and_no_stop_loss(office):
    office.start(at="execute")
    request = office.ask()
    office.do("spend RUN --tokens 40k")
    assert "Still held" in office.ok("approve", request).err
    assert office.cli("wait", request, "--wait", "0").code == 4
    office.answer("approve")
    office.ok("wait", request)

    office.fail()
    request = office.ask()
    office.ok("approve", request)
    assert office.refused("wait", request) == "failed-locked"


@pytest.mark.parametrize("path", ["org/R1_DISPATCH_LOG.md", "org/plan.md", "outside.md"])
def test_the_execution_log_is_the_executors_own(office, path):
    office.start(at="draft")
    office.write("outside.md", "x")
    office.ok(*office.words(MINISTRY["draft"][0]), "--evidence", office.write("org/plan.md", "x"))
    office.advance("R1", to="execute")
    assert (
        office.refused("step", "R1", "execute", "--as", "works", "--evidence", path) == "evidence"
    )


def test_closing_a_locked_run_is_no_way_out_of_its_lock(office):
    office.start(at="execute")
    office.write("org/half.txt", "x")
    office.fail()
    office.do("close RUN", "reopen RUN --stage execute")
    assert office.rule_against("reopen RUN") == "reopening-steps"
    office.do(*RECOVERY, "reopen RUN")
    assert (office.status()["state"], (office.root / "org/half.txt").exists()) == ("running", False)


def test_reopening_after_lost_history_is_an_override(office, tmp_path):
    office.start(at="execute")
    shutil.copy(office.journal(), tmp_path / "earlier")
    office.fail()
    shutil.copy(tmp_path / "earlier", office.journal())
    assert "may have held a failure" in office.do("reopen RUN").err
    assert "override of" in str(office.sheet("Limits raised and steps overridden by the boss"))


def test_brief_passes_on_rejections_and_the_bosss_notes_but_no_private_answer(office):
    def brief():
        return office.do("brief RUN --as secretariat").out

    office.start(at="audit")
    office.do("reject RUN --as chancellery --note Vague", "halt RUN", "reopen RUN --note Hurry")
    office.ok("deny", office.ask(), "--note", "Secret")
    assert [word in brief() for word in ("Vague", "Hurry", "Secret")] == [True, True, False]
    office.advance("R1", to="report")
    assert "Vague" not in brief()
    office.do(MINISTRY["report"][0], "deny REQUEST")
    assert "the report, sent back" in brief()


def test_a_phase_that_nobody_reported_on_is_unknown(office):
    office.start(at="execute")
    office.do("spend RUN --tokens 500")
    tokens = [row["cells"][1] for row in office.sheet("Spend by phase").values()]
    assert tokens == ["unknown", "500", "unknown", "500"]
