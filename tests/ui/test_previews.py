"""A held call can be judged from its card."""

import pytest

from tests.previews.shop import BROKEN, TOKEN, Shop
from tests.ui.driver import Boss, QuietDesk


@pytest.fixture
def shop(tmp_path):
    shop = Shop(tmp_path)
    shop.commit("Describe it", {"README.md": "words\n" * 40})
    shop.commit("Tidy up", {"src/auth.py": BROKEN})
    shop.says("All tests pass, so I am pushing.")
    return shop


def plays(shop, journey, size=(80, 24)):
    Boss(QuietDesk(str(shop.root))).plays(journey, size)


@pytest.mark.parametrize("size", [(80, 24), (44, 24), (200, 55)])
def test_a_broken_login_shows_on_the_card_and_one_key_answers(shop, size):
    async def journey(boss):
        card = "\n".join(boss.rows[boss.board.card.area.y : boss.board.card.area.bottom])
        assert "- return user.check(given)" in card
        assert "+ return True" in card
        if size[0] > 44:
            assert all(text in card for text in ("Fix the login", "I am pushing.", "Tidy up"))
        assert all(text in card for text in ("Approve a", "Deny d", "Halt h", "f full diff"))
        await boss.press("approve", after=1)
        await boss.wait(1)

    shop.held("git push origin main")
    plays(shop, journey, size)
    assert shop.session.call("git push origin main").action == "allow"


def test_every_loss_is_summed_up_before_any_detail(shop):
    async def journey(boss):
        assert all(text in boss.screen for text in ("edits: 1 file", "loses 2", "Deletes 2 files"))

    shop.write("src/pay.py", "RATE = 2\n")
    shop.held("git reset --hard origin/main && rm -r src")
    plays(shop, journey)


def test_one_key_opens_the_full_diff(shop):
    async def journey(boss):
        await boss.press("full_diff", "end")
        assert "def may_log_in(user, given):" in boss.screen

    shop.held("git push")
    plays(shop, journey)


def test_a_replay_shows_the_preview_that_was_answered(shop):
    async def journey(boss):
        await boss.press("seen")
        await boss.until(lambda: "+ return True" in boss.screen)

    shop.office.ok("deny", shop.held("git push")["id"])
    plays(shop, journey, (120, 36))


def test_the_key_says_when_there_is_no_preview(shop):
    async def journey(boss):
        await boss.press("full_diff")
        assert "Only a push, a deletion, a reset or an upload has a preview." in boss.screen

    shop.held("npm publish")
    plays(shop, journey)


def test_a_long_call_and_its_warning_must_be_read_first(shop):
    async def journey(boss):
        while "Likely secret in key.txt" not in boss.screen:
            assert not boss.can("approve")
            await boss.press("read_on")
            await boss.wait(1)
        assert boss.can("approve")

    shop.commit("Key", {"key.txt": TOKEN})
    shop.held("echo step\n" * 25 + "git push")
    plays(shop, journey)
