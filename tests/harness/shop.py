"""A real git project under a contract, and a team that works on it through the hook."""

import subprocess
import sys

from tests.session import Session

FILES = {
    ".gitignore": "build/\n*.log\n",
    "src/price.py": "def total(prices):\n    return 0\n",
    "billing/rates.py": "RATE = 1\n",
    "verify.sh": "echo hush-$((6 * 7))\ngrep -q 'sum(prices)' src/price.py\n",
    "tests/test_price.py": "from price import total\n\n\ndef test_total():\n"
    "    assert total([1, 2]) == 3\n",
}
FIXED = "def total(prices):\n    return sum(prices)\n"
NEW_TEST = "from price import total\n\n\ndef test_nothing():\n    assert total([]) == 0\n"
OUTPUT = "hush-42"
PYTEST = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 PYTHONPATH=src {sys.executable} -m pytest -q"
TERMS = {
    "intent": "Add the prices up",
    "deliverables": ["src/price.py"],
    "verify": ["sh verify.sh"],
    "write": ["src/"],
    "forbidden": ["billing/", "Do not change the public API"],
}


class Shop:
    def __init__(self, office):
        self.office, self.root, self.write = office, office.root, office.write
        for name, text in FILES.items():
            self.write(name, text)
        self.git("init", "-q")
        self.commit()

    def git(self, *words):
        author = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
        options = {"cwd": self.root, "check": True, "capture_output": True, "text": True}
        return subprocess.run(["git", *author, *words], **options).stdout

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-qm", "Work")

    def draft(self, name="fix", **changes):
        import tomli_w

        terms = {key: value for key, value in (TERMS | changes).items() if value is not None}
        self.write(f"contracts/{name}.toml", tomli_w.dumps(terms))
        return f"contracts/{name}.toml"

    def define(self, name="fix", **changes):
        return self.office.ok("contract", "new", self.draft(name, **changes))

    def contract(self, verb, *words, run="fix"):
        return self.office.cli("contract", verb, run, *words, "--json")

    def fix(self):
        self.write("src/price.py", FIXED)

    def verify(self, run="fix"):
        if self.office.status(run)["stage"] == "execute":
            self.office.ok("step", run, "execute", "--as", "executor")
        return self.contract("verify", run=run)

    def gate(self, run="fix"):
        return self.contract("gate", run=run).json

    def deliver(self, run="fix"):
        self.verify(run)
        return self.gate(run)

    def flags(self, run="fix"):
        found = self.contract("scan", run=run).json["flags"]
        return {flag["path"]: f"{flag['level']} {flag['rule']}" for flag in found}

    def request(self, run="fix"):
        (request,) = self.office.status(run)["requests"]
        return request

    def answer(self, verb, *words, run="fix"):
        self.office.ok(verb, self.request(run)["id"], *words)


def causes(verdict):
    assert verdict["verdict"] == "vetoed", verdict
    return [cause["rule"] for cause in verdict["causes"]]


class Team:
    """One session, whose main agent defines and whose sub-agents do the rest."""

    def __init__(self, shop, name="s1"):
        self.shop, self.lead, self.count = shop, Session(shop.office, name), 0

    def fresh(self):
        self.count += 1
        return self.lead.sub_agent(f"agent{self.count}")

    def define(self, name="fix", **changes):
        result = self.lead.oversight(f"contract new {self.shop.draft(name, **changes)}")
        assert result.code == 0, result

    def executor(self, run="fix"):
        agent = self.fresh()
        agent.told = agent.oversight(f"contract take {run}")
        assert agent.told.code == 0, agent.told
        return agent

    def deliver(self, executor, run="fix"):
        assert executor.oversight(f"step {run} execute --as executor").code == 0
        self.verified = self.fresh().oversight(f"contract verify {run}")
        return self.fresh().oversight(f"contract gate {run} --json").json
