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
        assert "--redo" in boss.screen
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
        assert "Conflict" in boss.screen
        await boss.press("enter", after=2)

    async def read_only(boss):
        await boss.press("undo")
        assert "Cannot undo. This dashboard is read-only." in boss.screen

    play(project, typing)
    play(project, read_only, read_only=True)
    assert project.session.status()["decisions"] == []
