"""A team that one agent leads, and what a team with no leader is given."""

from oversight.engine.effects import effects_for
from oversight.engine.opening import Allowance, Opening
from oversight.engine.pipelines import load_pipeline
from tests.clients import pilot
from tests.ministries.test_whole_runs import ORDER
from tests.session import Session
from tests.support import MINISTRY


def test_a_leader_and_its_sub_agents_complete_the_real_clients_course(office):
    office.write("org/PILOT_TASK_ORDER.md", ORDER)
    leader = Session(office)

    def brief(role):
        return office.ok("brief", pilot.RUN, "--as", role).out

    for number, part in enumerate(pilot.COURSE):
        if part == ("reopening",):
            office.ok("reopen", pilot.RUN)
            assert "to send again or to change:\n  │ [works]\n  │ goal = " in brief("state-affairs")
            assert "a table like this" not in brief("state-affairs")
        elif part == ("picking",):
            office.answer("approve", run_id=pilot.RUN)
        else:
            agent = leader if isinstance(part, str) else leader.sub_agent(f"part{number}")
            for line in [part] if isinstance(part, str) else part:
                line = line.replace("RUN", pilot.RUN).replace(" LOG", f" {pilot.LOG}")
                if line.startswith("fail "):
                    assert "failure drill" in (told := brief("works"))
                    assert "execution-log" not in told
                elif line.startswith("packet ack") and "rites" in line:
                    assert "Read first" not in brief("rites")
                    assert "only acknowledge it" in brief("rites")
                elif " verify --as chancellery" in line:
                    assert "BUDGET_LOG.md: " in (told := brief("chancellery"))
                    assert "On record: war signed the plan at 20" in told
                    assert "Your step submits the signoff" in told
                if line.startswith("write "):
                    assert agent.write(line[6:]).action == "pass"
                else:
                    assert (result := agent.oversight(line)).code == 0, result
    assert office.status(pilot.RUN)["outcome"] == "completed"
    assert [r["mark"] for r in office.sheet("Acceptance", pilot.RUN).values()] == ["done"] * 5


def test_a_launched_role_is_sent_to_its_brief_when_the_next_stage_is_its_own(office, monkeypatch):
    monkeypatch.setattr("oversight.api.agent.is_launched", lambda state: True)
    office.start(at="verify")
    first, second = (office.do(line).out for line in MINISTRY["verify"][-2:])
    assert "oversight brief" not in first
    assert "see what it needs: oversight brief R1 --as state-affairs" in second


def test_the_signers_write_nothing_and_a_pilot_takes_its_drills_sessions(office):
    def opened(*, is_pilot):
        table = load_pipeline("ministries")
        allowances = {role: Allowance(["org"]) for role in table["roles"]}
        opening = Opening(table, "R1", "", "Do it", None, {}, {}, allowances, [])
        (effects,) = effects_for(table)
        if is_pilot:
            effects.make_pilot(table)
        effects.plan_opening(office.workspace(), opening)
        return opening

    plain, drilled = opened(is_pilot=False), opened(is_pilot=True)
    assert [role for role, may in plain.allowances.items() if not may.writes] == [
        "chancellery",
        "war",
    ]
    assert [opening.sessions.count("justice") for opening in (plain, drilled)] == [1, 3]


def test_nobody_is_due_while_the_boss_picks_even_if_requests_pause_nothing(office):
    office.workspace().start("R1", load_pipeline("ministries") | {"requests": "hold-call"})
    office.advance("R1", to="report")
    assert office.do(f"{MINISTRY['report'][0]} --json").json["next"] == []
    office.answer("approve")
    assert office.do("brief RUN --json").json["next"] == [
        f"oversight {MINISTRY['archive'][0]}".replace("RUN", "R1")
    ]
