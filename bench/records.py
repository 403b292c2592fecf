"""Times `check` beside `json.loads`, and `import` beside ccusage.

Run from the checkout:

    python -m bench.records check [FOLDER]    FOLDER: one that bench.big_workspace has made
    python -m bench.records import CCUSAGE    the path of the ccusage command
"""

import json
import os
import random
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from bench import big_workspace
from tests.runtimes.transcripts import KINDS, append, claude_prompt, claude_response
from tests.support import OVERSIGHT, Office

TURNS = int(os.environ.get("BENCH_TURNS", 5))
SESSIONS, RESPONSES = 200, 100
PARSE_ONLY = """
import glob, json, sys
count = 0
for path in glob.glob(sys.argv[1] + "/**/*.jsonl", recursive=True):
    with open(path, "rb") as file:
        for line in file:
            json.loads(line)
            count += 1
print(count)
"""


class Timed(NamedTuple):
    wall: float
    cpu: float  # of the process and all its children
    out: str


def timed(*command: object, **options: object) -> Timed:
    def cpu() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    began, used = time.perf_counter(), cpu()
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    if done.returncode:
        raise SystemExit(f"{command} failed: {done.stdout[-1000:]}{done.stderr[-1000:]}")
    return Timed(time.perf_counter() - began, cpu() - used, done.stdout)


def in_turns(contenders: dict[str, Callable[[], Timed]]) -> dict[str, str]:
    """Prints the medians, and those of each turn's ratios to the first. Returns the outputs."""
    turns = [{name: run() for name, run in contenders.items()} for _ in range(TURNS)]
    base = next(iter(contenders))
    for name in contenders:
        figures = []
        for clock in ("wall", "cpu"):
            times = [[getattr(turn[n], clock) for n in (name, base)] for turn in turns]
            seconds = statistics.median(own for own, _ in times)
            ratio = statistics.median(own / other for own, other in times)
            figures.append(f"{clock} {seconds:6.2f} s ({ratio:5.2f}×)")
        print(f"  {name:24} {'   '.join(figures)}")
    return {name: result.out for name, result in turns[-1].items()}


def bench_check(scratch: Path, folder: str | None = None) -> None:
    root = big_workspace.use(Path(folder)) if folder else big_workspace.make(scratch / "big")
    # A copy of what is remembered, so that the workspace's own stays as other benches expect.
    witnessed = shutil.ignore_patterns("checkpoints", "replay")
    shutil.copytree(os.environ["XDG_STATE_HOME"], scratch / "state", ignore=witnessed)
    os.environ["XDG_STATE_HOME"] = str(scratch / "state")
    print(f"check, on {os.cpu_count()} cores")
    outputs = in_turns(
        {
            "json.loads": lambda: timed(sys.executable, "-c", PARSE_ONLY, root / ".oversight"),
            "oversight check": lambda: timed(*OVERSIGHT, "-C", root, "check", "--json"),
        }
    )
    journals = json.loads(outputs["oversight check"])["journals"]
    events, signed = (sum(journal[key] for journal in journals) for key in ("events", "signed"))
    print(f"  {len(journals):,} journals, {events:,} events, {signed:,} signatures")
    if events != int(outputs["json.loads"]):
        raise SystemExit(f"json.loads read {outputs['json.loads']} lines instead")


def write_transcripts(folder: Path) -> Counter[str]:
    """As Claude Code does: a line for each block of a response. Returns what was really used."""
    chance, used = random.Random(1), Counter[str]()
    for number in range(SESSIONS):
        session = f"00000000-0000-4000-8000-{number:012}"
        about = {"sessionId": session, "version": "2.1.0"}
        records = [claude_prompt(number * 1000, f"Task {number}", uuid=session, **about)]
        for step in range(1, RESPONSES + 1):
            second = number * 1000 + step * 5
            tokens = [chance.randrange(1, most) for most in (50, 3000, 90_000, 900)]
            used.update(dict(zip(KINDS, tokens, strict=True)))
            names = ("input", "cache_creation_input", "cache_read_input", "output")
            usage = {f"{name}_tokens": n for name, n in zip(names, tokens, strict=True)}
            fields = {"usage": usage, "requestId": f"req-{second}", **about}
            said = claude_response(second, **fields)
            said["message"]["content"] = [{"type": "text", "text": "Let me look. " * 20}]
            output = {
                "type": "tool_result",
                "content": "a line of output\n" * chance.randrange(300),
            }
            records += [
                said,
                claude_response(second, run=f"pytest tests/test_{step}.py", **fields),
                claude_prompt(second + 1, [output], **about),
            ]
        lines = (json.dumps(r, separators=(",", ":")).encode() + b"\n" for r in records)
        append(folder / "projects" / "-shop" / f"{session}.jsonl", *lines)
    return used


def bench_import(scratch: Path, ccusage: str) -> None:
    big_workspace.use(scratch)
    used = write_transcripts(past := scratch / "home" / ".claude")
    alone = {"HOME": str(past.parent), "PATH": os.environ["PATH"], "CLAUDE_CONFIG_DIR": str(past)}
    offices = [Office(scratch / f"shop-{turn}") for turn in range(TURNS)]
    fresh = iter(offices)

    def importing(office: Office) -> Timed:
        return timed(*OVERSIGHT, "-C", office.root, "import", "claude-code", past, "--json")

    size = sum(path.stat().st_size for path in past.rglob("*.jsonl"))
    print(
        f"import, of {SESSIONS} sessions, {SESSIONS * RESPONSES:,} responses, {size / 1e6:.0f} MB"
    )
    outputs = in_turns(
        {
            "ccusage": lambda: timed(ccusage, "claude", "daily", "--json", "--offline", env=alone),
            "json.loads": lambda: timed(sys.executable, "-c", PARSE_ONLY, past),
            "oversight import": lambda: importing(next(fresh)),
            "oversight import, again": lambda: importing(offices[0]),
        }
    )
    ours, theirs = json.loads(outputs["oversight import"]), json.loads(outputs["ccusage"])["totals"]
    names = ("inputTokens", "cacheCreationTokens", "cacheReadTokens", "outputTokens")
    truth = [used[kind] for kind in KINDS]
    counted = [ours["usage"][kind] for kind in KINDS]
    print(f"  written   {truth}")
    print(f"  oversight {counted} ${ours['usage']['usd']:.2f}")
    print(f"  ccusage   {[theirs[name] for name in names]} ${theirs['totalCost']:.2f}")
    if counted != truth or json.loads(outputs["oversight import, again"])["runs"]:
        raise SystemExit("Our totals are wrong.")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["check"] | ["check", _] | ["import", _]:
            with tempfile.TemporaryDirectory(prefix="oversight-bench-") as name:
                bench = bench_check if sys.argv[1] == "check" else bench_import
                bench(Path(name).resolve(), *sys.argv[2:])
        case _:
            raise SystemExit(__doc__)
