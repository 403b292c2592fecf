"""The work that is recorded. Each scene stands alone, and `make.py` takes their names."""

import json
import os
import subprocess
import time
from pathlib import Path
from unittest import mock

from tests.harness.shop import FIXED, Shop, Team
from tests.hearing.court import Court
from tests.ladder.conftest import Fake
from tests.runtimes.transcripts import append, claude_prompt, claude_response
from tests.session import Session

PUSH = "git push origin main"
RUNTIMES = ("claude-code", "codex", "gemini-cli", "openclaw")
# What the user had there before connecting, and must have again after disconnecting.
OWN_SETTINGS = {"model": "opus", "sandbox": {"enabled": False}}
OPENCLAW = "../home/.openclaw/openclaw.json"
PLAN = "As the snapshot has it.\n"
SCENES = {}


def scene(play):
    SCENES[play.__name__] = play
    return play


def own_agents(office):
    return {"agents": {"entries": {"main": {"workspace": str(office.root)}}}}


def answer(office, run, *verb):
    return office.ok(*verb, office.status(run)["requests"][0]["id"])


@scene
def contracts(office):
    shop = Shop(office)
    team = Team(shop, "contracts")
    team.define()
    team.define("rates", write=["billing/"], forbidden=[], deliverables=["billing/rates.py"])
    executor = team.executor()
    executor.write("src/price.py", FIXED)
    shop.contract("scan")
    assert team.deliver(executor)["verdict"] == "passed"
    wider = shop.draft("rates", write=["billing/", "docs/"], forbidden=[])
    assert shop.contract("amend", wider, run="rates").code == 4
    answer(office, "rates", "approve")
    office.ok("contract", "list")
    office.ok("contract", "output", "fix")
    office.ok("close", "rates")


@scene
def hearing(office):
    court = Court(office).play(to="opening")
    court.call("plaintiff")
    court.ok("hearing resume RUN")
    court.ok("hearing cancel RUN --note Silent")
    court.play().answer()


@scene
def ministries(office):
    office.write("org/plan.md", PLAN)
    office.start("PILOT", "--pilot", at="audit")
    office.ok("reject", "PILOT", "--as", "chancellery", "--note", "No budget")
    office.refused("step", "PILOT", "execute", "--as", "works")
    office.advance("PILOT", to="execute")
    office.write("org/half-done.txt", "To be rolled back.\n")
    office.ok("fail", "PILOT", "--as", "works", "--note", "The build broke")
    office.recover("PILOT")
    office.ok("reopen", "PILOT")
    office.ok("brief", "PILOT", "--as", "works")
    office.ok("spend", "PILOT", "--tokens", "31k", "--as", "works")
    answer(office, "PILOT", "approve")
    office.ok("note", "PILOT", "--as", "works", "稍等")
    office.advance("PILOT", to="report")
    office.write("org/PILOT_EXECUTION_LOG.md", "Rewritten.\n")
    for verb, status in (("approve", 0), ("deny", 3)):
        request = office.ask("PILOT")
        assert office.cli("wait", request, "--wait", "0").code == 4
        office.ok(verb, request)
        assert office.cli("wait", request).code == status
    office.ok("export", "PILOT", "-o", office.root / "signed.oversight")


@scene
def sessions(office):
    session = Session(office, "held")
    session.respond(1200, 300)
    session.call("ls")
    session.finish_call("exit 1")
    session.call(PUSH)
    session.call(PUSH)
    answer(office, session.run, "approve")
    session.prompt("Go on")
    assert session.call(PUSH).action == "allow"
    session.finish_call()
    session.call("git push origin next")
    answer(office, session.run, "grant", "add")
    office.ok("grant", "list")
    session.sub_agent("helper").call("npm publish")
    office.ok("export", session.run, "--unsigned", "-o", office.root / "unsigned.oversight")

    member = Session(office, "member")
    member.oversight("start ministries --id TEAM")
    member.oversight("step TEAM intake --as state-affairs")
    member.send("SessionEnd", reason="other")
    office.ok("close", "TEAM")

    with (
        subprocess.Popen(["cat"], stdin=subprocess.PIPE) as client,
        mock.patch("oversight.engine.hook.recorder.calling_process", return_value=client.pid),
    ):
        Session(office, "died").call("make")


@scene
def imported(office):
    folder = office.root.parent / "past"
    append(folder / "s.jsonl", claude_prompt(0, "Tidy up"), claude_response(5, 7, run=PUSH))
    office.ok("import", "claude-code", folder)


@scene
def ladder(office):
    programs = office.root.parent / "bin"
    programs.mkdir()
    with mock.patch.dict(os.environ, PATH=str(programs)):
        fake = Fake(programs, office)
        fake.probe("G1")
        fake.matrix()


@scene
def connections(office):
    settings = office.write(".claude/settings.local.json", json.dumps(OWN_SETTINGS))
    office.write(OPENCLAW, json.dumps(own_agents(office)))
    for runtime in RUNTIMES:
        office.ok("connect", runtime, "--protect")
    office.ok("disconnect", "codex")
    office.ok("connect", "codex", "--protect")
    office.cli("doctor")

    session, hooked = Session(office, "unhooking"), settings.read_text()
    settings.write_text("{}")
    session.send("ConfigChange", source="local_settings", file_path=str(settings))
    settings.write_text(hooked)
    office.ok("halt", session.run)
    office.ok("reopen", session.run)


@scene
def mishaps(office):
    office.start("CUT", "--limit", "stall=1", pipeline="session")
    first = office.journal("CUT").read_bytes()
    office.ok("halt", "CUT")
    office.journal("CUT").write_bytes(first)
    assert office.cli("check").code == 1
    office.ok("reopen", "CUT")
    with office.journal("CUT").open("ab") as file:
        file.write(b'{"v":1,"seq":9,"ki')
    office.ok("halt", "--all")
    office.ok("reopen", "--all")
    time.sleep(1.1)
    os.utime(office.write("progress.txt", "At work.\n"))
    office.status("CUT")
    office.ok("close", "CUT")


@scene
def keys_and_settings(office):
    user = Path(os.environ["XDG_CONFIG_HOME"], "oversight/config.toml")
    user.write_text('[requests]\nnotify = false\n[guard]\nexternal = ["make deploy"]\n')
    office.write(".oversight/config.toml", '[session]\ntokens = "2m"\n[stall]\nafter = "1h"\n')
    office.ok("explain", "--", "make deploy")
    office.start("OLD", pipeline="session")
    office.ok("close", "OLD")
    office.ok("key", "rotate", "--no-passphrase")
    office.ok("key", "list")
    assert office.cli("status", "NONE").code == 1


@scene
def halted(office):
    session = Session(office, "halted")
    office.ok("halt", session.run)
    session.call("ls")
    office.ok("reopen", session.run)
    office.ok("halt", session.run, "--note", "Wait")
    session.call("ls")
    office.ok("halt", session.run, "--note", "Still")
    session.call("ls")
