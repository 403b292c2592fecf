"""A budget that is reached, raised, reached again, denied, and then taken out of the settings."""

from tests.golden.scenes import scene


@scene
def a_reached_budget(office):
    office.start("BUDGETED", pipeline="session")
    office.write(".oversight/config.toml", "[budget]\ntokens_per_day = 100\n")
    for verb in ("approve", "deny"):
        office.ok("spend", "BUDGETED", "--tokens", "1000k")
        office.ok(verb, office.status("workspace-budget")["requests"][0]["id"])
    office.write(".oversight/config.toml", "")
    office.ok("status")
