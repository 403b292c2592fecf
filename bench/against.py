"""Times this checkout against another, such as the last release, taking turns.

Run from the checkout: python -m bench.against OTHER_CHECKOUT [MEASURE...]

Each checkout needs its own .venv, and works on workspaces that its own code has made.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

from bench import big_workspace
from bench.dashboard import time_to_paint
from bench.hook import ALLOWED, exchange
from bench.records import write_transcripts

_MAKE_OFFICE = """
import sys, pathlib
from bench.dashboard import make_office
make_office(pathlib.Path(sys.argv[1]))
"""


class Side:
    def __init__(self, checkout: Path, folder: Path) -> None:
        self.folder, self.python = folder, checkout / ".venv/bin/python"
        self.main = checkout / "oversight/__main__.py"
        self.big, self.office = big_workspace.use(folder), folder / "bench"
        for words in (
            ("-m", "compileall", "-q", "oversight"),
            ("-m", "bench.big_workspace", folder, "100", "100000"),
            ("-c", _MAKE_OFFICE, folder),
        ):
            subprocess.run([self.python, *words], cwd=checkout, check=True, capture_output=True)

    def words(self, *words: object) -> list[str]:
        big_workspace.use(self.folder)
        return [*map(str, (self.python, "-I", self.main, *words))]

    def timed(self, *words: object, given: str = "") -> float:
        command, start = self.words(*words), time.perf_counter()
        subprocess.run(command, input=given, text=True, check=True, capture_output=True)
        return time.perf_counter() - start

    def hook(self, turn: int) -> float:
        transcript = self.folder / "transcript.jsonl"
        with transcript.open("a") as file:
            file.write(exchange())
        call = {"tool_name": "Bash", "tool_input": {"command": ALLOWED[turn % len(ALLOWED)]}}
        call |= {"hook_event_name": "PreToolUse", "tool_use_id": uuid.uuid4().hex}
        call |= {"session_id": "s", "cwd": str(self.office), "transcript_path": str(transcript)}
        return self.timed("hook", "claude-code", "-C", self.office, given=json.dumps(call))

    def paint(self, _: int) -> float:
        return time_to_paint(self.words("-C", self.office), b"Tokens", b"Approve")

    def note(self, _: int) -> float:
        return self.timed("-C", self.office, "note", "run-00", "--as", "works", "Going on")

    def status(self, _: int) -> float:
        return self.timed("-C", self.office, "status", "--json")

    def check(self, _: int) -> float:
        return self.timed("-C", self.big, "check")

    def importing(self, turn: int) -> float:
        past, root = self.folder.parent / "past", self.folder / f"imported-{turn}"
        if not past.exists():
            write_transcripts(past)
        root.mkdir()
        self.timed("-C", root, "init")
        return self.timed("-C", root, "import", "claude-code", past)


TURNS = {"paint": 21, "note": 41, "status": 21, "hook": 101, "check": 7, "importing": 3}


def main() -> None:
    chosen = sys.argv[2:] or [*TURNS]
    if len(sys.argv) < 2 or not {*chosen} <= {*TURNS}:
        raise SystemExit(__doc__)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as scratch:
        checkouts = {"other": Path(sys.argv[1]).absolute(), "this": Path.cwd()}
        sides = [Side(checkout, Path(scratch, name)) for name, checkout in checkouts.items()]
        print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
        for name in chosen:
            pairs = [[getattr(side, name)(n) for side in sides] for n in range(TURNS[name] + 1)][1:]
            other, this = (statistics.median(times) * 1000 for times in zip(*pairs, strict=True))
            ratio = statistics.median(ours / theirs for theirs, ours in pairs)
            print(f"{name:10} {this:7.0f} ms against {other:7.0f}   {ratio:.2f}×", flush=True)


if __name__ == "__main__":
    main()
