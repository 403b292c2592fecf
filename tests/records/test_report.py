import time

import pytest
from markdown_it import MarkdownIt

from oversight.api.boss import Boss, Intent
from oversight.engine.pipelines import load_pipeline
from tests.records.driver import HOSTILE, observe_a_board, sections
from tests.runtimes.transcripts import append, claude_prompt, claude_response
from tests.session import Session
from tests.support import FakeClock, Office


def test_a_whole_run_is_told_with_every_sheet_of_its_mechanisms(office):
    office.start("R1", "--title", "Publish prices", at="execute")
    office.ok("deny", office.ask(text="mail the list"), "--note", "not yet")
    office.ok("spend", "R1", "--tokens", "40k")
    office.ok("approve", office.status()["requests"][0]["id"], "--note", "worth it")
    office.refused("step", "R1", "archive", "--as", "works")
    office.ok("fail", "R1", "--as", "works", "--note", "it broke")
    office.ok("reopen", "R1", "--override", "--note", "no time")
    office.advance("R1", to="done")
    office.write("org/R1_EXECUTION_LOG.md", "Something else.\n")

    told = sections(office, "r1")

    assert dict(told["Outcome"])["State"] == "done (completed)"
    assert told["Spend"][0] == ["Tokens", "40,000", "60,000", "self-reported"]
    assert told["Stages"][6][:2] == ["Verify", "chancellery, state-affairs"]
    assert told["Requests"][0][1:5] == ["works", "external", "mail the list", "denied"]
    assert [r[2] for r in told["Raised limits and overrides"]] == ["worth it", "no time"]
    assert told["Failures and returns"][0][1:] == ["works", "failed", "it broke"]
    # Both were over long before the end.
    assert ([r[1] for r in told["Alarms"]], office.alarms()) == (["runaway_budget", "drift"], [])
    assert told["Evidence"][0][::4] == ["org/R1_EXECUTION_LOG.md", "rewritten"]
    status = office.status()
    assert {sheet["title"] for sheet in status["sheets"] if sheet["rows"]} <= told.keys()
    assert {c["title"] for c in status["checklists"]} == {r[0] for r in told["Checklists"]}
    assert "Something else" not in office.ok("report", "R1").out


def test_waits_that_overlap_count_once_and_nothing_old_is_forgotten(office):
    clock = FakeClock(at=1_700_000_000.0)
    workspace = office.workspace(clock)
    run, boss = workspace.start("S", load_pipeline("session")), Boss(workspace.root, clock=clock)
    ask = {"actor": "a", "role": "a", "reason": "external", "folder": "."}
    for number in range(30):
        asked = [run.submit(("ask", {**ask, "text": f"{number}{half}"})) for half in "ab"]
        for event in asked:
            clock.advance(5)
            request = f"S.{event['hash'][:8]}"
            boss.decide(Intent("deny", "S", digest=event["hash"], answers=request))
        clock.advance(1)
    clock.advance(600)
    boss.decide(Intent("halt", "S"))
    clock.advance(90)
    boss.decide(Intent("close", "S").as_of(run))

    told = sections(office, "S")

    assert office.ok("report", "S", "--json").json["waited_seconds"] == 300
    outcome = dict(told["Outcome"])
    assert outcome["Waiting for the boss"] == "5:00, over 60 request(s)"
    assert outcome["Halted for"] == "1:30"
    assert [r[3:] for r in told["Requests"][:2]] == [
        ["0a", "denied", "0:05"],
        ["0b", "denied", "0:10"],
    ]
    assert len(told["Decisions"]) == 62
    assert [r[1:] for r in told["Alarms"]] == [["stall", "No progress from a for 10m."]]


def test_an_agents_text_stays_text(office):
    office.start("R1", "--title", HOSTILE)
    office.ok("deny", office.ask(text=HOSTILE), "--note", HOSTILE)
    office.ok("fail", "R1", "--as", "works", "--note", HOSTILE)

    text = office.ok("report", "R1").out
    html = MarkdownIt("commonmark").enable("table").render(text)

    assert not {"\x1b", "\u202e"} & set(text)
    assert not any(tag in html for tag in ("<img", "<a ", "<strong>c"))
    assert (html.count("<h1>"), "&lt;img src=x&gt;" in html) == (1, True)


