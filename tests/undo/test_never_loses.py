"""Random edits by the user, turns, undos, redos and kills. No line that the user wrote is lost.

Each line of the user's is unique. It must be in the files, unless a turn that is not undone
removed it.
"""

import os
import random
from itertools import count

import pytest

from tests.undo.support import Project

SEEDS = int(os.environ.get("FUZZ_EFFORT", 1)) * 3
NAMES = ("a", "b", "d/c", "d/e/f")


class Story:
    def __init__(self, office, seed):
        self.random, self.serial = random.Random(seed), count()
        self.project = Project(office, {name: "".join(self.new("old", 12)) for name in NAMES[:3]})
        self.root = self.project.root
        self.written = set()
        self.removed = {}  # by turn: the user's lines that it removed
        self.undone = set()

    def new(self, whose, lines=1):
        return [f"{whose} {next(self.serial)}\r\n" for _ in range(lines)]

    def lines(self, name):
        path = self.root / name
        return path.read_bytes().decode().splitlines(keepends=True) if path.is_file() else []

    def users_lines(self):
        return {line for name in (*NAMES, "own") for line in self.lines(name)} & self.written

    def user_edits(self):
        name = self.random.choice((*NAMES, "own"))
        lines, (line,) = self.lines(name), self.new("user")
        lines.insert(self.random.randint(0, len(lines)), line)
        self.project.write(name, "".join(lines))
        self.written.add(line)

    def agent_works(self):
        def work():
            for name in self.random.sample(NAMES, 2):
                lines, at = self.lines(name), self.random.randrange(12)
                how = self.random.choice(("line", "line", "line", "line", "all", "delete"))
                lines[slice(at, at + 1) if how == "line" else slice(None)] = self.new("agent")
                self.project.write(name, "".join(lines))
                if how == "delete":
                    (self.root / name).unlink()

        before = self.users_lines()
        self.project.turn(work)
        self.removed[len(self.removed) + 2] = before - self.users_lines()

    def boss_undoes(self, *words, may_die=True):
        office, command = self.project.office, ("undo", self.project.run, "--json")
        files, shown = self.project.files(), office.cli(*command, *words)
        if shown.code:
            assert shown.json["refused"] in ("undo-conflict", "nothing-to-undo")
            assert office.cli(*command, "--yes", *words).code == 3
            assert self.project.files() == files
            return False
        turns, is_redo = shown.json["turns"], "--redo" in words
        if may_die and self.random.random() < 0.5:
            self.project.killed_undo(self.random.randrange(4), *words)
            while "undo_unfinished" in office.alarms(self.project.run):
                self.check(unsettled=turns)
                self.user_edits()
                is_redo = self.random.random() < 0.5 or office.cli(*command).code != 0
                self.project.undo(*["--redo"] * is_redo)
                self.project.killed_undo(self.random.randrange(6), *["--redo"] * is_redo)
        else:
            office.ok(*command, "--yes", *words)
        self.undone = self.undone - {*turns} if is_redo else self.undone | {*turns}
        return True

    def check(self, unsettled=()):
        standing = (self.removed.keys() - self.undone) | {*unsettled}
        excused = {line for turn in standing for line in self.removed[turn]}
        assert self.written - excused - self.users_lines() == set()

    def step(self):
        act = self.random.choice(("user", "user", "agent", "agent", "undo", "undo", "from", "redo"))
        if act == "user":
            self.user_edits()
        elif act == "agent" or not self.removed:
            self.agent_works()
        else:
            first = ("--turn", self.random.choice([*self.removed]))
            self.boss_undoes(*{"undo": (), "from": first, "redo": ("--redo",)}[act])
        self.check()


@pytest.mark.parametrize("seed", range(SEEDS))
def test_no_line_of_the_users_is_lost(office, seed):
    story = Story(office, seed)
    for _ in range(15):
        story.step()
    story.user_edits()
    story.agent_works()
    assert story.boss_undoes()
    while story.boss_undoes(may_die=False):
        story.check()
    story.check()
    office.ok("check")
