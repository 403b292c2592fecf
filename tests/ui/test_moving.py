"""Looking around: selection, inbox, filter, mouse, themes and the bell."""

import re

import pytest

from oversight.core.errors import OversightError
from oversight.ui.tabs import timeline
from oversight.views.model import Alarm, Loading, TimelineRow
from tests.ui.driver import Boss
from tests.ui.scenes import NOW, OTHERS, SCENES, StillDesk, run, view, waiting


def test_an_arriving_request_never_moves_the_selection():
    async def journey(boss):
        await boss.press("down")
        boss.desk.shown = view(waiting(), *OTHERS)
        await boss.sees_news()
        assert boss.board.cursor.run.id == "changelog"
        [buttons] = [row for row in boss.rows if "Approve a" in row]
        assert " ".join(buttons.split()).endswith("Grant g PILOT-001 Halt h ▶ changelog │")

    Boss(StillDesk(view(*OTHERS))).plays(journey)


def test_the_inbox_keys_select_each_request_and_its_run_despite_a_filter():
    async def journey(boss):
        await boss.press("filter")
        await boss.types("pilot")
        assert "Needs you 1/2" in boss.screen
        await boss.press("next_request")
        assert "Needs you 2/2" in boss.screen
        assert boss.board.cursor.run.id == "billing"

    Boss(StillDesk(SCENES["waiting"])).plays(journey)


def test_letters_typed_into_the_filter_are_not_commands():
    async def journey(boss):
        boss.send("slash")
        await boss.types("changelog")
        assert [r.id for r in boss.board.cursor.runs] == ["changelog"]
        assert "Runs 1/5" in boss.screen
        await boss.press("back")
        assert "Runs 5" in boss.screen
        assert boss.board.cursor.run.id == "changelog"

    Boss(StillDesk(SCENES["waiting"])).plays(journey)


def test_a_filter_follows_a_run_that_changes():
    async def journey(boss):
        await boss.press("filter")
        await boss.types("renamed twice")
        for title, count in (("Renamed", 0), ("Renamed twice", 1), ("Named twice", 0)):
            boss.desk.shown = view(OTHERS[0]._replace(title=title), *OTHERS[1:])
            await boss.sees_news()
            assert len(boss.board.cursor.runs) == count

    Boss(StillDesk(view(*OTHERS))).plays(journey)


def test_a_filter_claims_no_miss_while_runs_are_unread():
    async def journey(boss):
        await boss.press("filter")
        await boss.types("not yet read")
        assert "Reading the journals" in boss.screen
        boss.desk.shown = view(*OTHERS)
        await boss.sees_news()
        assert "No run matches." in boss.screen

    Boss(StillDesk(view(*OTHERS)._replace(loading=Loading(1, 0.5)))).plays(journey)


def test_the_mouse_selects_runs_tabs_and_files():
    async def journey(boss):
        await boss.click("fix-login")
        assert "fix-login · Fix the login redirect" in boss.screen
        await boss.click("Evidence")
        assert "# Plan" not in boss.screen
        assert "changed since it was given" in boss.screen
        await boss.click("org/audit.txt")
        assert "# Plan" in boss.screen

    Boss(StillDesk(SCENES["running"])).plays(journey)


def test_the_list_follows_the_selection_through_many_runs():
    async def journey(boss):
        await boss.press("last")
        assert "▶ ● run-199" in boss.screen

    Boss(StillDesk(view(*(run(f"run-{n}") for n in range(200))))).plays(journey, (80, 24))


@pytest.mark.parametrize("zoom", [(), ("zoom",)])
def test_the_timeline_loads_as_it_scrolls_and_keeps_the_readers_place(zoom):
    rows = [TimelineRow(NOW, "works", "noted", f"note {n}.") for n in range(500)]
    limits = []
    desk = StillDesk(view(run()))
    desk.timeline = lambda _, limit: limits.append(limit) or rows[:limit]

    async def journey(boss):
        await boss.wait(5)
        assert len(limits) == 1
        await boss.press("previous_pane", *zoom, "last", *["page_down"] * 3)
        assert limits[0] < limits[-1] < 500
        before = next(row for row in boss.rows if "note " in row)[:-2]
        rows.insert(0, TimelineRow(NOW, "works", "noted", "news " * 60))
        desk.shown = view(run(position=(31, "i")))
        await boss.sees_news()
        assert next(row for row in boss.rows if "note " in row)[:-2] == before

    Boss(desk).plays(journey)


@pytest.mark.parametrize("zoom", [(), ("zoom",)])
def test_a_timeline_scrolled_far_down_draws_only_what_shows(monkeypatch, zoom):
    rows = [TimelineRow(NOW, "works", "noted", f"note {n}." + " so" * (n % 70)) for n in range(300)]
    desk = StillDesk(view(run()))
    desk.timeline = lambda _, limit: rows[:limit]
    drawn, draw = set(), timeline.draw_rows
    monkeypatch.setattr(
        timeline, "draw_rows", lambda some, **k: drawn.update(some) or draw(some, **k)
    )

    def showing(boss):
        return [int(number) for number in re.findall(r"note (\d+)\.", boss.screen)]

    async def journey(boss):
        await boss.press("previous_pane", *zoom)
        for _ in range(30):
            await boss.press("last")
        numbers = showing(boss)
        assert numbers == list(range(numbers[0], 300))
        drawn.clear()
        await boss.press("page_up")
        numbers = showing(boss)
        assert numbers == list(range(numbers[0], numbers[-1] + 1))
        assert set(rows[numbers[0] : numbers[-1] + 1]) <= drawn
        assert drawn <= set(rows[numbers[0] - 1 :])

    Boss(desk).plays(journey)


def test_a_view_that_cannot_be_updated_says_so():
    def follow(stop):
        raise OversightError("the disk is gone")

    async def journey(boss):
        await boss.until(lambda: "NOT LIVE  the disk is gone" in boss.screen)

    desk = StillDesk(view(run()))
    desk.follow = follow
    Boss(desk).plays(journey)


def test_the_coach_speaks_on_each_view():
    async def journey(boss):
        assert "Step 1" in boss.screen
        boss.desk.shown = view(*OTHERS)
        await boss.sees_news()
        assert "Step 3" in boss.screen

    Boss(StillDesk(view(run())), coach=lambda v: f"Step {len(v.runs)}").plays(journey)


def test_a_broken_theme_names_its_file_and_leaves_the_others_usable(home):
    folder = home / "config" / "oversight" / "themes"
    folder.mkdir(parents=True)
    (folder / "mine.toml").write_text('dark = true\nbackground = "blue"\n')

    async def journey(boss):
        assert "mine.toml: 'background' must be a colour" in boss.screen
        assert boss.app.current_theme.dark
        before = boss.board.colours
        await boss.press("theme")
        assert boss.board.colours != before

    Boss(StillDesk(view(run()), "mine")).plays(journey, (200, 60))


def test_the_bell_rings_once_for_each_request_and_alarm():
    stall = Alarm("stall", "quiet for 5m", "k")
    views = [
        waiting(),
        waiting(),
        run(alarms=(stall,)),
        run(alarms=(stall._replace(message="quiet for 6m"),)),
        run(alarms=(stall._replace(snoozed=True),)),
        run(alarms=(stall,)),
    ]

    async def journey(boss):
        rings, counts = [], []
        boss.app.bell = lambda: rings.append(True)
        for shown in views:
            boss.app.show_view(view(shown))
            counts.append(len(rings))
        assert counts == [1, 1, 2, 2, 2, 3]

    Boss(StillDesk(view(run()))).plays(journey)
