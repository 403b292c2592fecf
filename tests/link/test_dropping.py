"""A link that drops: what is shown meanwhile, and what becomes of decisions."""

import json
import time

import pytest

from oversight.api.boss import Intent
from oversight.api.link.outbox import Undelivered
from oversight.core.errors import Refusal
from tests.link.far import scripted, until

# Passes lines both ways, and dies once, with a decision on its way there or its answer on the way
# back. It then stays down for as long as the file is there.
_RELAY = """import os, subprocess, sys, threading
when, mark, *command = sys.argv[1:]
if os.path.exists(mark + ".down"):
    sys.exit(255)
far = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
is_armed, is_deciding = not os.path.exists(mark), False
def die():
    open(mark, "w"), open(mark + ".down", "w")
    os._exit(255)
def back():
    for line in far.stdout:
        if not is_deciding:
            os.write(1, line)
        elif b'"warnings"' in line:
            die()
threading.Thread(target=back, daemon=True).start()
for line in sys.stdin.buffer:
    if is_armed and b'"submit"' in line:
        is_deciding = when == "after" or die()
    far.stdin.write(line)
"""


def verbs(far):
    decided = (event["data"] for event in far.events() if event["kind"] == "decision")
    return [json.loads(data["document"])["verb"] for data in decided]


def cut_in_flight(far, links, when, intent_of):
    far.start()
    far.ask()
    desk = links.desk(far, scripted(_RELAY, when, far.home / "relay", *far.end))
    with pytest.raises(Undelivered, match="server"):
        desk.decide(intent_of(desk.view().runs[0]))
    assert len(verbs(far)) == (when == "after")
    return desk


def reconnect(far, desk):
    (far.home / "relay.down").unlink()
    until(lambda: desk.machine.is_live and not desk.machine.state.undelivered)


def approval(run):
    return Intent.answer(run.requests[0], "approve")


@pytest.mark.parametrize(
    ("when", "intent_of"),
    [
        ("before", approval),
        ("after", approval),
        ("after", Intent.halt),
        ("after", lambda run: Intent.say(run, "Hi")),
    ],
)
def test_a_decision_cut_in_flight_is_neither_lost_nor_doubled(far, links, when, intent_of):
    desk = cut_in_flight(far, links, when, intent_of)
    assert [alarm.kind for alarm in desk.machine.alarms()] == ["unreachable", "undelivered"]
    reconnect(far, desk)
    assert (len(verbs(far)), desk.machine.alarms()) == (1, ())


@pytest.mark.parametrize("when", ["before", "after"])
def test_an_approval_is_not_delivered_late(far, links, monkeypatch, when):
    desk = cut_in_flight(far, links, when, approval)
    monkeypatch.setattr("oversight.api.link.outbox.FRESH_FOR", 0)
    reconnect(far, desk)
    told = [alarm.message for alarm in desk.machine.alarms()]
    if when == "after":
        assert (verbs(far), told) == (["approve"], [])
    else:
        assert (verbs(far), len(desk.view().requests)) == ([], 1)
        assert "too late" in told[0]
        desk.machine.snooze()
        assert desk.machine.alarms() == ()


@pytest.mark.parametrize("verb", ["deny", "halt"])
def test_a_later_no_withdraws_an_approval_that_has_not_arrived(far, links, verb):
    desk = cut_in_flight(far, links, "before", approval)
    [run] = desk.view().runs
    with pytest.raises(Undelivered):
        desk.decide(Intent.halt(run) if verb == "halt" else Intent.answer(run.requests[0], verb))
    reconnect(far, desk)
    assert verbs(far) == [verb]


def test_a_later_process_shows_it_stale_signs_no_yes_and_another_delivers_its_halt(far, links):
    far.start()
    far.ask()
    far.start("R2")
    links.desk(far)
    links.close()
    far.cut()
    link = links.to(far)
    assert (link.state.status, "No route to host" in link.state.why) == ("stale", True)
    assert link.state.since == pytest.approx(time.time(), abs=120)
    [desk] = link.desks().values()
    assert [run.timed_at for run in desk.view().runs] == [None, None]
    with pytest.raises(Refusal, match="Nothing was signed"):
        desk.decide(approval(desk.view().runs[0]))
    with pytest.raises(Undelivered, match=r"server is not reached.*delivered once the link is"):
        link.halt_all()
    links.close()
    far.mend()
    assert far.status()["state"] == "waiting"
    link = links.to(far)
    until(lambda: not link.state.undelivered)
    assert far.status()["state"] == "halted"


def test_two_desks_fill_one_mirror_and_resume_where_it_ends(far, links):
    far.start()
    desks = links.desk(far), links.desk(far)
    asked = [far.ask(text=text) for text in "ab"]
    for desk in desks:
        until(lambda desk=desk: [request.id for request in desk.view().requests] == asked)
    mirrored = desks[0].workspace().run("R1").ledger.path
    with open(mirrored, "r+b") as file:
        assert file.read() == far.journal().read_bytes()
        links.close()
        file.truncate(file.tell() - 9)  # as after a power cut
    [run] = links.desk(far).view().runs
    assert (len(run.requests), run.alarms) == (2, ())
