"""Times a hook in a hearing, which screens every event, beside the same hook in a plain session.

Run from the checkout: python -m bench.hearing
"""

import json
import os
import resource
import statistics
import subprocess
import tempfile

from tests.hearing.court import Court
from tests.session import Session
from tests.support import OVERSIGHT, Office

ROUNDS = 21


def cpu_time(session: Session) -> float:
    call = session.payload("PreToolUse", **session.fields("oversight brief H1"))
    command = [*OVERSIGHT, "hook", "claude-code", "-C", str(session.office.root)]
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(command, input=json.dumps(call).encode(), capture_output=True, check=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(HOME=scratch, XDG_CONFIG_HOME=f"{scratch}/c", XDG_STATE_HOME=scratch)
        office = Office(f"{scratch}/work")
        sessions = Session(office), Court(office, hooked=True).play("closing").session
        pairs = [tuple(map(cpu_time, sessions)) for _ in range(ROUNDS)]
    plain, ours = (statistics.median(times) * 1000 for times in zip(*pairs, strict=True))
    print(f"CPU time: hearing {ours:.0f} ms, session {plain:.0f} ms, ratio {ours / plain:.2f}")


if __name__ == "__main__":
    main()
