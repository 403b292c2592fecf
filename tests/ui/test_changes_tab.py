"""A session's changes in the tab, in a report, and in "since you last looked"."""

import subprocess

import pytest

from tests.session import Session
from tests.support import Office
from tests.ui.driver import Boss, QuietDesk

SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
EVIL = "\x1b[2J[b]|<i>"


@pytest.fixture
def session(tmp_path):
    """Two turns: a script makes one file, and then changes it and makes another."""
    office = Office(tmp_path / "shop")
    subprocess.run(["git", "init", "-q", office.root], check=True)
    session = Session(office, prompt="Add the cart")
    office.write("cart.py", "TOTAL = 1\n")
    session.send("Stop", last_assistant_message="Added.")
    session.prompt("Add the tax")
    office.write("cart.py", "TOTAL = 2\n")
    office.write("tax.py", "VAT = 20\n")
    session.send("Stop", last_assistant_message="Taxed. Round it?")
    return session


def boss_of(session):
    return Boss(QuietDesk(str(session.office.root)))


@pytest.mark.parametrize("size", [(44, 30), (80, 24), (200, 55)])
def test_the_whole_session_and_then_each_turn(session, size):
    async def journey(boss):
        tabs, run = boss.board.tabs, boss.board.cursor.run
        await boss.press("changes")
        assert "2 files +2 -0" in boss.screen
        assert tabs.turn_on_show(run) is None
        await boss.press("previous_turn", "next_file")
        assert "- TOTAL = 1" in boss.screen
        assert tabs.turn_on_show(run) == 2
        await boss.press("previous_turn")
        assert "+ TOTAL = 1" in boss.screen
        assert "tax.py" not in boss.screen
        await boss.press("timeline")
        assert tabs.turn_on_show(run) is None

    boss_of(session).plays(journey, size)


def test_it_follows_an_open_turn(session):
    async def journey(boss):
        await boss.press("changes", "zoom")
        session.prompt("Add the till")
        session.office.write("till.py", "OPEN = True\n")
        await boss.sees_news()
        await boss.press("previous_turn")
        assert "under way · Add the till" in boss.screen
        assert "+ OPEN = True" in boss.screen

    boss_of(session).plays(journey)


def test_a_turn_that_goes_on_after_its_end_stays_one_turn(session):
    session.write("till.py", "OPEN = True\n")
    session.send("Stop")

    async def journey(boss):
        await boss.press("changes", "zoom", "previous_turn")
        assert "Add the tax" in boss.screen
        assert "+ OPEN = True" in boss.screen

    boss_of(session).plays(journey)


def test_an_undo_shows_at_once(session):
    async def journey(boss):
        await boss.press("changes", "zoom")
        assert "undone" not in boss.screen.lower()
        session.office.ok("undo", session.run, "--yes")
        await boss.sees_news()
        assert "undone" in boss.screen.lower()

    boss_of(session).plays(journey)


def test_it_keeps_in_step_with_a_replay(session):
    async def journey(boss):
        await boss.press("replay", "finish", "changes", "previous_turn")
        assert "VAT = 20" in boss.screen
        while "Add the tax" in boss.screen:
            await boss.press("step_back")
        assert "+ TOTAL = 1" in boss.screen
        assert "tax.py" not in boss.screen

    boss_of(session).plays(journey, (160, 60))


def test_since_you_last_looked_has_only_what_is_new(session):
    desk = QuietDesk(str(session.office.root))
    desk.keep_look(desk.view())
    session.prompt("Add the till")
    session.office.write(f"till{EVIL}.py", "OPEN = True\n")
    session.send("Stop", last_assistant_message=f"Is it open?{EVIL}")

    async def journey(boss):
        await boss.press("since")
        page = "\n".join("".join(s.text for s in row) for row in boss.app.screen.pane.rows)
        assert "Is it open?\\x1b[2J[b]" in page
        assert "A till\\x1b[2J[b]|<i>.py" in page
        assert "cart.py" not in page

    boss_of(session).plays(journey)


def test_a_report_gives_last_words_and_files_masked_and_inert(session):
    office = session.office
    session.prompt("Add the till")
    office.write(f"{SECRET} {EVIL}", "the contents\n")
    session.send("Stop", last_assistant_message=f"# Done\nwith {SECRET} {EVIL}")
    office.ok("export", session.run, "-o", file := office.root.parent / "run.oversight")
    for name in (session.run, file):
        text = office.ok("report", name).out
        assert "| cart.py | added | 1, 2 |" in text
        assert "\\# Done ↵ with" in text
        assert text.count("\\\\x1b\\[2J\\[b\\]\\|\\<i\\>") == 2
        as_json = office.ok("report", name, "--json")
        assert {"Last words", "Changed files"} <= {s["title"] for s in as_json.json["sections"]}
        assert SECRET not in text + as_json.out
        assert "the contents" not in text
