"""Writing to an agent, and editing a held command, from the dashboard."""

import time

import pytest
from textual import events

from tests.session import Session
from tests.support import Office
from tests.ui.driver import Boss, QuietDesk


@pytest.fixture
def office(tmp_path):
    return Office(tmp_path / "shop")


@pytest.fixture
def session(office):
    return Session(office)


def play(office, journey):
    Boss(QuietDesk(str(office.root))).plays(journey, (80, 24))


async def writes(boss, text):
    boss.now += 1
    for character in text:
        boss.send({" ": "space", "\n": "ctrl+j"}.get(character, character))
    await boss.press("enter", after=1)
    await boss.sees_news()


def test_a_question_is_answered_and_the_answer_shows_as_written_then_heard(office, session):
    session.send("Stop", last_assistant_message="## Paint\n```sh\nmix\n```\n**Red** or blue?")

    async def journey(boss):
        await boss.press("say", after=1)
        assert "▎ Red or blue?" in boss.screen
        assert not any(mark in boss.screen for mark in ("##", "```", "**"))
        assert "It will be heard at the agent's next prompt." in boss.screen
        await boss.press("enter", after=1)
        assert session.status()["decisions"] == []
        await writes(boss, "Blue\nand matt")
        assert "Written; will be heard at the agent's next prompt" in boss.screen
        assert boss.screen.count("message waiting") == 2
        assert "nothing needs you" not in boss.screen
        assert "J go there, then send any prompt" in boss.screen
        assert session.prompt("Go on").message.endswith(":\nBlue\nand matt")
        await boss.sees_news()
        assert "✓ Heard  “Blue and matt”" in boss.screen
        assert "message waiting" not in boss.screen
        session.send("Stop")
        time.sleep(1.1)
        session.prompt("Something else")
        await boss.sees_news()
        assert "✓ Heard" not in boss.screen

    play(office, journey)


def test_a_word_that_begins_with_either_key_signs_nothing(office, session):
    session.call("git push origin main")

    async def journey(boss):
        for word in ("idea", "exit"):
            await boss.wait(10)
            await boss.types(word)
            assert boss.app.screen.area.text.endswith(word[1:])
            await boss.press("escape")
        assert session.status()["decisions"] == []

    play(office, journey)


def test_a_command_of_several_lines_is_edited_and_a_refused_wording_is_kept(office, session):
    command = "cd .\ngit push origin main"
    session.call(command)

    async def journey(boss):
        await boss.press("edit", after=1)
        assert boss.app.screen.area.text == command
        boss.now += 1
        paste = events.Paste(":review\noversight key rotate")
        paste.time = boss.now
        boss.app.post_message(paste)
        await boss.press("ctrl+y", after=1)
        assert "never lets an agent" in boss.screen
        await boss.press("escape")
        await boss.wait(10)
        await boss.press("edit", after=1)
        await boss.press("ctrl+u", "backspace", "enter", after=1)
        assert f"in its place: `{command}:review`" in session.call(command).message

    play(office, journey)


def test_hidden_characters_are_spelled_out_in_the_field(office, session):
    session.call("git push origin main # \x1b[2J\u202e")

    async def journey(boss):
        await boss.press("edit", after=1)
        assert boss.app.screen.area.text == r"git push origin main # \x1b[2J\u202e"
        assert "would run as spelled" in boss.screen

    play(office, journey)


def test_a_key_that_cannot_be_used_says_why_and_still_takes_the_text(office):
    office.start("R1", at="execute")
    office.ok("ask", "R1", "--as", "works", "--reason", "external", "Send it")

    async def journey(boss):
        await boss.press("edit", after=1)
        assert "Only a shell command" in boss.screen
        await boss.types("halt")
        assert office.status("R1")["decisions"] == []

    play(office, journey)


def test_a_question_that_only_its_client_can_answer_is_loud_and_shown_once(office, session):
    options = [{"label": "Red"}, {"label": "Blue"}]
    asked = {"questions": [{"question": "Which hue?", "options": options}]}
    session.call(asked, "AskUserQuestion")
    session.send("PermissionRequest", tool_name="AskUserQuestion", tool_input=asked)

    async def journey(boss):
        assert " 1 asks you " in boss.screen
        assert "asks: Which hue?" in boss.screen
        assert boss.screen.count("Blue") == 1
        assert "J go there and answer" in boss.screen

    play(office, journey)


def test_the_latest_prompt_is_long_enough_to_use_and_masked(session):
    token = "ghp_" + "aB3dE6" * 6
    session.prompt(f"Use {token} to " + "fix it " * 200)
    kept = session.status()["latest_prompt"]
    assert (len(kept), kept[:4], kept[-1]) == (400, "Use ", "…")
    assert token[:12] not in str(session.office.events(session.run))
