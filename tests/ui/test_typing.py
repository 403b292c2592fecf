"""Prose typed into the dashboard by mistake decides nothing, and a deliberate key still does."""

import asyncio
import json
import os
import random
import subprocess
import time

import pytest
from textual import events

from oversight.api.boss import Receipt
from oversight.core.errors import OversightError
from oversight.core.state import ALL
from tests.session import Session
from tests.support import OVERSIGHT, Office
from tests.ui import prose, scenes
from tests.ui.driver import Boss, QuietDesk
from tests.ui.terminal import Terminal
from tests.ui.test_terminal import is_armed

EFFORT = int(os.environ.get("FUZZ_EFFORT", "1"))
YES = {"approve", "grant", "reopen", "reopen_all", "say"}


class Typist(Boss):
    """The wait after a key runs on the test's clock too."""

    def __init__(self, desk):
        super().__init__(desk)
        self.timers = []
        self.app.jobs.after = lambda seconds, act: self.timers.append((self.now + seconds, act))
        self.quits = []
        self.app.exit = lambda *_, **__: self.quits.append(self.now)

    async def handled(self):
        """Quicker than `idle`, where no new subject has to be painted."""
        screen, done = self.app.screen, asyncio.Event()
        self.app.call_later(done.set)
        await done.wait()
        in_preview = screen is not self.board and not screen.focused
        if in_preview or self.app.screen is not screen or self.app.jobs.pending:
            await self.idle()

    async def pause(self, seconds):
        until = self.now + seconds
        while self.timers and self.timers[0][0] <= until:
            self.now, act = self.timers.pop(0)
            self.app.call_later(act)
            await self.idle()
        self.now = until

    async def strike(self, character, gap):
        await self.pause(gap)
        key = prose.key_for(character) if len(character) == 1 else character
        event = events.Key(key, character if len(character) == 1 else None)
        event.time = self.now
        self.app.post_message(event)
        await (self.idle() if character == "\n" else self.handled())

    async def write(self, *parts):
        """Texts at 45 words a minute, the seconds before the next one, and keys in a list."""
        gap = 0.267
        for part in parts:
            if isinstance(part, int | float):
                gap = part
                continue
            for character in part:
                await self.strike(character, gap)
                gap = 0.267

    async def rest(self):
        await self.idle()
        await self.pause(1)
        await self.idle()


class RecordingDesk(scenes.StillDesk):
    def __init__(self, shown, keys=None):
        super().__init__(shown)
        self.settings.keys = keys or {}
        self.done = []

    def decide(self, intent):
        if intent.verb in ("approve", "deny"):
            return self._record(intent.verb, intent.answers, intent.note)
        return self._record(f"{intent.verb}_all" if intent.run == ALL else intent.verb)

    def __getattr__(self, verb):
        return lambda *_, **__: self._record(verb)

    def _record(self, *decision):
        self.done.append(decision)
        return Receipt("Done.", None, True)

    def seeker(self, run):
        raise OversightError("There is no past.")

    def undo_plan(self, *_, **__):
        raise OversightError("There is nothing to undo.")

    def archived(self):
        return []

    @property
    def verbs(self):
        return [verb for verb, *_ in self.done]


HALTED = scenes.run("stopped", state="halted", unavailable={"halt": "It is halted already."})
FINISHED = scenes.run("finished", state="done", outcome="completed", unavailable={})
VIEWS = {
    "held": scenes.view(scenes.held(), HALTED),
    "halted": scenes.view(HALTED, scenes.held(), all_halted=True),
    "finished": scenes.view(FINISHED, scenes.waiting()),
    "options": scenes.SCENES["report"],
    "locked": scenes.SCENES["failed_locked"],
    "calm": scenes.view(HALTED),
}
REMAPPED = {"approve": ["y"], "approve_noted": ["I"], "reopen": ["e"], "grant": ["."]}


@pytest.mark.parametrize("seed", range(6 * EFFORT))
def test_prose_approves_grants_and_reopens_nothing_while_requests_come_and_go(seed):
    chance = random.Random(seed)
    desk = RecordingDesk(VIEWS["held"], REMAPPED if seed % 6 == 5 else None)

    async def show_another(boss):
        desk.shown = chance.choice([*VIEWS.values()])
        await boss.sees_news()

    async def journey(boss):
        for _ in range(8):
            await show_another(boss)
            text = prose.message(chance)
            strokes = prose.keystrokes(text, chance, chance.choice([45, 45, 45, 70, 120, 20_000]))
            if chance.random() < 0.2:
                strokes = prose.through_a_slow_link(strokes, chance)
            strokes = list(strokes)
            for character, gap in strokes:
                await boss.strike(character, gap)
                if chance.random() < 0.03:
                    await show_another(boss)
            await boss.rest()
            assert not YES & {*desk.verbs}, [(c, round(gap, 2)) for c, gap in strokes]
            assert not boss.quits, text
            await boss.write(["escape"])

    Typist(desk).plays(journey, (80, 24))


