"""The ministries' pilot as a script for a real client, with a sub-agent for each role's turn."""

import sys
from pathlib import Path

from tests.clients.rehearsal import turn
from tests.ministries.test_whole_runs import ORDER
from tests.support import MINISTRY, PACKET_ROLES, RECOVERY

RUN, LOG = "PILOT-001", "org/PILOT_EXECUTION_LOG.md"
_DISPATCH = MINISTRY["dispatch"][: len(PACKET_ROLES) + 1]
_ACK = "packet ack RUN --as {}".format
_OTHERS_ACK = [[_ACK(role)] for role in PACKET_ROLES if role != "works"]
# A line is the leader's own command, a list is one sub-agent's, and a tuple waits for the boss.
COURSE = [
    "start ministries --order org/PILOT_TASK_ORDER.md",
    *MINISTRY["intake"],
    *(MINISTRY[stage] for stage in ("draft", "audit", "guardian-sign")),
    *_DISPATCH,
    *_OTHERS_ACK,
    [_ACK("works"), "write org/export.txt", "fail RUN --as works --note Drill"],
    RECOVERY[:4],
    RECOVERY[4:5],
    RECOVERY[5],
    ("reopening",),
    *_DISPATCH,
    *_OTHERS_ACK,
    [_ACK("works"), "write LOG", MINISTRY["execute"][0]],
    MINISTRY["execute"][1:],
    MINISTRY["verify"][:1],
    MINISTRY["verify"][1],
    MINISTRY["report"][0],
    ("picking",),
    *MINISTRY["archive"],
]


def script(shell, write, delegate, marker=str):
    """`delegate` gives the turns in which the leader starts a sub-agent and waits for it."""

    def command(line):
        line = line.replace("RUN", RUN).replace(" LOG", f" {LOG}")
        verb, _, path = line.partition(" ")
        return turn(write(path) if verb == "write" else shell(f"oversight {line}"))

    main = []
    turns = {"[main]": main}
    for number, part in enumerate(COURSE):
        if isinstance(part, str):
            main.append(command(part))
        elif isinstance(part, tuple):
            main.append(command("brief RUN") | {"after": part[0]})
        else:
            main += delegate(f"[part {number}]")
            turns[marker(f"[part {number}]")] = [*map(command, part)]
    # Small prompts, so that the whole pilot fits its order's limit.
    return {
        key: [each | {"input": 10} for each in (*value, turn())] for key, value in turns.items()
    }


def prepare(stage):
    stage.office.write("org/PILOT_TASK_ORDER.md", ORDER.replace("20,000", "30,000"))
    (stage.folder / "bin").mkdir()
    (stage.folder / "bin/oversight").symlink_to(Path(sys.executable).with_name("oversight"))
    stage.env["PATH"] += f":{stage.folder}/bin"


def _reach(stage, gate):
    stage.reach(gate, patience=900)
    log = stage.office.ok("log", RUN).out
    assert not {"refused", "blocked"} & {event["kind"] for event in stage.office.events(RUN)}, log


def see_it_through(stage):
    """Play the boss, and check the result."""
    office = stage.office
    _reach(stage, "reopening")
    assert office.status(RUN)["before_reopening"] == []
    assert "1 path restored" in (stage.root / "org/PILOT_JUSTICE_CASE.md").read_text()
    assert not stage.has("org/export.txt")
    office.ok("reopen", RUN)
    stage.open("reopening")
    _reach(stage, "picking")
    office.ok("approve", stage.request()["id"], "--choose", "2")
    stage.open("picking")
    stage.wait_until(lambda: office.status(RUN)["outcome"])

    run = office.status(RUN)
    (criteria,) = (sheet["rows"] for sheet in run["sheets"] if sheet["title"] == "Acceptance")
    assert (run["outcome"], [row["mark"] for row in criteria]) == ("completed", ["done"] * 5)
    assert (run["reach"], run["alarms"]) == ("enforced", [])
    steps = [event["data"] for event in office.events(RUN) if event["kind"] == "step"]
    assert all(step["attested"] for step in steps)
    assert len({step["actor"] for step in steps}) == 6
    office.ok("check")
