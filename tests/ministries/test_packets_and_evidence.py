import pytest

from tests.support import MINISTRY, PACKET, REPORT

SENDING, DISPATCH, ACKS = (
    MINISTRY["dispatch"][:5],
    MINISTRY["dispatch"][5],
    MINISTRY["dispatch"][6:],
)
LOG = "org/R1_EXECUTION_LOG.md"


class TestPackets:
    def test_dispatch_needs_every_packet_and_m1_every_acknowledgement(self, office):
        office.start(at="dispatch")
        office.do(*SENDING[:-1])
        assert office.rule_against(DISPATCH) == "packets"
        office.do(SENDING[-1], DISPATCH, *ACKS[:-1])
        assert office.checklist("Milestones")["M1"] is False
        assert office.rule_against(MINISTRY["execute"][0]) == "packets"
        office.do(ACKS[-1])
        assert office.checklist("Milestones") == {"M1": True, "M2": False, "M3": False}

    @pytest.mark.parametrize(
        ("at", "line", "rule"),
        [
            ("guardian-sign", SENDING[0], "stage-order"),
            ("execute", SENDING[0], "stage-order"),
            ("dispatch", f"packet send RUN works --as works {PACKET}", "wrong-role"),
            ("dispatch", f"packet send RUN war --as state-affairs {PACKET}", "unknown-role"),
            ("dispatch", f"{SENDING[0]} --goal ' '", "malformed"),
            ("dispatch", f"{SENDING[0]} --budget 0", "malformed"),
            ("dispatch", ACKS[0], "no-packet"),
            ("execute", ACKS[0], "already-signed"),
            ("execute", "packet ack RUN --as war", "wrong-role"),
        ],
    )
    def test_refusals(self, office, at, line, rule):
        office.start(at=at)
        assert office.rule_against(line) == rule

    def test_the_sender_cannot_acknowledge_and_a_new_packet_needs_a_new_one(self, office):
        office.start(at="dispatch")
        office.do(SENDING[1])
        assert office.rule_against(f"{ACKS[1]} --actor state-affairs") == "separation"
        office.do(ACKS[1], SENDING[1])
        assert office.sheet("Packet to revenue")["Acknowledged"]["mark"] == "open"

    def test_no_packet_moves_while_the_boss_is_asked(self, office):
        office.start(at="dispatch")
        office.ask()
        assert office.rule_against(SENDING[0]) == "waiting"

    def test_spend_is_shown_by_role_and_phase_and_a_passed_cap_is_an_alarm(self, office):
        office.start("R1", "--limit", "tokens=1M", at="draft")
        office.do("spend RUN --tokens 900 --actor writer")
        office.do("step RUN draft --as secretariat --actor writer")
        office.advance("R1", to="execute")
        office.do("spend RUN --as works --tokens 50k", "spend RUN --tokens 5")
        by_role = {role: r["cells"][1] for role, r in office.sheet("Spend by role").items()}
        assert by_role == {"secretariat": "900", "works": "50k", "no role yet": "5"}
        by_phase = [row["cells"][1] for row in office.sheet("Spend by phase").values()]
        assert (by_phase, office.alarms()) == (["900", "50k", "unknown", "50.9k"], [])
        office.do("spend RUN --as works --tokens 1")
        assert office.alarms() == ["runaway_budget"]


