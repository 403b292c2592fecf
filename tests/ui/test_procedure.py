"""A pipeline's mechanisms on the desk: tables, stop-losses, missing steps and the boss's pick."""

import json

import pytest

from oversight.core.panels import Sheet, row
from oversight.ui.tabs.procedure import draw_sheets
from oversight.ui.text.lines import cells, plain
from tests.support import MINISTRY
from tests.ui.scenes import HOSTILE


def last_decision(office):
    return json.loads(office.events()[-1]["data"]["document"])


@pytest.mark.parametrize(
    ("button", "state"),
    [("Raise and continue a", "running"), ("Send to justice d", "failed_locked")],
)
def test_a_stop_loss_offers_its_two_ways_on(office, boss, button, state):
    office.ok("spend", "R1", "--tokens", "31k", "--as", "works")

    async def journey(boss):
        await boss.sees_news()
        await boss.wait(0.6)
        await boss.click(button)
        assert office.status()["state"] == state

    boss.plays(journey, (80, 24))


def test_reopen_lists_what_is_missing_and_an_override_needs_a_reason(office, boss):
    office.ok("fail", "R1", "--as", "works", "--note", "the build broke")

    async def journey(boss):
        await boss.sees_news()
        await boss.wait(0.6)
        await boss.press("reopen")
        assert not boss.can("reopen")
        assert "justice rolls back" in boss.screen
        assert "state-affairs confirms" in boss.screen
        await boss.press("override", "enter", after=1)
        assert office.status()["state"] == "failed_locked"
        await boss.wait(1)
        await boss.types("due today")
        assert office.status()["state"] == "running"
        assert [last_decision(office)[key] for key in ("override", "note")] == [True, "due today"]

    boss.plays(journey)


@pytest.mark.parametrize(("key", "choice"), [("2", 2), ("enter", 1)])
def test_the_boss_picks_a_next_step_with_a_key(office, boss, key, choice):
    office.advance("R1", to="report")
    office.ok(*office.words(MINISTRY["report"][0]))

    async def journey(boss):
        await boss.sees_news()
        await boss.wait(0.6)
        await boss.press("approve", key)
        assert office.status()["requests"], "a press as the dialog appears picks nothing"
        await boss.wait(1)
        await boss.press("3", key)
        assert last_decision(office)["choice"] == choice

    boss.plays(journey)


def test_a_criterion_opens_its_evidence(office, boss):
    office.advance("R1", to="verify")

    async def journey(boss):
        await boss.sees_news()
        await boss.press("procedure", "zoom")
        await boss.click("A product, a budget")
        assert "▶ org/R1_EXECUTION_LOG.md" in boss.screen
        assert "Done." in boss.screen

    boss.plays(journey)


@pytest.mark.parametrize("width", [30, 56, 76, 190])
@pytest.mark.parametrize("columns", [[], list("abcd")])
def test_a_table_loses_no_text_and_keeps_to_its_width(width, columns):
    texts = ["工部的任务" * 9, "one two three " * 9, HOSTILE, "the-end"]
    sheet = Sheet(title="T", columns=columns, rows=[row(*texts, done=True), row("short")])
    drawn = draw_sheets([sheet], width)
    whole = "".join(map(plain, drawn))
    assert max(map(cells, drawn)) <= width
    assert (whole.count("工"), whole.count("three"), "the-end" in whole) == (9, 9, True)
    assert "\x1b" not in whole


def test_the_last_card_names_an_unmet_criterion_and_the_run_ends_partial(office, boss):
    office.ok("close", "R1")
    office.start("P1", "--pilot", at="report")
    office.ok(*office.words(MINISTRY["report"][0], "P1"))

    async def journey(boss):
        await boss.sees_news()
        assert "Not met: A failure went to justice" in boss.screen
        assert "only 4 of 5" in boss.screen
        await boss.wait(0.6)
        await boss.press("approve")
        await boss.wait(1)
        await boss.press("1")
        office.advance("P1", to="done")
        await boss.sees_news()
        assert "! P1" in boss.screen
        assert "partial" in boss.screen

    boss.plays(journey)
