"""Whatever a journal or an export holds, even with a sound chain, reading it is no traceback."""

import contextlib
import json
import random
import shutil
import tempfile
from collections import Counter
from itertools import chain

import pytest

from oversight.core.errors import OversightError, Refusal
from oversight.core.events import LONGEST_TEXT, stamp_of
from oversight.core.fold import RunFold
from oversight.core.progress import stall_of
from oversight.engine.briefing import introduction
from oversight.runtimes.importing.importer import import_folder
from oversight.store.config.policies import Policy
from oversight.store.journals.export_file import sealed
from oversight.views.alarms import alarms_of
from oversight.views.lookup import find_run
from oversight.views.records.check import check_run
from oversight.views.records.check_export import check_export
from oversight.views.records.export import gather
from oversight.views.records.markdown import sheet_lines
from oversight.views.records.opened_export import open_export
from oversight.views.records.past_calls import past_calls
from oversight.views.records.report import report_of
from oversight.views.records.what_if import try_policy
from oversight.views.replay.native import NativeRecording
from oversight.views.replay.seeker import Seeker
from oversight.views.run_json import run_json
from oversight.views.run_text import full_lines
from oversight.views.run_view import as_of, run_view
from oversight.views.timeline import is_news, timeline_row
from tests.hearing.court import Court
from tests.records.driver import lines_of, observe_a_board, reseal
from tests.records.fuzzing import EFFORT, damaged_bytes, damaged_value, each_damaged_value, rounds
from tests.runtimes.transcripts import append, claude_prompt, claude_response
from tests.session import Session

ours = contextlib.suppress(OversightError)
POLICY = Policy({"deny": ["ls"]}, {"tokens": 5, "seconds": 0, "usd": 0, "retries": 0}, {}, 0.001)


def a_session(office):
    session = Session(office)
    session.respond(500)
    session.sub_agent("helper").write("notes.md")
    for command in ("ls", "rm -r .oversight", "git push", "git push"):
        session.call(command)
    office.ok("grant", "add", session.request()["id"])
    session.call("git push")
    session.finish_call("exit 1")
    session.call({"to": "ada"}, "mcp__mail__send")
    office.ok("deny", session.request()["id"])
    office.ok("halt", "--all")
    office.ok("reopen", "--all")
    session.send("SessionEnd")
    return session.run


def a_procedure(office):
    office.start(at="execute")
    office.ok("spend", "R1", "--tokens", "40k")
    office.ok("approve", office.status()["requests"][0]["id"])
    office.ok("fail", "R1", "--as", "works", "--note", "It broke")
    office.recover()
    office.ok("reopen", "R1")
    office.advance("R1", to="done")
    return "R1"


def a_hearing(office):
    return Court(office).play().run


def read_in_every_way(found):
    report = report_of(found)
    json.dumps([run_json(report.view), report.markdown(), [*full_lines(report.view)]])
    try_policy(found, POLICY)
    if found.run:
        introduction(found.state())
        for event, counts in found.ledger.events_forward():
            row = timeline_row(event, counts)
            assert isinstance(row.what + row.text, str)
            assert not counts or is_news(event) in (True, False)


def read_the_run(office, run_id):
    with ours:
        found = find_run(str(office.root), run_id, ())
        check_run(found.workspace.open(run_id), found.workspace.deps, has_files=False)
        read_in_every_way(found)
        gather(found)
        seeker = Seeker(NativeRecording(found.workspace, run_id, 1))
        for _ in seeker.read():
            pass
        seeker.scene(seeker.position_at(len(seeker.index.times)), 50)


def with_a_forged_line(events, chance):
    """The lines after it are chained anew, though the decisions among them then fail."""
    kind = chance.choice(sorted({event["kind"] for event in events}))
    at = chance.choice([n for n, event in enumerate(events) if event["kind"] == kind])
    event = events[at]
    if chance.random() < 0.1:
        forged = damaged_value(event, chance)
    elif kind == "decision":  # only a halt needs no signature
        document = json.loads(event["data"]["document"]) | {"verb": "halt"}
        text = json.dumps(damaged_value(document, chance))[:LONGEST_TEXT]
        forged = event | {"data": {"document": text, "signature": ""}}
    elif chance.random() < 0.15:
        other = chance.choice(events)
        forged = event | {"kind": other["kind"], "data": other["data"]}
    else:
        forged = event | {"data": damaged_value(event["data"], chance)}
    return [*events[:at], forged, *events[at + 1 : at + chance.choice([1, 4, 999])]]


@pytest.mark.parametrize("story", [a_session, a_procedure, a_hearing])
def test_a_journal(office, monkeypatch, story):
    run_id = story(office)
    journal, events = office.journal(run_id), office.events(run_id)
    sound = journal.read_bytes()
    for name in ("advance_witness", "read_witness", "load_checkpoint"):
        monkeypatch.setattr(f"oversight.store.journals.ledger.{name}", lambda *_: None)
    reseal(journal, events)
    assert journal.read_bytes() == sound
    for chance in rounds(60, story.__name__):
        if chance.random() < 0.1:
            journal.write_bytes(damaged_bytes(sound, chance))
        else:
            reseal(journal, with_a_forged_line(events, chance))
        read_the_run(office, run_id)


