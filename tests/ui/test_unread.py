"""What counts as looking at a finished turn, and what the list and a narrow screen show."""

import pytest

from oversight.store.user_state.connections import USER, set_connected
from oversight.ui.handlers import reading
from tests.session import Session
from tests.support import Office
from tests.ui.driver import Boss, QuietDesk
from tests.ui.scenes import HOSTILE, StillDesk, view
from tests.ui.test_looks import picture
from tests.ui.turn_scenes import TURN_SCENES, answered


@pytest.fixture
def office(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "_RESTS_FOR", 0.01)
    office = Office(tmp_path / "shop")
    for name in "ABC":
        session = Session(office, name, prompt=f"Task {name}")
        session.send("Stop", last_assistant_message=f"Question {name}?")
    return office


def unread(office):
    runs = office.ok("status", "--json").json["runs"]
    return "".join(run["title"][-1] for run in runs if run["unread"])


def test_being_selected_is_not_being_read(boss, office):
    async def journey(boss):
        await boss.wait(3600)
        await boss.sees_news()
        await boss.press("help", "escape")
        assert "3 unread" in boss.rows[0]
        assert "nothing needs you" not in boss.screen
        for name, left in zip("ABC", ("BC", "C", ""), strict=True):
            await boss.press("next_unread", after=1)
            assert f"▎ Question {name}?" in boss.screen
            assert unread(office) == left
        await boss.press("next_unread", after=1)
        assert "nothing needs you" in boss.rows[0]
        assert "No turn is unread" in boss.screen

    boss.plays(journey, (80, 24))


def test_a_run_that_is_read_stays_under_the_selection(boss, office):
    async def journey(boss):
        await boss.press("down")
        await boss.sees_news()
        assert unread(office) == "AC"
        assert "▶ ◌ Task B" in boss.rows[3]
        await boss.press("down")
        assert unread(office) == "A"

    boss.plays(journey, (80, 24))


def test_passing_over_a_run_or_typing_reads_nothing(boss, office, monkeypatch):
    async def journey(boss):
        rests = []
        monkeypatch.setattr(boss.app.jobs, "after", lambda _, act: rests.append(act))
        await boss.press("down", "down")
        for rest in rests:
            await rest()
        await boss.idle()
        assert unread(office) == "AB"
        await boss.types("ll y y", then="escape")
        assert unread(office) == "AB"

    boss.plays(journey)


def test_a_long_message_shows_its_end_and_enlarges():
    message = "\n".join([*(f"line {n}" for n in range(40)), HOSTILE, "Ship it?"])

    async def journey(boss):
        assert "▎ Ship it?" in boss.screen
        assert "more lines" in boss.screen
        assert "\x1b" not in boss.screen
        assert "\u202e" not in boss.screen
        await boss.press("zoom")
        assert "▎ line 0" in boss.screen

    run = answered("claude-3882c1d0aa", HOSTILE, HOSTILE, message)
    Boss(StillDesk(view(run))).plays(journey, (44, 24))


def test_a_question_is_shown_though_a_request_has_taken_its_room():
    async def journey(boss):
        await boss.press("next_unread")
        assert "Shall I change the v1 API too, or leave" in boss.screen
        assert "git push origin release/2.4" in boss.screen

    Boss(StillDesk(TURN_SCENES["both"])).plays(journey, (80, 16))


@pytest.mark.parametrize("size", [(44, 24), (80, 24), (120, 36)])
def test_the_list_gives_task_branch_and_cost(size):
    async def journey(boss):
        rows = " ".join("".join(span.text for span in row) for row in boss.board.runs.rows)
        assert all(text in rows for text in ("Fix the rounding", "fix/rounding", "$0.79", "Shall"))
        assert "1 needs you" in boss.rows[0]
        assert "2 unread" in boss.rows[0]

    Boss(StillDesk(TURN_SCENES["both"])).plays(journey, size)


def test_an_empty_desk_says_what_is_connected_and_how(tmp_path):
    office = Office(tmp_path / "empty")
    set_connected(USER, "codex", True)
    set_connected(office.workspace().place, "claude-code", True)

    async def journey(boss):
        assert "claude-code  for this project" in boss.screen
        assert "codex        for this user" in boss.screen
        assert "oversight connect gemini-cli --user" in boss.screen

    Boss(QuietDesk(str(office.root))).plays(journey, (80, 24))


@pytest.mark.parametrize("size", [(44, 30), (80, 24)], ids="{0[0]}x{0[1]}".format)
def test_your_turn(snap_compare, size):
    assert picture(snap_compare, Boss(StillDesk(TURN_SCENES["turns"])), size)
