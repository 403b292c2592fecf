"""A side that does not trust the key of past decisions: a new machine, or other user folders."""

import json
import os
import shutil
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import pytest

from oversight.api.desks.workspace import WorkspaceDesk
from oversight.store.files import locked
from oversight.store.signing import keys
from oversight.store.signing.signers import signers_path
from tests.session import Session, until
from tests.support import Office
from tests.test_key_changes import approves, new_key
from tests.test_keys import needs_openssh

PUSH = "git push origin main"
NOTE = ("note", "R1", "--as", "works", "x")


@contextmanager
def folders(base, *kinds):
    with mock.patch.dict(os.environ, {f"XDG_{kind}_HOME": str(base / kind) for kind in kinds}):
        yield


def own_mark(office):
    listed = office.ok("key", "--json").json["keys"]
    return next(key["fingerprint"] for key in listed if key["status"] == "in use")


def decision_files(office):
    return {p: p.read_bytes() for p in office.root.glob(".oversight/**/decisions/*")}


def every_alarm(office):
    seen = office.ok("status", "--json").json
    return seen["alarms"] + [alarm for run in seen["runs"] for alarm in run["alarms"]]


def is_whole(office):
    return (every_alarm(office), office.cli("check").code) == ([], 0)


class Past:
    """R1 has a spent approval, a denial, an unused approval and an open request. R2 is closed."""

    def __init__(self, office):
        self.office, self.mark = office, own_mark(office)
        office.start()
        approves(office)
        self.denied = office.ask()
        office.ok("deny", self.denied)
        self.approved = office.ask()
        office.ok("approve", self.approved)
        self.open = office.ask()
        office.ok("close", office.start("R2"))


@pytest.fixture(params=["same path", "other path", "config lost", "no key yet"])
def laptop(request, office, home, tmp_path):
    past = Past(office)
    shutil.rmtree(home / "config")
    if request.param != "config lost":
        shutil.rmtree(home / "state")
    if request.param == "other path":
        past.office = Office(shutil.move(office.root, tmp_path / "new"), init=False)
    if request.param == "no key yet":
        assert [r["id"] for r in past.office.status()["requests"]] == [past.open]
    past.office.ok("init", "--no-passphrase")
    return past


def test_what_was_settled_stays_settled_and_the_screen_says_what_to_do(laptop):
    office = laptop.office
    assert [request["id"] for request in office.status()["requests"]] == [laptop.open]
    assert office.status("R2")["state"] == "done"
    [alarm] = office.status()["alarms"]
    assert alarm["kind"] == "untrusted_key"
    assert signers_path() in alarm["message"]
    assert f"oversight key trust {laptop.mark}" in alarm["message"]
    assert office.refused("approve", laptop.denied) == "already-answered"
    checked = office.cli("check")
    assert (checked.code, laptop.mark in checked.out) == (1, True)


def test_nothing_goes_on_and_nothing_is_written(laptop):
    office, before = laptop.office, laptop.office.journal().read_bytes()
    waited = office.cli("wait", laptop.approved, "--wait", "0")
    assert (waited.code, signers_path() in waited.err) == (4, True)
    assert office.refused(*NOTE) == office.refused("approve", laptop.open) == "untrusted-key"
    assert office.cli("brief", "R1", "--json").json["may_work"] is False
    assert office.cli("exec", "R1", "--", "true").code == 125
    assert office.journal().read_bytes() == before


def test_the_boss_can_still_say_no_and_trusting_the_key_makes_all_whole(laptop):
    office, before = laptop.office, decision_files(laptop.office)
    assert office.ok("deny", laptop.open, "--json").json["file"].endswith("/4.json")
    assert office.ok("halt", "R1", "--json").json["file"].endswith("/5.json")
    assert before.items() < decision_files(office).items()
    assert office.status()["requests"] == []
    assert "4 more" in office.ok("key", "trust", laptop.mark).out
    assert is_whole(office)
    office.ok("reopen", "R1")
    approves(office)


def test_an_open_desk_sees_the_key_trusted(laptop):
    desk = WorkspaceDesk(str(laptop.office.root))
    assert all(run.alarms for run in desk.view().runs)
    laptop.office.ok("key", "trust", laptop.mark)
    assert not any(run.alarms for run in desk.view().runs)