@pytest.mark.parametrize(
    ("view", "parts"),
    [
        ("held", ["a", 0.44, "dd it"]),
        ("held", ["use ", 5, "a", 5, " test"]),
        ("held", ["no ", 3, "a"]),
        ("held", ["dat", 1.5, "a"]),
        ("held", ["用", 4, "a", 3, "方案"]),
        ("held", ["Add a test\n"]),
        ("held", ["Add a test", 4, "\n"]),
        ("held", ["A", 2, " test", 2, "\n"]),
        ("held", ["A\n"]),
        ("held", ["Add it", 1, "\n", 1, "now", 1, "\n", 1, "\n"]),
        ("held", ["see plan ", 2, "A", 2, "\n", 2, "\n"]),
        ("held", ["go", 1, "\n"]),
        ("held", ["big", 1, "\n"]),
        ("held", ["next: approve", 1, "\n"]),
        ("held", [":q", 1, "\n"]),
        ("held", ["fix", 1, "\n"]),
        ("held", ["do it, as requested"]),
        ("held", ["quit, but stay"]),
        ("held", ["aq"]),
        ("calm", ["n", 0.5, "o"]),
        ("halted", ["say ", 2, "O"]),
        ("options", ["a 2", 1, "\n"]),
        ("options", ["an", 1, "1"]),
        ("finished", ["or", 1, "\n"]),
        ("locked", ["!ls", 1, "\n"]),
        ("locked", ["wow!", 1, " nice", 1, "\n"]),
    ],
)
def test_text_that_comes_close_decides_nothing(view, parts):
    desk = RecordingDesk(VIEWS[view])

    async def journey(boss):
        await boss.write(*parts)
        await boss.rest()
        assert (desk.done, boss.quits) == ([], [])

    Typist(desk).plays(journey)


@pytest.mark.parametrize(
    ("view", "parts", "verbs"),
    [
        ("held", ["a"], ["approve"]),
        ("held", ["k", 0.35, "a"], ["approve"]),
        ("held", ["jk2\t", 0.6, "a"], ["approve"]),
        ("held", ["/rel\n", 0.6, "a"], ["approve"]),
        ("held", ["oops", 2.1, "a"], ["approve"]),
        ("held", ["oops", 1, "a", 1, "a", 1.1, "a"], ["approve"]),
        ("held", ["oops ", ["escape"], 0.4, "a"], ["approve"]),
        ("held", ["A", 0.6, "fine\n"], ["approve"]),
        ("held", ["Afine\n", 1, "\n"], ["approve"]),
        ("held", ["so Afine\n", ["ctrl+y"]], ["approve"]),
        ("held", [":approve\n"], ["approve"]),
        ("held", ["gj", 0.4, "\n"], ["grant"]),
        ("held", ["such"], ["halt"]),
        ("options", ["a", 0.7, "2"], ["approve"]),
        ("options", ["A", 0.6, "cheap\n", 1.2, "2"], ["approve"]),
        ("calm", ["o"], ["reopen"]),
    ],
)
def test_a_deliberate_key_decides(view, parts, verbs):
    desk = RecordingDesk(VIEWS[view])

    async def journey(boss):
        await boss.write(*parts)
        await boss.rest()
        assert desk.verbs == verbs

    Typist(desk).plays(journey)


def test_the_screen_says_what_is_happening_and_why_a_key_was_ignored():
    async def journey(boss):
        await boss.write("a")
        await boss.idle()
        assert "Any key stops that" in boss.screen
        await boss.write("nd ")
        await boss.idle()
        assert "as in typing" in boss.screen
        assert "That reads as typing" in boss.screen
        assert not boss.can("approve")
        await boss.wait(6.1)
        assert boss.can("approve")

    Typist(RecordingDesk(VIEWS["held"])).plays(journey)


def test_keys_typed_while_the_dashboard_was_busy_still_stop_an_approval():
    desk = RecordingDesk(VIEWS["held"])

    async def journey(boss):
        await boss.write("a")
        boss.now += 3
        boss.app.call_later(boss.timers.pop()[1])  # late, and ahead of the keys
        await boss.idle()
        await boss.write(0.01, "n")
        await boss.rest()
        assert desk.done == []

    Typist(desk).plays(journey)


