"""Each way of faking the boss, or of undoing what the boss did, by writing to the workspace."""

import json
import shutil

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from oversight.api.boss import Intent
from oversight.api.desks.workspace import WorkspaceDesk
from oversight.core.errors import Refusal
from oversight.store.signing import keys, sshsig
from tests.support import Office

STEP = ("step", "R1", "intake", "--as", "state-affairs")


def last_decision(office, run_id="R1"):
    return next(e["data"] for e in reversed(office.events(run_id)) if e["kind"] == "decision")


def approval_for(office, request):
    """The document that the boss would sign, so that each case differs in one thing."""
    start, asked = office.events()[0]["data"], office.events()[-1]
    return {
        "format": 1,
        "id": "0123",
        "workspace": start["workspace"],
        "place": start["place"],
        "run": "R1",
        "verb": "approve",
        "answers": request,
        "digest": asked["hash"],
        "stage": None,
        "seen": {"seq": asked["seq"], "hash": asked["hash"]},
        "time": "2026-01-01T00:00:00Z",
        "note": "",
    }


def by_the_boss(document):
    text = json.dumps(document)
    return {"document": text, "signature": keys.load_key(None)(text)}


def by_a_stranger(document):
    key, text = Ed25519PrivateKey.generate(), json.dumps(document)
    signature = sshsig.sign(text.encode(), key.public_key().public_bytes_raw(), key.sign)
    return {"document": text, "signature": signature}


FALSE_APPROVALS = {
    "unsigned": lambda d: {**by_the_boss(d), "signature": ""},
    "garbage signature": lambda d: {**by_the_boss(d), "signature": "-----BEGIN"},
    "unknown key": by_a_stranger,
    "denial edited into a yes": lambda d: {
        **by_the_boss({**d, "verb": "deny"}),
        "document": json.dumps(d),
    },
    "another run": lambda d: by_the_boss({**d, "run": "R2"}),
    "another workspace": lambda d: by_the_boss({**d, "workspace": "f" * 32}),
    "another place": lambda d: by_the_boss({**d, "place": "f" * 24}),
    "another request": lambda d: by_the_boss({**d, "digest": "f" * 64}),
    "no document": lambda d: by_the_boss([]),
}


def assert_still_waiting_with_an_alarm(office, request):
    assert office.cli("wait", request, "--wait", "0").code == 4
    assert (office.status()["state"], office.alarms()) == ("waiting", ["tampering"])
    assert office.cli("check").code == 1
    office.ok("approve", request)
    office.ok("wait", request)


def test_the_genuine_approval_that_the_false_ones_imitate_counts(office):
    office.start()
    request = office.ask()
    office.forge("R1", "decision", by_the_boss(approval_for(office, request)))
    office.ok("wait", request, "--wait", "0")


@pytest.mark.parametrize("case", FALSE_APPROVALS)
def test_a_false_approval_has_no_effect(office, case):
    office.start()
    request = office.ask()
    office.forge("R1", "decision", FALSE_APPROVALS[case](approval_for(office, request)))
    assert_still_waiting_with_an_alarm(office, request)


def test_a_reused_approval_has_no_effect(office):
    office.start()
    first = office.ask()
    office.ok("approve", first)
    office.ok("wait", first)
    second = office.ask()
    office.forge("R1", "decision", last_decision(office))
    assert office.refused("wait", first) == "spent"
    assert_still_waiting_with_an_alarm(office, second)


def test_a_line_copied_from_another_run_has_no_effect(office):
    office.start("R2", at="execute")
    office.ok("approve", office.ask("R2"))
    office.start()
    request = office.ask()
    with office.journal().open("ab") as file:
        file.write(office.journal("R2").read_bytes().splitlines(keepends=True)[-1])
    assert_still_waiting_with_an_alarm(office, request)