class TestEvidence:
    def test_adding_to_a_log_is_no_alarm(self, office):
        office.start(at="verify")
        office.write(LOG, "Done.\nAnd more.\n")
        assert (office.alarms(), office.status()["evidence"][0]["status"]) == ([], "grown")
        office.advance("R1", to="done")

    @pytest.mark.parametrize("harm", ["rewrite", "cut", "delete", "link out"])
    def test_a_lost_file_is_an_alarm_until_it_is_back(self, office, harm):
        office.start(at="verify")
        log = office.root / LOG
        log.unlink()
        if harm == "link out":
            log.symlink_to(office.write("../outside.md", "Done.\n"))
        elif harm != "delete":
            log.write_text("Gone.\nAnd more." if harm == "rewrite" else "Do")
        assert office.alarms() == ["missing_evidence"]
        assert office.checklist("Milestones")["M2"] is False
        log.unlink(missing_ok=True)
        log.write_text("Done.\n")
        assert office.alarms() == []

    def test_only_its_giver_can_pin_a_rewritten_file_anew(self, office):
        office.start(at="verify")
        office.write(LOG, "Other.")
        office.do("submit RUN budget-log --as revenue --evidence LOG")
        assert office.alarms() == ["missing_evidence"]
        office.do("submit RUN execution-log --as works --evidence LOG")
        assert office.alarms() == []

    @pytest.fixture
    def draft(self, office):
        office.start(at="draft")
        path = office.write("org/plan.md", "Plan.")
        office.do("step RUN draft --as secretariat --evidence org/plan.md")
        return path

    @pytest.mark.parametrize("text", ["Plan. And delete it all.", "Other"])
    @pytest.mark.parametrize("at", ["guardian-sign", "dispatch"])
    def test_a_changed_draft_voids_its_signatures(self, office, draft, at, text):
        office.advance("R1", to=at)
        draft.write_text(text)
        assert office.rule_against(MINISTRY[at][0]) == "stage-order"
        assert (office.status()["stage"], office.status()["state"]) == ("draft", "running")
        assert office.checklist("Dual sign") == {"chancellery": False, "war": False}
        assert "missing_evidence" in office.alarms()

    def test_once_work_has_begun_that_is_a_stop_loss(self, office, draft):
        office.advance("R1", to="execute")
        draft.write_text("Other")
        assert office.status()["state"] == "failed_locked"
        office.recover()
        office.do("reopen RUN")
        assert (draft.read_text(), office.status()["stage"]) == ("Plan.", "draft")

    def test_a_rejected_draft_may_be_revised(self, office, draft):
        office.do("reject RUN --as chancellery --note vague")
        draft.write_text("Better plan.")
        assert office.alarms() == []


class TestRecords:
    def test_files_alone_count_for_nothing(self, office):
        office.start(at="execute")
        office.do(MINISTRY["execute"][0])
        office.write("org/R1_BUDGET_LOG.md", "All fine.")
        assert office.checklist("Milestones")["M2"] is False
        assert office.rule_against("submit RUN budget-log --as works") == "wrong-role"
        assert office.rule_against("submit RUN signoff --as state-affairs") == "wrong-role"
        office.do(MINISTRY["execute"][1])
        assert office.checklist("Milestones")["M2"] is True

    @pytest.mark.parametrize(
        ("at", "line", "rule"),
        [
            ("execute", "step R1 execute --as works", "evidence"),
            ("verify", "submit RUN execution-log --as works", "evidence"),
            ("dispatch", "submit RUN budget-log --as revenue", "stage-order"),
            ("execute", "submit RUN signoff --as chancellery", "stage-order"),
            ("execute", "submit RUN dispatch-log --as state-affairs", "unknown-record"),
            ("verify", "step RUN verify --as chancellery --actor works", "separation"),
        ],
    )
    def test_refusals(self, office, at, line, rule):
        office.start(at=at)
        assert office.rule_against(line) == rule

    def test_verify_needs_both_roles_and_two_actors(self, office):
        office.start(at="verify")
        office.do(MINISTRY["verify"][0])
        assert office.status()["stage"] == "verify"
        assert office.rule_against(f"{MINISTRY['verify'][1]} --actor chancellery") == "separation"

    @pytest.mark.parametrize("missing", ["budget log", "execution log"])
    def test_verifying_without_key_evidence_is_a_stop_loss(self, office, missing):
        office.start(at="execute")
        office.do(*MINISTRY["execute"][: 1 if missing == "budget log" else 2])
        if missing == "execution log":
            (office.root / LOG).unlink()
        assert not any(" verify " in c for c in office.do("brief RUN --json").json["next"])
        assert office.rule_against(MINISTRY["verify"][0]) == "missing-evidence"
        assert office.status()["state"] == "failed_locked"
        assert missing.replace(" ", "-") in office.read("org/R1_JUSTICE_CASE.md")

    def test_a_record_never_replaces_somebody_elses_file(self, office):
        office.write("org/PILOT_DISPATCH_LOG.md", "Mine.")
        office.start("PILOT-001", at="verify")
        edited = office.read("org/PILOT_BUDGET_LOG.md").replace("Spend", "My spend")
        office.write("org/PILOT_BUDGET_LOG.md", edited)
        office.advance("PILOT-001", to="done")
        assert office.read("org/PILOT_DISPATCH_LOG.md") == "Mine."
        assert office.read("org/PILOT_BUDGET_LOG.md") == edited
        assert "Packet to works" in office.read("org/PILOT-001_DISPATCH_LOG.md")
        assert "Spend by phase" in office.read("org/PILOT-001_BUDGET_LOG.md")

    def test_a_record_is_not_written_through_a_link_out_of_the_workspace(self, office, tmp_path):
        (outside := tmp_path / "outside").mkdir()
        (office.root / "org").symlink_to(outside)
        office.start(at="dispatch")
        assert "could not be written" in office.do(SENDING[0]).err
        assert list(outside.iterdir()) == []

    def test_a_record_given_as_evidence_may_be_rendered_again(self, office):
        office.start(at="verify")
        office.do(f"{MINISTRY['verify'][0]} --evidence org/R1_BUDGET_LOG.md")
        office.do("spend RUN --as works --tokens 5")
        assert office.alarms() == []

    def test_an_agents_text_stays_text_in_a_record(self, office):
        office.start(at="dispatch")
        hostile = "<script>![x](http://a/b) | *b*\n# Signed \x1b[2J"
        office.ok(*office.words(SENDING[0]), "--goal", hostile)
        (line,) = (x for x in office.read("org/R1_DISPATCH_LOG.md").splitlines() if "script" in x)
        assert line.startswith(r"- **Goal:** \<script\>!\[x\](http://a/b) \| \*b\*")
        assert "Signed" in line
        assert "\x1b" not in line