def test_a_key_that_was_not_the_bosss_is_disowned(laptop):
    office = laptop.office
    office.ok("key", "revoke", laptop.mark)
    assert (len(office.status()["requests"]), office.alarms()) == (4, ["tampering"])
    assert office.cli("wait", laptop.approved, "--wait", "0").code == 4
    office.ok("key", "trust", laptop.mark)  # and that can be taken back
    assert is_whole(office)


def test_a_former_key_is_trusted_for_its_past_alone(office, tmp_path):
    office.start()
    document = json.loads(approves(office).read_text())
    old, public = keys.load_key(None), keys.key_path() + ".pub"
    with folders(tmp_path, "CONFIG", "STATE"):
        office.ok("init", "--no-passphrase")
        office.ok("key", "trust", public)
        request = office.ask()
        text = json.dumps(document | {"answers": request, "digest": office.events()[-1]["hash"]})
        office.forge("R1", "decision", {"document": text, "signature": old(text)})
        office.ok("key", "trust", public)
        assert office.cli("wait", request, "--wait", "0").code == 4


def test_a_lost_list_with_the_key_still_there(office):
    past = Past(office)
    os.unlink(signers_path())
    assert [request["id"] for request in office.status()["requests"]] == [past.open]
    assert f"key trust {past.mark}" in office.ok("status", "--json").json["alarms"][0]["message"]
    assert office.refused("deny", past.open) == "signature"
    office.ok("key", "trust", past.mark)
    assert is_whole(office)
    office.ok("wait", past.approved)


def test_a_retired_key_whose_record_is_lost(office):
    past, record = Past(office), Path(signers_path()).with_name("signed")
    office.ok("key", "rotate", "--no-passphrase")
    kept = record.read_bytes()
    record.unlink()
    assert (len(office.status()["requests"]), office.alarms()) == (1, ["untrusted_key"])
    record.write_bytes(kept)
    assert is_whole(office)
    office.ok("wait", past.approved)


def test_an_agent_with_a_key_of_its_own_only_raises_an_alarm(office, tmp_path):
    office.start()
    request = office.ask()
    with folders(tmp_path, "CONFIG"):
        office.ok("init", "--no-passphrase")
        office.ok("approve", request)
    before = decision_files(office)
    assert (office.status()["state"], office.alarms()) == ("waiting", ["tampering"])
    assert [alarm["kind"] for alarm in every_alarm(office)] == ["tampering"]
    waited = office.cli("wait", request, "--wait", "0")
    assert (waited.code, signers_path() in waited.err) == (4, True)
    assert office.ok("deny", request, "--json").json["file"] is None
    assert (office.cli("wait", request).code, decision_files(office)) == (3, before)


@pytest.mark.parametrize("has_key", [False, True])
@pytest.mark.parametrize("kinds", [("CONFIG",), ("CONFIG", "STATE")])
@pytest.mark.parametrize("decision", ["approve", "reopen", "reopen all", "close"])
def test_a_hook_that_cannot_verify_tells_both(office, tmp_path, decision, kinds, has_key):
    with folders(tmp_path, *kinds):
        if has_key:
            Office(tmp_path / "unrelated")
        session, theirs = Session(office), signers_path()
        assert session.call(PUSH).action == "deny"
    target = "--all" if decision == "reopen all" else session.run
    if decision.startswith("reopen"):
        office.ok("halt", target)
    office.ok(decision.split()[0], session.request()["id"] if decision == "approve" else target)
    before = office.journal(session.run).read_bytes()
    with folders(tmp_path, *kinds):
        said = session.call(PUSH)
        session.send("Stop")
    assert said.action == "halt"
    assert theirs in said.message
    assert "XDG_CONFIG_HOME" in said.message
    assert office.journal(session.run).read_bytes() == before
    assert {alarm["kind"] for alarm in every_alarm(office)} == {"other_folders"}
    assert any(theirs in alarm["message"] for alarm in every_alarm(office))
    expected = {"approve": "allow", "close": "halt"}.get(decision, "deny")
    assert session.call(PUSH).action == expected
    assert is_whole(office)


