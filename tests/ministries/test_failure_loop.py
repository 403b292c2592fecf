import pytest

from tests.session import Session
from tests.support import MINISTRY, RECOVERY, FakeClock

FILE, RULE, REVIEW, CONFIRM = RECOVERY[2:]


@pytest.fixture
def failed(office):
    office.start(at="execute")
    office.write("org/half-done.txt", "x")
    office.fail()
    return office


class TestStopLosses:
    def pass_limit(self, office, limit):
        if limit == "retries":
            office.start(at="audit")
            for _ in range(2):
                office.do("reject RUN --as chancellery --note no", *MINISTRY["draft"])
            office.do("reject RUN --as chancellery --note no")
        elif limit == "tokens":
            office.start(at="draft")
            office.do("spend RUN --tokens 30000")
            assert office.status()["state"] == "running"
            office.do("spend RUN --tokens 1")
        else:
            office.start(at="draft")
            clock = FakeClock()
            clock.at, clock.awake = office.workspace().clock()
            clock.advance(40 * 60 + 2)
            with office.workspace(clock).run("R1").changing():
                pass

    @pytest.mark.parametrize("limit", ["seconds", "tokens", "retries"])
    def test_all_pause_and_nothing_stands_in_for_the_answer(self, office, limit):
        self.pass_limit(office, limit)
        assert "sends it to justice" in office.status()["requests"][0]["effect"]
        assert office.alarms() == ["runaway_budget"]
        office.do("halt RUN", "reopen RUN")
        office.fail()
        office.do("reopen RUN --override --note urgent")
        assert office.rule_against(MINISTRY["draft"][0]) == "waiting"

    def test_raising_continues_with_no_rollback_and_shows_in_the_report(self, office):
        office.start(at="verify")
        office.do("spend RUN --tokens 31k", "approve REQUEST --note 'worth it'")
        assert office.status()["stage"] == "verify"
        office.advance("R1", to="done")
        assert "| tokens raised to 45k | worth it |" in office.read("org/R1_FINAL_REPORT.md")

    @pytest.mark.parametrize("limit", ["seconds", "tokens", "retries"])
    def test_denying_sends_it_to_justice_and_the_limit_still_stands(self, office, limit):
        self.pass_limit(office, limit)
        office.do("deny REQUEST")
        assert office.status()["holds"] == ["failed_locked"]
        assert "stop-loss" in office.sheet("Case 1")["Trigger"]["cells"][1]
        office.recover()
        office.do("reopen RUN")
        assert office.status()["state"] == "waiting"


