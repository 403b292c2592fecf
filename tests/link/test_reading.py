"""What a linked desk shows, from its mirror and by asking."""

import os
import subprocess
import sys
import threading
import time

import pytest

from oversight.api.boss import Intent
from oversight.api.link.far_clock import FarClock
from oversight.api.workspaces import desk_at
from oversight.core.errors import OversightError
from oversight.store.processes import has_ended, process_name, seen_elsewhere
from oversight.views.conversation import Place
from oversight.views.model import EvidenceView
from tests.link.far import Far, scripted, until
from tests.session import Session
from tests.undo.support import POEM, Project


def test_a_session_reads_the_same_at_home_and_its_turn_is_undone(far, links):
    with far.there():
        project = Project(far)
        project.session.respond(1200)
        said = {"role": "user", "content": "Fix the 登录 \ud800"}
        project.session.transcribe(type="user", uuid="u1", message=said)
        project.turn({"poem.txt": "shorter\n"})
        local = desk_at(str(far.root))
        [there] = local.view().runs
        place = Place(there.agents[0].name)

        def read(desk, run):
            return (
                desk.conversation(run, place),
                desk.search_conversation(run, place._replace(query="Fix"), "", 1),
                desk.overview(run, place.agent),
                desk.changes(run),
                desk.turns(run),
                desk.timeline(run, 50),
                desk.spend().total,
                desk.view().spend,
                desk.undo_plan(run),
            )

        expected = read(local, there)
    desk = links.desk(far)
    [run] = desk.view().runs
    assert run._replace(gauges=(), timed_at=0) == there._replace(gauges=(), timed_at=0)
    assert read(desk, run) == expected
    assert expected[0].entries
    desk.mark_read(run)
    assert not desk.view().unread
    desk.decide(Intent.undo_of(desk.undo_plan(run)))
    assert project.read() == POEM
    with pytest.raises(OversightError, match="only on server itself"):
        desk.whereabouts(run, None)


def test_evidence_is_the_only_file_that_can_be_read_also_in_a_replay(far, links):
    far.start(at="verify")
    far.write(".env", "SECRET=1")
    desk = links.desk(far)
    [run] = desk.view().runs
    item = next(each for each in run.evidence if each.digest)
    seeker = desk.seeker(run)
    list(seeker.read())
    assert desk.evidence(item) == seeker.evidence(item) == ("Done.\n", "")
    assert seeker.scene(seeker.position_at(1), 5).run.stage == "intake"
    assert run.alarms == ()
    for path in (".env", "../config/oversight/allowed_signers", str(far.root / ".env")):
        with pytest.raises(OversightError, match="No run has given"):
            desk.evidence(EvidenceView(path, "", "", None))


def test_following_shows_news_new_workspaces_and_what_is_archived(far, links, tmp_path):
    far.start()
    desk, stop = links.desk(far), threading.Event()
    views = desk.follow(stop)
    assert next(view for view in views if not view.loading).requests == []
    asked = far.ask()
    assert next(view for view in views if view.requests).requests[0].id == asked
    desk.decide(Intent.close(desk.view().runs[0]))
    far.ok("prune", "--older-than", "0s", "--yes")
    until(lambda: not next(views).runs)
    assert [run.id for run in desk.archived()] == ["R1"]
    other = Far(tmp_path, folder="other")
    until(lambda: str(other.root) in desk.machine.desks())
    views.close()


def test_with_a_folder_it_serves_that_one_alone(office, links, tmp_path):
    secret = Far(tmp_path, folder="secret")
    secret.start()
    link = links.to(far := Far(tmp_path, words=("-C", str(tmp_path / "server/app"))))
    assert [*link.desks()] == [str(far.root)]
    with pytest.raises(OversightError, match="does not serve"):
        link.ask("changes", object, root=str(secret.root), run="R1")
    link.halt_all()
    assert (secret.status()["state"], link.spend().workspaces) == ("running", (str(far.root),))


def test_only_the_far_side_says_which_of_its_processes_live(far, links):
    client = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
    try:
        with far.there(), pytest.MonkeyPatch.context() as patch:
            patch.setattr(os, "getppid", lambda: client.pid)
            Session(far).call("ls")
        desk, name = links.desk(far), process_name(client.pid)
        assert desk.view().runs[0].why_quiet is None
    finally:
        client.kill()
        client.communicate()
    until(lambda: desk.view().runs[0].why_quiet == "dead")
    with seen_elsewhere(()):
        assert not has_ended(name)
    assert has_ended(name)


_AHEAD = """import sys, time
real, awake = time.time, time.monotonic
time.time, time.monotonic = lambda: real() + 7200, lambda: awake() + 5000
from oversight.__main__ import main
main()"""


def test_a_far_clock_that_is_ahead_times_its_runs_and_shows_by_ours(far, links):
    ahead = scripted(_AHEAD, "-C", far.root)
    for words in ("start ministries --id R1", "ask R1 --as works --reason external go"):
        subprocess.run([*ahead, *words.split()], env=os.environ | far.env, check=True)
    desk = links.desk(far, (*far.end[:4], *ahead, "link"))
    view = desk.view()
    assert desk.machine.state.skew == pytest.approx(7200, abs=30)
    assert view.requests[0].asked_at == pytest.approx(time.time(), abs=120)
    assert desk.timeline(view.runs[0], 1)[0].at == view.requests[0].asked_at
    desk.decide(Intent.answer(view.requests[0], "approve"))
    view = desk.view()
    [seconds] = (g for g in view.runs[0].timed(view.awake).gauges if g.name == "seconds")
    assert (seconds.used < 120, view.runs[0].alarms) == (True, ())


def test_the_networks_delay_is_no_skew():
    clock = FarClock()
    assert clock.set((time.time() - 0.5, 100.0))
    assert (clock.skew, clock.set(clock())) == (0, False)
