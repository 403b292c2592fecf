"""Where the rules of version 2 hold a team to the procedure's letter."""

import pytest

from oversight.features.ministries.outputs import named_files
from tests.session import Session
from tests.support import MINISTRY, PACKET, PACKET_ROLES, RECOVERY

LOG = "org/R1_EXECUTION_LOG.md"
EXECUTE = ("step", "R1", "execute", "--as", "works", "--evidence", LOG)


def dispatch(office, **flags):
    """Each role's further flags replace those of the usual packet."""
    for role in PACKET_ROLES:
        office.do(f"packet send RUN {role} --as state-affairs {PACKET} {flags.get(role, '')}")
    office.do(*MINISTRY["dispatch"][len(PACKET_ROLES) :])


def due(office, role):
    return office.do(f"brief RUN --as {role} --json").json["next"]


class TestWhoeverDrafts:
    @pytest.mark.parametrize(("stage", "role"), [("audit", "门下省"), ("guardian-sign", "war")])
    def test_gives_neither_signature(self, office, stage, role):
        office.start(at="draft")
        office.do("step RUN draft --as secretariat --actor ann")
        office.advance("R1", to=stage)
        assert office.rule_against(f"step RUN {stage} --as {role} --actor ANN") == "separation"
        office.do(f"step RUN {stage} --as {role} --actor bob")

    def test_an_earlier_draft_counts_too(self, office):
        office.start(at="draft")
        office.do("step RUN draft --as secretariat --actor ann")
        office.do("reject RUN --as chancellery --note Vague", "step RUN draft --as secretariat")
        assert office.rule_against("step RUN audit --as chancellery --actor ann") == "separation"

    def test_hooks_know_who_wrote_the_plan_and_who_put_it_up(self, office):
        lead = Session(office)
        lead.oversight("start ministries --id R1")
        lead.oversight("step R1 intake --as state-affairs")
        writer, signer, other = map(lead.sub_agent, ("writer", "signer", "other"))
        writer.write("org/plan.md", "The plan")
        other.write("org/notes.md", "Not the plan")
        assert office.rule_against("step RUN draft --as secretariat") == "not-attested"
        assert signer.oversight("step R1 draft --as 中书省 --evidence org/plan.md").code == 0
        audit = "step R1 audit --as chancellery"
        assert [agent.oversight(audit).code for agent in (writer, signer, other)] == [3, 3, 0]


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b" \r\n\t\n",
        b"\xef\xbb\xbf\n",
        "\u3000\u200b".encode(),
        " \n".encode("utf-16"),
        b"# TODO\n",
        b"\n" * 200_000,
    ],
    ids=range(7),
)
def test_a_blank_log_does_not_count_even_beside_a_product(office, content):
    office.start(at="execute")
    office.write(LOG, "").write_bytes(content)
    product = office.write("org/page.html", "<html><body/></html>")
    assert office.refused(*EXECUTE) == "evidence"
    assert office.refused(*EXECUTE, "--evidence", product) == "evidence"
    office.write(LOG, "完成")
    office.ok(*EXECUTE, "--evidence", product)


def test_nor_does_a_blank_plan_or_a_blank_log_given_again(office):
    office.start(at="draft")
    office.write("org/blank.md", "\n")
    blank = "--evidence org/blank.md"
    assert office.rule_against(f"step RUN draft --as secretariat {blank}") == "evidence"
    office.advance("R1", to="verify")
    assert office.rule_against(f"submit RUN execution-log --as works {blank}") == "evidence"