class TestTheLoop:
    def test_each_step_needs_the_one_before_and_the_boss_needs_them_all(self, failed):
        for done, line in enumerate(RECOVERY):
            for later in RECOVERY[done + 1 :]:
                assert failed.rule_against(later) in ("case-order", "preview-first")
            assert failed.rule_against("reopen RUN") == "reopening-steps"
            assert len(failed.status()["before_reopening"]) == min(5, 6 - done)
            failed.do(line)
        assert failed.rule_against(MINISTRY["dispatch"][0]) == "failed-locked"
        assert "ready_to_reopen" in failed.alarms()
        failed.do("reopen RUN")
        run = failed.status()
        assert (run["state"], run["stage"], run["alarms"]) == ("running", "dispatch", [])
        assert run["budgets"]["retries"]["used"] == 1

    def test_a_bare_retry_is_refused_and_raises_an_alarm(self, failed):
        assert failed.rule_against(MINISTRY["execute"][0]) == "failed-locked"
        assert failed.alarms() == ["failure_kept_from_justice"]

    def test_a_rollback_voids_the_rounds_packets_and_milestones(self, office):
        office.start(at="verify")
        office.do("reject RUN --as chancellery --note 'wrong totals'")
        assert office.status()["state"] == "failed_locked"
        office.recover()
        office.do("reopen RUN")
        assert office.checklist("Milestones") == {"M1": False, "M2": False, "M3": False}
        assert office.rule_against(MINISTRY["dispatch"][5]) == "packets"
        office.advance("R1", to="execute")
        office.do(MINISTRY["execute"][0])
        assert office.checklist("Milestones")["M2"] is False

    def test_before_the_snapshot_the_rollback_is_skipped(self, office):
        office.start(at="audit")
        office.fail()
        assert office.rule_against(RECOVERY[0]) == "no-snapshot"
        office.do(*RECOVERY[2:], "reopen RUN")
        assert office.status()["stage"] == "audit"

    @pytest.mark.parametrize(
        ("done", "line", "rule"),
        [
            (0, "rollback RUN --as works", "wrong-role"),
            (0, "rollback RUN --as justice --actor works", "separation"),
            (2, FILE.replace("--as justice", "--as works"), "wrong-role"),
            (2, FILE.replace("--note Logs", ""), "evidence"),
            (2, f"{FILE} --remedy ''", "malformed"),
            (2, f"{FILE} --responsible nobody", "unknown-role"),
            (4, RULE, "case-order"),
            (4, "case review RUN --as justice", "wrong-role"),
            (4, f"{REVIEW} --actor justice", "separation"),
            (5, "case confirm RUN --as chancellery", "wrong-role"),
        ],
    )
    def test_refusals(self, failed, done, line, rule):
        for step in RECOVERY[:done]:
            failed.do(step)
        assert failed.rule_against(line) == rule

    def test_there_is_no_case_and_no_rollback_without_a_failure(self, office):
        office.start(at="execute")
        assert [office.rule_against(line) for line in (RECOVERY[0], FILE)] == ["not-locked"] * 2

    def test_the_review_looks_at_the_files(self, failed):
        failed.do(*RECOVERY[:4])
        failed.write("org/sneaked.txt", "x")
        assert failed.rule_against(REVIEW) == "rollback-differs"
        failed.do(*RECOVERY[:2], REVIEW)

    def test_undoing_the_rollback_voids_its_review(self, failed):
        failed.do(*RECOVERY, "rollback RUN --undo")
        assert len(failed.status()["before_reopening"]) == 3

    def test_a_ruling_that_forbids_ends_the_run_as_failed(self, failed):
        failed.do(*RECOVERY[:3], RULE.replace("allow", "forbid"))
        assert (failed.status()["state"], failed.status()["outcome"]) == ("done", "failed")
        assert failed.rule_against("reopen RUN --stage dispatch") == "reopening-steps"

    def test_the_boss_can_override_with_a_reason_that_the_report_shows(self, failed):
        assert failed.rule_against("reopen RUN --override") == "reopening-steps"
        failed.do("reopen RUN --override --note 'a false alarm'")
        failed.advance("R1", to="done")
        report = failed.read("org/R1_FINAL_REPORT.md")
        assert "override of: justice rolls back;" in report
        assert "a false alarm" in report
        assert "OVERRIDE" in failed.read("org/R1_JUSTICE_CASE.md")

    def test_a_second_failure_is_a_new_case(self, failed):
        failed.recover()
        failed.do("reopen RUN")
        failed.fail()
        assert len(failed.status()["before_reopening"]) == 5

    def test_recovery_has_an_allowance_of_its_own(self, failed):
        failed.do("spend RUN --as justice --tokens 10k")
        budgets = failed.status()["budgets"]
        assert (budgets["recovery"]["used"], budgets["tokens"]["used"]) == (10_000, None)
        failed.do("spend RUN --as justice --tokens 1")
        assert failed.status()["holds"] == ["failed_locked", "waiting"]
        failed.do("deny REQUEST")
        assert failed.status()["holds"] == ["halted", "failed_locked"]


