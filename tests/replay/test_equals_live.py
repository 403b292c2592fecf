"""Seeded journeys: a replay at every position is what the writers and the desk had at the time."""

import copy
import random
from pathlib import Path

import pytest

from oversight.api.desks.workspace import WorkspaceDesk
from oversight.store.journals.ledger import Ledger
from oversight.views.replay import indexing
from oversight.views.replay.index import Position
from tests.replay.reels import reel_of, run_at
from tests.session import Session
from tests.support import MINISTRY, RECOVERY


class Journey:
    """Does random things to a run, and keeps each state and view that was live."""

    def __init__(self, office, clock, monkeypatch, seed):
        self.office, self.clock, self.random = office, clock, random.Random(seed)
        self.states, self.views = {}, []
        append = Ledger.append

        def append_and_keep(ledger, action, stamp):
            event = append(ledger, action, stamp)
            if ledger.state["id"] != "*":
                self.states[ledger.cursor["lines"]] = copy.deepcopy(ledger.state)
            return event

        monkeypatch.setattr(Ledger, "append", append_and_keep)
        self.session = Session(office) if seed % 2 else None
        self.id = self.session.run if self.session else office.start()
        self.desk = WorkspaceDesk(str(office.root))

    def go(self, steps):
        for _ in range(steps):
            self.clock.advance(self.random.choice([0, 1, 1, 7, 40, 700]))
            if self.random.random() < 0.1:
                # No journal says when in a gap the machine slept, so nobody looks in this one.
                self.clock.sleep_machine(5000)
                self.office.ok("note", self.id, "--as", "works", "Awake")
            (run,) = self.desk.view().runs
            timeline = self.desk.timeline(run, 8)
            self.views.append((Position(self._lines(), self.clock.at), run, timeline))
            self.random.choice([self._work] * 6 + [self._decide] * 3 + [self._meddle])(run)
        self.office.ok("note", self.id, "--as", "works", "The end")

    def _lines(self):
        return self.office.journal(self.id).read_bytes().count(b"\n")

    def _work(self, run):
        pick, session = self.random.choice, self.session
        if session:
            session.respond(self.random.randrange(10, 900))
            agent = pick([session, session, Session(self.office, agent="helper")])
            if agent.call(pick(["ls", "ls", "npm test", "git push"])).action == "pass":
                agent.finish_call(pick([None, "exit 1"]))
        elif self.random.random() < 0.6:
            for line in RECOVERY if run.state == "failed_locked" else MINISTRY[run.stage]:
                if "REQUEST" not in line:
                    self.office.cli(*self.office.words(line))
        else:
            lines = ["spend RUN --tokens 9000", "ask RUN --as works --reason external Send"] * 2
            self.office.cli(*self.office.words(pick([*lines, "fail RUN --as works --note No"])))

    def _decide(self, run):
        if run.requests:
            self.office.cli(self.random.choice(["approve", "approve", "deny"]), run.requests[0].id)
        elif run.holds:
            self.office.cli("reopen", "--all")
            self.office.cli("reopen", self.id)
        else:
            self.office.cli("halt", self.random.choice([self.id, "--all"]), "--note", "Wait")

    def _meddle(self, _):
        if self.random.random() < 0.5:
            self.office.forge(self.id, "pickup", {"actor": "works", "request": "none"})
        else:
            with self.office.journal(self.id).open("ab") as file:
                file.write(b'"typed by hand"\n')
        self.states[self._lines()] = self.office.workspace().run(self.id).ledger.state
        self.office.cli("note", self.id, "--as", "works", "Meddled")

    def check(self):
        seeker, lines = reel_of(self.office, self.id), [*range(1, self._lines() + 1)]
        assert sorted(self.states) == lines
        for line in lines + self.random.sample(lines, len(lines)):
            assert seeker.state(line) == self.states[line], line
        for position, run, timeline in self.views:
            assert run_at(seeker, position) == run._replace(timed_at=None), position
            assert seeker.scene(position, 8).timeline == timeline
        index = seeker.index
        return index.times, index.marks, index.lanes


@pytest.mark.parametrize("seed", range(6))
def test_every_position_whatever_became_of_the_checkpoints(
    office, clock, monkeypatch, short_chunks, seed
):
    journey = Journey(office, clock, monkeypatch, seed)
    journey.go(20)
    journey.check()
    saved = Path(office.workspace().memory_folder, "replay", journey.id)
    stale = saved.read_bytes()
    journey.go(12)
    saved.unlink()
    expected = journey.check()
    whole, spot = saved.read_bytes(), journey.random.randrange(saved.stat().st_size)
    flipped = whole[:spot] + bytes([whole[spot] ^ 4]) + whole[spot + 1 :]
    for content in (whole, stale, flipped, whole[:spot], b""):
        saved.write_bytes(content)
        assert journey.check() == expected
    saved.unlink()
    monkeypatch.setattr(indexing, "CHUNK_LINES", 10**6)
    assert journey.check() == expected


def test_an_index_of_lines_that_were_since_edited_is_not_used(office, short_chunks):
    office.start(at="verify")
    before = reel_of(office)
    last = len(before.index.times)
    assert before.state(last)["stage"] == 6
    office.journal().write_bytes(office.journal().read_bytes().replace(b'"draft","', b'"drift","'))
    live = office.workspace().run("R1").ledger.state
    assert live["problems"]
    assert reel_of(office).state(last) == live


def test_a_saved_index_spares_the_fold(office, short_chunks, monkeypatch):
    office.start(at="report")
    last, taken, take = len(reel_of(office).index.times), [], Ledger.take
    monkeypatch.setattr(Ledger, "take", lambda *given: taken.append(1) or take(*given))
    assert reel_of(office).state(last)["stage"] == 7
    assert 0 < len(taken) <= 9 < last / 2