def test_an_approval_given_in_a_copy_of_the_workspace_releases_nothing_here(office, tmp_path):
    office.start()
    request = office.ask()
    copy = Office(shutil.copytree(office.root, tmp_path / "copy"), init=False)
    copy.ok("approve", request)
    office.journal().write_bytes(copy.journal().read_bytes())
    assert office.cli("wait", request, "--wait", "0").code == 3
    assert (office.status()["state"], office.alarms()) == ("halted", ["tampering"])


def test_a_reused_reopening_has_no_effect(office):
    office.start()
    office.ok("halt", "R1")
    office.ok("reopen", "R1")
    reopening = last_decision(office)
    office.ok("fail", "R1", "--as", "works", "--note", "x")
    office.forge("R1", "decision", reopening)
    assert (office.status()["state"], office.alarms()) == ("failed_locked", ["tampering"])


def test_a_decision_file_dropped_in_or_edited_has_no_effect(office):
    office.start()
    request = office.ask()
    folder = office.journal().with_name("decisions")
    folder.mkdir()
    (folder / "1.json").write_text(json.dumps(approval_for(office, request)))
    assert_still_waiting_with_an_alarm(office, request)
    office.ok("check")
    (folder / "1.json").write_text((folder / "1.json").read_text().replace("approve", "deny"))
    assert (office.alarms(), office.cli("check").code) == (["tampering"], 1)


@pytest.mark.parametrize(
    ("kind", "data"),
    [
        ("step", {"actor": "w", "role": "works", "stage": "execute", "evidence": [], "note": ""}),
        (
            "step",
            {"actor": "x", "role": "war", "stage": "guardian-sign", "evidence": [], "note": ""},
        ),
        ("step", {"actor": ["a"], "role": None}),
        ("spend", {"actor": "a", "role": None, "tokens": -9000}),
        ("limit", {"budget": "tokens"}),
        ("start", {}),
        ("made-up", {}),
    ],
)
def test_a_chained_line_that_breaks_a_rule_changes_nothing(office, kind, data):
    office.start(at="audit")
    office.ok("step", "R1", "audit", "--as", "chancellery", "--actor", "x")
    office.forge("R1", kind, data)
    run = office.status()
    assert (run["state"], run["stage"]) == ("running", "guardian-sign")
    assert (run["budgets"]["tokens"]["used"], office.alarms()) == (None, ["tampering"])
    assert office.ok("log", "R1", "--json").json["events"][-1]["what"] == "ignored"
    office.ok("step", "R1", "guardian-sign", "--as", "war")


@pytest.mark.parametrize("later_events", [0, 2])
def test_an_edited_line_is_found_without_check_and_holds_the_run(office, later_events):
    office.start()
    office.ok("spend", "R1", "--tokens", "9000")
    for _ in range(later_events):
        office.ok("note", "R1", "--as", "works", "x")
    original = office.journal().read_bytes()
    office.journal().write_bytes(original.replace(b'"tokens":9000', b'"tokens":1000'))
    run = office.status()
    assert (run["state"], run["budgets"]["tokens"]["used"]) == ("halted", None)
    assert office.alarms() == ["tampering"]
    assert "Line 2" in office.cli("check", "R1").out
    office.journal().write_bytes(original)
    assert (office.status()["state"], office.alarms()) == ("running", [])


def test_an_edit_far_back_in_a_long_journal_is_found(office):
    office.start()
    office.ok("spend", "R1", "--tokens", "9000")
    for _ in range(8):
        office.ok("note", "R1", "--as", "works", "x" * 20_000)
    with office.journal().open("r+b") as file:
        file.seek(file.read().index(b":9000"))
        file.write(b":1000")
    assert office.alarms() == ["tampering"]


def cut_to(office, lines):
    kept = office.journal().read_bytes().splitlines(keepends=True)[:lines]
    office.journal().write_bytes(b"".join(kept))


