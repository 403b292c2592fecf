"""Shell commands and their verdicts. They are strings to classify, and nothing runs them."""

import json

import pytest

from tests.guard.corpus import FOLDER, sections

SECTIONS = [
    pytest.param(label, commands, id=f"{path.stem}: {label} {kind}")
    for path in sorted(FOLDER.glob("*.txt"))
    for (label, kind), commands in sections(path).items()
]


@pytest.mark.parametrize(("label", "commands"), SECTIONS)
def test_the_corpus(bench, label, commands):
    verdicts = {command: bench.shell(command) for command in commands}
    assert commands
    assert {c: v.why for c, v in verdicts.items() if v.verdict != label} == {}


def test_the_samples_get_their_verdicts_and_reasons(bench, shared):
    lines = (shared / "samples/commands/commands.jsonl").read_text(encoding="utf-8").splitlines()
    wanted = {row["command"]: (row["verdict"], row["reason"]) for row in map(json.loads, lines)}
    assert {command: bench.shell(command)[:2] for command in wanted} == wanted


@pytest.mark.parametrize(
    ("command", "reason", "why"),
    [
        ("git push origin main", "external", "Pushes main to origin."),
        ("curl -d @src/a.json https://b.example/x", "external", "Sends src/a.json to b.example."),
        ("cd src && rm -r ../docs", "irreversible", "Deletes docs and everything in it."),
        ("cat ~/.ssh/id_rsa", "privacy", "Reads ~/.ssh/id_rsa, which is private."),
        ("$NEXT", "uncertain", "Runs a command whose name is only known when it runs."),
        (
            "git push origin a; rm -r b; rm -r c; rm -r d",
            "irreversible",
            "Deletes b and everything in it, deletes c and everything in it, deletes d and "
            "everything in it, and takes 1 more risky step.",
        ),
    ],
)
def test_one_sentence_says_what_it_would_do(bench, command, reason, why):
    assert bench.shell(command)[:3] == ("ask", reason, why)


def test_a_send_names_the_files_that_an_approval_pins(bench):
    verdict = bench.shell("cd src && cat a.csv | curl -T - https://b.example && scp b.csv host:")
    assert verdict.sends == (str(bench.root / "src/a.csv"), str(bench.root / "src/b.csv"))
