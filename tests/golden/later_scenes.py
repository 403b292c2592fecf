"""Scenes for the kinds of event and the fields that came after release 5b64b4d."""

import json
import time

from tests.golden.scenes import PUSH, answer, scene
from tests.runtimes.transcripts import EPOCH, append, claude_prompt
from tests.session import Session
from tests.support import MINISTRY, PACKET_ROLES


@scene
def expiry_limits_and_endings(office):
    session = Session(office, "later")
    session.call(PUSH)
    office.ok("grant", "add", session.request()["id"], "--for", "1")
    time.sleep(1.6)
    office.write(".oversight/config.toml", "[session]\nusd = 2\n")
    session.call("ls")
    session.send("PermissionRequest", **session.last)
    marker = claude_prompt(time.time() - EPOCH, "[Request interrupted by user]")
    append(session.transcript, marker)
    assert session.status()["turn_end"] == "interrupted"
    session.prompt("Go on")
    session.call("npm publish")
    answer(office, session.run, "deny")
    session.send("StopFailure", error="rate_limit")


@scene
def packets_under_rules_2(office):
    office.start("STRICT", "--pilot", at="dispatch")
    parts = {"goal": "Check it", "input": "The plan", "budget": "9k", "stop_loss": "Any failure"}
    packets = {role: parts | {"output": "A note"} for role in PACKET_ROLES}
    packets["rites"]["output"] = "org/wording.md"
    file = office.write("org/packets.json", json.dumps(packets))
    office.ok("packet", "send-all", "STRICT", file, "--as", "state-affairs")
    for line in (*MINISTRY["dispatch"][len(PACKET_ROLES) :], *MINISTRY["execute"]):
        office.ok(*office.words(line, "STRICT"))
    office.refused("packet", "deliver", "STRICT", "--as", "rites")
    office.write("org/wording.md", "Reads well.\n")
    office.ok("packet", "deliver", "STRICT", "--as", "rites")
    office.advance("STRICT", to="done")