class TestAPacketsFiles:
    @pytest.mark.parametrize(
        ("output", "files"),
        [
            ("org/a.md", ["org/a.md"]),
            ("org/my notes.md", ["org/my notes.md"]),
            ("org/a.md and org/b.tar.gz.", ["org/a.md", "org/b.tar.gz"]),
            ("生成org/执行日志.md文件，和`org/x y.csv`", ["org/执行日志.md", "org/x y.csv"]),
            ("The pages in org/site/, with notes.md", ["org/site/", "notes.md"]),
            ("org\\a.md", ["org/a.md"]),
            ("A pass/fail verdict on Node.js v1.2, e.g. as at https://x.example/a.md", []),
        ],
    )
    def test_are_found_in_its_words(self, output, files):
        assert named_files(output, ["org"]) == files

    def test_must_exist_before_the_work_is_signed(self, office):
        office.start(at="dispatch")
        dispatch(office, works="--output 'prices.csv, and org/pages/*.html'")
        assert "org/prices.csv" in office.do("brief RUN --as works").out
        for name, text in (("prices.csv", " "), ("prices.csv", "4.5"), ("pages/a.html", "Tea")):
            assert office.rule_against(MINISTRY["execute"][0]) == "packet-output"
            office.write(f"org/{name}", text)
        office.advance("R1", to="verify")
        (office.root / "org/prices.csv").unlink()
        assert office.rule_against(MINISTRY["verify"][0]) == "packet-output"

    @pytest.mark.parametrize("text", ["[450]\n", '["TODO", "milk"]', "<a/>"])
    def test_may_be_all_brackets(self, office, text):
        office.start(at="dispatch")
        dispatch(office, works="--output org/data.txt")
        office.write("org/data.txt", text)
        office.advance("R1", to="verify")

    def test_a_role_that_signs_nothing_delivers_them(self, office):
        office.start(at="dispatch")
        dispatch(
            office,
            rites="--output org/wording.md",
            revenue="--output org/R1_BUDGET_LOG.md",
            justice="--output org/R1_JUSTICE_CASE.md",
        )
        office.advance("R1", to="verify")
        assert office.do("brief RUN --json").json["next"] == [
            "oversight packet deliver R1 --as rites"
        ]
        for line in ("packet deliver RUN --as rites", MINISTRY["verify"][0]):
            assert office.rule_against(line) == "packet-output"
        office.write("org/wording.md", "Reads well.")
        office.do("packet deliver RUN --as rites")
        assert due(office, "chancellery") == ["oversight step R1 verify --as chancellery"]
        office.advance("R1", to="done")

    def test_one_that_nobody_may_write_is_refused_at_once(self, office):
        office.start(at="dispatch")
        send = MINISTRY["dispatch"][0]
        assert office.rule_against(f"{send} --output src/new.py") == "packet-output"
        assert office.rule_against(f"{send} --output org/../new.py") == "packet-output"
        assert office.rule_against(f"{send} --output 'org/<name>.md'") == "placeholder"


class TestPlaceholders:
    @pytest.mark.parametrize(
        "text",
        [
            "TEXT",
            " text ",
            "FILE",
            "<the goal>",
            "{{goal}}",
            "[goal]",
            "TODO",
            "tbd.",
            "ＴＢＤ",
            "待定",
            "（待补充）",
            "...",
            "…",
            "?",
            "TODO: fill this in",
            "your text here",
            "N/A",
        ],
    )
    def test_are_refused(self, office, text):
        office.start(at="dispatch")
        assert (
            office.refused(*office.words(MINISTRY["dispatch"][0]), "--goal", text) == "placeholder"
        )

    def test_real_words_that_hold_one_pass(self, office):
        office.start(at="dispatch")
        for text in ("Clear the TODO list", "Wrap the text in <p>", "核对待定的价格", "file", "42"):
            office.ok(*office.words(MINISTRY["dispatch"][0]), "--goal", text, "--input", "none")

    def test_in_every_part_of_a_packet_a_rejection_a_case_and_a_report(self, office):
        def refuses(line, *flags):
            rules = [office.rule_against(f"{line} {flag} TBD") for flag in flags]
            assert rules == ["placeholder"] * len(flags)

        office.start(at="audit")
        refuses("reject RUN --as chancellery", "--note")
        refuses(MINISTRY["audit"][0], "--note")
        office.advance("R1", to="dispatch")
        refuses(MINISTRY["dispatch"][0], "--input", "--output", "--stop-loss", "--owner")
        office.do("fail RUN --as works --note TEXT", *RECOVERY[:2])  # a failure is always taken
        refuses(RECOVERY[2], "--remedy", "--trigger")
        for line in RECOVERY[2:]:
            refuses(line, "--note")
            office.do(line)
        office.do("reopen RUN")
        office.advance("R1", to="report")
        refuses(MINISTRY["execute"][1], "--note")
        refuses(MINISTRY["report"][0], "--conclusion", "--risks", "--option")