@pytest.mark.parametrize("story", [a_session, a_procedure, a_hearing])
def test_whatever_the_rules_admit_can_be_applied_and_shown(office, story):
    """Field by field and in memory, which reaches much further in the time."""
    run_id = story(office)
    events, fold = office.events(run_id), RunFold(run_id, office.workspace().deps)
    state, chance, tried, admitted = fold.blank(), random.Random(1), Counter(), 0
    keys = {key for event in events for key in event["data"]}
    for at, event in enumerate(events):
        sort = event["kind"], *event["data"], state["stage"] * (event["kind"] == "step")
        before = json.dumps(state)
        # Also the fields that only other events have, which a rule may read without asking.
        strays = ({key: odd} for key in sorted(keys) for odd in (None, 1, "x", ["x"], {"x": 1}))
        widened = (stray | event["data"] for stray in strays if chance.random() < 0.03 * EFFORT)
        damaged = chain(each_damaged_value(event["data"], chance, 0.03), widened)
        for data in () if tried[sort] >= (3 if story is a_hearing else 1) else damaged:
            forged = [event | {"data": data}, *events[at + 1 : at + 4]]
            with ours:
                admitted += _fold_and_show(fold, json.loads(before), forged)
        tried[sort] += 1
        fold.apply(state, event)
    assert admitted > 20


def _fold_and_show(fold, state, events):
    counted = []
    for event in events:
        try:
            fold.admit(state, event)
        except Refusal:
            if not counted:
                return False
            continue
        try:
            fold.apply(state, event)
            now, row = stamp_of(event), timeline_row(event, True)
            view = run_view(state, state, (0, ""), alarms_of(state, {}, False), now)
            view = as_of(view, state, stall_of(state, now, 0), now, None)
            json.dumps([run_json(view), [*sheet_lines(view.sheets, ".")], row.what + row.text])
            say = [*full_lines(view), introduction(state), *past_calls(state["id"], "/", [event])]
        except OversightError as error:
            raise AssertionError("a rule admitted what it cannot apply") from error
        counted.append(say)
    return True


def test_the_workspaces_own_journal(office):
    run_id = a_session(office)
    Session(office, "s2").oversight("start session --id R1")
    journal = office.root / ".oversight/journal.jsonl"
    events = lines_of(journal)
    for chance in rounds(25, "own"):
        reseal(journal, with_a_forged_line(events, chance))
        read_the_run(office, run_id)
        assert office.cli("status").code == 0


def test_importing_more_after_a_forged_mark(office, tmp_path):
    past = append(tmp_path / "past/s.jsonl", claude_prompt(0, "Hi"), claude_response(1))
    run_id = office.ok("import", "claude-code", past, "--json").json["runs"][0]["id"]
    append(past, claude_response(2))
    events = office.events(run_id)
    usage = next(event["data"] for event in events if event["kind"] == "usage")
    for cursor in each_damaged_value(usage["cursor"], random.Random(1), 0.05):
        usage["cursor"] = cursor
        reseal(office.journal(run_id), events)
        shutil.rmtree(office.workspace().memory_folder)
        with ours:
            import_folder(office.workspace(), "claude-code", str(past))


def _with_forged_content(lines, chance):
    manifest, journal, *_ = lines
    events = with_a_forged_line([json.loads(e) for e in journal["text"].splitlines()], chance)
    text, prev = b"", ""
    for event in events:
        line, prev = sealed({k: v for k, v in event.items() if k not in ("prev", "hash")}, prev)
        text += line
    files = [{"path": "journal.jsonl", "size": len(text)}]
    return [manifest | {"files": files}, {"text": text.decode()}, {"signature": ""}]


@pytest.mark.parametrize("story", [a_session, observe_a_board])
def test_an_export(office, tmp_path, monkeypatch, story):
    monkeypatch.setattr("oversight.views.records.export.PIECE", 10**6)
    monkeypatch.setattr(tempfile, "tempdir", str(scratch := tmp_path / "scratch"))
    scratch.mkdir()
    office.ok("export", story(office), "-o", path := tmp_path / "e", "--unsigned")
    sound, lines = path.read_bytes(), lines_of(path)
    for chance in rounds(80, story.__name__):
        if (luck := chance.random()) < 0.1:
            path.write_bytes(damaged_bytes(sound, chance))
        elif luck < 0.5:
            reseal(path, _with_forged_content(lines, chance))
        else:
            at = chance.choice([0, 0, 0, 1, 2])
            reseal(path, [*lines[:at], damaged_value(lines[at], chance), *lines[at + 1 :]])
        with ours:
            check_export(str(path))
        with ours, open_export(str(path)) as found:
            read_in_every_way(found)
    assert not list(scratch.iterdir())
