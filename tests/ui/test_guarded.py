"""Sessions on the dashboard, through the real hook: held calls, grants, halts and notices."""

import pytest

from oversight.api.boss import Receipt
from oversight.api.desks.workspace import WorkspaceDesk
from oversight.store.user_state.presence import is_watched
from tests.session import Session
from tests.support import FakeClock, Office
from tests.ui import scenes
from tests.ui.driver import Boss, QuietDesk

PUSH = "git push origin main"


@pytest.fixture
def office(tmp_path):
    return Office(tmp_path / "shop")


@pytest.fixture
def session(office):
    return Session(office)


def play(office, journey, **options):
    Boss(QuietDesk(str(office.root), **options)).plays(journey)


def test_an_open_dashboard_holds_a_call_and_a_grant_lets_it_and_the_next_go(office, session):
    async def journey(boss):
        await boss.until(lambda: is_watched(office.workspace().place))
        answer = session.call_in_a_process(PUSH)
        await boss.until(lambda: "The agent is waiting" in boss.screen)
        await boss.wait(1)
        await boss.press("grant")
        assert session.request()["grantable"] in boss.screen
        await boss.press("enter", after=1)
        assert answer().action == "allow"
        assert session.call(PUSH).action == "allow"
        await boss.until(lambda: "left · used 1×" in boss.screen)
        await boss.press("revoke", "enter", after=1)
        assert session.status()["grants"] == []

    Boss(WorkspaceDesk(str(office.root))).plays(journey)
    assert not is_watched(office.workspace().place)
    assert session.call(PUSH).action == "deny"


def test_a_read_only_dashboard_holds_no_call(office, session):
    async def journey(boss):
        session.call("ls")
        await boss.until(lambda: "holds no conversation" in boss.screen)
        assert not is_watched(office.workspace().place)

    Boss(WorkspaceDesk(str(office.root), read_only=True)).plays(journey)


def test_a_grant_can_last_for_the_run(office, session):
    session.call(PUSH)

    async def journey(boss):
        await boss.press("grant", "down", "enter", after=1)
        assert [grant.until for grant in boss.board.cursor.run.grants] == [None]
        assert "whole run" in boss.screen

    play(office, journey)


def test_a_grant_needs_both_the_card_and_its_preview_to_have_been_seen(office, session):
    async def journey(boss):
        session.call(PUSH)
        await boss.sees_news()
        await boss.press("grant", after=0.3)
        assert "only just appeared" in boss.screen
        await boss.press("grant", after=1)
        for _ in range(20):  # Enter at once, and then held down
            await boss.press("enter")
        assert session.status()["grants"] == []
        await boss.press("enter", after=1)
        assert len(session.status()["grants"]) == 1

    play(office, journey)


def test_a_preview_grants_nothing_once_its_request_is_gone(office, session):
    session.call(PUSH)

    async def journey(boss):
        await boss.press("grant")
        office.ok("deny", session.request()["id"])
        session.call("git push origin other")
        await boss.sees_news()
        await boss.press("enter", after=1)
        assert "already denied" in boss.screen
        assert session.status()["grants"] == []

    play(office, journey)


def test_a_long_class_must_be_read_to_its_end():
    desk = scenes.StillDesk(scenes.view(scenes.held(grantable="send to\n" * 30 + "the end")))
    granted = []
    desk.decide = lambda intent: granted.append(intent) or Receipt("Granted", None, True)

    async def journey(boss):
        await boss.press("grant", "enter", after=1)
        assert "space shows more" in boss.screen
        assert not granted
        await boss.press("read_on", "read_on", "enter", after=1)
        assert [intent.verb for intent in granted] == ["grant"]

    Boss(desk).plays(journey, (80, 24))


@pytest.mark.parametrize(
    ("scene", "why"), [("unheard", "No grant covers a call"), ("waiting", "Only a guarded call")]
)
def test_what_cannot_be_granted_says_why(scene, why):
    async def journey(boss):
        assert boss.can("approve")
        assert not boss.can("grant")
        await boss.press("grant")
        assert f"Cannot grant. {why}" in boss.screen

    Boss(scenes.StillDesk(scenes.SCENES[scene])).plays(journey)


def test_repeats_show_and_do_not_keep_the_boss_from_answering(office, session):
    session.call(PUSH)

    async def journey(boss):
        session.call(PUSH)
        await boss.sees_news()
        assert "Tried 2 times. The agent has stopped waiting." in boss.screen
        await boss.press("approve")
        assert session.status()["requests"] == []

    play(office, journey)


