"""What a boss with a linked machine expects of the other commands, and what agents may not do."""

import json
import os
import subprocess
import threading
from contextlib import closing
from unittest.mock import Mock

import pytest

from oversight.api.boss import Boss, Intent
from oversight.api.boss_commands.records.replay import to_replay
from oversight.api.commands.dispatch import context_for
from oversight.api.link.outbox import Outbox, Parcel
from oversight.api.workspaces import merged_desk
from oversight.core.clock import Stamp
from oversight.engine.workspace import system_clock
from oversight.store.user_state.presence import is_attended
from tests.link.far import Far, listed, scripted, until
from tests.session import Session
from tests.support import Office
from tests.undo.support import Project


@pytest.fixture
def server(far):
    far.start("R1", at="audit")
    listed(far.name, far.command)
    return far


def test_agents_read_this_machine_only(office):
    session = Session(office)
    assert session.call('oversight status "$(cat run)"').action == "pass"
    listed("server", ["false"])
    for words in (
        *("status --everywhere", "--everywhere status", "status R1 --json --everywhere"),
        *("status server:app/R1", "log -C . -- server:/srv/app/R1", 'status "$(cat run)"'),
    ):
        assert session.call(f"oversight {words}").action == "deny", words
    for words in ("status shop/R1", "log codex:R1", "explain -- x --everywhere", "note R1 a:b/c"):
        assert session.call(f"oversight {words}").action == "pass", words


def test_what_agents_may_run_starts_no_link(office, tmp_path):
    office.start("R1")
    listed("mute", ["touch", str(started := tmp_path / "started")])
    assert "mute has not been tried yet" in office.cli("doctor").out
    for command in ("status", "log", "check"):
        for typed in ("/R1", "R1/", f"{office.root.name}/R1"):
            assert "mute" not in office.cli(command, typed).out
    office.cli("check", "mute:app/R1")
    assert not started.exists()


def test_doctor_tells_of_the_latest_try(office, server):
    server.cut()
    office.ok("machine", "list")
    server.mend()
    assert "No route to host" in office.cli("doctor").out
    office.ok("machine", "list")
    assert "server last answered at" in office.ok("doctor").out


def test_a_halt_that_misses_one_workspace_there_fails_and_names_it(office, server, tmp_path):
    broken = Far(tmp_path, folder="blog")
    journal = broken.root / ".oversight/journal.jsonl"
    journal.unlink()
    journal.mkdir()
    for folder in (broken.home / "state").glob("oversight/halts*"):
        folder.rename(broken.home / folder.name)
        folder.touch()
    halted = office.cli("halt", "--all", "--everywhere", "--json")
    assert (halted.code, halted.json["failed"]) == (1, [f"server:{broken.root}"])
    assert f"Not halted: {broken.root}" in halted.err
    assert server.status()["state"] == "halted"


def test_another_process_s_decision_is_no_alarm_while_in_flight(office, server, links):
    link = links.to(server)
    link.sender.send_waiting = lambda **_: None
    outbox, boss, now = Outbox(link.machine), Boss(str(office.root)), system_clock()
    boss.use(boss.workspace.own)
    halts = [boss.sign(boss.prepare(Intent.halt_all(note))) for note in ("a", "b")]
    outbox.put(Parcel("", halts[0], now))
    assert link.alarms() == ()
    for halt in halts:
        outbox.put(Parcel("", halt, Stamp(now.at - 60, now.awake)))
    assert [alarm.kind for alarm in link.alarms()] == ["undelivered"]


def test_a_machine_that_connects_later_learns_that_the_boss_is_there(server):
    place = server.workspace().place
    with closing(merged_desk([], everywhere=True)) as desk:
        desk.attend(True)
        with closing(desk.follow(threading.Event())) as views:
            next(v for v in views if v.runs and not v.stale_machines)
            until(lambda: [*server.home.glob(f"state/**/{place}/attended")])
    with server.there():
        assert is_attended(place, since=system_clock().at)


