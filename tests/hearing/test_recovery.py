from tests.hearing.court import Court
from tests.session import Session

SPEAK = "hearing speak RUN --as plaintiff --text Words"


def test_a_cancelled_turn_is_dispatched_again_and_its_agent_is_too_late(hooked):
    late = hooked.play("opening").call("plaintiff")
    hooked.ok("hearing cancel RUN --note 'It went silent'")
    assert hooked.refused(SPEAK, late) == "no-turn"
    hooked.ok("hearing dispatch RUN")
    assert hooked.refused(SPEAK, late) == "packet-unread"
    agent = hooked.sub_agent()
    hooked.ok("hearing packet RUN --as plaintiff", agent)
    hooked.ok(SPEAK, agent)
    calls = [(call["status"], call["replaces"]) for call in hooked.shown()["calls"]]
    assert calls == [("cancelled", None), ("spoken", "T1")]


def test_a_new_clerk_resumes_the_open_turn_without_another_dispatch(hooked):
    hooked.play("opening").call("plaintiff")
    hooked.session.send("SessionEnd")
    hooked.session = Session(hooked.office, "after-the-crash")
    resumed = hooked.ok("hearing resume RUN --json").json
    assert resumed["prompt"].startswith("You are the plaintiff in the hearing H1, turn T1.")
    agent = hooked.sub_agent()
    hooked.ok("hearing packet RUN --as plaintiff", agent)
    hooked.ok(SPEAK, agent)
    assert hooked.status()["budgets"]["dispatches"]["used"] == 1
    assert hooked.review()["isolation"] == "enforced"


def recover(court):
    court.ok("hearing dispatch RUN")
    court.ok("hearing cancel RUN --note Drill")
    court.ok("hearing resume RUN")


def test_only_a_drill_after_an_accepted_hearing_shows_recovery(court):
    recover(court.play("opening"))
    court.play()
    drill = Court(court.office, "D1")
    assert drill.refused("hearing open RUN --drill H1") == "drill"
    court.answer()
    assert court.point("recovery")["holds"] is None
    assert "- T1 was cancelled: Drill\n- Resumed 1 time" in court.file("strengthen")
    drill.ok("hearing open RUN --drill H1")
    recover(drill)
    assert drill.skip(1).play().answer()["case"] == court.review()["case"]
    point = drill.point("recovery")
    assert point["holds"]
    assert point["evidence"] == "a drill after H1: dispatched again T1 as T2; resumed 1 time"


def test_a_drill_cannot_skip_its_faults(court):
    court.play().answer()
    drill = Court(court.office, "D1")
    assert "hearing cancel D1" in drill.ok("hearing open RUN --drill H1").out
    drill.turn("plaintiff")
    drill.turn("defendant")
    assert drill.refused("step RUN opening --as clerk") == "drill"
    drill.ok("hearing resume RUN")
    assert drill.refused("step RUN opening --as clerk") == "drill"
    assert drill.point("recovery")["holds"] is None
