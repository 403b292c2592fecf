"""Records one run of each kind, as files that every later version must open with the same result.

Run `python -m tests.golden.make NAME` once for each new format or rules version, and never again.
"""

import json
import os
import shutil
import sys
from pathlib import Path

from oversight.store.signers import signers_path
from tests.harness.shop import Shop
from tests.hearing.court import Court
from tests.session import Session
from tests.support import Office

FOLDER = Path(__file__).parent
# Journals name the folders that agents worked in, so this is the same on every machine.
SCRATCH = Path("/tmp/oversight-golden")
_KEYS = ("pipeline", "state", "holds", "outcome", "stage", "before_reopening")


def summary(office):
    """What the public commands say of each run, less all that depends on the time or the place."""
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


def work(office):
    shop = Shop(office)
    shop.define()
    shop.deliver()
    shop.fix()
    shop.deliver()
    Court(office).play().answer()

    office.start("PILOT-001", "--pilot", at="execute")
    office.ok("spend", "PILOT-001", "--tokens", "31k", "--as", "works")
    office.ok("deny", office.status("PILOT-001")["requests"][0]["id"])
    office.recover("PILOT-001")
    office.ok("reopen", "PILOT-001")
    office.ok("approve", office.status("PILOT-001")["requests"][0]["id"])
    office.advance("PILOT-001", to="done")

    session = Session(office)
    session.respond(1200, 300)
    session.call("git push origin main")
    office.ok("grant", "add", session.request()["id"])
    session.sub_agent("helper").call("npm publish")
    office.ok("halt", session.run, "--note", "稍等")


def main():
    shutil.rmtree(SCRATCH, ignore_errors=True)
    for name in ("HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"):
        os.environ[name] = str(SCRATCH / name.lower())
    office, kept = Office(SCRATCH / "shop"), FOLDER / sys.argv[1]
    work(office)
    kept.mkdir()
    source = office.root / ".oversight"
    for path in (*source.rglob("journal.jsonl"), *source.rglob("decisions/*")):
        (kept / "workspace" / path.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, kept / "workspace" / path.relative_to(source))
    shutil.copy(signers_path(), kept)
    office.ok("export", "PILOT-001", "-o", kept / "pilot.oversight")
    (kept / "expected.json").write_text(json.dumps(summary(office), indent=1) + "\n")
    shutil.rmtree(SCRATCH)


if __name__ == "__main__":
    main()
