"""A scene for `oversight run`: a role that does not act, the boss's question, and a stop."""

import os
from unittest import mock

from oversight.engine.pipelines import load_pipeline
from tests.golden.scenes import scene
from tests.session import Session


@scene
def a_started_team(office):
    run = office.workspace().start("TEAM", load_pipeline("ministries"), sentence="Export prices")
    role, client = "state-affairs", {"runtime": "claude-code", "model": ""}

    def record(kind, **data):
        with run.changing():
            run.record((kind, data))

    def launch(name):
        record("launch", launch=name, role=role, supervisor=f"exec-{name}", due="intake", **client)
        ours = {"OVERSIGHT_RUN": "TEAM", "OVERSIGHT_SUPERVISOR": f"exec-{name}"}
        with mock.patch.dict(os.environ, ours):
            return Session(office, name)

    record("team", process="unseen", words=["ministries", "--id=TEAM"], roles={role: client})
    launch("idle").send("SessionEnd")
    record("launch_end", launch="idle", ending="idle", said="It said nothing.")
    record("stuck", role=role, text="Start it again?")
    office.ok("approve", office.status("TEAM")["requests"][0]["id"], "--note", "Take it in")
    session = launch("acting")
    session.oversight(f"step TEAM intake --as {role}")
    session.send("SessionEnd")
    record("launch_end", launch="acting", ending="acted", said="")
    record("team_stop", why="It was interrupted.")


@scene
def a_client_that_retries(office):
    run = office.workspace().start("RETRY", load_pipeline("ministries"), sentence="Export prices")
    role, client = "state-affairs", {"runtime": "codex", "model": ""}
    with run.changing():
        run.record(("team", {"process": "unseen", "words": [], "roles": {role: client}}))
        launch = {"launch": "one", "role": role, "supervisor": "exec-one", "due": "intake"}
        run.record(("launch", launch | client))
        run.record(("launch_retry", {"launch": "one", "said": "Its quota is spent."}))
