import json
import random
import shutil

import pytest

from oversight.store.journals import journal
from oversight.views.records import check_all
from oversight.views.records.check import check_run
from tests.records.driver import another_machine
from tests.session import Session


@pytest.mark.parametrize("is_witnessed", [True, False])
def test_every_flipped_byte_of_a_journal_is_found_and_located(
    office, tmp_path, monkeypatch, is_witnessed
):
    office.start(pipeline="session")
    office.ok("note", "R1", "--as", "a", "好")
    office.ok("halt", "R1")
    office.ok("note", "R1", "--as", "a", "last")
    if not is_witnessed:
        another_machine(tmp_path, monkeypatch)
    workspace, sound = office.workspace(), office.journal().read_bytes()
    for at, byte in enumerate(sound):
        office.journal().write_bytes(sound[:at] + bytes([byte ^ 1 << at % 8]) + sound[at + 1 :])
        run = workspace.open("R1")
        if not is_witnessed:
            run.ledger.memory = run.ledger.memory._replace(witness=None)
        checked = check_run(run, workspace.deps)
        line = sound.count(b"\n", 0, at) + 1
        assert any(f"Line {line} " in problem for problem in checked.problems)
        assert checked.damage["line"] == line
        assert checked.damage["start"] <= at < checked.damage["end"]


@pytest.mark.parametrize("share", [1, 10**9], ids=["in processes", "in one"])
def test_one_damaged_run_leaves_the_others_usable(office, tmp_path, monkeypatch, share):
    monkeypatch.setattr(check_all, "_SHARE", share)
    for run in "ABCD":
        office.start(run, at="draft")
    office.journal("B").write_bytes(random.Random(1).randbytes(5000))
    office.journal("C").unlink()
    office.journal("C").mkdir()

    checked = office.cli("check", "--json")

    failed = {j["id"]: bool(j["problems"]) for j in checked.json["journals"]}
    assert (checked.code, failed) == (1, {"*": False, "A": False, "B": True, "C": True, "D": False})
    office.advance("A", to="audit")
    for words in (["report", "D"], ["export", "D", "-o", tmp_path / "d"], ["prune"], ["status"]):
        office.ok(*words)


@pytest.mark.parametrize(
    ("line", "becomes", "later"), [(1, b"{}\n", 30), (1, b"", 29), (5, b"", 25)]
)
def test_what_follows_from_one_bad_line_is_counted_and_not_listed(office, line, becomes, later):
    office.start(pipeline="session")
    for n in range(30):
        office.ok("note", "R1", "--as", "a", n)
    lines = office.journal().read_bytes().splitlines(keepends=True)
    lines[line - 1] = becomes
    office.journal().write_bytes(b"".join(lines))

    (checked,) = office.cli("check", "R1", "--json").json["journals"]

    assert checked["problems"][0].startswith(f"Line {line} ")
    assert f"{later} later line(s) have no effect for the same reason." in checked["problems"]
    assert (len(checked["problems"]), checked["notes"]) == (3, [])


def test_it_lists_what_an_alarm_says_that_it_does(office):
    session = Session(office)
    for command in ("git push", "npm publish"):
        session.call(command)
        session.finish_call()
    (alarm,) = session.status()["alarms"]
    assert alarm["message"].endswith("git push. `oversight check` lists the rest.")
    (checked,) = office.ok("check", session.run, "--json").json["journals"]
    assert [note.rpartition(": ")[2] for note in checked["notes"]] == ["git push", "npm publish"]


def test_lost_snapshots_fail_a_run_that_may_still_need_them(office):
    office.start(at="execute")
    office.ok("check")
    store = office.journal().with_name("snapshots")
    shutil.rmtree(store)
    gone, checked = f"The snapshots in {store} are gone.", office.cli("check", "R1", "--json")
    assert (checked.code, checked.json["journals"][0]["problems"]) == (1, [gone])
    office.ok("close", "R1")
    assert gone in office.ok("check").out


def test_the_quick_parser_reads_what_the_standard_one_does(monkeypatch):
    monkeypatch.setattr(journal, "_WORTH_AN_IMPORT", 0)
    parse, chance = journal._Parser().parse, random.Random(7)
    parse(b"{}")
    odd = [
        *(b'"\\ud800"', b'"\\ud83d\\ude00"', b'"\xff"', b'"\xed\xa0\x80"', b'"\t"', b'"\\u0000"'),
        *(b"NaN", b"1e999", b"-0", b"-0.0", b"1E2", b"01", b"1.", b"9" * 30, b"9" * 5000),
        *(b"18446744073709551616", b"-9223372036854775809", b'{"a":1,"a":2}', b"[1,]", b"1 2"),
    ]
    numbers = [repr(chance.random() * 10 ** chance.randrange(-30, 30)).encode() for _ in range(999)]

    def outcome(read, line):
        try:
            return repr(read(line))
        except ValueError:
            return None

    for line in (b'{"x":%s}\n' % value for value in odd + numbers):
        assert outcome(parse, line) == outcome(lambda text: json.loads(text.decode()), line)
