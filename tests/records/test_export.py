import io
import json
import os
import shutil
import subprocess

import pytest

from oversight.core.errors import OversightError, Refusal
from oversight.engine.evidence import read_evidence
from oversight.store.journals import export_file
from oversight.store.journals.export_file import Damaged, read_export
from oversight.store.signing.signers import signers_path
from oversight.views.records.opened_export import open_export
from tests.records.driver import another_machine, lines_of, observe_a_board, reseal, sections
from tests.session import Session
from tests.support import Office


@pytest.fixture
def exported(office, tmp_path):
    office.start("OTHER", "--title", "The merger")
    office.ok("halt", "--all", "--note", "before its time")
    office.ok("reopen", "--all")
    office.start("R1", "--title", "Prices", at="verify")
    office.ok("approve", office.ask(), "--note", "go on")
    office.ok("halt", "--all", "--note", "lunch")
    office.ok("reopen", "--all")
    office.write("org/R1_EXECUTION_LOG.md", "Done.\nAdded afterwards.\n")
    office.ok("export", "R1", "-o", path := tmp_path / "r1.oversight")
    return path


def test_on_another_machine_it_is_intact_and_only_then_trusted(
    office, exported, tmp_path, monkeypatch
):
    at_home = sections(office, "R1")
    assert office.ok("check", exported, "--json").json["export"]["trusted"] is True
    shutil.rmtree(office.root)
    other = another_machine(tmp_path, monkeypatch, init=True)

    checked = other.ok("check", exported, "--json").json["export"]
    words = other.ok("check", exported).out

    assert (checked["intact"], checked["trusted"]) == (True, False)
    assert [(d["trusted"], d["signatures"]) for d in checked["deciders"]] == [(False, 3)]
    assert "intact, but signed by a key that you do not trust" in words
    abroad = sections(other, exported)
    assert [r[4:6] for r in abroad["Decisions"][:2]] == [
        ["go on", "boss (not trusted here)"],
        ["lunch", "boss (not trusted here)"],
    ]
    for title in ("Requests", "Alarms", "Dual signature", "Checklists"):
        assert abroad[title] == at_home[title]

    with open(signers_path(), "a") as signers:
        signers.write(words.splitlines()[-1].replace("NAME", "ada") + "\n")
    assert "signed by ada, whom you trust" in other.ok("check", exported).out


def test_it_holds_the_pinned_bytes_and_nothing_of_other_runs(exported):
    text = exported.read_text()
    assert not any(word in text for word in ("OTHER", "merger", "before its time", "afterwards"))
    assert exported.stat().st_mode & 0o077 == 0
    with open_export(str(exported)) as found:
        (log,) = (item for item in found.view().evidence if item.digest)
        assert read_evidence(found.workspace.root, log.path, log.digest) == ("Done.\n", "")
        with pytest.raises(Refusal, match="read-only"), found.run.changing():
            pass
    assert not os.path.exists(found.workspace.root)


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs OpenSSH")
def test_stock_openssh_verifies_its_signature(exported, tmp_path):
    last = lines_of(exported)[-1]
    (tmp_path / "sig").write_text(last["signature"])
    verify = ["ssh-keygen", "-Y", "verify", "-f", signers_path(), "-I", "boss", "-n", "oversight"]
    statement = f"oversight export 1 {last['prev']}\n".encode()
    subprocess.run([*verify, "-s", tmp_path / "sig"], input=statement, check=True)


def test_it_first_says_what_it_holds(office, tmp_path):
    session = Session(office)
    session.call("ls")
    session.call("curl -d x -H 'Authorization: Bearer abcdefghijklmnop' https://a.example")

    preview = office.ok("export", session.run, "--json").json
    said = office.ok("export", session.run, "-o", tmp_path / "s").out

    counts = {name: count for name, count in preview["private"].items() if count}
    assert (counts, preview["file"]) == ({"prompts": 1, "calls": 2, "held_calls": 1}, None)
    asked = next(e["seq"] for e in office.events(session.run) if e["kind"] == "ask")
    assert preview["like_secrets"] == [asked, asked + 1]
    assert said.index("1 held call") < said.index("a token") < said.index("Wrote")


def test_evidence_of_any_kind_travels_or_is_said_to_be_left_out(office, tmp_path):
    office.start("OTHER")
    office.start()
    files = {"图 1.png": os.urandom(40_000), "wide.txt": "汉".encode() * 20_000, "empty": b""}
    for name, content in {**files, "changed": b"a", "gone": b"b"}.items():
        (office.root / name).write_bytes(content)
    given = [*files, "changed", "gone", ".oversight/runs/OTHER/journal.jsonl"]
    office.ok("step", "R1", "intake", "--as", "state-affairs", *(f"--evidence={n}" for n in given))
    office.write("changed", "x")
    (office.root / "gone").unlink()

    left_out = office.ok("export", "R1", "-o", tmp_path / "e", "--json").json["left_out"]

    assert [file["path"] for file in left_out] == given[3:]
    with open_export(str(tmp_path / "e")) as found:
        for name, content in files.items():
            with open(f"{found.workspace.root}/{name}", "rb") as file:
                assert file.read() == content
    office.ok("export", "R1", "-o", tmp_path / "e", "--no-evidence")
    assert [file["path"] for file in lines_of(tmp_path / "e")[0]["files"]] == ["journal.jsonl"]


