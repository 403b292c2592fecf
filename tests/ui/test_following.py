"""The regular look, which alone must keep a busy desk true where no file event comes."""

import threading

import pytest

from oversight.api.desks.workspace import WorkspaceDesk
from oversight.i18n.formats import show_clock
from tests.support import FakeClock
from tests.ui.driver import Boss, QuietDesk

RUNS = 45


@pytest.fixture
def follow(office, monkeypatch):
    """Gives the runs after so many ticks, on a clock that stands still unless told."""
    for number in range(RUNS - 1):
        office.start(f"run-{number}", pipeline="session")
    monkeypatch.setattr(
        "oversight.api.desks.workspace.changes", lambda *_, **__: iter(lambda: None, 0)
    )
    clock = FakeClock()
    clock.at, clock.awake = office.workspace().clock()
    views = WorkspaceDesk(str(office.root), clock=clock).follow(threading.Event())

    def follow(ticks, after=0):
        clock.advance(after)
        view = [next(views) for _ in range(ticks)][-1]
        return {run.id: run.timed(view.awake) for run in view.runs}

    follow(1)
    yield follow
    views.close()


def test_every_clock_moves_at_every_tick(follow):
    before = follow(1)
    for second in range(1, 8):
        moved = {r.gauges[1].used - before[r.id].gauges[1].used for r in follow(1, 1).values()}
        assert moved == {second}


def test_the_clock_on_the_screen_moves_with_no_other_news(office):
    clock = FakeClock()
    clock.at, clock.awake = office.workspace().clock()

    async def journey(boss):
        view = boss.board.cursor.view
        used = view.runs[0].gauges[1].used
        boss.app.show_view(view._replace(awake=view.awake + 5))
        await boss.idle()
        assert f"{show_clock(used + 5)} / 40:00" in boss.screen

    Boss(QuietDesk(str(office.root), clock=clock)).plays(journey)


def test_events_new_runs_and_halts_are_found_within_three_ticks(office, follow):
    office.ask("R1")
    assert follow(3)["R1"].state == "waiting"
    office.start("late")
    assert "late" in follow(3)
    office.ok("halt", "--all")
    assert {run.state for run in follow(3).values()} == {"halted"}


def test_what_no_journal_tells_of_is_found_within_fifteen_ticks(office, follow):
    for run in ("run-0", "run-43"):
        stray = office.journal(run).parent / "decisions" / "1.json"
        stray.parent.mkdir()
        stray.write_text("{}")
    runs = follow(15, after=2000)
    assert all(run.quiet_for for run in runs.values())
    assert [runs[run].alarms[0].kind for run in ("run-0", "run-43")] == ["tampering"] * 2
