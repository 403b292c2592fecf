"""Real clients in two workspaces stop at the user's one daily limit."""

from collections import Counter
from contextlib import ExitStack

import pytest

from oversight.store.config.prices import cost_of
from tests.clients.real_clients import ClaudeCode, Codex
from tests.clients.rehearsal import rehearsing, turn

pytestmark = pytest.mark.client

LIMIT, EACH = 6000, 1000


def test_they_stop_at_one_limit_and_usage_equals_the_bill():
    with ExitStack() as ending:
        first = ending.enter_context(rehearsing(ClaudeCode()))
        ours = {"XDG_CONFIG_HOME": ".config", "XDG_STATE_HOME": ".local/state"}
        ours = {name: str(first.home / folder) for name, folder in ours.items()}
        second = ending.enter_context(rehearsing(Codex(), user_folders=ours))
        stages = first, second
        (first.home / ".config/oversight/config.toml").write_text(
            f"[budget]\ntokens_per_day = {LIMIT}\n[requests]\nhold = '1s'\n"
        )
        for stage in stages:
            steps = [turn(stage.client.shell(f"touch {n}.step"), input=EACH) for n in range(8)]
            steps[1]["after"] = "both"
            stage.start({"[main]": steps})
        for stage in stages:
            stage.reach("both")
        for stage in stages:
            stage.open("both")
        for stage in stages:
            stage.finish()

        done = [len([*stage.root.glob("*.step")]) for stage in stages]
        # A client may start a response's call before its usage is on disk.
        assert min(done) >= 1
        assert LIMIT // EACH - 2 <= sum(done) <= LIMIT // EACH + 1
        asked = [[r["id"] for run in stage.runs() for r in run["requests"]] for stage in stages]
        assert asked[0] == asked[1]
        assert len(asked[0]) == 1

        served = [each for stage in stages for each in stage.served()]
        billed = sum((Counter(each["bill"]) for each in served), Counter())
        usd = sum(cost_of(each["bill"] | {"model": each["request"]["model"]}) for each in served)
        total = first.office.ok("usage", "--json").json["total"]
        assert {kind: total[kind] for kind in billed} == dict(billed)
        assert total["usd"] == pytest.approx(usd)
        (budget,) = first.office.ok("status", "--json").json["budget"]
        assert budget["used"] == billed["input"] + billed["cache_write"] + billed["output"]
