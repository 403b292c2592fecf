import os
import shutil
from contextlib import contextmanager

import pytest

from oversight.api.workspaces import desk_at
from oversight.store.journals import ledger
from tests.records.driver import sections
from tests.runtimes.transcripts import append, claude_prompt, claude_response
from tests.session import Session
from tests.support import Office

NOW = ("prune", "--older-than", "0")


class Killed(BaseException):
    pass


@pytest.fixture
def closed(office):
    office.start(at="draft")
    office.ok("close", "R1", "--note", "enough")
    return office


def listed(office):
    status = office.ok("status", "--json").json
    assert not status["alarms"]
    return {run["id"]: [alarm["kind"] for alarm in run["alarms"]] for run in status["runs"]}


def files_in(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_it_previews_and_then_moves_only_what_is_old_finished_and_sound(closed):
    closed.start("LIVE")
    closed.start("ODD")
    closed.ok("close", "ODD")
    with closed.journal("ODD").open("a") as file:
        file.write("by hand\n")
    before, its_files = files_in(closed.root), files_in(closed.journal().parent)

    assert closed.ok("prune", "--yes", "--json").json["runs"] == []
    preview = closed.ok(*NOW, "--json").json
    assert files_in(closed.root) == before
    done = closed.ok(*NOW, "--yes", "--json").json

    assert (preview["runs"], [run["id"] for run in done["runs"]]) == (done["runs"], ["R1"])
    assert done["kept"] == [{"id": "ODD", "why": "it has an alarm (tampering)"}]
    assert files_in(closed.root / ".oversight/archive/R1") == its_files
    assert listed(closed) == {"LIVE": [], "ODD": ["tampering"]}


def test_an_archived_run_is_still_read_and_stays_archived(closed, tmp_path):
    told = sections(closed, "R1")
    closed.ok(*NOW, "--yes")

    assert sections(closed, "r1") == told
    assert "closed" in closed.ok("log", "R1").out
    assert closed.status()["outcome"] == "closed"
    assert [j["id"] for j in closed.ok("check", "--json").json["journals"]] == ["*", "R1"]
    closed.ok("check", closed.root / ".oversight/archive/R1/decisions/1.json")
    closed.ok("export", "R1", "-o", tmp_path / "e")
    closed.ok("halt", "--all")
    closed.ok("reopen", "--all")
    assert closed.refused("start", "session", "--id", "r1") == "exists"
    assert (listed(closed), closed.workspace().archived_ids()) == ({}, ["R1"])
    shutil.copytree(closed.root, tmp_path / "copy")
    copy = Office(tmp_path / "copy", init=False)
    copy.ok("check")
    assert listed(copy) == {}


def test_reopening_or_resuming_brings_it_back(closed):
    session = Session(closed)
    session.send("SessionEnd")
    closed.ok(*NOW, "--yes")
    assert listed(closed) == {}

    closed.ok("reopen", "R1", "--stage", "draft")
    session.send("SessionStart", source="resume")

    assert session.call("ls").action == "pass"
    assert listed(closed) == {"R1": [], session.run: []}
    assert not os.listdir(closed.root / ".oversight/archive")
    closed.ok("check")


def test_importing_again_neither_counts_twice_nor_brings_back(office, tmp_path):
    past = append(tmp_path / "past/s.jsonl", claude_prompt(0, "Hi"), claude_response(1, 5))
    office.ok("import", "claude-code", past)
    office.ok("prune", "--yes")

    assert office.ok("import", "claude-code", past, "--json").json["runs"] == []
    assert listed(office) == {}
    append(past, claude_response(2, 7))
    (grown,) = office.ok("import", "claude-code", past, "--json").json["runs"]
    assert office.status(grown["id"])["usage"]["output"] == 12


@pytest.mark.parametrize("step", range(8))
@pytest.mark.parametrize("direction", ["away", "back"])
def test_a_kill_at_any_step_loses_nothing(closed, monkeypatch, step, direction):
    events, steps = closed.events(), iter(range(99))
    if direction == "back":
        closed.ok(*NOW, "--yes")

    def mortal(call):
        def perhaps(*words):
            if next(steps) == step:
                raise Killed
            return call(*words)

        return perhaps

    with monkeypatch.context() as patch, pytest.raises(Killed):  # noqa: PT012
        for name in ("rename", "mkdir", "fsync"):
            patch.setattr(os, name, mortal(getattr(os, name)))
        closed.cli(*((*NOW, "--yes") if direction == "away" else ("close", "R1")))
        raise Killed  # it had fewer steps

    assert listed(closed) in ({}, {"R1": []})
    closed.ok("check")
    closed.ok(*NOW, "--yes")
    assert listed(closed) == {}
    assert len(closed.ok("log", "R1", "--json").json["events"]) == len(events)


def test_an_open_desk_and_a_writer_follow_the_move(closed, monkeypatch):
    desk, run = desk_at(str(closed.root)), closed.workspace().run("R1")
    desk.view()
    real = ledger.locked

    @contextmanager
    def after_a_prune(path, patience):
        monkeypatch.setattr(ledger, "locked", real)
        closed.ok(*NOW, "--yes")
        assert not any(view.alarms for view in desk.view(["R1"]).runs)
        with real(path, patience) as descriptor:
            yield descriptor

    monkeypatch.setattr(ledger, "locked", after_a_prune)
    run.submit(("note", {"actor": "a", "role": "works", "text": "just then"}))

    assert closed.events()[-1]["data"]["text"] == "just then"
    assert listed(closed) == {"R1": []}
    closed.ok("check")


def test_the_archive_is_no_place_to_hide_or_lose_a_run(closed):
    closed.ok(*NOW, "--yes")
    archive = closed.root / ".oversight/archive"
    for run in ("MOVED", "EMPTIED"):
        closed.start(run)
        closed.journal(run).parent.rename(archive / run)
    (archive / "EMPTIED/journal.jsonl").unlink()
    assert listed(closed) == {"MOVED": [], "EMPTIED": ["tampering"]}

    journal = archive / "R1/journal.jsonl"
    journal.write_bytes(journal.read_bytes().splitlines(keepends=True)[0])
    assert "cut back" in closed.cli("check", "R1").out
    shutil.rmtree(archive / "R1")
    assert listed(closed)["R1"] == ["tampering"]
