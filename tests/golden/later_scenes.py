"""Scenes for the kinds of event and the fields that came after release 5b64b4d."""

import time

from tests.golden.scenes import PUSH, answer, scene
from tests.runtimes.transcripts import EPOCH, append, claude_prompt
from tests.session import Session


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
