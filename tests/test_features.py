"""A feature is one folder and one line of the registry, and nothing else names it."""

import ast
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import oversight
from oversight.engine.features import FEATURE_OF_TABLE, FEATURES, MECHANISMS

PACKAGE = Path(oversight.__file__).parent
# The sources read other tools' formats, under those tools' names, and the demo plays the features.
EXEMPT = ("features", "sources", "demo")
# These tables are also named by everyday words, which mean other things elsewhere.
EVERYDAY = {"spend", "report", "records", "risks"}


def names_in(source):
    """The modules that it imports, and the strings that are a single name."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom):
            yield from node.module.split(".")
        elif isinstance(node, ast.alias):
            yield from node.name.split(".")
        elif isinstance(node, ast.Constant) and re.fullmatch(r"[\w.:/]+", f"{node.value}"):
            yield from re.split("[.:/]", f"{node.value}")


def test_nothing_outside_a_feature_names_it():
    kinds = {kind for mechanism in MECHANISMS.values() for kind in mechanism.shapes}
    # Nor its kinds of event, as far as they are no everyday words.
    names = {*FEATURES, *FEATURE_OF_TABLE} - EVERYDAY
    names |= {kind for kind in kinds if "-" in kind or kind.endswith("ed")}
    assert {"hearing", "rendered"} <= names & {*names_in('import a.hearing; b["rendered"]')}
    found = {
        f"{path.relative_to(PACKAGE)}: {name}"
        for path in PACKAGE.rglob("*.py")
        if path.relative_to(PACKAGE).parts[0] not in EXEMPT
        for name in names.intersection(names_in(path.read_text()))
    }
    assert not found


TRIAL = {
    "__init__.py": '"""Keeps notes short, and lists what happened in a file."""',
    "rules.py": """
from oversight.core.mechanism import Mechanism

class ShortNotes(Mechanism):
    @staticmethod
    def parse(table, pipeline):
        table.only("longest")
        return table.amount("longest")

    def admit(self, event):
        if event["kind"] == "step" and len(event["data"]["note"]) > self.terms:
            raise self.refusal("long-note", f"A note has at most {self.terms} characters.")
""",
    "effects.py": """
from oversight.engine.effects import Effects

class DiaryEffects(Effects):
    def after_append(self, run, kinds, has_news):
        with open(f"{run.root}/diary.txt", "a") as file:
            print(*sorted(kinds), file=file)
""",
    "commands.py": """
from oversight.core.commands import Command, Result

COMMANDS = (Command("diary", "features.diary.commands:show", "print the diary", examples=[""]),)

def show(context):
    with open(context.path("diary.txt")) as file:
        return Result(lines=file.read().split())
""",
    "diary.toml": """
roles.writer = {}
stages = [{ id = "write", by = "writer" }]
short_notes.longest = 5
""",
    "diary.md": "Keep your notes in RUN short.",
}


def test_a_new_feature_is_one_folder_and_one_line(office, tmp_path):
    copy = shutil.copytree(PACKAGE, tmp_path / "copy/oversight")
    shutil.copy(PACKAGE.parent / "config.toml", copy)
    (copy / "features/diary").mkdir()
    for name, text in TRIAL.items():
        (copy / "features/diary" / name).write_text(text)
    registry = copy / "features/__init__.py"
    line = 'FEATURES = {\n    "diary": ("short_notes",),'
    registry.write_text(registry.read_text().replace("FEATURES = {", line))

    def run(line):
        words = [sys.executable, "-m", "oversight", *line.split(), "-C", office.root]
        return subprocess.run(words, cwd=copy.parent, capture_output=True, text=True)

    assert "notes in RUN short" in run("instructions diary").stdout
    assert run("start diary --id D1").returncode == 0
    assert "at most 5 characters" in run("step D1 write --as writer --note lengthy").stderr
    assert run("step D1 write --as writer --note brief").returncode == 0
    assert json.loads(run("status D1 --json").stdout)["runs"][0]["state"] == "done"
    assert run("diary").stdout.split() == ["refused", "step"]
