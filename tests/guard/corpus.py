"""Model-labelled shell commands, by kind. They are strings to classify: never run them.

In `commands/*.txt`, a line `## VERDICT kind` starts a section, and `⏎` is a line break.
`python -m tests.guard.corpus FILE...` prints the misses and the rates for a batch.
"""

import sys
import tempfile
from pathlib import Path

from oversight.engine.hook.calls import agent_commands, runtime_facts
from oversight.guard.call import Call, Setting
from oversight.guard.judge import judge

FOLDER = Path(__file__).parent / "commands"


class Bench:
    """A workspace and a home side by side, as the guard sees them."""

    def __init__(self, base, **rules):
        self.root, self.home = Path(base).resolve() / "shop", Path(base).resolve() / "home"
        (self.root / "src").mkdir(parents=True, exist_ok=True)
        (self.root / "data").mkdir(exist_ok=True)
        (self.root / "data/app.sqlite3").touch()
        self.home.mkdir(exist_ok=True)
        folders = (self.home / ".config/oversight", self.home / ".local/state/oversight")
        self.setting = Setting(
            str(self.root),
            str(self.home),
            *map(str, folders),
            rules,
            {},
            runtime_facts,
            agent_commands,
        )

    def shell(self, command):
        return self.tool("shell", "Bash", {"command": command}, command=command)

    def tool(self, kind, name, given=None, **fields):
        return judge(Call(kind, name, given or {}, str(self.root), **fields), self.setting)


def sections(path):
    """Each (verdict, kind) with its commands."""
    found = {}
    for line in Path(path).read_text(encoding="utf-8").splitlines():
        if line.startswith("## "):
            commands = found.setdefault(tuple(line[3:].split(" ", 1)), [])
        elif line:
            commands.append(line.replace("⏎", "\n"))
    return found


def measure(paths):
    risky, ordinary = [], []
    with tempfile.TemporaryDirectory() as base:
        bench = Bench(base)
        for (label, _), commands in (each for path in paths for each in sections(path).items()):
            for command in commands:
                verdict = bench.shell(command)
                (ordinary if label == "allow" else risky).append(verdict.verdict != "allow")
                if verdict.verdict != label:
                    print(f"{label} -> {verdict.verdict}: {command!r}  [{verdict.why}]")
    print(f"Held {sum(risky)} of {len(risky)} risky, {sum(ordinary)} of {len(ordinary)} ordinary.")


if __name__ == "__main__":
    measure(sys.argv[1:])
