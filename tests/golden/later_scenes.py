"""Scenes for the kinds of event and the fields that came after release 5b64b4d."""

import json
import time

from tests.golden.scenes import PUSH, answer, scene
from tests.harness.shop import FIXED, Shop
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


@scene
def hidden_checks_and_compared_tests(office):
    shop = Shop(office)
    shop.write("checks/more.sh", "#!/bin/sh\ngrep -q 'sum(prices)' src/price.py\n")
    report = "<testsuite><testcase name='total'/></testsuite>"
    verify = [f'echo "{report}" > junit.xml']
    terms = {"verify": verify, "report": "junit.xml", "ignore": ["junit.xml"]}
    shop.define("HIDDEN", hidden=["checks/more.sh"], **terms)
    for verdict, code in (("vetoed", "def total(prices):\n    return 3\n"), ("passed", FIXED)):
        shop.write("src/price.py", code)
        office.ok("step", "HIDDEN", "execute", "--as", "executor")
        shop.contract("verify", run="HIDDEN")
        assert shop.contract("gate", run="HIDDEN").json["verdict"] == verdict


@scene
def a_message_to_one_role(office):
    office.start("TOLD", pipeline="ministries")
    session = Session(office, "told")
    session.oversight("step TOLD intake --as state-affairs")
    office.ok("say", "TOLD", "Keep it short", "--to", "state-affairs")
    session.call("ls")
    assert "delivered" in [event["kind"] for event in office.events("TOLD")]
