"""When the garbage collector may take its long pause."""

import gc

import pytest

from oversight.ui.process import garbage_collector


@pytest.fixture
def full_collections(monkeypatch):
    """One is due from the start, and none happens."""
    asked = []
    monkeypatch.setattr(gc, "get_count", lambda: (0, 0, garbage_collector.DUE_AFTER * (not asked)))
    monkeypatch.setattr(gc, "collect", lambda *_: asked.append(1))
    return asked


def test_a_full_collection_waits_for_a_pause_in_the_input(boss, full_collections):
    async def journey(boss):
        for _ in range(3):
            await boss.press("down", after=garbage_collector.QUIET)
            await boss.sees_news()
        assert not full_collections
        await boss.wait(garbage_collector.QUIET)
        await boss.sees_news()
        await boss.sees_news()
        assert full_collections == [1]

    boss.plays(journey)
