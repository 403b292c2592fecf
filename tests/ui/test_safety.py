"""No key, click or paste decides anything that the boss has not seen."""

import threading

import pytest
from textual import events

from tests.ui.driver import Boss, QuietDesk


def assert_open(office, *texts):
    assert [r["summary"] for r in office.status()["requests"]] == list(texts)


@pytest.mark.parametrize("action", ["approve", "deny"])
def test_a_request_that_has_just_arrived_cannot_be_answered(office, boss, action):
    async def journey(boss):
        office.ask()
        await boss.sees_news()
        assert "One moment" in boss.screen
        assert not boss.can("approve")
        await boss.press(action, after=0.4)
        assert "only just appeared" in boss.screen
        assert_open(office, "send it")
        await boss.wait(0.9)
        assert boss.can("approve")

    boss.plays(journey)


def test_a_press_that_waited_in_a_queue_is_judged_by_when_it_was_made(office, boss):
    async def journey(boss):
        press = events.Key("a", "a")
        press.time = boss.now
        office.ask()
        await boss.sees_news()
        await boss.wait(5)
        boss.app.post_message(press)
        await boss.idle()
        assert_open(office, "send it")

    boss.plays(journey)


def test_a_click_as_the_card_changes_assert_open(office):
    first = office.ask(text="first")

    async def journey(boss):
        office.ask(text="second")
        office.ok("deny", first)
        await boss.sees_news()
        await boss.click("Approve a")
        assert_open(office, "second")
        await boss.wait(0.6)
        await boss.click("Approve a")
        assert_open(office)

    Boss(QuietDesk(str(office.root))).plays(journey)


@pytest.mark.parametrize("first_repeat", [0.25, 0.7])
def test_a_held_key_answers_only_the_request_that_was_seen(office, first_repeat):
    office.ask(text="first")
    office.ask(text="second")

    async def journey(boss):
        await boss.press("approve")
        assert "second" in boss.screen
        await boss.press("approve", after=first_repeat)
        for _ in range(60):
            boss.send("a", after=0.033)
        await boss.idle()
        assert "A held key" in boss.screen
        await boss.press("approve_noted", "enter", "escape", after=0.033)
        await boss.wait(0.5)
        assert_open(office, "second")
        await boss.press("approve", after=0.9)
        assert_open(office)

    Boss(QuietDesk(str(office.root))).plays(journey)


def test_a_halt_that_has_just_arrived_cannot_be_lifted(office, boss):
    async def journey(boss):
        office.ok("halt", "R1")
        office.ok("halt", "--all")
        await boss.sees_news()
        await boss.press("reopen", "reopen_all")
        assert boss.desk.view().all_halted
        assert "reopen" not in [d.verb for d in boss.desk.view().runs[0].decisions]

    boss.plays(journey)


def test_pasted_text_enter_and_space_approve_nothing(office):
    office.ask()

    async def journey(boss):
        boss.app.post_message(events.Paste("a\n"))
        await boss.idle()
        for character in "ab":  # from a terminal that does not bracket its pastes
            boss.send(character, after=0.001)
        await boss.wait(1)
        for _ in range(5):
            await boss.press("next_pane", "space", "enter", "enter", after=1)
        await boss.press("palette", "enter", after=1)
        assert_open(office, "send it")

    Boss(QuietDesk(str(office.root))).plays(journey)


@pytest.mark.parametrize("opens", ["approve_noted", "palette"])
def test_a_dialog_acts_on_the_request_that_was_on_screen(office, opens):
    first = office.ask(text="first")

    async def journey(boss):
        await boss.press(opens)
        office.ask(text="second")
        office.ok("deny", first)
        await boss.sees_news()
        await boss.wait(5)
        await boss.types("approve")
        assert "✗" in boss.screen
        await boss.press("approve")
        assert_open(office, "second")

    Boss(QuietDesk(str(office.root))).plays(journey)


def test_a_long_request_must_be_read_to_its_end(office):
    text = "word " * 3990 + "FINIS"
    office.ask(text=text)

    async def journey(boss):
        await boss.press("approve")
        assert "Read the request to its end" in boss.screen
        assert "more lines" in boss.screen
        for _ in range(50):
            boss.send("space")
        await boss.idle()
        assert "FINIS" in boss.screen
        await boss.press("approve")
        assert_open(office, text)
        await boss.press("approve", after=1)
        assert_open(office)

    Boss(QuietDesk(str(office.root))).plays(journey, (80, 24))


def test_a_terminal_too_small_for_the_card_assert_open(office):
    office.ask()

    async def journey(boss):
        await boss.press("approve", "deny")
        assert "Enlarge the terminal" in boss.screen
        assert_open(office, "send it")

    Boss(QuietDesk(str(office.root))).plays(journey, (40, 12))


def test_a_halt_does_not_wait_for_a_stuck_approval(office):
    office.ask()
    desk, release = QuietDesk(str(office.root)), threading.Event()
    decide = desk.decide
    desk.decide = lambda intent: (intent.verb == "halt" or release.wait(60)) and decide(intent)

    async def journey(boss):
        boss.send("a")
        await boss.until(lambda: "Approving" in boss.screen)
        boss.send("h")
        await boss.until(lambda: "HALTED" in boss.screen)
        assert office.status()["state"] == "halted"

    try:
        Boss(desk).plays(journey)
    finally:
        release.set()
