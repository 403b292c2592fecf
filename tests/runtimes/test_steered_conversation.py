"""A conversation tells what really happened, where its transcript alone would mislead."""

import json
import time

import pytest

from oversight.api.model import OversightError, Place
from oversight.api.workspaces import desk_at
from oversight.runtimes.transcripts import records
from tests.runtimes.test_transcript_pages import Talk, called, returned, said, sent
from tests.runtimes.transcripts import (
    EPOCH,
    append,
    claude_prompt,
    codex_item,
    codex_line,
    codex_response,
    codex_rollout,
)
from tests.session import Session
from tests.support import Office

PUSH, REVIEW = "git push origin HEAD:main", "git push origin HEAD:review"


@pytest.fixture
def session(tmp_path):
    return Session(Office(tmp_path / "shop"))


def now():
    time.sleep(0.003)  # the journal rounds its times
    return time.time() - EPOCH


def entries(session, query="", step=-1, **place):
    desk = desk_at(str(session.office.root), read_only=True)
    (run,) = desk.view().runs
    if not query:
        return desk.conversation(run, Place(session.run, **place)).entries
    page = desk.search_conversation(run, Place(session.run, query=query, **place), "", step)
    return [entry for entry in page.entries if entry.id == page.found]


@pytest.mark.parametrize("shares_ids", [True, False])
def test_an_edited_call_shows_the_command_that_ran(session, shares_ids):
    append(session.transcript, called(first := now(), "Bash", command=PUSH))
    session.call(PUSH)
    append(session.transcript, returned(now(), first, "Held", failed=True))
    session.office.ok("approve", session.request()["id"], "--instead", REVIEW)
    append(session.transcript, called(second := now(), "Bash", command=PUSH))
    named = {"tool_use_id": f"use-{second}"} if shares_ids else {}
    assert session.send("PreToolUse", **session.fields(PUSH) | named).action == "allow"
    append(session.transcript, returned(now(), second, "Done"))
    held, ran = entries(session)
    assert (held.about, held.is_steered) == (PUSH, False)
    assert (ran.about, ran.text, ran.instead_of, ran.is_steered) == (REVIEW, REVIEW, PUSH, True)
    assert entries(session, "HEAD:review") == [ran]


def test_a_message_stands_where_it_was_heard_and_is_found_from_afar(session):
    append(session.transcript, *(said(n, f"Early {n}") for n in range(300)))
    session.office.ok("say", session.run, "Leave v1 as it is")
    append(session.transcript, said(before := now(), "Unaware"))
    assert entries(session)[-1].text == "Unaware"
    now()
    session.call("ls")
    append(session.transcript, said(later := now(), "Leaving it"))
    shown = [(entry.text, entry.is_steered) for entry in entries(session)[-3:]]
    assert shown == [("Unaware", False), ("Leave v1 as it is", True), ("Leaving it", False)]
    assert entries(session, until=EPOCH + before)[-1].text == "Unaware"
    append(session.transcript, *(said(later + n + 1, f"Late {n}") for n in range(300)))
    assert not any(entry.is_steered for entry in entries(session))
    for found in (entries(session, "leave v1"), entries(session, "leave v1", 1, around=0)):
        assert [entry.text for entry in found] == ["Leave v1 as it is"]


def test_a_message_that_woke_the_agent_shows_once(session):
    session.office.ok("say", session.run, "Go on")
    session.call("ls")
    append(session.transcript, claude_prompt(now(), "Go on"))
    assert [(entry.text, entry.is_steered) for entry in entries(session)] == [("Go on", True)]


def test_no_call_runs_on_after_its_process(session, monkeypatch):
    append(session.transcript, called(now(), "Bash", command="make"))
    session.call("make")
    assert not entries(session)[0].is_cut_off
    with monkeypatch.context() as patch:
        patch.setattr("oversight.api.desks.conversations.has_ended", lambda _: True)
        assert entries(session)[0].is_cut_off
    append(session.transcript, claude_prompt(now(), "Resume"), said(now(), "Yes"))
    assert entries(session)[0].is_cut_off


def test_a_new_session_lacks_no_transcript(session):
    fresh = Session(session.office, "s1")
    fresh.transcript.unlink()
    with pytest.raises(OversightError, match="no transcript"):
        entries(fresh)
    fresh.office, fresh.run = Office(session.office.root.parent / "other"), session.run
    fresh.send("SessionStart", source="startup")
    assert entries(fresh) == ()


def test_a_refused_list_is_not_the_to_do_list(tmp_path):
    def writes(second, text):
        return called(second, "TodoWrite", todos=[{"content": text, "status": "pending"}])

    talk = Talk(tmp_path)
    talk.imports(claude_prompt(1, "Go"), writes(2, "Old"), returned(3, 2, "ok"), writes(4, "New"))
    assert talk.overview().todos == (("New", "pending"),)
    append(talk.path, returned(5, 4, "No such tool", failed=True))
    assert talk.overview().todos == (("Old", "pending"),)


@pytest.mark.parametrize(
    ("calls", "output", "shown"),
    [(1, "ok", ["Bash"]), (2, "ok", ["exec", "Bash"]), (1, "Script failed", ["exec", "Bash"])],
)
def test_a_script_is_left_out_if_its_calls_say_it_all(tmp_path, calls, output, shown):
    talk, script = Talk(tmp_path), "text(await tools.exec_command({cmd: 'make'}));" * calls
    codex_rollout(
        talk.folder,
        "root",
        codex_line(1, "event_msg", type="user_message", message="Build it"),
        sent(2, "custom_tool_call", name="exec", call_id="e", input=script),
        codex_item(3, "root", type="CommandExecution", id="c", command="make", status="completed"),
        sent(4, "custom_tool_call_output", call_id="e", output=output),
        codex_response(5, "root"),
    )
    talk.imports(runtime="codex")
    assert [entry.title for entry in talk.page().entries if entry.kind == "call"] == shown


@pytest.mark.parametrize("unit", ["ok\n", "\\", "a\\\n", "好\\", "x" * 700_001 + '"'], ids=range(5))
@pytest.mark.parametrize("lead", range(3))
def test_a_very_long_string_keeps_its_ends(tmp_path, unit, lead):
    text = "x" * lead + unit * (2_200_000 // len(unit)) + '"END'
    (path := tmp_path / "long.jsonl").write_text(json.dumps({"log": text, "after": 1}))
    with records.lines_at(str(path)) as lines:
        record = lines.record((0, lines.end))
    assert (record["log"][:99], record["log"][-99:], record["after"]) == (text[:99], text[-99:], 1)
