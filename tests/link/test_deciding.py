"""Decisions are signed at home, and count on a far side that has no key."""

import fcntl
import shutil
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from oversight.api.boss import Intent
from oversight.core.errors import Refusal
from oversight.store.user_state.known_workspaces import remember_workspace
from tests.link.far import Far, until
from tests.session import Session

PUSH = "git push origin feature/a"


def test_a_request_comes_home_and_its_approval_counts_there(far, links):
    far.start()
    desk = links.desk(far)
    asked = far.ask(text="寄出 the report")
    [request] = until(lambda: desk.view().requests)
    assert (request.id, request.summary) == (asked, "寄出 the report")
    receipt = desk.decide(Intent.answer(request, "approve", "好"))
    assert (receipt.message, receipt.signed, receipt.warnings) == (f"Approved {asked}", True, ())
    assert desk.view().requests == []
    assert far.ok("check", "R1", "--json").json["journals"][0]["signed"] == 1
    assert not any(b"PRIVATE KEY" in f.read_bytes() for f in far.home.rglob("*") if f.is_file())


def test_every_verb(far, links):
    with far.there():
        session = Session(far)
        session.call(PUSH)
    desk = links.desk(far)

    def decide(intent):
        assert desk.decide(intent).warnings == ()
        return desk.view().runs[0]

    run = decide(Intent.grant(desk.view().requests[0], 600))
    assert run.grants[0].until == pytest.approx(time.time() + 600, abs=60)
    run = decide(Intent.revoke(run.grants[0]))
    run = decide(Intent.say(run, "Use the staging branch"))
    run = decide(Intent.halt(run, "Wait"))
    assert (run.state, run.hold_note) == ("halted", "Wait")
    run = decide(Intent.close(decide(Intent.reopen(run))))
    verbs = ["grant", "revoke", "say", "halt", "reopen", "close"]
    assert (run.state, [each.verb for each in run.decisions]) == ("done", verbs)
    assert far.ok("check", "--json").json["ok"]


def test_the_bosss_wording_and_a_grant_for_the_project(far, links):
    with far.there():
        (edited := Session(far, "a")).call(PUSH)
        Session(far, "b").call("git push origin feature/b")
    desk = links.desk(far)
    first, second = desk.view().requests
    with pytest.raises(Refusal, match="server: oversight never lets an agent"):
        desk.decide(Intent.instead(first, "oversight key rotate"))
    desk.decide(Intent.instead(first, "git push origin review"))
    desk.decide(Intent.grant(second, None, always=True))
    assert [grant.always for grant in desk.view().grants] == [True]
    links.close()
    with far.there():
        assert edited.call(PUSH).action == "allow"


def test_calls_wait_only_while_a_desk_follows(far, links):
    def is_watched_there():
        return _is_locked(far.home / "state/oversight/places/everywhere/watching")

    link = links.to(far)
    assert not is_watched_there()
    with link.following():
        until(is_watched_there)
        far.cut()
        until(lambda: not is_watched_there())
        far.mend()
        until(is_watched_there)
    until(lambda: not is_watched_there())
    with links.to(far, read_only=True).following():
        links.opened[-1].spend()  # answered after the ping
        assert not is_watched_there()


def test_a_held_push_goes_on_once_home_approves(far, links):
    with far.there():
        session = Session(far)
    desk = links.desk(far)
    with desk.machine.following():
        desk.spend()  # answered after the ping
        with far.there():
            wait = session.call_in_a_process(PUSH)
        [request] = until(lambda: desk.view().requests)
        assert (request.unheard, request.folder) == ("", str(far.root))
        assert "Decide at the desk" in far.cli("approve", request.id).err
        desk.decide(Intent.answer(request, "approve"))
        assert wait().action == "allow"


def _is_locked(path):
    try:
        with path.open() as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def test_halting_all_reaches_workspaces_not_heard_of_and_is_lifted_by_signature(
    far, links, tmp_path
):
    far.start()
    desk = links.desk(far)
    later = Far(tmp_path, folder="later")
    receipt = desk.machine.halt_all("Night")
    assert (receipt.message, receipt.signed) == ("Halted all runs in 2 of 2 workspaces", True)
    assert later.refused("start", "ministries", "--id", "R2") == "halted"
    until(lambda: desk.view().runs[0].state == "halted")
    desk.decide(Intent.reopen_all(desk.view()))
    assert far.status()["state"] == "running"
    assert far.ok("check", "--json").json["ok"]


