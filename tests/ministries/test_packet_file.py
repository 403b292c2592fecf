"""Packets that are sent together, from one file."""

import json
import re

import pytest

from tests.session import Session
from tests.support import MINISTRY, PACKET_ROLES

PARTS = {
    "goal": "核对",
    "input": "The plan",
    "output": "A note",
    "budget": "5k",
    "stop_loss": "Any",
}
TABLE = "".join(f'{key} = "{value}"\n' for key, value in PARTS.items())
TOML = "".join(f"[{role}]\n{TABLE}\n" for role in PACKET_ROLES)
LISTED = [{"to": role, **PARTS, "budget": 5000} for role in PACKET_ROLES]


def send(office, name, text):
    office.start(at="dispatch")
    path = office.write(name, "")
    path.write_bytes(text.encode())
    return office.cli("packet", "send-all", "R1", path, "--as", "state-affairs")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.toml", TOML),
        ("p.TOML", "\ufeff" + TOML.replace("\n", "\r\n")),
        ("p.toml", TOML.replace("[works]", '["工部"]').replace("stop_loss", "Stop-Loss")),
        ("p.toml", TOML.replace("[", "[packets.")),
        ("p.toml", re.sub(r"\[(\w+)]", r'[[packet]]\nrole = "\1"', TOML)),
        ("p.json", json.dumps(dict.fromkeys(PACKET_ROLES, PARTS))),
        ("p.json", json.dumps(LISTED)),
        ("p.json", json.dumps({"packets": LISTED})),
    ],
    ids=range(8),
)
def test_one_command_sends_them_all(office, name, text):
    assert "step R1 dispatch" in send(office, name, text).out
    packet = office.sheet("Packet to works")
    assert [packet[part]["cells"][1] for part in ("Goal", "Budget cap")] == ["核对", "5k tokens"]


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("p.toml", TOML + '[war]\ngoal = "Watch"', "p.toml: war.input: is missing"),
        ("p.toml", TOML + f"[war]\n{TABLE}", "war gets no packet"),
        ("p.toml", TOML + f"[gongbu]\n{TABLE}", "p.toml: gongbu: is a second packet to works"),
        ("p.toml", TOML.replace("[rites]", "[rights]"), "Did you mean rites?"),
        ("p.toml", TOML.replace("goal", "gaol"), "Did you mean goal? (line 2)"),
        ("p.toml", TOML.replace('"5k"', '"lots"'), "p.toml: works.budget: "),
        ("p.toml", TOML.replace('"5k"', "0"), "above zero"),
        ("p.toml", TOML[:-7] + '"TBD"', "personnel.stop_loss holds only a placeholder"),
        ("p.toml", TOML + "[", "p.toml: it is not valid TOML"),
        ("p.toml", "", "p.toml: it holds no packet"),
        ("p.toml", "#" * 300_000, "p.toml"),
        ("p.json", '{"works": {}, "works": {}}', "p.json: works: is given twice"),
        ("p.json", "[1]", "p.json: packets[1]: must be a table"),
        ("p.yaml", "works:", "must end in .toml or .json"),
    ],
    ids=range(14),
)
def test_one_mistake_sends_none(office, name, text, said):
    result = send(office, name, text)
    assert (result.code in (1, 3), said in result.err) == (True, True), result.err
    assert not [s for s in office.status()["sheets"] if s["title"].startswith("Packet")]


def test_the_briefs_own_format_can_be_written_and_sent_under_hooks(office):
    office.start(at="dispatch")
    lead = Session(office)
    lead.oversight("note R1 --as state-affairs Here")
    brief = lead.oversight("brief R1 --as state-affairs").out
    table = re.search(r"\[works]\n((?:.* = .*\n)+)", brief)[1].replace("…", "Do it")
    command = re.search(r"oversight (packet send-all R1 (\S+) --as state-affairs)", brief)
    assert lead.write("org/prices.json").action == "deny"
    text = "".join(f"[{role}]\n{table}" for role in PACKET_ROLES)
    assert lead.write(command[2], text).action == "pass"
    assert lead.oversight(command[1]).code == 0
    assert lead.oversight(MINISTRY["dispatch"][5].replace("RUN", "R1")).code == 0
