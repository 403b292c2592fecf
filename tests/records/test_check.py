import json
import random

import pytest

from oversight.store import journal
from oversight.workspace import check_all
from oversight.workspace.check import check_run
from tests.records.driver import another_machine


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
        checked = check_run(run, workspace.given)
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
