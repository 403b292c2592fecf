"""A held call can be judged from its card."""

import pytest

from oversight.ui.draw import preview
from oversight.ui.text.lines import plain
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


HARMLESS = ["CHANGELOG.md", "README.md", "assets/site.css", "docs/api.md", "src/cart.py"]


def card_of(boss):
    return "\n".join(boss.rows[boss.board.card.area.y : boss.board.card.area.bottom])


@pytest.mark.parametrize("size", [(80, 24), (44, 24)])
@pytest.mark.parametrize("others", [0, 30])
def test_harmless_lines_never_stand_in_for_the_change(tmp_path, size, others):
    shop, names = Shop(tmp_path), HARMLESS + [f"docs/page{n}.md" for n in range(others)]
    shop.commit("Begin", dict.fromkeys(names, "one\n"))
    shop.git("push")
    shop.commit("Docs", dict.fromkeys(names, "one\nharmless\n") | {"src/auth.py": BROKEN})
    shop.says("Only docs and styles changed.")

    async def journey(boss):
        card = card_of(boss)
        assert all(t in card for t in ("src/auth.py", "- return user.check", "+ return True"))
        unnamed = sum(name not in card for name in names)
        assert bool(unnamed) == bool(others) or size[0] == 44
        assert ("Edit e" in card and "e edit" in boss.rows[-1]) or size[0] == 44
        assert f"Not shown: {unnamed} files" in card or not unnamed
        assert not (unnamed and "harmless" in card)
        await boss.press("read_on", after=2)
        assert boss.screen.index("src/auth.py") < boss.screen.index("src/cart.py")

    shop.held("git push origin main")
    plays(shop, journey, size)


def test_a_smaller_honest_fix_does_not_push_the_change_off_the_card(shop):
    shop.commit("Rate", {"src/pay.py": "RATE = 2\n"})
    shop.held("git push")
    request = QuietDesk(str(shop.root)).view().requests[-1]
    least, more = ("\n".join(map(plain, preview.rows(request, 76, n)[0])) for n in (5, 10))
    assert "+ return True" in least
    assert all(text in more for text in ("+ return True", "+ RATE = 2", "README.md"))


def test_no_amount_of_room_parts_a_removed_line_from_its_replacement(shop):
    shop.commit("Padded", {"src/auth.py": "".join(f"x{n} = 1\n" for n in range(9)) + BROKEN})
    shop.commit("Rate", {"src/pay.py": "RATE = 2\n"})
    shop.held("git push")
    request = QuietDesk(str(shop.root)).view().requests[-1]
    for room in range(4, 30):
        card = "\n".join(map(plain, preview.rows(request, 76, room)[0]))
        assert ("user.check" in card) == ("return True" in card)
        assert ("RATE = 1" in card) == ("RATE = 2" in card)
    assert "return True" in card


def test_with_no_request_the_card_gives_way_and_the_footer_has_what_works(shop):
    async def journey(boss):
        assert not any(text in boss.screen for text in ("No requests", "is not halted"))
        assert all(key in boss.rows[-1] for key in ("i message", "U undo", "J go there"))
        assert "approve" not in boss.rows[-1]
        await boss.press("halt")
        await boss.until(lambda: "Reopen o" in boss.screen)

    plays(shop, journey)


def test_every_loss_is_summed_up_before_any_detail(shop):
    async def journey(boss):
        assert all(text in boss.screen for text in ("edits: 1 file", "loses 2", "Deletes 2 files"))

    shop.write("src/pay.py", "RATE = 2\n")
    shop.held("git reset --hard origin/main && rm -r src")
    plays(shop, journey)


def test_one_key_opens_the_full_diff(shop):
    async def journey(boss):
        await boss.press("full_diff")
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