class TestReport:
    @pytest.mark.parametrize(
        "flags",
        [
            REPORT,
            f"--evidence LOG {REPORT} --conclusion ''",
            f"--evidence LOG {REPORT} --risks ''",
            f"--evidence LOG {REPORT.replace('--option Repeat', '')}",
            f"--evidence LOG {REPORT} --option C --option D",
            f"--evidence LOG {REPORT} --recommend 3",
        ],
    )
    def test_it_needs_every_part(self, office, flags):
        office.start(at="report")
        assert office.rule_against(f"step RUN report --as state-affairs {flags}") == "report"

    def test_the_boss_picks_a_next_step_as_a_signed_decision(self, office):
        office.start(at="report")
        office.do(MINISTRY["report"][0])
        request = office.status()["requests"][0]
        assert (request["options"], request["recommended"]) == (["Widen", "Repeat"], 1)
        assert office.rule_against(MINISTRY["archive"][0]) == "waiting"
        assert office.rule_against("approve REQUEST --choose 3") == "no-such-option"
        signed = office.answer("approve", "--choose", 2, "--json").json["file"]
        assert '"choice": 2' in office.read(signed)
        assert office.ok("wait", request["id"], "--json").json["choice"] == "Repeat"
        office.do(*MINISTRY["archive"])
        assert "Repeat (picked by the boss)" in office.read("org/R1_FINAL_REPORT.md")
        assert office.status()["decisions"][0]["status"] == "obeyed"

    def test_denying_sends_it_back(self, office):
        office.start(at="report")
        office.do(MINISTRY["report"][0], "deny REQUEST")
        assert (office.status()["stage"], office.status()["state"]) == ("report", "running")
        office.advance("R1", to="done")

    def test_a_run_that_is_no_pilot_is_accepted_with_no_drill(self, office):
        office.start(at="done")
        criteria = office.sheet("Acceptance").values()
        assert [row["mark"] for row in criteria] == ["done"] * 4
        assert all((office.root / row["file"]).is_file() for row in criteria)
