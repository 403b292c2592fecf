"""A scene for the snapshots around a turn."""

from tests.golden.scenes import scene
from tests.session import Session


@scene
def a_turn_that_changes_a_file(office):
    session = Session(office, "changing")
    session.write("notes/plan.txt", "A plan\n")
    session.send("Stop")
    office.ok("diff", session.run)