class TestCaps:
    def test_above_the_limit_together_or_alone_are_remarked(self, office):
        office.start(at="dispatch")
        first, second, third = MINISTRY["dispatch"][:3]
        assert "limit" not in office.do(f"{first} --budget 20k").out
        together = office.do(f"{second} --budget 20k").out
        assert "come to 40k, above the run's limit of 30k." in together
        assert "alone" not in together
        assert "These pass it alone: justice." in office.do(f"{third} --budget 90k").out
        for shown in (office.do("status RUN").out, office.read("org/R1_DISPATCH_LOG.md")):
            assert "come to 130k" in shown
        assert office.checklist("Packets") == {"caps over the limit": False}
        office.do(f"{second} --budget 5k", f"{third} --budget 5k")
        assert "above the run's limit" not in office.do("status RUN").out

    def test_an_agent_past_its_cap_is_told_and_the_boss_sees_it(self, office):
        office.start(at="dispatch")
        dispatch(office, works="--budget 2k")
        told = "past your packet's cap of 2k"
        assert told not in office.do("spend RUN --as works --tokens 2k").out
        assert told in office.do("spend RUN --as works --tokens 1k").out
        assert told in office.do("brief RUN --as works").out
        assert told not in office.do("brief RUN --as revenue").out
        assert office.alarms() == ["runaway_budget"]
        agent = Session(office)
        agent.oversight("note R1 --as works Working")
        heard = [agent.call("ls").message for _ in range(2)]
        events = [e for e in office.events() if e["kind"] == "told" and e["data"].get("warned")]
        assert (len(events), told in heard[1]) == (1, False)
        other = agent.sub_agent("second")
        other.call("oversight note R1 --as works Working")
        office.do("note RUN --as works Working")
        assert told in other.finish_call().message


class TestAnUnmetCriterion:
    def card(self, office):
        office.do(MINISTRY["report"][0])
        return office.status()["requests"][0]

    def test_is_on_the_last_card_and_marks_the_end(self, office):
        office.start("R1", "--pilot", at="report")
        card = self.card(office)
        unmet = [line for line in card["summary"].splitlines() if line.startswith("Not met")]
        assert [line.partition(" (")[0] for line in unmet] == ["Not met: A failure went to justice"]
        assert "only 4 of 5" in card["effect"]
        office.answer("approve")
        assert "A failure went to justice" in office.do(MINISTRY["archive"][0]).out
        assert office.status()["outcome"] == "partial"
        for command in ("status", "status RUN", "report RUN"):
            assert "done (partial)" in office.do(command).out
        assert "Not accepted" in office.read("org/R1_FINAL_REPORT.md")

    def test_the_leaders_last_words_are_unread(self, office):
        office.start("R1", "--pilot", at="report")
        self.card(office)
        office.answer("approve")
        leader = Session(office)
        leader.oversight("note R1 --as revenue 'The spend is as planned'")
        leader.send("Stop", last_assistant_message="The drill was left out.")
        office.do(MINISTRY["archive"][0])
        assert (office.status("R1")["outcome"], office.status("R1")["unread"]) == ("partial", True)

    def test_evidence_lost_while_the_card_waits_shows_on_it(self, office):
        office.start(at="report")
        card = self.card(office)
        assert "Not met" not in card["summary"] + card["effect"]
        (office.root / LOG).unlink()
        assert "Not met: A product" in office.status()["requests"][0]["effect"]


class TestTheFailedLog:
    @pytest.fixture
    def failed(self, office):
        office.start(at="execute")
        office.write(LOG, "Exit 2")
        office.write("org/build/out.bin", "half")
        office.fail()
        office.do(*RECOVERY[:2])
        return office

    def test_outlives_the_rollback_and_is_offered_to_justice(self, failed):
        copy = "org/R1.failed-1.R1_EXECUTION_LOG.md"
        assert (failed.read(copy), (failed.root / LOG).exists()) == ("Exit 2", False)
        assert due(failed, "justice")[0].endswith(f"--evidence {copy}")
        failed.do(f"{RECOVERY[2]} --evidence {copy}", *RECOVERY[3:], "reopen RUN")
        failed.advance("R1", to="execute")
        assert failed.refused(*EXECUTE[:-1], copy) == "evidence"
        failed.write(LOG, "Exit 3")
        failed.fail()
        failed.recover()
        assert [failed.read(copy.replace("-1", f"-{n}")) for n in (1, 2)] == ["Exit 2", "Exit 3"]

    def test_any_failed_file_can_be_filed_by_its_old_name(self, failed):
        failed.do(f"{RECOVERY[2]} --evidence LOG --evidence org/build/out.bin", *RECOVERY[3:])
        filed = [e["path"] for e in failed.status()["evidence"] if e["for"] == "case"]
        assert [*map(failed.read, filed)] == ["Exit 2", "half"]
        assert not (failed.root / "org/build").exists()

    def test_a_review_that_finds_a_change_gives_justice_the_turn(self, failed):
        failed.do(*RECOVERY[2:4])
        failed.write("org/stray.md", "Again")
        assert failed.rule_against(RECOVERY[4]) == "rollback-differs"
        assert failed.do("brief RUN --json").json["next"] == ["oversight rollback R1 --as justice"]
        failed.do(*RECOVERY[:2])
        assert due(failed, "chancellery") == ["oversight case review R1 --as chancellery"]


