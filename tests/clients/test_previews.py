"""With each real client, a held push can be judged by its request."""

import pytest

from tests.clients.real_clients import CLIENTS
from tests.clients.rehearsal import rehearsing, turn

pytestmark = pytest.mark.client


@pytest.mark.parametrize("client", CLIENTS.values(), ids=CLIENTS)
def test_a_request_has_the_words_just_before_its_call_and_what_would_go(client):
    edit = turn(client.shell("touch first"), text="First things first.")
    push = client.shell("git add auth.py && git commit -m Tidy && git push origin main")
    with rehearsing(client) as stage:
        (stage.root / "auth.py").write_text("return True\n")
        stage.watch()
        stage.start({"[main]": [edit, turn(push, text="Only tidying, so I am pushing.")]})
        request = stage.request()
        stage.office.ok("deny", request["id"])
        stage.finish()

        assert request["last_words"] == "Only tidying, so I am pushing."
        assert "+ return True" in request["preview"]
        assert stage.pushed() == []
