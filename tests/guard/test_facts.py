"""The guard knows runtimes and our commands only by what it is told."""

import pytest

from oversight.guard.runtime_facts import RuntimeFacts

TRIAL = RuntimeFacts(
    programs=("trial",),
    folder=".trial",
    hook_settings=("hooks.toml",),
    folder_variables={"TRIAL_HOME": ".trial"},
    unhooking_arguments="--no-hooks",
    sending_commands="trial tell",
    private_entries=("login",),
)


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        ("trial --no-hooks", "deny"),
        ("TRIAL_HOME=/tmp/other trial", "deny"),
        ("echo > ~/.trial/hooks.toml", "deny"),
        ("cat ~/.trial/login", "ask"),
        ("trial tell ann", "ask"),
    ],
)
def test_a_runtime_is_guarded_by_its_facts_alone(bench, command, verdict):
    assert bench.shell(command).verdict == "allow"
    bench.setting = bench.setting._replace(runtimes=lambda: [TRIAL])
    assert bench.shell(command).verdict == verdict


def test_only_the_commands_given_are_open_to_agents(bench):
    bench.setting = bench.setting._replace(agent_commands=lambda: {"trial run"})
    assert bench.shell("oversight trial run").verdict == "allow"
    assert bench.shell("oversight step R1").verdict == "deny"


@pytest.mark.parametrize("command", ["ls -la src", "git status --short"])
def test_an_everyday_command_loads_no_facts(bench, command):
    bench.setting = bench.setting._replace(runtimes=pytest.fail, agent_commands=pytest.fail)
    assert bench.shell(command).verdict == "allow"


def test_a_missing_runtime_registry_is_no_verdict(bench):
    bench.setting = bench.setting._replace(runtimes=lambda: __import__("no_such_registry"))
    with pytest.raises(ImportError):
        bench.shell("echo > ~/.trial/hooks.toml")
