"""Marks, lanes, search, the controls, and what the boss saw."""

import pytest

from oversight.api.boss import Intent
from oversight.api.desks.workspace import WorkspaceDesk
from oversight.api.workspaces import desk_at
from oversight.core.errors import OversightError, Refusal
from oversight.views.replay import indexing, lanes
from oversight.views.replay.playhead import Playhead
from tests.replay.reels import marks, reel_of, run_at
from tests.runtimes.transcripts import EPOCH, append, claude_prompt, claude_response
from tests.session import Session
from tests.sources.boards import START, flow, task, write_board

pytestmark = pytest.mark.usefixtures("short_chunks")


@pytest.fixture
def night(office, clock):
    """A request answered after 90 seconds, a stall, and a failure."""
    office.start(at="execute")
    clock.advance(30)
    request = office.ask(text="Send the Prices")
    clock.advance(90)
    office.ok("approve", request)
    clock.advance(1500)
    office.ok("fail", "R1", "--as", "works", "--note", "The partner said no")
    return reel_of(office)


def test_each_kind_of_moment_is_marked_where_it_shows(night):
    (asked,), (decided,), (failed,) = (marks(night, k) for k in ("request", "decision", "failure"))
    assert (asked.text, decided.at - asked.at) == ("Send the Prices", 90)
    assert run_at(night, night.position_at(asked.line - 1)).state == "running"
    assert run_at(night, asked.position).state == "waiting"
    assert run_at(night, failed.position).state == "failed_locked"
    stall = marks(night, "alarm")[0]
    assert decided.at < stall.at < failed.at
    assert run_at(night, stall.position).quiet_for
    assert not run_at(night, stall.position._replace(at=stall.at - 0.1)).quiet_for


def test_lanes_account_for_the_time(night):
    end, all_lanes = night.index.times[-1], night.index.lanes
    spent = lanes.totals(all_lanes["works"], end)
    assert spent == {"due": 1530, "waiting": 90}
    assert lanes.totals(all_lanes[lanes.RUN], end)["waiting"] == 90
    assert run_at(night, night.position_when(end)).waited == 90
    cells = lanes.cells_of(all_lanes["works"], end - 1620, end - 1440, 6)
    assert [kind for kind, _ in cells] == ["due", *["waiting"] * 3, "due", "due"]


def test_search_ignores_case_goes_both_ways_and_wraps(night):
    (asked,), last = marks(night, "request"), len(night.index.times)
    for line in (1, asked.line, last):
        assert night.search("send  THE prices", line, 1) == asked.position
        assert night.search("send the prices", line, -1) == asked.position
    first = night.search("signed", 1, 1).line
    second = night.search("signed", first, 1).line
    assert (second, night.search("signed", second, -1).line) == (first + 1, first)
    assert night.search("no such words", 1, 1) is night.search(" ", 1, 1) is None


def test_playing_skips_the_quiet_but_no_mark(night):
    head = Playhead(night)
    (decided,), stall = marks(night, "decision"), marks(night, "alarm")[0]
    head.go(decided.position)
    head.play(0.1)
    assert head.position.at == stall.at - head.speed
    head.go(decided.position)
    head.skips_quiet = False
    head.play(0.5)
    assert head.position == (decided.line, decided.at + 5)
    head.play(10**6)
    assert head.position == head.end
    head.toggle()
    assert (head.position.line, head.is_playing) == (1, True)


def test_a_decision_leads_to_what_the_boss_saw_and_not_to_what_came_meanwhile(office, clock):
    office.start(at="execute")
    office.ask(text="first")
    second = office.ask(text="second")
    desk = WorkspaceDesk(str(office.root))
    (shown,) = desk.view().runs
    clock.advance(5)
    office.ok("note", "R1", "--as", "works", "Unseen")
    desk.decide(Intent.answer(shown.requests[1], "deny"))
    seeker = reel_of(office)
    sighting = seeker.sighting(marks(seeker, "decision")[0])
    assert (sighting.request, sighting.is_exact) == (second, True)
    scene = seeker.scene(sighting.position, 99)
    assert (scene.run.position, scene.run.requests) == (shown.position, shown.requests)
    assert "Unseen" not in [row.text for row in scene.timeline]


def test_a_halt_of_all_runs_names_no_position_in_this_one(office):
    office.start()
    office.ok("halt", "--all")
    seeker = reel_of(office)
    sighting = seeker.sighting(marks(seeker, "decision")[0])
    assert (sighting.is_exact, run_at(seeker, sighting.position).state) == (False, "running")


