"""The grant dialog's classes and spans, the card's suggestion, and the list of grants."""

from oversight.api.boss import Receipt
from tests.session import Session
from tests.ui import scenes
from tests.ui.driver import Boss
from tests.ui.test_guarded import PUSH, office, play  # noqa: F401

CLASSES = ("git push of feature branches to origin", "git push to origin")


def test_the_card_suggests_it_and_the_dialog_grants_it_for_every_session(office):  # noqa: F811
    session = Session(office)
    for _ in range(3):
        session.call(PUSH)
        office.ok("approve", session.request()["id"])
        session.call(PUSH)
    session.call(PUSH)

    async def journey(boss):
        assert "You have approved 3 like this." in boss.screen
        await boss.press("grant", "down", "down", after=1)
        assert "every session in this project" in boss.screen
        await boss.press("enter", after=1)
        later = Session(office, "later")
        assert later.call(PUSH).action == "allow"
        await boss.sees_news()
        assert "1 grant" in boss.screen
        await boss.press("revoke", after=1)
        assert "always · used 1×" in boss.screen
        await boss.press("enter", after=1)
        assert later.call(PUSH).action == "deny"

    play(office, journey)


def test_the_dialog_starts_on_the_narrowest_class_and_an_arrow_widens_it():
    desk, granted = scenes.StillDesk(scenes.view(scenes.held(classes=CLASSES))), []
    desk.decide = lambda intent: granted.append(intent) or Receipt("Granted", None, True)

    async def journey(boss):
        await boss.press("grant", after=1)
        assert "Not covered: the default or a protected branch" in boss.screen
        await boss.press("enter", after=1)
        await boss.press("grant", "right", "enter", after=1)

    Boss(desk).plays(journey)
    assert [(intent.covers, intent.always) for intent in granted] == [(c, False) for c in CLASSES]