def test_a_journal_cut_back_to_before_a_halt_stays_halted(office):
    office.start()
    office.ok("halt", "R1")
    cut_to(office, 1)
    assert (office.status()["state"], office.alarms()) == ("halted", ["tampering"])
    assert office.cli("check").code == 1
    assert office.refused(*STEP) == "halted"
    office.ok("reopen", "R1")
    office.ok(*STEP)
    assert (office.alarms(), office.cli("check").code) == ([], 1)


def test_cutting_off_a_pickup_does_not_renew_the_approval(office):
    office.start()
    request = office.ask()
    office.ok("approve", request)
    office.ok("wait", request)
    cut_to(office, 3)
    assert office.refused("wait", request) == "halted"
    office.ok("reopen", "R1")
    assert office.refused("wait", request) == "void"


def test_a_journal_cut_back_and_grown_past_its_old_length_is_found(office):
    office.start()
    office.ok("fail", "R1", "--as", "works", "--note", "x")
    cut_to(office, 1)
    for _ in range(3):
        office.forge("R1", "note", {"actor": "a", "role": "works", "text": "all is well"})
    assert (office.status()["state"], office.alarms()) == ("halted", ["tampering"])


@pytest.mark.parametrize("what", ["runs/R1/journal.jsonl", "runs/R1", "."])
def test_a_deleted_journal_stays_on_show_and_its_id_stays_taken(office, what):
    office.start()
    target = office.root / ".oversight" / what
    target.unlink() if target.is_file() else shutil.rmtree(target)
    assert (office.status()["state"], office.alarms()) == ("halted", ["tampering"])
    assert office.cli("check").code == 1
    assert office.cli("start", "ministries", "--id", "R1").code == 3
    assert office.refused(*STEP) == "halted"
    assert office.refused("reopen", "R1") == "lost-start"
    office.ok("close", "R1")
    assert (office.status()["state"], office.alarms()) == ("done", [])


def test_a_deleted_journal_is_found_with_no_witness_too(office, home):
    office.start()
    shutil.rmtree(home / "state")
    shutil.rmtree(office.journal().parent)
    assert (office.status()["state"], office.alarms()) == ("halted", ["tampering"])


def test_cutting_a_halt_all_out_of_the_workspaces_journal_lifts_nothing(office):
    office.start()
    own = office.root / ".oversight/journal.jsonl"
    before = own.read_bytes()
    office.ok("halt", "--all")
    own.write_bytes(before)
    assert office.refused(*STEP) == "halted"
    assert [a["kind"] for a in office.ok("status", "--json").json["alarms"]] == ["tampering"]
    office.ok("reopen", "--all")
    office.ok(*STEP)


def test_a_line_that_pretends_to_lift_the_halt_all_lifts_nothing(office):
    office.start()
    office.ok("halt", "--all")
    office.forge("R1", "all", {"halted": False, "halts": 1, "decision": 1})
    assert (office.refused(*STEP), office.alarms()) == ("halted", ["tampering"])


def test_init_after_deleting_the_whole_workspace_starts_afresh(office):
    office.start()
    office.ok("halt", "--all")
    shutil.rmtree(office.root / ".oversight")
    assert "forgotten" in office.ok("init").out
    office.start()
    assert (office.status()["state"], office.alarms()) == ("running", [])


def test_a_second_dashboard_cannot_answer_again(office):
    office.start()
    request = office.ask()
    one, two = WorkspaceDesk(str(office.root)), WorkspaceDesk(str(office.root))
    card_one, card_two = one.view().requests[0], two.view().requests[0]
    one.decide(Intent.answer(card_one, "deny"))
    with pytest.raises(Refusal, match="already denied"):
        two.decide(Intent.answer(card_two, "approve"))
    assert (office.cli("wait", request).code, office.alarms()) == (3, [])
    assert len(office.status()["decisions"]) == 1


def test_a_signer_taken_off_the_list_counts_no_more_despite_the_checkpoint(office, home):
    office.start()
    request = office.ask()
    office.ok("approve", request)
    (home / "config/oversight/allowed_signers").write_text("# nobody\n")
    assert office.cli("wait", request, "--wait", "0").code == 4
