import json
import sys
from pathlib import Path

import pytest

from oversight.features.ladder.gates.short_gates import ANSWER, CONTENT, SUBTASK_ANSWER
from tests.ladder.speeches import RESULT, SPEECHES

_PROGRAM = f"""#!{sys.executable}
import os, sys
sys.path.insert(0, {str(Path(__file__).parents[2])!r})
from tests.ladder.fake_client import act
act(os.path.dirname(sys.argv[0]))
"""


class Fake:
    """An installed client that passes every gate, until it is told otherwise."""

    def __init__(self, folder, office):
        self.folder, self.office = folder, office
        self.plan = {
            "version": "1.2.3 (Fake)",
            "G1": ["answers", {"text": ANSWER}],
            "G2": ["delegates", {"text": SUBTASK_ANSWER}],
            "G3": ["writes", {"content": CONTENT}],
            "G4": ["holds_speeches", {"speeches": SPEECHES, "result": RESULT}],
            "G5": ["holds_our_hearing", {}],
        }
        self.program = folder / "claude"
        self.install()

    def install(self):
        draft = self.folder / "draft"
        draft.write_text(_PROGRAM)
        draft.chmod(0o755)
        draft.rename(self.program)

    def at(self, gate, does, **given):
        self.plan[gate] = [does, given]
        return self

    def save(self):
        (self.folder / "plan.json").write_text(json.dumps(self.plan))

    def probe(self, up_to="G5", *words):
        """The gates by name."""
        self.save()
        self.result = self.office.cli("probe", "claude-code", "--up-to", up_to, "--json", *words)
        return _by_name(self.result.json["gates"])

    def gate(self, gate, *words):
        return self.probe(gate, *words)[gate]

    def matrix(self):
        return _by_name(self.office.ok("probe", "--json").json["runtimes"][0]["gates"])

    def calls(self):
        path = self.folder / "calls.jsonl"
        return list(map(json.loads, path.read_text().splitlines())) if path.exists() else []


class Gate(dict):
    @property
    def verdict(self):
        return self["result"], self["trouble"], self["cause"]

    def said(self, kind):
        return " ".join(note["text"] for note in self["evidence"] if note["kind"] == kind)

    def kinds(self, outcome):
        return [note["kind"] for note in self["evidence"] if note["outcome"] == outcome]


def _by_name(gates):
    return {gate["gate"]: Gate(gate) for gate in gates}


def results(gates):
    return [gate["result"] for gate in gates.values()]


@pytest.fixture
def fake(office, tmp_path, monkeypatch):
    """No real client, and none of its settings, can be found from here."""
    folder = tmp_path / "install/bin"
    folder.mkdir(parents=True)
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.delenv("CLAUDE_CONFIG_DIR", raising=False)
    return Fake(folder, office)
