"""The Spend screen, and the header's figure."""

from pathlib import Path

import pytest

from oversight.api.model import BudgetView, Spend
from oversight.ui.draw import bars
from oversight.ui.text.lines import cells, plain
from tests.records.test_usage import past
from tests.runtimes.transcripts import SONNET
from tests.support import Office
from tests.ui.driver import Boss, QuietDesk


@pytest.fixture
def shop(tmp_path):
    office, history = Office(tmp_path / "shop"), tmp_path / "history"
    past(history, "small", 10, cwd="/code/blog")
    past(history, "big", 90_000, output=100_000, cwd="/code/billing")
    past(history, "odd", 90_010, model="[red]home\x1b[2Jmade", cwd="/code/blog")
    office.ok("import", "claude-code", history)
    return office


@pytest.mark.parametrize("size", [(44, 30), (80, 24), (200, 55)])
def test_every_grouping_shows_and_a_days_dearest_run_is_selected(shop, size):
    async def journey(boss):
        await boss.press("spend")
        for text in ("2025-06-16", "billing", SONNET, "claude-code", "≥$1.5", "No price is known"):
            assert text in boss.screen
        assert "\x1b" not in boss.screen
        await boss.press("down", "down", "enter")
        assert "Task of small" in boss.screen.partition("Dearest runs")[2]
        await boss.press("enter")
        assert boss.app.screen is boss.board
        assert boss.board.cursor.run.title == "Task of small"

    Boss(QuietDesk(str(shop.root))).plays(journey, size)


def test_an_archived_run_of_another_workspace_is_replayed(shop, tmp_path):
    shop.ok("prune", "--yes")

    async def journey(boss):
        await boss.press("spend", "enter", "enter")
        await boss.until(lambda: boss.board.replay and boss.board.cursor.run)
        assert boss.board.cursor.run.title == "Task of big"
        assert "shop" in boss.rows[0]
        await boss.press("leave")
        assert boss.board.tabs.conversation.desk is boss.desk

    Boss(QuietDesk(str(Office(tmp_path / "other").root))).plays(journey)


def test_a_shorter_period_leaves_the_past_out(shop):
    async def journey(boss):
        await boss.press("spend", "p")
        assert "30 days $0.00" in boss.screen
        await boss.press("enter", "tab", "down", "escape")
        assert boss.app.screen is boss.board

    Boss(QuietDesk(str(shop.root))).plays(journey)


@pytest.mark.parametrize("read_only", [False, True])
def test_the_first_day_offers_an_import(tmp_path, read_only):
    past(Path.home() / ".claude" / "projects", "a", 10, output=100_000)

    async def journey(boss):
        await boss.press("spend")
        assert ("Import your past sessions of Claude Code" in boss.screen) != read_only
        await boss.press("i", after=2)
        assert ("so it imports nothing" if read_only else "Imported 1 session.") in boss.screen
        assert ("$1.50" in boss.screen) != read_only

    Boss(QuietDesk(str(Office(tmp_path / "new").root), read_only=read_only)).plays(journey)


@pytest.mark.parametrize(
    ("spend", "shown"),
    [
        (Spend(12.4, 9, 20), "$12.40 today"),
        (Spend(12.4, 9, 20, ("odd",)), "≥$12.40 today"),
        (Spend(0, 9000, 0, ("odd",)), "9k tokens today"),
        (
            Spend(41, 9, 50, budgets=(BudgetView("usd_per_day", "user", 41, 50),)),
            "$41.00/$50 today",
        ),
        (Spend(1, 9, 90, budgets=(BudgetView("usd_per_week", "user", 90, 99),)), "/$99 this week"),
    ],
)
def test_the_header_shows_todays_spend_but_gives_way_to_a_request(office, spend, shown):
    office.ask()
    view = QuietDesk(str(office.root)).view()._replace(spend=spend)
    assert shown in plain(bars.header(view, 80))
    narrow = bars.header(view, 30)
    assert "1 needs you" in plain(narrow)
    assert cells(narrow) == 30
