"""Random walks with wrong moves and stops, in which whatever is advised must work."""

import random
import re
import shlex

import pytest

from oversight.core.holds import open_requests, shown_state
from oversight.core.pipeline import stage_ids
from oversight.engine.briefing import due_tasks
from tests.harness.shop import Shop
from tests.team.filling import packets
from tests.test_briefs import ARTICLE

# Advice that moves no run on, or that is given for one stated case only.
NO_STEPS = "oversight (brief|wait|status|log|fail|reject|ask|contract amend) "
CAPITALS = re.compile(r"(?<![\w./-])[A-Z]+(?![\w./-])")


class Walk:
    def __init__(self, office, pipeline, seed):
        self.office, self.random, self.count = office, random.Random(seed), 0
        self.shop = Shop(office) if pipeline == "harness" else None
        options = ["--pilot"] if pipeline == "ministries" and seed % 2 else []
        if pipeline == "custom":
            pipeline = office.write("article.toml", ARTICLE)
        office.start("r1", "--limit", "tokens=900k", *options, pipeline=pipeline)
        self.run, self.history = office.workspace().run("r1"), []
        self.roles = [*self.state["pipeline"]["roles"]]
        self.stages = stage_ids(self.state["pipeline"])
        self.is_launched = seed % 3 == 2
        if self.is_launched:
            roles = {role: {"runtime": "codex", "model": ""} for role in self.roles}
            self.run.submit(("team", {"process": "1 1", "words": [], "roles": roles}))

    @property
    def state(self):
        return self.run.read()

    def file(self, words):
        if self.shop:
            return self.shop.draft("r1")
        path = f"{self.state['pipeline']['scope'][0]}/{'-'.join(words[1:4])}-{self.count}.md"
        self.office.write(path, f"Exported {self.count} prices, and compared each with the list.\n")
        return path

    def filled(self, command):
        words = shlex.split(command)[1:]

        def value(match):
            self.count += 1
            usual = {"ROLE": "works", "NAME": "works", "TOKENS": "2k", "N": "1", "DOCUMENT": "D2"}
            text = f"Compare the prices of list {self.count} with those of the last delivery"
            if match[0] == "PACKETS":
                tables = packets(self.office.ok("brief", "r1").out, "2k", lambda _: "A short reply")
                self.office.write("org/packets.toml", tables)
                return "org/packets.toml"
            return self.file(words) if match[0] == "FILE" else usual.get(match[0], text)

        return [CAPITALS.sub(value, word).replace("allow|forbid", "allow") for word in words]

    def cli(self, words):
        """Run a command, and return the commands that it advises. Each `Next:` must be due."""
        self.history.append(shlex.join(words))
        result = self.office.cli(*words)
        text, due = f"{result.out}\n{result.err}", [t.command for t in due_tasks(self.state)]
        advised = re.findall(r"Next: (oversight .*)", text)
        assert {*advised} <= {*due}, (self.history, text)
        if result.code == 3:
            others = re.findall(r": (oversight .*)", text.split("Next:")[0])
            advised += [line for line in others if not re.match(NO_STEPS, line)]
        return result, advised

    def follow(self, command):
        locks = self.state["locks"]
        if self.shop and " execute " in command and self.random.random() < 0.6:
            self.shop.fix()
        result, advised = self.cli(self.filled(command))
        is_verdict = re.search("contract (scan|verify|gate)", command) and result.code in (1, 4)
        assert result.code == 0 or (is_verdict and not result.err), (self.history, result)
        is_drill = command.startswith("oversight fail ")
        assert self.state["locks"] == locks + is_drill, (self.history, result)
        return advised

    def brief(self, role):
        told = self.office.ok("brief", "r1", "--as", role, "--json").json
        explained = {word for key in told["words"] for word in CAPITALS.findall(key)}
        assert {*CAPITALS.findall(" ".join(told["next"]))} <= explained, told
        return self.cli(["brief", "r1", "--as", role])[1]

    def stray(self):
        """What an agent might try without looking, or the boss might do at any time."""
        pick, state = self.random.choice, self.state
        role, stage = pick(self.roles), pick(self.stages)
        near = pick(self.stages[max(0, state["stage"] - 1) :][:3] or self.stages)
        early = [f"oversight step r1 {each} --as {role}" for each in (stage, near, near)]
        again = [f"oversight {line}" for line in self.history[-6:] if not line.startswith("fail")]
        stops = (
            f"oversight reject r1 --as {role} --note TEXT",
            f"oversight ask r1 --as {role} --reason uncertain TEXT",
            "oversight halt r1",
        )
        may_stop = state["locks"] < 2  # or the walk may never end
        if may_stop and self.random.random() < 0.06:
            return self.cli(self.filled(f"oversight fail r1 --as {role} --note TEXT"))[1]
        kinds = [early, again or early] * 2 + [stops] * may_stop
        line = pick(pick(kinds))
        return self.cli(self.filled(line) if "TEXT" in line else shlex.split(line)[1:])[1]

    def decide(self):
        """Nothing is due, so it must be the boss's move."""
        state = self.state
        if requests := open_requests(state):
            self.office.ok("approve", requests[0]["id"])
        else:
            assert shown_state(state) != "running", self.history
            assert ("oversight wait r1" in self.office.ok("brief", "r1").out) != self.is_launched
            self.office.ok("reopen", "r1")

    def go(self, most):
        advised = []
        for _ in range(most):
            if self.state["outcome"]:
                break
            tasks = due_tasks(self.state)
            if advised and self.random.random() < 0.85:
                advised = self.follow(self.random.choice(advised))
            elif self.random.random() < 0.7:
                advised = self.stray()
            elif tasks:
                advised = self.brief(self.random.choice(tasks).role)
                assert advised
            else:
                advised = []
                self.decide()


@pytest.mark.parametrize("seed", [0, 1, 2, 5])
@pytest.mark.parametrize("pipeline", ["ministries", "harness", "hearing", "custom"])
def test_whatever_is_advised_is_admitted_and_somebody_can_always_move(office, pipeline, seed):
    walk = Walk(office, pipeline, seed)
    walk.go(600)
    assert walk.state["outcome"], walk.history[-20:]


def test_a_refusal_after_the_work_advises_the_budget_log_and_not_the_verification(office):
    office.start(at="execute")
    office.ok(*office.words("step RUN execute --as works --evidence LOG"))
    for line in ("step RUN execute --as works", "reject RUN --as war --note Late"):
        advice = office.cli(*office.words(line), "--json").json["next"]
        assert "Next: oversight submit R1 budget-log --as revenue" in advice
    assert office.status()["state"] == "running"
