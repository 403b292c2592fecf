"""The tally, `usage` and the desk give one figure, whatever their caches hold."""

import json
from pathlib import Path

import pytest

from oversight.engine import spending
from oversight.runtimes.importing.usual_folders import import_usual
from oversight.store.journals import checkpoints
from oversight.ui.draw.bars import header
from oversight.views.absence import Look, absence
from tests.runtimes.transcripts import append, claude_prompt, claude_response
from tests.session import Session
from tests.support import Office
from tests.test_budget import desk_at, desk_for, requests, set_budget, spend, work


def past_session(folder, name="past"):
    about = {"sessionId": name, "version": "2.1.0", "cwd": "/code/old"}
    records = claude_prompt(0, "Task", uuid=name, **about), claude_response(1, 70, **about)
    append(
        folder / "-code-old" / f"{name}.jsonl", *(json.dumps(r).encode() + b"\n" for r in records)
    )
    return folder


def usage(office, *flags):
    return office.ok("usage", "--json", *flags).json


def test_the_tally_and_usage_agree_on_today(home, office, tmp_path):
    set_budget(home, "usd_per_day = 1000")
    other = Office(office.root.parent / "blog")
    work(Session(office), 4000, cache_read=900)
    work(Session(office, "s2"), 300, model="unheard-of")
    work(Session(other, "s3"), 50_000)
    office.start("R1")
    office.ok("spend", "R1", "--tokens", "21")
    office.ok("import", "claude-code", past_session(tmp_path / "past"))
    today = usage(office, "--since", "1h")["total"]
    tallied = desk_for(None, [str(office.root), str(other.root)]).view().spend
    assert tallied[1] == today["tokens"] == 54_321
    assert tallied[0] == spend(office).budgets[0].used == pytest.approx(today["usd"])


@pytest.mark.parametrize("body", [b"", b"{", b"7", b"[{}]", b'[["a",{}]]', b'{"runs":[1]}', None])
def test_a_cache_of_another_shape_is_rebuilt(home, office, tmp_path, body):
    def figures():
        office.ok("import", "claude-code", past)
        return usage(office)["total"], spend(office)

    past = past_session(tmp_path / "past")
    work(Session(office), 4000)
    before, folder = figures(), Path(office.workspace().memory_folder)
    for path in (folder / "tally", folder / "spending", *folder.glob("imports/*")):
        basis = path.read_bytes().partition(b"\n")[0].decode().split(" ")[1]
        if body is None:
            checkpoints.save_parts(str(path), basis, [b"{}", b"\n"])
        else:
            checkpoints._save(str(path), basis, body)
    assert figures() == before


def test_the_first_usage_after_an_import_reads_no_journal(office, tmp_path, monkeypatch):
    office.ok("import", "claude-code", past_session(tmp_path / "past"))
    monkeypatch.delattr(spending, "_summarise")
    assert usage(office)["total"]["output"] == 70


def test_a_session_that_another_workspace_lists_gets_no_second_row(office, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    live = Session(Office(office.root.parent / "blog"))
    work(live, 100)
    past_session(past_session(tmp_path / "claude/projects"), live.id)
    outcome = import_usual(office.workspace(), "claude-code", lambda *_: None)
    assert office.workspace().run_ids() == [each.run for each in outcome.imported]
    assert not {*office.workspace().run_ids()} & {*live.office.workspace().run_ids()}


@pytest.mark.parametrize("scope", ["user", "workspace"])
def test_a_reached_budget_shows_one_current_figure(home, office, scope):
    set_budget(home if scope == "user" else office, "tokens_per_day = 100")
    work(session := Session(office), 100)
    work(session, 20)
    view = desk_at(str(office.root)).view()
    assert "120 of 100" in view.requests[0].summary
    assert sum(change.tokens or 0 for change in absence(Look(0, {}), view).changes) == 120
    office.ok("deny", requests(office)[0]["id"])
    view = desk_at(str(office.root)).view()
    (holder,) = (run for run in view.runs if run.pipeline == "budget")
    assert [gauge.used for gauge in holder.gauges if gauge.limit] == [120]
    assert f"oversight reopen {scope}-budget" in view.alarms[0].message
    assert "120" in str(header(view, 80))


def test_an_unknown_period_is_not_taken_for_another(office):
    set_budget(office, "usd_per_month = 5")
    assert "one of: usd_per_day, usd_per_week, tokens_per_day" in office.cli("status").err


def test_explain_does_not_take_a_quoted_command_for_a_program(office):
    said = office.cli("explain", "--", "rm -rf notes", "--", "ls")
    assert said.code
    assert "one command" in said.err