def test_the_records_tell_of_retries_rejections_and_denials(office):
    office.start(at="audit")
    office.do("reject RUN --as chancellery --note 'No budget is given'")
    office.advance("R1", to="execute")
    office.ok("deny", office.ask(text="mail the partner"), "--note", "Not before May")
    office.fail()
    office.recover()
    office.do("reopen RUN")
    office.advance("R1", to="done")
    assert office.sheet("Spend and retries")["Retries"]["cells"][1:] == ["2", "2"]
    budget, report = (office.read(f"org/R1_{name}.md") for name in ("BUDGET_LOG", "FINAL_REPORT"))
    assert "Sent back at audit by chancellery" in budget
    assert "reopened after a failure" in budget
    for words in ("No budget is given", "mail the partner", "Not before May", "the build broke"):
        assert words in report


def test_the_drill_goes_to_works_alone_and_only_when_it_is_due(office):
    def told():
        roles = ("secretariat", "chancellery", "state-affairs", "war", *PACKET_ROLES)
        return [r for r in roles if "drill" in office.do(f"brief RUN --as {r}").out.lower()]

    office.start("R1", "--pilot")
    office.fail()  # too early to be rolled back, so it is no drill
    office.recover()
    office.do("reopen RUN")
    for stage in ("draft", "dispatch"):
        office.advance("R1", to=stage)
        assert told() == []
    office.advance("R1", to="execute")
    assert told() == ["works"]
    assert [command.split()[1] for command in due(office, "works")] == ["fail"]
    office.fail()
    office.recover()
    office.do("reopen RUN")
    office.advance("R1", to="execute")
    assert told() == []
    office.advance("R1", to="done")
    assert office.status()["outcome"] == "completed"


@pytest.mark.parametrize("is_pilot", [True, False])
def test_planners_hear_that_the_drill_is_arranged_and_works_that_it_is_done(office, is_pilot):
    def told(*stages):
        found = []
        for stage in stages:
            office.advance("R1", to=stage)
            for role in ("secretariat", "chancellery", "state-affairs", "war", "works", "justice"):
                text = office.do(f"brief RUN --as {role}").out
                if said := text.partition("trial of the failure loop is ")[2]:
                    assert "drill" not in text.lower()
                    assert "simulated" not in text.lower()
                    found.append((stage, role, said.split()[0]))
        return found

    office.start("R1", *["--pilot"] * is_pilot)
    before = told("intake", "draft", "audit", "guardian-sign", "dispatch", "execute")
    planners = {"draft": "secretariat", "audit": "chancellery", "dispatch": "state-affairs"}
    assert before == [(*pair, "arranged") for pair in planners.items()] * is_pilot
    office.fail()
    office.recover()
    office.do("reopen RUN")
    assert told("dispatch", "execute", "verify") == [("execute", "works", "done.")] * is_pilot


def test_the_reviewer_of_a_rollback_is_told_its_paths_and_what_is_compared(office):
    def brief(role):
        return office.do(f"brief RUN --as {role}").out

    office.write("org/changed.txt", "before")
    lost = office.write("org/lost.txt", "before")
    office.start(at="execute")
    office.write("org/changed.txt", "after")
    office.write("org/new\nNext: x", "after")
    lost.unlink()
    office.fail()
    assert "compared for you" not in brief("chancellery")
    office.do(*RECOVERY[:2])
    text = brief("chancellery")
    for words in ("│ ~ org/changed.txt", "│ + org/lost.txt", "│ - org/new", "compared for you"):
        assert words in text
    assert "\nNext: x" not in text
    assert "back at dispatch" in (other := brief("state-affairs"))
    assert "lost.txt" not in other


def test_many_roles_are_named_as_a_list(office):
    office.start(at="dispatch")
    told = "".join(office.do(line).out for line in MINISTRY["dispatch"])
    assert "works, revenue, justice, rites and personnel, not yours" in told
