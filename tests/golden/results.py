"""What the public commands say of a workspace, less the wording, which may improve."""

from itertools import groupby

from oversight.views.replay.index import Position
from tests.replay.reels import reel_of, run_at

_KEYS = ("pipeline", "state", "holds", "outcome", "stage", "before_reopening")


def summary(office):
    """What holds wherever and whenever the workspace is opened."""
    runs = {}
    for run in office.ok("status", "--json").json["runs"]:
        events = office.ok("log", run["id"], "--json").json["events"]
        runs[run["id"]] = {key: run[key] for key in _KEYS} | {
            "budgets": {name: each for name, each in run["budgets"].items() if name != "seconds"},
            "requests": [request["summary"] for request in run["requests"]],
            "decisions": [[each["verb"], each["signer"]] for each in run["decisions"]],
            "checks": [[i["done"] for i in each["items"]] for each in run["checklists"]],
            "counting": sum(event["counts"] for event in events if event["kind"] != "moved"),
        }
    return runs


def details(office):
    """What holds in the same place and at the same time."""
    runs = {run["id"]: run for run in office.ok("status", "--json").json["runs"]}
    found = {}
    for journal in office.cli("check", "--json").json["journals"]:
        name = journal["id"]
        found[name] = {key: journal[key] for key in ("events", "signed", "unsigned", "problems")}
        if name != "*":
            found[name] |= _past(office, name)
        if run := runs.get(name):
            found[name] |= {
                "reach": run["reach"],
                "tokens": [run["usage"][key] for key in ("input", "cache_read", "output", "usd")]
                if run["usage"]
                else None,
                "alarms": [alarm["kind"] for alarm in run["alarms"]],
                "decisions": [decision["status"] for decision in run["decisions"]],
                "grants": len(run["grants"]),
                "replay": _replayed(office, name, journal["events"]),
            }
    return found


def _past(office, name):
    events = office.ok("log", name, "--json").json["events"]
    sections = office.ok("report", name, "--json").json["sections"]
    return {
        "log": " ".join(event["kind"] for event in events if event["counts"]),
        "report": {section["title"]: len(section["rows"]) for section in sections},
    }


def _replayed(office, name, count):
    """Each state that the replay goes through, and for how many events."""
    seeker, times = reel_of(office, name), [event["at"] for event in office.events(name)]
    views = (run_at(seeker, Position(n, max(times[:n]))) for n in range(1, count + 1))
    states = groupby(f"{view.state} {view.stage}" for view in views)
    return ", ".join(f"{state} x{len([*same])}" for state, same in states)
