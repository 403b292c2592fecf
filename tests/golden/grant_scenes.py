"""A scene for a grant to every session of the workspace."""

from tests.golden.scenes import PUSH, scene
from tests.session import Session


@scene
def a_grant_for_the_project(office):
    first, second = Session(office, "granted"), Session(office, "covered")
    first.call(PUSH)
    second.call(PUSH)
    office.ok("grant", "add", first.request()["id"], "--always")
    for session in (first, second):
        session.call(PUSH)
        session.finish_call()
    (grant,) = office.ok("grant", "list", "--json").json["grants"]
    office.ok("grant", "revoke", grant["id"])
