"""Times `usage` over 1,000 imported sessions beside `ccusage daily`, start-up included.

Run from the checkout:

    python -m bench.usage CCUSAGE [RESPONSES]    the ccusage command; responses in each session
"""

import json
import os
import random
import sys
import tempfile
from pathlib import Path

from bench import big_workspace
from bench.records import Timed, in_turns, timed
from tests.runtimes.transcripts import KINDS, SONNET, append, claude_prompt, claude_response
from tests.support import OVERSIGHT, Office

SESSIONS, PROJECTS = 1000, 25


def write_sessions(folder: Path, responses: int) -> None:
    """Three months of work, with a response every half minute."""
    chance = random.Random(1)
    for number in range(SESSIONS):
        session, project = f"00000000-0000-4000-8000-{number:012}", f"shop{number % PROJECTS}"
        about = {"sessionId": session, "version": "2.1.0", "cwd": f"/code/{project}"}
        records = [claude_prompt(number * 7800, f"Task {number}", uuid=session, **about)]
        for step in range(1, responses + 1):
            second, output = number * 7800 + step * 30, chance.randrange(1, 900)
            fields = {"requestId": f"req-{second}", "model": SONNET, "run": "pytest", **about}
            result = {"type": "tool_result", "content": "a line\n" * chance.randrange(300)}
            records += [
                claude_response(second, output, **fields),
                claude_prompt(second + 1, [result], **about),
            ]
        lines = (json.dumps(r, separators=(",", ":")).encode() + b"\n" for r in records)
        append(folder / "projects" / f"-code-{project}" / f"{session}.jsonl", *lines)


def main(scratch: Path, ccusage: str, responses: str = "50") -> None:
    big_workspace.use(scratch)
    write_sessions(past := scratch / "home" / ".claude", int(responses))
    alone = {"HOME": str(past.parent), "PATH": os.environ["PATH"], "TZ": "UTC"}
    office = Office(scratch / "shop")
    timed(*OVERSIGHT, "-C", office.root, "import", "claude-code", past, "--json")

    def usage(by: str = "day") -> Timed:
        command = *OVERSIGHT, "-C", office.root, "usage", "--by", by, "--json"
        return timed(*command, env=os.environ | {"TZ": "UTC"})

    def with_no_summary() -> Timed:
        Path(office.workspace().memory_folder, "spending").unlink(missing_ok=True)
        return usage()

    size = sum(path.stat().st_size for path in past.rglob("*.jsonl"))
    print(f"usage, of {SESSIONS:,} sessions of {responses} responses, {size / 1e6:.0f} MB")
    outputs = in_turns(
        {
            "ccusage daily": lambda: timed(ccusage, "daily", "--json", "--offline", env=alone),
            "usage, with no summary": with_no_summary,
            "usage": usage,
            "usage --by project": lambda: usage("project"),
        }
    )
    ours, theirs = json.loads(outputs["usage"]), json.loads(outputs["ccusage daily"])
    names = ("inputTokens", "cacheCreationTokens", "cacheReadTokens", "outputTokens")
    print(f"  oversight ${ours['total']['usd']:.2f}, ccusage ${theirs['totals']['totalCost']:.2f}")
    our_days = [[row[kind] for kind in KINDS] for row in ours["rows"]]
    if our_days != [[day[name] for name in names] for day in theirs["daily"]]:
        raise SystemExit("The days' tokens differ.")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        raise SystemExit(__doc__)
    with tempfile.TemporaryDirectory(prefix="oversight-bench-") as name:
        main(Path(name).resolve(), *sys.argv[1:])
