"""A turn that is undone, brought back, and undone again."""

from tests.golden.scenes import scene
from tests.session import Session


@scene
def an_undone_turn(office):
    office.write("draft.txt", "The user's own words.\n")
    session = Session(office, "undone")
    session.write("draft.txt", "The agent's.\n")
    session.send("Stop")
    for words in ((), ("--redo",), ()):
        office.ok("undo", session.run, "--yes", *words)
    session.prompt("Go on")
    session.send("Stop")
