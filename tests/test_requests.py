import shutil

import pytest

from tests.support import Office

STEP = ("step", "R1", "intake", "--as", "state-affairs")


def decisions(office):
    return [(d["verb"], d["status"]) for d in office.status()["decisions"]]


def test_asking_pauses_every_role_until_the_boss_answers(office):
    office.start()
    request = office.ask()
    assert office.status()["holds"] == ["waiting"]
    assert office.refused(*STEP) == "waiting"
    office.ok("note", "R1", "--as", "works", "reports still get through")
    office.ok("deny", request)
    office.ok(*STEP)


def test_an_approval_is_written_then_obeyed_and_works_once(office):
    office.start()
    request = office.ask()
    office.ok("approve", request, "--note", "only staging")
    assert decisions(office) == [("approve", "written")]
    assert office.ok("wait", request, "--json").json["note"] == "only staging"
    assert decisions(office) == [("approve", "obeyed")]
    assert office.refused("wait", request) == "spent"


def test_a_denial_exits_3_with_the_note(office):
    office.start()
    request = office.ask()
    office.ok("deny", request, "--note", "不行")
    result = office.cli("wait", request)
    assert (result.code, "不行" in result.out) == (3, True)


def test_a_wait_that_runs_out_is_no_yes_and_the_request_stays(office):
    office.start()
    result = office.cli("ask", "R1", "--as", "works", "--reason", "privacy", "x", "--wait", "0.05")
    assert result.code == 4
    assert [r["id"] for r in office.status()["requests"]] == [result.out.splitlines()[0]]


@pytest.mark.parametrize("other", [("--actor", "eve"), ("--as", "war"), ()])
def test_the_answer_is_for_the_asker_alone(office, other):
    office.start()
    request = office.ask("R1", "x", "--actor", "alice")
    office.ok("approve", request, "--note", "hush")
    theirs = office.cli("wait", request, *other)
    assert theirs.code == 3
    assert "hush" not in theirs.out + office.ok("brief", "R1", *other).out
    assert "hush" in office.ok("wait", request, "--actor", "alice").out


def test_each_open_request_needs_its_own_answer(office):
    office.start()
    first, second = office.ask(), office.ask()
    office.ok("approve", first)
    assert office.status()["state"] == "waiting"
    assert office.cli("wait", second, "--wait", "0").code == 4


def test_a_waiting_process_goes_on_and_a_killed_one_leaves_its_request(office):
    office.start()
    with office.spawn("ask", "R1", "--as", "works", "--reason", "external", "x", "--wait") as asker:
        request = asker.stdout.readline().strip()
        asker.kill()
    with office.spawn("wait", request) as waiter:
        office.ok("approve", request)
        assert waiter.wait(30) == 0


def test_of_many_waiters_one_gets_the_yes(office):
    office.start()
    request = office.ask()
    waiters = [office.spawn("wait", request) for _ in range(4)]
    office.ok("approve", request)
    for waiter in waiters:
        waiter.communicate(timeout=60)
    assert sorted(waiter.returncode for waiter in waiters) == [0, 3, 3, 3]


def test_a_halt_ends_a_wait_and_voids_an_unspent_approval(office):
    office.start()
    approved, still_open = office.ask(), office.ask()
    office.ok("approve", approved)
    office.ok("halt", "R1")
    assert office.refused("wait", still_open) == "halted"
    office.ok("reopen", "R1")
    assert office.refused("wait", approved) == "void"
    assert decisions(office)[:2] == [("approve", "void"), ("halt", "obeyed")]
    assert [r["id"] for r in office.status()["requests"]] == [still_open]


def test_approving_lifts_no_halt(office):
    office.start()
    request = office.ask()
    office.ok("halt", "R1")
    assert office.status()["holds"] == ["halted", "waiting"]
    office.ok("approve", request)
    assert office.refused("wait", request) == "halted"


def test_a_copied_workspace_keeps_its_history_but_no_unspent_approval(office, tmp_path):
    office.start(at="execute")
    request = office.ask()
    office.ok("approve", request)
    copy = Office(shutil.copytree(office.root, tmp_path / "copy"), init=False)
    assert copy.refused("wait", request) == "void"
    assert (copy.status()["stage"], copy.alarms(), copy.cli("check").code) == ("execute", [], 0)
    again = copy.ask()
    copy.ok("approve", again)
    copy.ok("wait", again)
    office.ok("wait", request)


def test_an_overlong_or_empty_request_is_refused(office):
    office.start()
    for text in ("x" * 20_001, "  "):
        assert office.refused("ask", "R1", "--as", "works", "--reason", "external", text)
    assert office.status()["requests"] == []