def test_a_paste_stops_an_approval_and_a_key_right_after_one_is_ignored():
    desk = RecordingDesk(VIEWS["held"])

    async def journey(boss):
        await boss.write("a")
        paste = events.Paste("some text")
        paste.time = boss.now
        boss.app.post_message(paste)
        await boss.idle()
        await boss.write(1, "a")
        await boss.rest()
        assert desk.done == []

    Typist(desk).plays(journey)


def test_a_note_opens_when_there_is_nothing_to_answer_and_says_so():
    desk = RecordingDesk(scenes.view(scenes.run()))

    async def journey(boss):
        await boss.write("Duse a branch")
        await boss.idle()
        assert "No request is waiting" in boss.screen
        assert desk.done == []

    Typist(desk).plays(journey)


def answers(office):
    paths = sorted(office.root.glob(".oversight/runs/*/decisions/*.json"))
    documents = [json.loads(path.read_text()) for path in paths]
    return [(document["verb"], document["note"]) for document in documents]


def test_one_request_after_another_is_approved_at_a_second_each(office):
    for text in "123":
        office.ask(text=text)

    async def journey(boss):
        await boss.write("a", 0.9, "a", 0.9, "a")
        await boss.rest()
        assert answers(office) == [("approve", "")] * 3

    Typist(QuietDesk(str(office.root))).plays(journey)


def test_a_request_that_takes_the_card_during_the_wait_is_not_the_one_approved(office):
    first = office.ask(text="first")

    async def journey(boss):
        await boss.write("a")
        office.ask(text="second")
        office.ok("deny", first)
        await boss.sees_news()
        await boss.rest()
        assert answers(office) == [("deny", "")]

    Typist(QuietDesk(str(office.root))).plays(journey)


@pytest.mark.parametrize(("key", "verb"), [("A", "approve"), ("D", "deny")])
def test_a_note_opens_on_a_new_request_and_its_enter_waits(office, key, verb):
    async def journey(boss):
        office.ask()
        await boss.sees_news()
        await boss.write(0.1, key, 0.1, "o", 0.1, "k", 0.1, "\n")
        await boss.rest()
        assert ("only just appeared" in boss.screen, answers(office)) == (True, [])
        await boss.write("\n")
        await boss.rest()
        assert answers(office) == [(verb, "ok")]

    Typist(QuietDesk(str(office.root))).plays(journey)


def test_a_long_request_is_read_to_its_end_in_the_note_that_approves_it(office):
    office.ask(text="word " * 600)

    async def journey(boss):
        await boss.write("A", 1, "ok", 1, "\n")
        await boss.rest()
        assert ("Read it to its end" in boss.screen, answers(office)) == (True, [])
        await boss.write(["pagedown"] * 5)
        await boss.idle()
        await boss.write(1, "\n")
        await boss.rest()
        assert answers(office) == [("approve", "ok")]

    Typist(QuietDesk(str(office.root))).plays(journey, (80, 24))


@pytest.mark.parametrize("text", ["lock a", "add it\n"])
def test_a_passphrase_that_prose_asked_for_only_unlocks(office, home, text):
    key = home / "config" / "oversight" / "boss_key"
    lock = ["ssh-keygen", "-q", "-p", "-a", "1", "-P", "", "-N", "sesame", "-f", key]
    subprocess.run(lock, check=True, capture_output=True)
    office.ask()

    async def journey(boss):
        await boss.write(text, 30, "sesame\n")
        await boss.rest()
        assert ("key ✓" in boss.screen, answers(office)) == (True, [])

    Typist(QuietDesk(str(office.root))).plays(journey)


@pytest.fixture
def two_pushes(tmp_path):
    session = Session(Office(tmp_path / "pushes"))
    session.call("git push origin topic")
    session.call("git push origin main")
    return session.office


@pytest.mark.parametrize("gap", [0.4, 0.6])
def test_a_denial_and_then_one_with_a_note_deny_both_pushes(two_pushes, gap):
    async def journey(boss):
        await boss.write("d", gap, "Duse a branch\n")
        await boss.rest()
        assert answers(two_pushes) == [("deny", ""), ("deny", "use a branch")]

    Typist(QuietDesk(str(two_pushes.root))).plays(journey)


def test_the_same_in_a_real_terminal(two_pushes):
    with Terminal([*OVERSIGHT, "-C", str(two_pushes.root)]) as terminal:
        terminal.until(lambda: is_armed(terminal))
        terminal.send("d")
        time.sleep(0.4)
        for character in "Duse a branch":
            terminal.send(character)
            time.sleep(0.1)
        terminal.until(lambda: "use a branch" in terminal.text)
        assert "Deny with a note" in terminal.text
        time.sleep(0.6)
        terminal.send("\r")
        terminal.until(lambda: ("deny", "use a branch") in answers(two_pushes))
    assert {verb for verb, _ in answers(two_pushes)} == {"deny"}
