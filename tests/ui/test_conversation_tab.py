"""The Conversation tab, as the boss uses it."""

import pytest

from tests.runtimes.test_transcript_pages import Talk, called, returned, said
from tests.runtimes.transcripts import EPOCH, append, claude_prompt
from tests.support import FakeClock
from tests.ui.driver import Boss, QuietDesk

HOSTILE = "\x1b]52;c;aGk=\x07 \x1b]8;;http://x\x1b\\ \u202e [bold]b[/] &#x202e; \ud83d"


@pytest.fixture
def talk(tmp_path):
    return Talk(tmp_path)


def play(talk, journey, size=(100, 36)):
    talk.clock = FakeClock(EPOCH + 10**5)

    async def later(boss):
        talk.clock.advance(10)
        await boss.sees_news()

    talk.later = later
    Boss(QuietDesk(str(talk.office.root), clock=talk.clock)).plays(journey, size)


def test_a_session_opens_on_its_conversation_with_results_folded(talk):
    todos = [{"content": "Fix it", "status": "completed"}, {"content": "Ship", "status": "pending"}]
    talk.imports(
        claude_prompt(1, "Count them"),
        called(2, "Bash", command="wc -l"),
        returned(3, 2, "41 in all"),
        called(4, "TodoWrite", todos=todos),
        said(5, "It is **41**.\nNo more."),
    )

    async def journey(boss):
        assert "1/2  ✓ Fix it  ○ Ship" in boss.screen
        assert "1.1k / ~200k" in boss.screen
        assert "│ It is 41.  " in boss.screen
        assert "41 in all" not in boss.screen
        await boss.click("▸ Bash")
        assert "41 in all" in boss.screen
        await boss.click("▾ Bash")
        assert "41 in all" not in boss.screen
        await boss.press("fold")
        assert "41 in all" in boss.screen

    play(talk, journey)


def test_it_follows_until_scrolled_away_and_every_page_can_be_reached(talk):
    talk.imports(*(said(n, f"reply {n}.") for n in range(1, 500)))

    async def journey(boss):
        await boss.press("zoom")
        append(talk.path, said(500, "reply 500."))
        await talk.later(boss)
        assert "reply 500." in boss.screen
        await boss.press("up", "up")
        before = boss.screen
        append(talk.path, *(said(n, f"reply {n}.") for n in range(501, 700)))
        await talk.later(boss)
        assert [row[:20] for row in boss.rows[2:]] == [row[:20] for row in before.split("\n")[2:]]
        await boss.press("first")
        seen = boss.screen
        for _ in range(12):
            await boss.press("page_down")
            seen += boss.screen
        assert all(f"reply {n}." in seen for n in range(1, 150))
        await boss.press("last")
        assert "reply 699." in boss.screen

    play(talk, journey)


def test_a_search_goes_through_the_whole_transcript_and_decides_nothing(talk):
    filler = [said(n, f"reply {n}.") for n in range(10, 600)]
    first = called(1, "Bash", command="ls"), returned(2, 1, "x\n" * 90 + "a Hash here")
    talk.imports(*first, *filler[:300], said(309.5, "the hash again"), *filler[300:])

    async def journey(boss):
        await boss.press("zoom", "filter")
        await boss.types("hash")
        assert "the hash again" in boss.screen
        await boss.press("previous_match")
        assert "a Hash here" in boss.screen
        await boss.press("next_match")
        assert "the hash again" in boss.screen
        await boss.press("next_match")
        assert "a Hash here" in boss.screen
        await boss.press("filter")
        await boss.types("absent")
        assert "Nothing holds “absent”" in boss.screen
        assert not boss.desk.view().runs[0].decisions

    play(talk, journey)


def test_a_sub_agent_can_be_picked_and_a_lost_transcript_is_said(talk):
    child = append(talk.path.with_suffix("") / "subagents/agent-a1.jsonl", said(2, "From below"))
    talk.imports(claude_prompt(1, "Delegate"), said(3, "From above"))

    async def journey(boss):
        await boss.press("pick_agent")
        await boss.click("  agent ")
        assert "From below" in boss.screen
        child.unlink()
        await talk.later(boss)
        assert "Its transcript is not at" in boss.screen
        assert "From below" not in boss.screen

    play(talk, journey)


def test_a_replay_shows_only_what_had_been_said(talk):
    talk.imports(
        claude_prompt(1, "Go"),
        said(10, "Early words"),
        claude_prompt(15, "Go on"),  # an import joins a turn's responses into one event
        said(20, "Late words"),
        said(30, "End"),
    )

    async def journey(boss):
        await boss.press("replay", "start")
        assert "Early words" not in boss.screen
        while "Early words" not in boss.screen:
            assert boss.board.replay.player.head.share < 1
            await boss.press("step_on")
        assert "Late words" not in boss.screen
        await boss.press("finish")
        assert "Late words" in boss.screen

    play(talk, journey, (120, 44))


def test_hostile_text_is_only_ever_read(talk):
    todos = [{"content": HOSTILE, "status": HOSTILE}]
    talk.imports(
        claude_prompt(1, "Go"),
        called(2, "TodoWrite", todos=todos),
        called(3, HOSTILE, command=HOSTILE),
        returned(4, 3, HOSTILE),
        claude_prompt(5, HOSTILE),
        said(6, HOSTILE),
    )

    async def journey(boss):
        await boss.press("fold")
        assert boss.screen.count("\\x1b]52;c;aGk=\\x07") >= 6
        assert "[bold]b[/] \\u202e \\ud83d" in boss.screen
        assert not {*boss.screen} & {*"\x1b\x07\u202e\ud83d"}

    play(talk, journey, (160, 50))