def test_an_imported_session(office, tmp_path):
    records = claude_prompt(0, "Fix the cart"), claude_response(9, 40, run="ls")
    append(tmp_path / "past" / "s.jsonl", *records)
    run = office.ok("import", "claude-code", tmp_path / "past", "--json").json["runs"][0]["id"]

    told = sections(office, run)

    outcome = dict(told["Outcome"])
    assert (outcome["Reach"], outcome["Tool calls"]) == ("imported", "1 made, 0 blocked")
    assert told["Models"][0][1:5] == ["10", "100", "1,000", "40"]


def test_an_observed_run_needs_no_workspace_and_claims_nothing_unknown(tmp_path):
    office = Office(tmp_path / "theirs", init=False)
    run = observe_a_board(office)

    told = sections(office, run)

    assert dict(told["Outcome"])["Waiting for the boss"].startswith("unknown")
    assert told["Spend"][0] == ["Tokens", "500", "none", "self-reported"]
    assert any("count the shelves" in cells[-1] for cells in told["History"])
    assert "JJC-1" in office.cli("report", "x").err
    assert not (office.root / ".oversight").exists()


def test_a_damaged_run_says_so_and_is_left_as_it_is(office):
    office.start(at="audit")
    journal = office.journal()
    journal.write_bytes(damaged := journal.read_bytes().replace(b'"intake","ev', b'"intakf","ev'))

    told = sections(office, "R1")

    assert any("Line 2" in cells[-1] for cells in told["Alarms"])
    assert journal.read_bytes() == damaged


@pytest.mark.parametrize("when", ["before the answer", "as it is told", "on a repeat"])
def test_a_denial_whose_call_ran_is_never_told_as_obeyed(office, when):
    session = Session(office)
    session.call("npm publish")
    office.ok("deny", session.request()["id"])
    session.call("git push")
    if when == "before the answer":
        session.finish_call()
    office.ok("deny", session.request()["id"])
    for moment in ("as it is told", "on a repeat"):
        session.call("git push")
        if when == moment:
            session.finish_call()
    office.ok("close", session.run)

    told = sections(office, session.run)

    assert office.alarms(session.run) == []
    assert dict(told["Outcome"])["Denied, but ran"] == "git push"
    assert [r[4] for r in told["Requests"]] == ["denied", "denied; the call ran without approval"]
    statuses = [r[-1] for r in told["Decisions"][:2]]
    assert statuses == [f"obeyed by {session.run}", "not obeyed: a denied call ran"]
    denials = [(d["status"], d["obeyed_by"]) for d in session.status()["decisions"][:2]]
    assert denials == [("obeyed", session.run), ("defied", None)]


@pytest.mark.parametrize("is_of_all", [False, True])
def test_nor_is_a_halt_under_which_a_call_ran(office, is_of_all):
    session = Session(office)
    for has_run in (False, True):
        office.ok("halt", "--all" if is_of_all else session.run)
        session.call("make")
        if has_run:
            session.finish_call()
        office.ok("reopen", "--all" if is_of_all else session.run)
    halts = [r[-1] for r in sections(office, session.run)["Decisions"] if r[2] == "halt"]
    assert halts == [f"obeyed by {session.run}", "not obeyed: a denied call ran"]
    shown = [d["status"] for d in session.status()["decisions"] if d["verb"] == "halt"]
    assert shown == ["obeyed", "defied"]


def test_a_halt_counts_while_it_outlasts_its_session(office):
    session, clock = Session(office), FakeClock()
    office.ok("halt", session.run)
    session.send("SessionEnd", reason="other")
    clock.at = time.time() + 600
    workspace = office.workspace(clock)
    run = workspace.run(session.run)
    Boss(workspace.root, clock=workspace.clock).decide(Intent("reopen", run.id).as_of(run))
    assert dict(sections(office, session.run)["Outcome"])["Halted for"].startswith("10:")