def test_the_card_gives_the_command_that_resumes_an_ended_session(office, session):
    session.call(PUSH)
    session.send("SessionEnd")

    async def journey(boss):
        assert "`claude --resume s1`" in boss.screen

    play(office, journey, resume=lambda _, name: f"claude --resume {name}")


def test_a_halt_shows_who_has_obeyed_and_who_is_still_in_a_call(office, session):
    tester = session.sub_agent("tester")
    tester.call("make test")

    async def journey(boss):
        await boss.press("halt")
        assert row_with(boss, "Stops at next call")[-1] == session.run[:11]
        session.call("ls")
        await boss.sees_news()
        assert row_with(boss, "✓ Obeyed")[-1] == session.run[:11]
        assert row_with(boss, "Still in a call")[-3:] == ["tester", "make", "test"]

    play(office, journey)


def test_a_halt_under_which_a_refused_call_ran_is_not_shown_as_obeyed(office, session):
    async def journey(boss):
        await boss.press("halt")
        session.call("ls")
        session.finish_call()
        await boss.sees_news()
        await boss.click("Decisions")
        assert "✗ Defied" in boss.screen
        assert "written → defied" in boss.screen
        assert "obeyed" not in boss.screen.lower()
        await boss.click("Timeline")
        assert "ls · though it was refused" in boss.screen
        for words in ((), ("halt", "--all"), ("reopen", "--all")):
            if words:
                office.ok(*words)
            await boss.sees_news()
            assert "✗ Defied" in boss.screen
            assert session.status()["activity"].startswith("Defied")
        office.ok("reopen", session.run)
        office.ok("halt", session.run)
        await boss.sees_news()
        assert "Defied" not in boss.screen

    play(office, journey)


def test_only_the_present_halt_counts_as_obeyed(office):
    office.start()
    request = office.ask(reason="uncertain", role="secretariat")
    office.ok("halt", "R1")

    async def journey(boss):
        office.ok("deny", request)
        await boss.sees_news()
        assert "No agent has picked the halt up yet" in boss.screen
        office.cli("brief", "R1", "--as", "works")
        await boss.sees_news()
        assert row_with(boss, "✓ Obeyed")[-1] == "works"
        office.ok("reopen", "R1")
        office.ok("halt", "R1")
        await boss.sees_news()
        assert "Obeyed" not in boss.screen

    play(office, journey)


def row_with(boss, text):
    return next(row for row in boss.rows if text in row).strip("│ ").split()


def test_the_agents_tab_has_the_tree_and_an_unknown_price_stays_unknown(office, session):
    tester = session.sub_agent("tester")
    session.respond(2_000, cache_read=50_000)
    tester.respond(700, model="home-made")
    tester.call("make test")

    async def journey(boss):
        await boss.press("agents")
        assert {"working", "700", "make"} <= set(row_with(boss, "└ tester"))
        assert row_with(boss, "│ home-made")[-1] == "unknown"
        assert row_with(boss, "│ claude-sonnet-4-5")[-1].startswith("$")
        assert "+ 50k cache reads" in boss.screen
        assert "unknown" in row_with(boss, "│ Cost")

    play(office, journey)


def test_an_idle_session_is_calm_however_long_it_waits(office, session):
    session.send("Stop")
    clock = FakeClock()
    clock.at, clock.awake = office.workspace().clock()

    async def journey(boss):
        boss.app.bell = lambda: pytest.fail("it rang")
        clock.advance(86_400)
        await boss.sees_news()
        await boss.press("next_unread")
        assert "nothing needs you · 1 idle" in boss.screen

    play(office, journey, clock=clock)


@pytest.mark.parametrize("notify", [True, False])
def test_a_new_request_raises_one_notification(office, session, notify):
    settings = f"[requests]\nnotify = {str(notify).lower()}\n"
    (office.root / ".oversight" / "config.toml").write_text(settings)
    session.call("git push origin old")

    async def journey(boss):
        written = []
        boss.app.write_to_terminal = written.append
        session.call(f"{PUSH} # \x1b\\")
        await boss.sees_news()
        await boss.sees_news()
        notice = (
            f"\x1b]9;oversight shop: “Fix the login” needs you (external): {PUSH} # \\x1b\\\x1b\\"
        )
        assert written == ["\x1b]2;(2) oversight: shop\x1b\\", *[notice] * notify]

    play(office, journey)
