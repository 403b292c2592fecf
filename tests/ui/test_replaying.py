"""Replay, history and the summary on returning, by key and by mouse."""

import gc
import threading

import pytest
from textual import events
from textual.strip import Strip

from oversight.api.boss_commands.records.replay import seeker_for
from oversight.api.commands.dispatch import context_for
from oversight.cli import console
from oversight.ui.actions import ACTIONS, REPLAY, REPLAY_KEYS
from oversight.ui.state.absence import AWAY_AFTER
from oversight.views.live import run_index as run_index
from oversight.views.replay.seeker import Seeker
from tests.replay.conftest import clock  # noqa: F401
from tests.support import Office
from tests.ui.driver import Boss, QuietDesk

DECIDING = [action for action in ACTIONS.values() if action.group == "Decide"]


@pytest.fixture
def office(tmp_path, clock):  # noqa: F811
    """R1 asked and was answered, stalled, and asks again now."""
    office = Office(tmp_path / "shop")
    office.clock = clock
    office.start("R1", "--title", "Publish the price list", "--limit", "time=9h", at="execute")
    clock.advance(100)
    first = office.ask(text="Send the sample")
    clock.advance(100)
    office.ok("approve", first)
    clock.advance(1800)
    office.ask(text="Send the prices")
    return office


def head(boss):
    return boss.board.replay.player.head


def test_no_key_of_a_replay_is_one_that_decides():
    assert not REPLAY_KEYS.keys() & {key for action in DECIDING for key in action.keys}
    keys = [key for a in ACTIONS.values() if a.group == REPLAY for key in a.keys]
    assert len(keys) == len(REPLAY_KEYS)


def test_jumping_stepping_and_searching(boss):
    async def journey(boss):
        await boss.press("replay")
        assert "REPLAY" in boss.rows[0]
        assert "Send the sample" not in boss.rows[-4]
        await boss.press("request_on")
        assert "Needed you 1/1" in boss.screen
        await boss.press("step_back")
        assert "No requests" in boss.screen
        await boss.press("alarm_on")
        assert "STALLED" in boss.screen
        await boss.press("decision_back")
        assert boss.board.cursor.run.decisions[0].verb == "approve"
        await boss.press("failure_on")
        assert "There is no later failure." in boss.screen
        await boss.press("search")
        await boss.types("SEND the")
        assert boss.board.cursor.request.summary == "Send the prices"
        await boss.press("match_back")
        assert boss.board.cursor.request.summary == "Send the sample"
        await boss.press("leave")
        assert "REPLAY" not in boss.screen
        assert "Needs you 1/1" in boss.screen

    boss.plays(journey)


def test_playing_follows_the_clock_at_the_chosen_speed(boss):
    async def journey(boss):
        await boss.press("replay", "request_on", "skip_quiet", "faster", "play")
        began = head(boss).position.at
        boss.now += 2
        await boss.until(lambda: "waiting 1:00" in boss.screen)
        assert head(boss).position.at == pytest.approx(began + 60)
        boss.now += 1000
        await boss.until(lambda: not head(boss).is_playing)
        assert head(boss).position == head(boss).end

    boss.plays(journey)


