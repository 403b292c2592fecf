"""Each procedure, with `run` killed once at every stage, ends as it would have without."""

from collections import Counter

from oversight.core.holds import open_requests
from oversight.engine.briefing import due_tasks
from tests.harness.shop import Shop
from tests.ministries.test_whole_runs import ORDER
from tests.team.conftest import ends


def see_through(team):
    """As a boss who says yes. Gives the stages at which `run` was killed."""
    killed, hang = [], team.folder / "hang"

    def look():
        state = team.state()
        if len(hung := team.log("hangs")) > len(killed):
            client = team.hanging(len(killed) + 1)
            team.process.kill()
            team.process.wait()
            killed.append(hung[len(killed)]["hangs"])
            team.start()
            ends(client)
        for request in open_requests(state):
            assert request["id"] not in state["team"]["asked"].values(), request["text"]
            team.office.ok("approve", request["id"], *["--choose", "1"] * bool(request["options"]))
        if state["lock"] is not None and not (due_tasks(state) or open_requests(state)):
            team.office.ok("reopen", "R1")
        return state["outcome"] and team.process.poll() is not None

    hang.mkdir()
    team.start()
    team.until(look)
    assert team.status() == 0, team.output.read_text()
    assert not [entry for entry in team.log("used") if entry["status"] is None]
    assert not [event for event in team.office.events() if event["kind"] == "refused"]
    assert "idle" not in (ending for _, ending in team.endings())
    assert team.office.alarms() == []
    team.office.ok("check", "R1")
    return killed


def kinds(team):
    return Counter(event["kind"] for event in team.office.events())


def stages(team):
    return {stage["id"] for stage in team.state()["pipeline"]["stages"]}


def test_the_ministries_pilot(team):
    order = team.office.write("org/PILOT_TASK_ORDER.md", ORDER)
    team.words = ["ministries", "--order", order, "--pilot", "--id", "R1"]
    assert set(see_through(team)) == stages(team) | {"locked"}
    counts = kinds(team)
    assert (counts["fail"], counts["restored"]) == (1, 1)
    signed = Counter(e["data"]["stage"] for e in team.office.events() if e["kind"] == "step")
    # The drill's rollback leads back to the dispatch, and two roles verify.
    assert signed == dict.fromkeys(stages(team), 1) | {"dispatch": 2, "verify": 2}
    assert "5/5" in team.office.ok("status", "R1").out
    dispatches = [text for text in team.prompts("state-affairs") if "PACKETS --as" in text]
    assert {text.count("\nNext: ") for text in dispatches} == {1}
    assert team.state()["tokens_by_role"].keys() == team.state()["pipeline"]["roles"].keys()


def test_a_contract_with_one_veto(team):
    team.words = ["harness", "--contract", Shop(team.office).draft("R1")]
    assert set(see_through(team)) == {"execute", "verify", "gate"}
    assert [kinds(team)[f"contract-{kind}"] for kind in ("new", "verified", "gate")] == [1, 2, 2]


def test_a_contract_from_a_sentence(team):
    Shop(team.office)
    team.words = ["harness", "Add the prices up", "--id", "R1"]
    assert team.run().code == 0
    assert team.endings()[0] == ("definer", "acted")


def test_a_hearing(team):
    team.words = ["hearing", "--id", "R1"]
    assert set(see_through(team)) == stages(team) - {"prepare"}
    counts = kinds(team)
    assert (counts["dispatch"], counts["speech"], counts["deliver"]) == (5, 11, 1)
    assert "the hearing's three files" in team.office.ok("log", "R1").out
    judge, plaintiff = ("".join(team.prompts(role)) for role in ("judge", "plaintiff"))
    assert "about every issue: I1" in judge
    assert ("private document" in plaintiff, "private document" in judge) == (True, False)
    assert "then meet it" not in judge
    assert "DOCUMENT" not in team.prompts("plaintiff")[0]