def test_a_read_only_desk_and_a_replay_sign_nothing(far, links):
    far.start()
    desk = links.desk(far, read_only=True)
    for decide in (lambda: desk.decide(Intent.halt(desk.view().runs[0])), desk.machine.halt_all):
        with pytest.raises(Refusal, match="read-only"):
            decide()
    desk.is_replaying = True
    with pytest.raises(Refusal, match="replay"):
        desk.decide(Intent.halt_all())
    assert far.status()["state"] == "running"


def test_the_far_users_budget_is_raised_from_home(far, links):
    (far.home / "config/oversight/config.toml").write_text("[budget]\ntokens_per_day = 1000\n")
    with far.there():
        session = Session(far)
        session.respond(2000)
        assert session.call("ls").action != "pass"
    link = links.to(far)
    [desk] = (each for each in link.desks().values() if each.view().requests)
    assert link.desks()[str(far.root)].view().runs[0].is_paused
    assert desk.decide(Intent.answer(desk.view().requests[0], "approve")).warnings == ()
    until(lambda: link.desks()[str(far.root)].view().runs[0].state == "running")


def test_nothing_is_signed_that_a_twin_of_the_workspace_would_take(far, links, office):
    """As when a machine shows a copy of another's journals, under that one's path."""
    far.start()
    far.ask()
    desk, twin = links.desk(far), links.desk(SimpleNamespace(**vars(far) | {"name": "clone"}))
    for each in (desk, twin):
        with pytest.raises(Refusal) as refused:
            each.decide(Intent.answer(each.view().requests[0], "approve"))
        assert refused.value.rule == "twin-workspace"
    office.ok("machine", "remove", "clone")
    remember_workspace(str(far.root))
    with pytest.raises(Refusal, match="server and this machine have the same workspace"):
        desk.decide(Intent.say(desk.view().runs[0], "Go"))
    desk.decide(Intent.halt(desk.view().runs[0]))
    assert [event["kind"] for event in far.events()].count("decision") == 1


def test_only_what_home_folded_is_signed(far, links, home):
    far.start()
    far.ask()
    desk = links.desk(far)
    [request], signed = desk.view().requests, home / "config/oversight/signed"
    before = signed.read_bytes() if signed.exists() else b""
    for forged in (request._replace(digest="0" * 64), request._replace(id="R1.00000000")):
        with pytest.raises(Refusal):
            desk.decide(Intent.answer(forged, "approve"))
    assert (signed.read_bytes() if signed.exists() else b"") == before


def test_a_key_of_the_far_sides_own_counts_for_nothing_at_home(far, links, home):
    far.start()
    asked, trusted = far.ask(), (home / "config/oversight/allowed_signers").read_bytes()
    far.ok("key", "rotate", "--no-passphrase")
    far.ok("approve", asked)
    [run] = links.desk(far).view().runs
    assert ([r.id for r in run.requests], [a.kind for a in run.alarms]) == ([asked], ["tampering"])
    assert (home / "config/oversight/allowed_signers").read_bytes() == trusted


def test_a_rewritten_history_is_noticed_though_the_far_side_forgot_it(far, links):
    far.start()
    before = far.journal().read_bytes()
    far.ask(text="the first")
    links.desk(far)
    links.close()
    far.journal().write_bytes(before)
    for kept in ("witnessed", "checkpoints"):
        shutil.rmtree(next(far.home.glob(f"state/oversight/places/*/{kept}")))
    far.ask(text="the second")
    desk = links.desk(far)
    [run] = desk.view().runs
    [alarm] = run.alarms
    assert b"the first" in Path(alarm.message.split()[-1]).read_bytes()
    with pytest.raises(Refusal, match="has rewritten the journal"):
        desk.decide(Intent.answer(run.requests[0], "approve"))
    desk.decide(Intent.halt(run))
    desk.decide(Intent.reopen(desk.view().runs[0]))
    assert desk.view().runs[0].alarms == ()
    desk.decide(Intent.answer(desk.view().requests[0], "approve"))