def test_a_hook_that_trusts_nobody_is_told_of_before_any_decision(office, tmp_path):
    with folders(tmp_path, "CONFIG"):
        session, theirs = Session(office), signers_path()
    [alarm] = every_alarm(office)
    assert (alarm["kind"], theirs in alarm["message"]) == ("other_folders", True)
    session.call("ls")
    assert is_whole(office)


@needs_openssh
def test_so_is_one_that_lacks_ssh_keygen(office, tmp_path):
    office.ok("key", "use", new_key(tmp_path, "ecdsa"))
    session = Session(office)
    session.call(PUSH)
    office.ok("approve", session.request()["id"])
    shutil.rmtree(Path(office.workspace().memory_folder, "checkpoints"))
    with mock.patch.dict(os.environ, PATH=str(tmp_path)):
        said = session.call(PUSH)
    assert (said.action, "ssh-keygen" in said.message) == ("deny", True)
    assert ["ssh-keygen" in alarm["message"] for alarm in every_alarm(office)] == [True]
    assert session.call(PUSH).action == "allow"
    assert is_whole(office)


def test_so_does_a_hook_that_takes_the_boss_for_a_stranger(office, tmp_path):
    session = Session(office)
    session.call(PUSH)
    with folders(tmp_path, "CONFIG"):
        office.ok("init", "--no-passphrase")
        office.ok("approve", session.request()["id"])
    said = session.call(PUSH)
    assert (said.action, signers_path() in said.message) == ("deny", True)
    with folders(tmp_path, "CONFIG"):
        assert [alarm["kind"] for alarm in every_alarm(office)] == ["other_folders"]


@pytest.mark.parametrize("command", ["wait", "note", "brief", "exec"])
def test_so_do_an_agents_commands(office, tmp_path, command):
    office.start()
    office.ok("approve", request := office.ask())
    words = {"wait": ("wait", request), "note": NOTE, "exec": ("exec", "R1", "--", "true")}
    with folders(tmp_path, "CONFIG"):
        said, theirs = office.cli(*words.get(command, ("brief", "R1"))), signers_path()
    assert theirs in said.out + said.err
    [alarm] = every_alarm(office)
    assert (alarm["kind"], theirs in alarm["message"]) == ("other_folders", True)
    office.ok("wait", request)
    assert is_whole(office)


def test_a_supervised_command_does_not_go_on_by_what_it_cannot_verify(office, tmp_path):
    office.start()
    with folders(tmp_path, "CONFIG"):
        supervisor = office.spawn("exec", "R1", "--team", "--", "sleep", "60")
        theirs = signers_path()
    try:
        until(lambda: office.status()["agents"])
        office.ok("approve", office.ask())
        _, said = supervisor.communicate(timeout=50)
    finally:
        supervisor.terminate()
    assert (supervisor.returncode, theirs in said) == (125, True)


def test_a_hook_with_another_state_folder_is_told_of_and_still_obeys(office, tmp_path):
    with folders(tmp_path, "STATE"):
        session = Session(office)
    [alarm] = every_alarm(office)
    assert (alarm["kind"], str(tmp_path / "STATE") in alarm["message"]) == ("other_folders", True)
    office.ok("halt", session.run)
    with folders(tmp_path, "STATE"):
        assert session.call("ls").action == "halt"
    session.call("ls")
    assert is_whole(office)


def test_a_marker_in_another_state_folder_halts_once_and_not_after_the_reopening(office, tmp_path):
    office.start()
    with folders(tmp_path, "STATE"):
        with locked(str(office.journal().with_name("lock")), 0):
            office.ok("halt", "R1")
        assert office.refused("step", "R1", "intake", "--as", "state-affairs") == "halted"
    office.ok("reopen", "R1")
    with folders(tmp_path, "STATE"):
        office.ok("step", "R1", "intake", "--as", "state-affairs")
    assert list(tmp_path.glob("STATE/oversight/halts/*")) == []


@pytest.mark.parametrize("content", ["", "[]", '{"key": 1}', "[" * 9000, "x" * 100_000])
def test_a_damaged_note_is_passed_over(office, content):
    office.write(".oversight/sides/claude-code", content)
    assert every_alarm(office) == []
    assert Session(office).call("ls").action == "pass"
