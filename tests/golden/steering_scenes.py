"""A scene for the boss's messages and edited commands."""

from tests.golden.scenes import PUSH, scene
from tests.session import Session


@scene
def a_message_and_an_edited_command(office):
    session = Session(office, "steered")
    office.ok("say", session.run, "Leave the v1 API as it is")
    session.call("ls")
    session.call(PUSH)
    office.ok("approve", session.request()["id"], "--instead", f"{PUSH}:review")
    session.call(PUSH)
    session.finish_call()
    session.send("Stop")
    run = office.workspace().run(session.run)
    with run.changing():
        run.record(("listening", {"session": session.run, "process": None}))
    office.ok("say", session.run, "Thank you")
