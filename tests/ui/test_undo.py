"""`U`: the preview, and what its Enter does."""

import pytest

from tests.ui.driver import Boss, QuietDesk
from tests.undo.support import POEM, Project, edited


@pytest.fixture
def project(office):
    project = Project(office)
    project.turn({"poem.txt": edited(POEM, l3="the agent's")})
    return project


def play(project, journey, size=(80, 24), **options):
    Boss(QuietDesk(str(project.root), **options)).plays(journey, size)


def test_a_turn_is_previewed_undone_and_brought_back(project):
    async def journey(boss):
        await boss.press("undo")
        assert "Undo turn 2" in boss.screen
        await boss.press("enter")  # too soon
        assert project.read() != POEM
        await boss.press("enter", after=2)
        assert project.read() == POEM
        assert "U can take that back" in boss.screen
        await boss.press("undo", after=2)
        assert "no changes to files left" in boss.screen
        await boss.press("down")
        await boss.press("enter", after=2)
        assert project.read() != POEM

    play(project, journey)


def test_what_changed_under_the_preview_is_shown_again(project):
    async def journey(boss):
        await boss.press("undo")
        project.write("poem.txt", edited(project.read(), l9="mine"))
        await boss.press("enter", after=2)
        assert "no longer what your preview showed" in boss.screen
        assert "the agent's" in project.read()
        await boss.press("enter", after=2)
        assert project.read() == edited(POEM, l9="mine")

    play(project, journey)


def test_it_says_which_files_held_edits_of_yours(project):
    project.write("notes.txt", "mine")
    project.write(".gitignore", "mine\n")
    project.turn({"notes.txt": "gone", ".gitignore": "gone\n", "poem.txt": "its own\n"})

    async def journey(boss):
        await boss.press("undo")
        assert "your uncommitted edits, which come back: .gitignore, notes.txt " in boss.screen

    play(project, journey, (120, 36))


def test_an_ignored_file_that_a_command_names_comes_back(project):
    project.write(".env", "X=1\n")
    project.write("notes.txt", "mine\n")
    project.session.prompt("Go on")
    command = "echo X=2 > .env; echo gone > notes.txt"
    project.session.call(command)
    (request,) = project.session.status()["requests"]
    assert "It also writes to notes.txt." in request["preview"]
    project.office.ok("approve", request["id"])
    assert project.session.call(command).action == "allow"
    project.write(".env", "X=2\n")
    project.session.finish_call()
    project.session.send("Stop")
    project.undo("--yes")
    assert project.read(".env") == "X=1\n"


def test_every_name_must_have_been_on_screen(project):
    project.turn({f"file{number:02}": "new" for number in range(30)})

    async def journey(boss):
        await boss.press("undo")
        await boss.press("enter", after=2)
        assert project.read("file29")
        await boss.press("space", "space", "space")
        await boss.press("enter", after=2)
        assert not (project.root / "file29").exists()

    play(project, journey)


def test_typing_a_conflict_and_a_read_only_desk_undo_nothing(project):
    async def typing(boss):
        await boss.types("Use it")
        await boss.press("escape", "escape")
        project.write("poem.txt", edited(POEM, l3="mine"))
        await boss.press("undo", after=5)
        assert all(text in boss.screen for text in ("Conflict", "the agent's", "mine"))
        assert "Undo turn 2" not in boss.screen
        await boss.press("enter", after=2)

    async def read_only(boss):
        await boss.press("undo")
        assert "Cannot undo. This dashboard is read-only." in boss.screen

    play(project, typing)
    play(project, read_only, read_only=True)
    assert project.session.status()["decisions"] == []
