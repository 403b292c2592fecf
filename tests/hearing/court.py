"""Plays a hearing through the command line, with declared actors or with real hooks."""

import shlex

from tests.hearing.script import SHORTEST, Clerk
from tests.session import Session


class Court:
    def __init__(self, office, run="H1", *, hooked=False):
        self.office, self.run, self.played, self.agents = office, run, 0, 0
        self.session = Session(office, f"s-{run}") if hooked else None

    def words(self, line):
        return shlex.split(line.replace("RUN", self.run))

    def sub_agent(self):
        self.agents += 1
        return self.session and self.session.sub_agent(f"agent-{self.agents}")

    def cli(self, line, agent=None):
        """As `agent`, or else as the clerk's own."""
        agent = agent or self.session
        if agent:
            return agent.oversight(shlex.join(self.words(line)))
        return self.office.cli(*self.words(line))

    def ok(self, line, agent=None):
        result = self.cli(line, agent)
        assert result.code == 0, (line, result)
        return result

    def refused(self, line, agent=None):
        result = self.cli(f"{line} --json", agent)
        assert result.code == 3, (line, result)
        return result.json["refused"]

    def call(self, role, flags=""):
        """Dispatch a role, and have a new sub-agent take its packet."""
        self.ok(f"hearing dispatch RUN {role} {flags}")
        agent = self.sub_agent()
        self.ok(f"hearing packet RUN --as {role}", agent)
        return agent

    def turn(self, role, text="Something new.", flags="", dispatch=""):
        agent = self.call(role, dispatch)
        self.ok(f"hearing speak RUN --as {role} --text {shlex.quote(text)} {flags}", agent)

    def play(self, to=None):
        """The script, from where it was left until the stage `to` begins, or to its end."""
        for step in SHORTEST[self.played :]:
            if to and self.played and self.status()["stage"] == to:
                break
            self.played += 1
            if isinstance(step, Clerk):
                self.ok(step.line)
                continue
            self.ok(step.dispatch)
            agent = self.sub_agent()
            self.ok(step.packet, agent)
            self.ok(step.speak, agent)
        return self

    def skip(self, steps):
        self.played += steps
        return self

    def status(self):
        return self.office.status(self.run)

    def shown(self):
        return self.office.ok("hearing", "show", self.run, "--json").json

    def review(self):
        return self.shown()["review"]

    def point(self, name):
        return next(point for point in self.review()["points"] if point["id"] == name)

    def answer(self, verb="approve", *words):
        self.office.ok(verb, self.status()["requests"][0]["id"], *words)
        return self.review()

    def file(self, name):
        return (self.office.root / "hearings" / self.run / f"{name}.md").read_text()
