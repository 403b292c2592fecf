"""What an earlier version stored opens whole, and means the same."""

import shutil
from pathlib import Path
from unittest import mock

import pytest

from oversight.core.fold import RULES
from oversight.engine.features import MECHANISMS
from oversight.store.journals.ledger import Ledger
from oversight.store.signing.signers import signers_path
from tests.golden.results import details, summary
from tests.golden.scenes import PLAN
from tests.golden.stored import FOLDER, clock_of, kinds_in, read, restore, sets_with, user_at
from tests.session import Session
from tests.support import Office

FIRST, RELEASE = FOLDER / "1", FOLDER / "2"
WHOLE = sets_with("recording.json")
KINDS = sorted({*RULES, *(kind for each in MECHANISMS.values() for kind in each.shapes)})
every_set = pytest.mark.parametrize("kept", WHOLE, ids=lambda path: path.name)


def as_far_as(expected, found):
    """What was found, less the keys that a later version has added."""
    if isinstance(expected, dict) and isinstance(found, dict):
        return {key: as_far_as(expected[key], found[key]) for key in expected if key in found}
    return found


def assert_same(kept, name, found):
    expected = read(kept, name)
    assert found.keys() == expected.keys()
    assert as_far_as(expected, found) == expected


@pytest.fixture
def first(tmp_path):
    Path(signers_path()).parent.mkdir(parents=True)
    shutil.copy(FIRST / "allowed_signers", signers_path())
    return Office(tmp_path, init=False)


def test_each_journal_folds_as_it_did(first):
    shutil.copytree(FIRST / "workspace", first.root / ".oversight")
    first.ok("check")
    assert summary(first) == read(FIRST, "expected.json")


def test_the_export_is_intact_and_trusted(first):
    file = FIRST / "pilot.oversight"
    assert first.ok("check", file, "--json").json["export"]["trusted"]
    assert "justice" in first.ok("report", file).out


def test_every_kind_of_event_has_a_stored_example():
    """If this fails, add a scene that writes the kind and record it: see make.py."""
    assert sorted(set().union(*map(kinds_in, WHOLE))) == KINDS


@every_set
@pytest.mark.parametrize("with_checkpoints", [False, True])
def test_an_upgrade_in_place_changes_no_result(kept, same_place, with_checkpoints, monkeypatch):
    office = Office(restore(kept, same_place), init=False)
    if with_checkpoints:  # each names its journal's inode, which a restored file has lost
        monkeypatch.setattr(Ledger, "_can_resume", lambda *_: True)
    with clock_of(kept):
        assert_same(kept, "expected.json", summary(office))
        assert_same(kept, "details.json", details(office))
        assert office.ok("status", "--json").json["alarms"] == []


@every_set
def test_every_event_counts_in_another_place_too(kept, tmp_path):
    with user_at(tmp_path), clock_of(kept):
        office = Office(restore(kept, tmp_path), init=False)
        assert_same(kept, "expected.json", summary(office))
        for run in office.ok("status", "--json").json["runs"]:
            assert "tampering" not in [alarm["kind"] for alarm in run["alarms"]]
            assert "ignored" not in office.ok("log", run["id"]).out
            assert run["id"] in office.ok("report", run["id"]).out


@pytest.mark.parametrize("kind", KINDS)
def test_a_new_required_field_on_any_kind_is_noticed(kind, same_place, monkeypatch):
    kept, more = next((each for each in WHOLE if kind in kinds_in(each)), RELEASE), {"new": "name"}
    if rule := RULES.get(kind):
        monkeypatch.setitem(RULES, kind, rule._replace(shape={**rule.shape, **more}))
    for mechanism in (each for each in MECHANISMS.values() if kind in each.shapes):
        monkeypatch.setitem(mechanism.shapes, kind, {**mechanism.shapes[kind], **more})
    checked = Office(restore(kept, same_place), init=False).cli("check", "--json").json
    problems = [problem for journal in checked["journals"] for problem in journal["problems"]]
    assert any(f"The new of this {kind} must be" in problem for problem in problems)


@pytest.fixture
def upgraded(same_place):
    with clock_of(RELEASE):
        yield Office(restore(RELEASE, same_place), init=False)


@pytest.mark.parametrize(("name", "is_trusted"), [("signed", True), ("unsigned", False)])
def test_the_releases_exports_verify(upgraded, name, is_trusted):
    file = upgraded.root / f"{name}.oversight"
    checked = upgraded.ok("check", file, "--json").json
    assert bool(checked["export"]["trusted"]) == is_trusted
    (journal,) = checked["journals"]
    assert journal["signed"] == read(RELEASE, "details.json")[journal["id"]]["signed"]
    assert journal["id"] in upgraded.ok("report", file).out


def test_the_releases_keys_and_settings_still_apply(upgraded):
    keys = upgraded.ok("key", "list", "--json").json["keys"]
    assert sorted(key["status"] for key in keys) == ["in use", "retired"]
    assert upgraded.cli("explain", "--json", "--", "make deploy").json["verdict"] == "ask"
    (halted,) = (name for name, run in summary(upgraded).items() if run["state"] == "halted")
    upgraded.ok("reopen", halted)
    assert upgraded.status(halted)["holds"] == []


def test_the_releases_grant_still_covers_its_calls(upgraded):
    with mock.patch("oversight.engine.hook.recorder.calling_process", return_value=None):
        assert Session(upgraded, "held").call("git push origin next").action == "allow"


def test_the_releases_snapshot_can_be_restored(upgraded):
    upgraded.ok("fail", "PILOT", "--as", "works", "--note", "Again")
    upgraded.write("org/plan.md", "Broken\n")
    for words in ((), ("--yes",)):
        upgraded.ok("rollback", "PILOT", "--as", "justice", *words)
    assert (upgraded.root / "org/plan.md").read_text() == PLAN


def test_no_two_rules_share_a_kind():
    """The timeline goes by the kind alone, and would word one's event as the other's."""
    kinds = [*RULES, *(kind for each in MECHANISMS.values() for kind in each.shapes)]
    assert sorted(kinds) == KINDS
