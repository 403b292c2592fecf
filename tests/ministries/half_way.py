"""Records runs that release 5b64b4d began and left, in ways that its rules allow and ours do not.

git archive 5b64b4d | tar -xC FOLDER; python -m tests.ministries.half_way FOLDER
"""

import json
import subprocess
import sys
import time
from pathlib import Path

from tests.golden.stored import PROJECT, scratch, store
from tests.support import MINISTRY, PACKET_ROLES, RECOVERY, Office, Result

KEPT = Path(__file__).parent / "release_5b64b4d"
LAX_PACKET = "--goal TEXT --input TEXT --output org/never.md --budget 90k --stop-loss TEXT"
LAX_DISPATCH = [
    *(f"packet send RUN {role} --as state-affairs {LAX_PACKET}" for role in PACKET_ROLES),
    *MINISTRY["dispatch"][len(PACKET_ROLES) :],
]


def play(office, run_id, *lines):
    for line in lines:
        office.ok(*office.words(line, run_id))


class Release(Office):
    def cli(self, *words):
        command = [sys.executable, "-m", "oversight", "-C", str(self.root), *map(str, words)]
        done = subprocess.run(command, cwd=sys.argv[1], capture_output=True, text=True)
        return Result(done.returncode, done.stdout, done.stderr)


def record():
    with scratch() as folder:
        began, office = time.time(), Release(folder / PROJECT)
        assert "0.1.0" in office.ok("--version").out
        office.start("DRAFTED", "--pilot", at="draft")
        play(office, "DRAFTED", "step RUN draft --as secretariat --actor ann")
        office.start("SENT", "--pilot", at="dispatch")
        play(office, "SENT", *LAX_DISPATCH)
        office.write("site/index.md", "Stable\n")
        office.start("LOCKED", "--pilot", "--scope", "site", "--scope", "org", at="execute")
        office.write("site/index.md", "Broken\n")
        play(office, "LOCKED", "fail RUN --as works --note Broke", RECOVERY[0])
        times = {"began": began, "ended": [time.time(), time.monotonic()]}
        KEPT.mkdir()
        recording = times | {"empty_folders": store(folder, KEPT)}
        (KEPT / "recording.json").write_text(json.dumps(recording, indent=1) + "\n")


if __name__ == "__main__":
    record()
