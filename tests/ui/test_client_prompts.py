"""A client's own prompts and questions on the card."""

import pytest

from tests.asking import DATABASE, EXTRAS, Asking, decision_of
from tests.session import boss_at_the_desk
from tests.support import Office
from tests.ui.driver import Boss, QuietDesk


@pytest.fixture
def session(tmp_path, monkeypatch):
    for name in ("CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ATTENDED", "CLAUDE_PID"):
        monkeypatch.delenv(name, raising=False)
    office = Office(tmp_path / "shop")
    with boss_at_the_desk(office):
        yield Asking(office)


def play(session, journey):
    Boss(QuietDesk(str(session.office.root))).plays(journey, size=(80, 24))


async def arrives(boss, session):
    session.card()
    await boss.sees_news()
    await boss.wait(1)


def test_questions_are_answered_one_by_one_and_signed_once(session):
    hook = session.asks({"questions": [DATABASE, EXTRAS]}, "AskUserQuestion")

    async def journey(boss):
        await arrives(boss, session)
        await boss.press("approve", "3", after=1)
        await boss.wait(1)
        assert "Your answer" in boss.screen
        await boss.types("DuckDB")
        await boss.wait(1)
        assert "Question 2/2" in boss.screen
        await boss.press("enter", after=2)
        await boss.wait(1)
        assert "Tick at least one" in boss.screen
        await boss.press("1", "2", "3", "2", after=0.5)
        assert "3. [x] Mail" in boss.screen
        assert session.status()["decisions"] == []
        await boss.press("enter", after=1)
        await boss.until(lambda: "Answered: DuckDB · Cache, Mail" in boss.screen)

    play(session, journey)
    answers = decision_of(hook)["updatedInput"]["answers"]
    assert answers == {"Which database?": "DuckDB", "Which extras?": "Cache, Mail"}


def test_a_habitual_enter_does_not_answer_the_next_question(session):
    hook = session.asks(
        {"questions": [DATABASE, EXTRAS | {"multiSelect": False}]}, "AskUserQuestion"
    )

    async def journey(boss):
        await arrives(boss, session)
        await boss.press("approve", "2", after=1)
        await boss.wait(1)
        await boss.press("enter", after=2)
        await boss.wait(1)
        assert "Pick one first." in boss.screen
        assert session.status()["decisions"] == []
        await boss.press("3", after=2)
        await boss.wait(1)

    play(session, journey)
    assert decision_of(hook)["updatedInput"]["answers"]["Which extras?"] == "Mail"


def test_a_card_says_why_it_has_gone(session):
    hook = session.asks("make build")

    async def journey(boss):
        await arrives(boss, session)
        assert (boss.can("approve"), boss.can("grant")) == (True, False)
        session.finish_call()
        await boss.sees_news()
        assert "answered in Claude Code's own window" in boss.screen
        assert not boss.can("approve")

    play(session, journey)
    assert decision_of(hook) is None


def test_esc_hands_a_hidden_dialog_over_and_the_keys_then_say_so(session):
    async def journey(boss):
        hook = session.asks_again("codex")
        await boss.until(lambda: boss.desk.view().requests)
        await boss.sees_news()
        assert "30 s at most" in boss.screen
        await boss.press("back")
        assert decision_of(hook) is None
        await boss.sees_news()
        boss.board.cursor.select(next(run.key for run in boss.desk.view().runs if run.prompts))
        await boss.press("approve", after=1)
        assert "▎ make build" in boss.screen
        assert "Cannot approve. Codex shows its own dialog now" in boss.screen

    session.fields("make build")
    play(session, journey)
