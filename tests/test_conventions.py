"""What people expect of any command line: examples, completion, and help with a mistyped name."""

import os
import shlex
import subprocess

import pytest

from oversight.api.commands import COMMANDS, examples_of
from oversight.api.commands.parser import build_parser
from tests.session import Session
from tests.support import OVERSIGHT


def commands_of(parser):
    for action in parser._actions:
        for command in action.choices.values() if isinstance(action.choices, dict) else ():
            yield command
            yield from commands_of(command)


def test_every_command_shows_an_example_that_parses():
    parser = build_parser()
    for command in commands_of(parser):
        assert "example" in command.format_help(), command.prog
    for name in COMMANDS:
        for example in examples_of(name):
            parsed = parser.parse_args(shlex.split(example, comments=True)[1:])
            assert COMMANDS[parsed.command_name].handler


@pytest.mark.parametrize(
    ("words", "meant"),
    [
        ("stauts", "status"),
        ("packet snd", "send"),
        ("connect claude", "claude-code"),
        ("status --jsno", "--json"),
        ("halt R1 --not x", "--note"),
        ("status R2", "R1"),
        ("start ministry --id R3", "ministries"),
        ("step R1 intkae --as state-affairs", "intake"),
        ("step R1 intake --as state-afairs", "state-affairs"),
    ],
)
def test_a_mistyped_name_gets_a_suggestion(office, words, meant):
    office.start()
    result = office.cli(*words.split())
    assert result.code
    assert f"Did you mean {meant}?" in result.err


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("appr", "approve"), ("halt ", "R1"), ("approve ", "R1."), ("step R1 gu", "guardian-sign")],
)
def test_completion(office, tmp_path, typed, offered):
    office.start()
    office.ask()
    line, answer = f"oversight {typed}", tmp_path / "answer"
    asking = {"_ARGCOMPLETE": "1", "COMP_LINE": line, "COMP_POINT": str(len(line))}
    asking["_ARGCOMPLETE_STDOUT_FILENAME"] = str(answer)
    subprocess.run(OVERSIGHT, cwd=office.root, env=os.environ | asking, check=True)
    assert answer.read_text().startswith(offered)


def test_bash_accepts_the_completion_script(office):
    script = office.ok("completion", "bash").out + "\ncomplete -p oversight"
    assert "oversight" in subprocess.check_output(["bash", "-c", script], text=True)


def test_a_session_answers_to_the_short_id_that_the_dashboard_shows(office):
    session = Session(office)
    office.ok("halt", session.run[:-6])
    assert office.status(session.run[:-6])["state"] == "halted"


@pytest.mark.parametrize(
    ("settings", "told"),
    [('[keys]\napprove = "d"', "keys.approve"), ('[dashboard]\ntheme = "drak"', "dark?")],
)
def test_doctor_finds_what_the_dashboard_would_complain_of(office, home, settings, told):
    (home / "config/oversight/config.toml").write_text(settings)
    result = office.cli("doctor")
    assert (result.code, told in result.out) == (1, True), result.out
