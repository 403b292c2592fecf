"""A hearing with no leader: each turn is a new session, as `oversight run` starts them."""

import os
import re
from pathlib import Path

import pytest

from oversight.api.agent.brief import role_prompt
from oversight.engine.briefing import due_tasks
from oversight.features.hearing.case_file import built_in_case
from oversight.features.hearing.rules.agenda import fewest_sessions
from oversight.features.hearing.rules.state import ROLES
from oversight.store.processes import process_name
from tests.hearing.script import SHORTEST, Turn
from tests.hearing.test_privacy import PRIVATE
from tests.session import Session


class Team:
    """Records what `run` would, and plays each session through the real hook."""

    def __init__(self, court, monkeypatch, opening=""):
        court.ok(f"hearing open RUN {opening}")
        self.court, self.run, self.started = court, court.office.workspace().run(court.run), []
        self.speeches = (step for step in SHORTEST if isinstance(step, Turn))
        roles = {role: {"runtime": "claude-code", "model": ""} for role in ROLES}
        self.run.submit(
            ("team", {"process": process_name(os.getpid()), "words": [], "roles": roles})
        )
        monkeypatch.setenv("OVERSIGHT_RUN", court.run)

    def due(self):
        return [(task.role, task.command) for task in due_tasks(self.run.read())]

    def start(self):
        ((role, _),) = self.due()
        self.prompt = role_prompt(self.court.office.workspace(), self.run, role)
        self.started.append(role)
        name = f"{self.court.run}-{len(self.started)}-{role}"
        about = {"runtime": "claude-code", "model": "", "supervisor": f"exec-{name}", "due": "any"}
        self.run.submit(("launch", {"launch": name, "role": role, **about}))
        return Session(self.court.office, name, prompt=self.prompt)

    def end(self, session, ending="acted"):
        self.run.submit(("launch_end", {"launch": session.id, "ending": ending, "said": ""}))

    def play(self):
        """Each session does what it is told is next, and nothing else."""
        while self.due():
            session = self.start()
            told, role = self.prompt, self.started[-1]
            assert "sub-agent only this" not in told
            assert not [word for words in PRIVATE.values() for word in words if word in told]
            while command := re.search(r"(?m)^(?:Next|Now speak, once): oversight (.*)", told):
                line = next(self.speeches).speak if "hearing speak" in command[1] else command[1]
                told = self.court.ok(line, session).out
            assert re.search("[Ss]top", told), (role, told)
            assert "sub-agent" not in told
            self.end(session)
        return self.court.answer()


@pytest.fixture
def team(court, monkeypatch):
    return Team(court, monkeypatch)


def test_each_role_follows_its_prompt_to_a_pass_with_isolation_enforced(team):
    review = team.play()
    assert (review["result"], review["isolation"]) == ("PASS", "enforced")
    assert team.started == fewest_sessions()
    assert (len(team.started), len(team.court.shown()["calls"])) == (17, 11)
    assert team.court.point("roles")["evidence"].startswith("11 speeches by 11 actors, 11 attested")


def test_the_turn_of_a_lost_session_goes_to_the_next_with_no_new_dispatch(team):
    team.court.ok("hearing dispatch RUN", clerk := team.start())
    team.end(clerk)
    team.court.ok("hearing packet RUN --as plaintiff", lost := team.start())
    team.end(lost, "stopped")
    assert team.due() == [("plaintiff", "oversight hearing packet H1 --as plaintiff")]
    assert team.play()["result"] == "PASS"
    assert len(team.court.shown()["calls"]) == 11


def test_a_session_keeps_to_its_role_and_its_draft(team):
    court, draft = team.court, "hearings/H1/drafts/T1.md"
    court.ok("hearing dispatch RUN", clerk := team.start())
    court.ok("hearing packet RUN --as plaintiff", plaintiff := team.start())
    assert clerk.write(draft).action == "deny"
    assert plaintiff.call("cat case.json").action == "deny"
    assert plaintiff.write(draft, "We claim the balance.").action == "pass"
    assert "Stop now" in court.cli("hearing dispatch RUN", clerk).err
    court.ok(f"hearing speak RUN --as plaintiff --file {draft}", plaintiff)
    for session in (clerk, plaintiff):
        result = court.cli("hearing packet RUN --as defendant", session)
        assert (result.code, result.out) == (3, "")


def test_a_team_is_led_through_a_drill(court, monkeypatch):
    court.play().answer()
    drill = Team(type(court)(court.office, "H2"), monkeypatch, "--drill H1")
    assert drill.play()["result"] == "PASS"
    assert drill.court.point("recovery")["holds"] is True


@pytest.mark.parametrize("stage", ["deliver", "closing", "prepare"])
def test_somebody_has_a_task_that_works_after_a_rejected_hearing_is_reopened(court, stage):
    own = Path(built_in_case()).read_text().replace("gatekeeper", "porter")
    court.office.write("own.json", own)
    court.ok("hearing open RUN --case own.json")
    case = court.skip(1).play().answer("deny")["case"]
    court.office.ok("reopen", "H1", "--stage", stage)
    (task,) = due_tasks(court.office.workspace().run("H1").read())
    court.ok(task.command.removeprefix("oversight "))
    assert court.review()["case"] == case