class TestTheGuard:
    @pytest.fixture
    def agent(self, office, monkeypatch):
        def at(stage):
            office.start(at=stage)
            monkeypatch.setenv("OVERSIGHT_RUN", "R1")
            return Session(office)

        return at

    @pytest.mark.parametrize(
        "command",
        [
            "echo x > src/app.py",
            "cd org && cp a.md ../b.md",
            "sed -i s/a/b/ README.md",
            "touch org/link/x",
            "mkdir organised",
        ],
    )
    def test_a_write_outside_the_scope_is_prevented_and_locks(self, office, agent, command):
        session = agent("execute")
        (office.root / "org" / "link").symlink_to(office.root)
        assert session.call(command).action == "deny"
        assert (office.status()["state"], office.alarms()) == ("failed_locked", ["overreach"])

    def test_work_inside_the_scope_and_scratch_files_pass(self, agent):
        session = agent("execute")
        assert session.write("org/result.py").action == "pass"
        assert session.call("python org/result.py > /tmp/out.txt 2>/dev/null").action == "pass"

    @pytest.mark.parametrize("path", ["org/build.py", "org/R1_EXECUTION_LOG.md"])
    def test_work_before_the_dual_signature_is_prevented_and_locks(self, office, agent, path):
        assert agent("guardian-sign").write(path).action == "deny"
        assert (office.status()["state"], office.alarms()) == ("failed_locked", ["drift"])

    def test_before_execution_agents_read_and_write_documents_only(self, office, agent):
        session = agent("draft")
        assert session.write("org/plan.md").action == "pass"
        for command in ("mkdir -p org/notes", "cat org/plan.md | grep -c a", "git status"):
            assert session.call(command).action == "pass"
        for command in ("make build", "python -c 'print(1)'", "git push", "echo x > $OUT"):
            assert session.call(command).action == "deny"
        assert office.status()["state"] == "running"

    def test_the_guard_notices_a_changed_draft_by_itself(self, office, monkeypatch):
        office.start(at="draft")
        draft = office.write("org/plan.md", "Plan.")
        office.do("step RUN draft --as secretariat --evidence org/plan.md")
        office.advance("R1", to="execute")
        monkeypatch.setenv("OVERSIGHT_RUN", "R1")
        session = Session(office)
        draft.write_text("Other")
        assert session.write("org/result.py").action == "deny"

    def test_recovery_may_start_agents_read_and_write_the_case(self, office, agent):
        session = agent("execute")
        office.fail()
        assert session.call({"prompt": "You are justice"}, "Agent").action == "pass"
        justice = session.sub_agent("justice")
        assert justice.call("cat org/log.txt").action == "pass"
        assert justice.write("org/R1_JUSTICE_CASE_notes.md").action == "pass"
        assert [justice.write("org/fix.md").action, justice.call("make").action] == ["deny"] * 2
        assert justice.oversight("rollback R1").code == 0
        assert justice.oversight("rollback R1 --yes").code == 0
        assert (office.root / "org/R1_JUSTICE_CASE_notes.md").exists()

    def test_no_rollback_while_a_call_is_in_flight(self, office, agent):
        session = agent("execute")
        session.call("make all")
        office.fail()
        office.do(RECOVERY[0])
        assert office.rule_against(RECOVERY[1]) == "call-in-flight"
        session.finish_call()
        office.do(RECOVERY[1])

    def test_the_share_of_the_runtimes_own_prompts_is_shown(self, office, agent):
        session = agent("draft")
        session.respond(20_001)
        session.respond(15_000, cache_read=20_000)
        session.call("ls")
        assert "57% went on the runtimes' own prompts" in office.status()["requests"][0]["effect"]


@pytest.mark.parametrize(
    ("line", "risk"),
    [(MINISTRY["execute"][0], "drift"), ("step RUN audit --as state-affairs", "overreach")],
)
def test_a_risk_is_an_alarm_until_the_run_is_back_on_course(office, line, risk):
    office.start(at="audit")
    office.rule_against(line)
    assert office.alarms() == [risk]
    office.do(*MINISTRY["audit"])
    assert (office.alarms(), office.sheet("Risks")[risk]["cells"][1]) == ([], "1")


def test_a_supervised_command_that_fails_unreported_is_an_alarm(office):
    office.start(at="execute")
    office.spawn("exec", "R1", "--", "false").communicate()
    assert office.alarms() == ["failure_kept_from_justice"]


def test_reopening_a_run_closed_over_its_report_starts_at_the_stage_named(office):
    office.start(at="report")
    office.do(MINISTRY["report"][0], "close RUN", "reopen RUN --stage audit")
    assert office.status()["stage"] == "audit"
