import gzip
import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

from oversight.api.workspaces import desk_at
from oversight.store.journals import compressed, ledger
from oversight.views.replay.indexing import build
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
    archived = files_in(closed.root / ".oversight/archive/R1")
    archived[Path("journal.jsonl")] = gzip.decompress(archived.pop(Path("journal.jsonl.gz")))
    assert archived == its_files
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


@pytest.mark.parametrize("step", range(12))
@pytest.mark.parametrize("direction", ["away", "back"])
def test_a_kill_at_any_step_loses_nothing(closed, monkeypatch, step, direction):
    events, steps = closed.events(), iter(range(99))
    if direction == "back":
        closed.ok(*NOW, "--yes")

    def mortal(call):
        def perhaps(*words, **named):
            if next(steps) == step:
                raise Killed
            return call(*words, **named)

        return perhaps

    with monkeypatch.context() as patch, pytest.raises(Killed):  # noqa: PT012
        for name in ("rename", "replace", "unlink", "mkdir", "fsync"):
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

    journal = archive / "R1/journal.jsonl.gz"
    journal.write_bytes(gzip.compress(gzip.decompress(journal.read_bytes()).splitlines(True)[0]))
    assert "cut back" in closed.cli("check", "R1").out
    shutil.rmtree(archive / "R1")
    assert listed(closed)["R1"] == ["tampering"]


def test_plain_or_compressed_an_archive_reads_the_same(office, tmp_path):
    session = Session(office)
    append(session.transcript, claude_prompt(0, "Hi"), claude_response(1, 5))
    session.send("SessionEnd")

    def read(name):
        office.ok("check")
        office.ok("export", session.run, "-o", tmp_path / name)
        office.ok("check", tmp_path / name)
        recording = desk_at(str(office.root)).seeker(session.run).recording
        *_, (index, _) = build(recording, lambda: None)
        usage = office.ok("usage", "--since", "2000-01-01", "--json").json["total"]
        spend = desk_at(str(office.root)).view().spend
        return office.ok("log", session.run).out, index.chunks[-1].digest, usage, spend

    live = read("live")
    office.workspace().run_folders.put_away(session.run)  # as the first release left it
    assert read("plain") == live
    office.ok("prune", "--yes")
    assert not (office.root / ".oversight/archive" / session.run / "journal.jsonl").exists()
    assert read("compressed") == live
    assert live[2]["output"] == 5


def test_a_copy_that_differs_never_replaces_the_journal(closed, monkeypatch):
    whole, write = closed.journal().read_bytes(), gzip.GzipFile.write
    monkeypatch.setattr(gzip.GzipFile, "write", lambda self, data: write(self, data[:-1]))

    failed = closed.cli(*NOW, "--yes")

    assert (failed.code, "compressed copy differs" in failed.out) == (1, True)
    journals = (closed.root / ".oversight/archive/R1").glob("*[lzg]")
    assert [path.read_bytes() for path in journals if path.is_file()] == [whole]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: data[:40] + b"junk" + data[44:],
        lambda data: gzip.compress(bytes(5_000_000)) + data,
        lambda _: gzip.compress(bytes(5_000_000)),
        lambda _: b"no gzip",
    ],
    ids=["cut", "altered", "more than it says", "too large", "not gzip"],
)
def test_a_damaged_or_oversized_archive_is_named_and_never_unpacked(closed, monkeypatch, damage):
    closed.ok(*NOW, "--yes")
    monkeypatch.setattr(compressed, "LARGEST", 1_000_000)
    journal = closed.root / ".oversight/archive/R1/journal.jsonl.gz"
    journal.write_bytes(damage(journal.read_bytes()))

    for words in (["check"], ["log", "R1"], ["reopen", "R1", "--stage", "draft"]):
        said = closed.cli(*words)
        assert said.code
        assert all(word in said.out + said.err for word in ("archive/R1", "damaged")), said
    assert not journal.with_suffix("").exists()