def test_a_process_that_has_ended_since_was_not_dead_then(office, monkeypatch):
    session = Session(office)
    session.call("ls")
    monkeypatch.setattr("oversight.views.activity.has_ended", lambda _: True)
    assert office.alarms(session.run) == ["dead"]
    seeker = reel_of(office, session.run)
    assert run_at(seeker, Playhead(seeker).end).alarms == ()


def test_an_imported_session_replays_at_its_own_times(office, tmp_path):
    path = tmp_path / "projects/shop/s.jsonl"
    append(path, claude_prompt(0, "Fix it"), claude_response(50, 7, run="git push"))
    office.ok("import", "claude-code", tmp_path / "projects")
    (run,) = office.ok("status", "--json").json["runs"]
    seeker = reel_of(office, run["id"])
    assert seeker.search("git push", 1, 1).at == EPOCH + 50
    assert run_at(seeker, seeker.position_when(EPOCH + 20)).state == "running"
    assert lanes.totals(seeker.index.lanes[run["id"]], EPOCH + 99) == {"working": 50}


def test_an_observed_run_replays_what_was_seen_and_guesses_nothing_before(office, clock):
    clock.at = START + 100
    story = [flow(0, "皇上", "中书省", "下旨"), flow(60, "中书省", "门下省", "请审")]
    write_board(office.root, [task("Menxia", flow_log=story)])
    desk_at(str(office.root)).view()
    clock.advance(200)
    write_board(office.root, [task("Done", flow_log=story)])
    seeker = reel_of(office, "JJC-1")
    early, middle, late = (run_at(seeker, seeker.position_when(START + s)) for s in (30, 150, 300))
    assert (early.source_state, early.gauges[0].used, early.inferred) == (None, None, True)
    assert (middle.source_state, late.source_state, late.state) == ("Menxia", "Done", "done")
    assert [len(seeker.scene(seeker.position_when(START + s), 9).timeline) for s in (30, 70)] == [
        1,
        2,
    ]


def test_an_observed_run_that_was_over_long_before_ends_with_its_history(office, clock):
    clock.at = START + 10**6
    story = [flow(0, "皇上", "中书省", "下旨"), flow(60, "尚书省", "皇上", "回奏")]
    write_board(office.root, [task("Done", flow_log=story)])
    seeker = reel_of(office, "JJC-1")
    end = Playhead(seeker).end
    assert (end.at, run_at(seeker, end).state) == (START + 60, "done")


def test_a_mechanisms_alarm_is_marked_at_the_event_that_raised_it(office):
    office.start(at="execute")
    for _ in range(3):
        office.ok("note", "R1", "--as", "works", "Quiet")
        office.ok("spend", "R1", "--tokens", "26k", "--as", "works")
    seeker = reel_of(office)
    counts = [
        len(run_at(seeker, seeker.position_at(n)).alarms)
        for n in range(len(seeker.index.times) + 1)
    ]
    raised = [line for line in range(1, len(counts)) if counts[line] > counts[line - 1]]
    assert [mark.line for mark in marks(seeker, "alarm")] == raised != []


def test_a_journal_changed_under_a_replay_is_said_to_be(night, office):
    office.journal().write_bytes(office.journal().read_bytes().replace(b"intake", b"INTAKE"))
    with pytest.raises(OversightError, match="changed since this replay began"):
        night.state(1)


def test_the_desk_itself_refuses_every_decision_during_a_replay(office):
    office.start(at="execute")
    office.ask()
    desk, before = WorkspaceDesk(str(office.root)), office.journal().read_bytes()
    view = desk.view()
    (run,) = view.runs
    desk.is_replaying = True
    for decide in (
        lambda: desk.decide(Intent.answer(run.requests[0], "approve")),
        lambda: desk.decide(Intent.grant(run.requests[0], None)),
        lambda: desk.decide(Intent.halt(run)),
        lambda: desk.decide(Intent.close(run)),
        lambda: desk.decide(Intent.reopen(run)),
        lambda: desk.decide(Intent.reopen_all(view)),
        lambda: desk.decide(Intent.halt_all()),
    ):
        with pytest.raises(Refusal, match="A replay decides nothing"):
            decide()
    assert (office.journal().read_bytes(), office.status()["state"]) == (before, "waiting")


def test_the_reading_gives_way_inside_a_chunk(night, office, monkeypatch):
    monkeypatch.setattr(indexing, "CHUNK_LINES", 1000)
    monkeypatch.setattr(indexing, "_LINES_PER_YIELD", 2)
    seeker, chunks_then = WorkspaceDesk(str(office.root)).seeker("R1"), []
    next(seeker.read(lambda: chunks_then.append(len(seeker.index.chunks))))
    assert chunks_then == [0] * (len(night.index.times) // 2)