def test_the_mouse_reaches_the_controls_and_drags_the_scrubber(boss):
    async def mouse(kind, x, y):
        boss.app.post_message(kind(None, x, y, 0, 0, 1, False, False, False, x, y))
        await boss.idle()

    async def journey(boss):
        await boss.click("r replay")
        await boss.click("n request")
        asked = head(boss).position
        await boss.click("→ step")
        await boss.click("← →")
        assert head(boss).position == asked
        await boss.click("#1 approved")
        assert head(boss).position.line == asked.line + 1
        deck = boss.board.scrubber
        row = deck.area.y + deck.track_row
        await mouse(events.MouseDown, deck.track[0], row)
        assert head(boss).position.line == 1
        await mouse(events.MouseMove, deck.track[len(deck.track) // 2], row + 15)
        assert head(boss).share == pytest.approx(0.5, abs=0.02)
        await mouse(events.MouseMove, 119, row)
        await mouse(events.MouseUp, 119, row)
        await mouse(events.MouseMove, deck.track[3], row)
        assert head(boss).position == head(boss).end
        await boss.click("Play")
        assert head(boss).is_playing

    boss.plays(journey)


@pytest.mark.parametrize("by", ["key", "click"])
def test_from_a_decision_to_what_the_boss_saw(boss, by):
    async def journey(boss):
        await boss.press("decisions")
        await (boss.press("seen") if by == "key" else boss.click("external: Send the sample"))
        assert "What you saw: #1 approved" in boss.rows[0]
        assert "waiting 1:40" in boss.screen
        assert boss.board.cursor.run.decisions == ()

    boss.plays(journey)


def test_a_replay_decides_nothing_while_live_requests_announce_themselves(boss, office):
    async def journey(boss):
        rings = []
        boss.app.bell = lambda: rings.append(1)
        await boss.press("replay", "finish")
        await boss.wait(1)
        before = office.journal().read_bytes()
        for action in DECIDING:
            await boss.press(action.name, after=1)
            assert "A replay decides nothing" in boss.rows[-2]
        assert not any(map(boss.can, boss.board.card.buttons))
        assert (office.journal().read_bytes(), boss.desk.is_replaying) == (before, True)
        office.ask(text="Send the new ones")
        await boss.sees_news()
        assert ("LIVE: 2 need you" in boss.rows[1], rings) == (True, [1])
        assert "Send the new ones" not in "".join(boss.rows[2:])
        await boss.press("leave", "approve")
        assert len(office.status()["requests"]) == 2
        await boss.wait(1)
        await boss.press("approve")
        assert len(office.status()["requests"]) == 1

    boss.plays(journey)


def test_the_rows_that_a_seek_replaces_are_freed_without_a_collection(boss):
    async def rows_after(seeks):
        await boss.press(*("start", "finish") * seeks)
        return sum(isinstance(each, Strip) and "╭" in each.text for each in gc.get_objects())

    async def journey(boss):
        await boss.press("replay")
        gc.collect()
        gc.disable()
        try:
            first, later = await rows_after(2), await rows_after(5)
        finally:
            gc.enable()
        assert 0 < later <= first

    boss.plays(journey)


def test_a_replay_shows_and_withdraws_a_live_request(boss, office):
    async def journey(boss):
        await boss.press("replay")
        assert "LIVE: 1 needs you" in boss.rows[1]
        office.ok("approve", office.status()["requests"][0]["id"])
        await boss.sees_news()
        assert "LIVE" not in boss.screen

    boss.plays(journey)


def test_leaving_and_halting_do_not_wait_for_the_reading(boss, office, monkeypatch):
    may_read, read = threading.Event(), Seeker.read

    def slowly(seeker, give_way):
        yield 0.25
        may_read.wait()
        yield from read(seeker, give_way)

    async def journey(boss):
        boss.send("r")
        await boss.until(lambda: "25%" in boss.screen)
        boss.send("escape")
        boss.send("h")
        await boss.until(lambda: "Halted R1" in boss.screen)
        may_read.set()
        await boss.idle()
        assert "REPLAY" not in boss.screen

    monkeypatch.setattr(Seeker, "read", slowly)
    boss.plays(journey)


def test_playing_from_the_end_of_what_is_read_does_not_rewind(boss, monkeypatch):
    may_finish, read = threading.Event(), Seeker.read

    def unfinished(seeker, give_way):
        yield from read(seeker, give_way)
        may_finish.wait()

    async def journey(boss):
        boss.send("r")
        await boss.until(lambda: "Event 1/" in boss.screen)
        boss.send("end")
        boss.send("space", after=0)
        await boss.until(lambda: head(boss).is_playing)
        assert head(boss).position == head(boss).end
        may_finish.set()

    monkeypatch.setattr(Seeker, "read", unfinished)
    boss.plays(journey)


def test_halt_all_answers_while_runs_are_still_loading(office, monkeypatch):
    office.start("R2")
    monkeypatch.setattr(run_index, "SLICE_RUNS", 1)

    async def journey(boss):
        assert "1 to read" in boss.rows[0]
        assert "nothing needs you" not in boss.rows[0]
        await boss.press("halt_all")
        assert "Halted all runs" in boss.screen

    Boss(QuietDesk(str(office.root))).plays(journey)
    assert office.status()["state"] == "halted"


def test_the_history_filters_sorts_and_replays(office):
    office.ok("close", "R1")
    office.start("brief", "--title", "Tidy up", pipeline="session")
    office.ok("spend", "brief", "--tokens", "1200")
    office.clock.advance(65)
    office.ok("fail", "brief", "--as", "agent", "--note", "No")
    office.start("open-still", pipeline="session")

    def listed(boss):
        return [" ".join(row.replace("│", "").split()) for row in boss.rows if " Dec 25 " in row]

    async def journey(boss):
        await boss.press("history")
        first, second = listed(boss)
        assert first.endswith("failed 1:05 1.2k* unknown 0:00")
        assert second.endswith("closed 33:20 unknown unknown 1:40")
        await boss.press("tab")
        assert "closed" in listed(boss)[0]
        await boss.types("TIDY fail", then="end")
        assert len(listed(boss)) == 1
        await boss.press("enter")
        assert (boss.board.cursor.run.id, boss.board.cursor.view.is_past) == ("brief", True)

    Boss(QuietDesk(str(office.root))).plays(journey)


def test_what_happened_since_the_last_look(boss, office):
    async def first_visit(boss):
        assert "Since you last looked" not in boss.screen

    async def return_(boss):
        assert "Since you last looked  1 closed · 1 began · 700 tokens" in boss.rows[1]
        await boss.press("since")
        assert "now closed" in boss.screen
        await boss.press("escape")
        assert "Since you last looked" not in boss.screen
        office.ok("halt", "R2")
        await boss.sees_news()
        assert "Since you last looked" not in boss.screen
        office.clock.advance(AWAY_AFTER)
        await boss.sees_news()
        assert "Since you last looked  1 halted  " in boss.rows[1]
        await boss.press("back")
        assert "Since you last looked" not in boss.screen

    boss.plays(first_visit)
    office.ok("close", "R1")
    office.ok("spend", office.start("R2"), "--tokens", "700")
    Boss(QuietDesk(str(office.root))).plays(return_)
    Boss(QuietDesk(str(office.root))).plays(first_visit)


def test_an_export_replays_elsewhere_and_says_who_vouches_for_it(office, tmp_path, monkeypatch):
    file, elsewhere = tmp_path / "R1.oversight", tmp_path / "elsewhere"
    office.ok("export", "R1", "-o", file)
    elsewhere.mkdir()
    monkeypatch.setenv("XDG_CONFIG_HOME", str(elsewhere))
    desk = QuietDesk(str(elsewhere))

    async def journey(boss):
        assert "a key that you do not trust" in boss.rows[1]
        await boss.press("seen")
        assert "What you saw: #1 approved" in boss.rows[0]
        await boss.press("leave")
        assert "REPLAY" in boss.rows[0]

    with seeker_for(context_for(console, {"folder": str(elsewhere)}), desk, str(file)) as seeker:
        Boss(desk, seeker=seeker).plays(journey)


def test_the_command_names_what_is_wrong(office):
    assert "Did you mean" in office.cli("replay", "R11").err
    assert "needs a terminal" in office.cli("replay", "r1").err
    assert "--policy" in office.cli("replay", "R1", "--json").err