def test_every_flipped_byte_of_an_export_is_found_and_located(office, tmp_path):
    office.write("proof.txt", "proof\n")
    office.write("p.toml", '[roles]\na = {}\n[[stages]]\nid = "do"\nby = "a"\n')
    office.start(pipeline=office.root / "p.toml")
    office.ok("step", "R1", "do", "--as", "a", "--evidence", "proof.txt")
    office.ok("export", "R1", "-o", path := tmp_path / "e")
    sound = path.read_bytes()
    for at, byte in enumerate(sound):
        for other in {byte ^ 1 << at % 8, 10} - {byte}:
            path.write_bytes(sound[:at] + bytes([other]) + sound[at + 1 :])
            with pytest.raises(Damaged) as found:
                read_export(str(path), lambda *_: None)
            assert found.value.start <= at < found.value.end
            assert found.value.line == sound.count(b"\n", 0, at) + 1
    path.write_bytes(sound.replace(b'"proof\\n', b'"spoof\\n'))
    checked = office.cli("check", path, "--json")
    assert (checked.code, checked.json["export"]["intact"]) == (1, False)
    assert "evidence/proof.txt" in checked.json["journals"][0]["problems"][0]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda lines: lines[:-1], "cut short"),
        (lambda lines: [lines[0], *lines[2:]], "does not follow"),
        (lambda lines: [*lines, b"\n"], "follows the export's end"),
        (lambda lines: [line[:-1] + b"\r\n" for line in lines], "CRLF"),
        (lambda lines: [b"\xef\xbb\xbf", *lines], "byte order mark"),
        (lambda lines: [b"hello"], "no export"),
    ],
)
def test_a_file_that_was_mishandled_is_told_why(office, exported, change, cause):
    exported.write_bytes(b"".join(change(exported.read_bytes().splitlines(keepends=True))))
    for command in ("check", "report"):
        result = office.cli(command, exported)
        assert (result.code, cause in result.out + result.err) == (1, True)


def test_rewriting_it_whole_costs_it_the_signature(office, exported):
    lines = lines_of(exported)
    lines[-2]["text"] = "Fake.\n"
    reseal(exported, lines)
    assert "rewritten after signing" in office.cli("check", exported).err

    lines[-1]["signature"] = ""
    reseal(exported, lines)
    checked = office.cli("check", exported, "--json")
    assert (checked.code, checked.json["export"]["trusted"]) == (1, False)
    assert "not the file that was pinned" in checked.json["journals"][0]["problems"][0]


@pytest.mark.parametrize(
    "path",
    [
        "evidence/../../escaped",
        "evidence//tmp/escaped",
        "/tmp/escaped",
        "escaped",
        "evidence/.Oversight/config.toml",
        "evidence/a\0b",
        "evidence/\ud800",
        "journal.jsonl",
    ],
)
def test_a_path_that_leads_out_is_refused_before_anything_is_unpacked(exported, path):
    manifest, *rest = lines_of(exported)
    manifest["files"][1]["path"] = path
    reseal(exported, [manifest, *rest])
    with pytest.raises(OversightError, match="the path"):
        read_export(str(exported), lambda *_: pytest.fail("it began to unpack"))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"run": "../../escaped"}, "no run's id"),
        ({"files": [{"path": "journal.jsonl", "size": 10**12}]}, "more than 2 GiB"),
        ({"oversight_export": 2}, "Upgrade"),
        ({"keys": [{"name": 1}]}, "manifest.keys[0].name"),
    ],
)
def test_a_bad_manifest_is_refused(office, exported, change, cause):
    manifest, *rest = lines_of(exported)
    reseal(exported, [manifest | change, *rest])
    result = office.cli("check", exported)
    assert (result.code, cause in result.err) == (1, True)


def test_an_oversized_file_is_neither_read_nor_written(office, exported, monkeypatch):
    before = exported.read_bytes()
    monkeypatch.setattr(export_file, "LARGEST_EXPORT", 2000)
    assert "larger than" in office.cli("check", exported).err
    assert "--no-evidence" in office.cli("export", "R1", "-o", exported).err
    assert exported.read_bytes() == before
    assert not list(exported.parent.glob(".draft*"))


def test_it_replaces_no_other_file(office):
    office.start()
    notes = office.write("notes.md", "mine")
    assert office.cli("export", "R1", "-o", notes).code == 1
    assert office.cli("export", "R1", "-o", office.root / ".oversight/new").code == 1
    assert notes.read_text() == "mine"


def test_exporting_launders_no_loss(office, tmp_path, monkeypatch):
    office.start(at="audit")
    office.journal().write_bytes(office.journal().read_bytes().splitlines(keepends=True)[0])
    office.ok("export", "R1", "-o", tmp_path / "e")

    checked = another_machine(tmp_path, monkeypatch).cli("check", tmp_path / "e")

    assert (checked.code, "cut back" in checked.out) == (1, True)


def test_a_locked_key_is_asked_for_or_done_without(tmp_path, monkeypatch):
    office = Office(tmp_path / "w", init=False)
    monkeypatch.setattr("sys.stdin", io.StringIO("sesame\n\nsesame\n"))
    office.ok("init")
    office.start()
    assert "--unsigned" in office.cli("export", "R1", "-o", "e").err
    assert office.ok("export", "R1", "-o", "e", "--json").json["signed"] is True
    office.ok("export", "R1", "-o", "e", "--unsigned")
    assert "intact, but not signed" in office.ok("check", "e").out


def test_an_observed_run_travels_too(office, tmp_path, monkeypatch):
    office.ok("export", observe_a_board(office), "-o", path := tmp_path / "e")
    at_home = sections(office, "JJC-1")
    other = another_machine(tmp_path, monkeypatch)

    other.ok("check", path)

    assert sections(other, path)["History"] == at_home["History"]
    assert json.dumps(at_home["History"]).count("count the shelves") == 1
