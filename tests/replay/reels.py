from oversight.api.boss_commands.runs.status import run_named
from oversight.api.workspaces import desk_at


def reel_of(office, run_id="R1"):
    desk = desk_at(str(office.root), read_only=True)
    seeker = desk.seeker(run_named(desk.view(), run_id))
    assert [*seeker.read()][-1] == 1
    return seeker


def marks(seeker, kind):
    return [mark for mark in seeker.index.marks if mark.kind == kind]


def run_at(seeker, position):
    return seeker.scene(position, 0).run
