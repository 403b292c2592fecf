"""A scene for a client's own prompts."""

from tests.asking import DATABASE, EXTRAS, Asking, decision_of
from tests.golden.scenes import scene
from tests.session import boss_at_the_desk


@scene
def a_clients_own_prompts(office):
    session = Asking(office, "asking")
    with boss_at_the_desk(office):
        hook = session.asks({"questions": [DATABASE, EXTRAS]}, "AskUserQuestion")
        office.ok("approve", session.card()["id"], "--answer", "DuckDB", "--answer", "1,3")
        decision_of(hook)
        session.finish_call()
        hook = session.asks("make build")
        session.card()
    decision_of(hook)
    session.send("Interrupt")
