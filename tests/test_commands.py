"""The table of commands, and what is derived from it."""

import inspect
import re
import shlex
import subprocess
import sys
from importlib import import_module

import pytest

from oversight.api.agent import Agent
from oversight.api.commands import COMMANDS, OPEN_TO_AGENTS, examples_of, is_attested
from oversight.api.commands.dispatch import context_for
from oversight.api.commands.parser import build_parser
from oversight.core.errors import Refusal


@pytest.mark.parametrize("name", [name for name in COMMANDS if COMMANDS[name].handler])
def test_a_handler_takes_the_arguments_that_are_declared(name):
    module, _, path = COMMANDS[name].handler.partition(":")
    handler = import_module(f"oversight.{module}")
    for attribute in path.split("."):
        handler = getattr(handler, attribute)
    keywords = {argument.keyword for argument in COMMANDS[name].all_arguments()}
    words = shlex.split(examples_of(name)[0], comments=True)[1:]
    if COMMANDS[name].examples:
        assert keywords <= vars(build_parser(words).parse_args(words)).keys()
    inspect.signature(handler).bind(
        None, **dict.fromkeys(keywords - {"role", "actor", "read_only"})
    )


def test_no_command_that_decides_or_sets_up_is_open_to_agents():
    theirs = {"open", "approve", "deny", "halt", "reopen", "close", "watch", "demo", "init", "hook"}
    theirs |= {"connect", "disconnect", "replay", "report", "export", "import", "prune", "probe"}
    theirs |= {"grant", "grant add", "grant revoke", "contract", "contract output"}
    theirs |= {name for name in COMMANDS if name.split()[0] == "key"}
    assert theirs <= {name for name in COMMANDS if name not in OPEN_TO_AGENTS}


def test_every_command_that_names_an_actor_is_attested():
    for name, command in COMMANDS.items():
        if any(argument.keyword == "actor" for argument in command.all_arguments()):
            assert is_attested(name.split()[0])
    assert not any(map(is_attested, ("status", "exec", "approve", "R1")))


def test_the_help_lists_each_command_once_and_the_daily_ones_first(office):
    shown = office.ok("--help").out
    listed = re.findall(r"^  ([a-z]+)  ", shown, re.MULTILINE)
    assert sorted(listed) == sorted(name for name in COMMANDS if " " not in name)
    assert listed[:4] == ["open", "status", "approve", "deny"]
    assert shown.index("every day:") < shown.index("  halt  ") < shown.index("setting up:")
    assert shown.index("for agents:") < shown.index("  step  ")


def loaded_by(statement):
    script = f"import sys; from oversight.api.commands import *; {statement}; print(*sys.modules)"
    return subprocess.check_output([sys.executable, "-c", script], text=True).split()


def test_a_common_command_loads_no_feature():
    loaded = loaded_by("assert 'brief' in OPEN_TO_AGENTS and is_attested('brief')")
    assert not [name for name in loaded if name.startswith("oversight.features.")]


def test_the_table_loads_no_handler_and_no_parser():
    loaded = loaded_by("dict(COMMANDS)")
    handlers = {f"oversight.{command.handler.partition(':')[0]}" for command in COMMANDS.values()}
    assert not {"argparse", "dataclasses", "msgspec", *handlers}.intersection(loaded)


def test_an_agent_acts_with_no_command_line_and_prints_nothing(office, capsys):
    def agent(role):
        return Agent(context_for(None, {"folder": str(office.root), "role": role}))

    assert agent(None).start("ministries", id="R1").json["stage"] == "intake"
    with pytest.raises(Refusal):
        agent("works").step("R1", "intake")
    result = agent("state-affairs").step("R1", "intake")
    assert (result.status, result.lines[0]) == (0, "state-affairs signed intake.")
    assert capsys.readouterr() == ("", "")
    assert office.status("R1")["stage"] == result.json["stage"] != "intake"