def test_usage_adds_up_the_machines(office, server):
    office.start("R1")
    office.ok("spend", "R1", "--tokens", 100)
    server.ok("spend", "R1", "--tokens", 20)
    weeks = office.ok("usage", "--by", "week", "--json").json["rows"]
    assert [row["tokens"] for row in weeks] == [120]
    assert office.ok("usage", "--here", "--json").json["total"]["tokens"] == 100
    server.cut()
    assert office.ok("usage", "--json").json["unreached"] == ["server"]
    assert "Left out, as not reached: server." in office.ok("usage").out


def test_looking_back_takes_the_printed_ids(office, far, tmp_path):
    with far.there():
        Project(far).turn({"poem.txt": "shorter\n"})
    far.start("R1", at="verify")
    listed(far.name, far.command)
    Office(tmp_path / "blog").start("R2")
    runs = office.ok("status", "--everywhere", "--json").json["runs"]
    [session] = (run["id"] for run in runs if "claude" in run["id"])
    assert office.ok("diff", session).out == far.ok("diff", session.split("/")[1]).out
    assert office.ok("log", "server:app/R1").out == far.ok("log", "R1").out
    report = office.ok("report", "server:app/R1").out
    assert ("as given" in report, "vanished" in report) == (True, False)
    for command in ("log", "report", "check", "export"):
        office.ok(command, "blog/R2")
    for command in ("check", "export"):
        assert "only server has" in office.cli(command, "server:app/R1").err
    for typed in ("blog/R2", "server:app/R1"):
        assert "terminal" in office.cli("replay", typed).err
    far.cut()
    stale = office.ok("log", "server:app/R1")
    assert ("intake" in stale.out, "server is not reached" in stale.err) == (True, True)


def test_the_desk_behind_a_replay_marks_a_stale_machine(office, server):
    office.ok("machine", "list")
    server.cut()
    context = context_for(Mock(), {"folder": str(office.root)})
    with to_replay(context, "server:app/R1") as (desk, _):
        assert [run.id for run in desk.view().runs if run.stale] == ["R1"]


def test_a_run_that_was_pruned_there_can_still_be_read(office, server):
    office.ok("close", "server:app/R1")
    office.ok("machine", "list")
    until(lambda: "Moved" in server.ok("prune", "--older-than", "1s", "--yes").out)
    assert office.ok("status", "--everywhere", "--json").json["runs"] == []
    for command in ("status", "log", "report"):
        assert "close" in office.ok(command, "server:app/R1").out


def test_a_run_that_was_last_heard_dead_stays_so_in_a_new_process(office, far):
    payload = {"session_id": "s", "hook_event_name": "UserPromptSubmit", "prompt": "Go"}
    agent = "import subprocess as s, sys; s.run(sys.argv[2:], input=sys.argv[1], text=True)"
    hook = (*far.end[:-1], "hook", "claude-code", "-C", far.root)
    subprocess.run(scripted(agent, json.dumps(payload | {"cwd": str(far.root)}), *hook), check=True)
    listed(far.name, far.command)
    assert " dead " in office.ok("status", "--everywhere").out
    far.cut()
    assert "was dead" in office.cli("status", "--everywhere").out


@pytest.mark.parametrize(
    ("said", "is_advised"), [("Connection refused", False), ("Permission denied (publickey)", True)]
)
def test_advice_on_logging_in_comes_only_when_that_failed(links, tmp_path, said, is_advised):
    (ssh := tmp_path / "ssh").write_text(f"#!/bin/sh\necho '{said}' >&2; exit 255")
    ssh.chmod(0o755)
    why = links.to("bad", (str(ssh),)).state.why
    assert (said in why, "must get in" in why) == (True, is_advised)


def test_a_link_that_outlasts_its_removal_leaves_no_folder(office, server, links):
    link = links.to(server)
    link.close(30)
    office.ok("machine", "remove", "server")
    link.contact.note()
    assert not os.path.exists(link.machine.folder)
