from oversight.cli.context import desk_at
from oversight.cli.status import run_named


def reel_of(office, run_id="R1"):
    desk = desk_at(str(office.root), read_only=True)
    reel = desk.reel(run_named(desk.view(), run_id))
    assert [*reel.read()][-1] == 1
    return reel


def marks(reel, kind):
    return [mark for mark in reel.index.marks if mark.kind == kind]


def run_at(reel, position):
    return reel.scene(position, 0).run
