"""The `[guard]` table of config.toml, seen through `explain` and the hook."""

import re

import pytest

from oversight.engine.hook.calls import agent_commands
from tests.session import Session


def configure(office, *lines):
    (office.root / ".oversight/config.toml").write_text("\n".join(["[guard]", *lines]))


def explained(office, command):
    said = office.ok("explain", "--json", "--", command).json
    return said["reason"] or said["verdict"]


@pytest.mark.parametrize(
    ("rule", "command", "before", "after"),
    [
        ('allow = ["git push origin"]', "git push origin main", "external", "allow"),
        ('allow = ["git push origin"]', "git push upstream", "external", "external"),
        ('allow = ["git push"]', "git push && rm -r src", "external", "irreversible"),
        ('allow = ["timeout"]', "timeout 5 git push", "external", "external"),
        ('allow = ["rm"]', "rm -r .oversight", "deny", "deny"),
        ('external = ["make ship*"]', "env A=1 make -j4 shipit", "allow", "external"),
        ('irreversible = ["./tidy"]', "./tidy", "allow", "irreversible"),
        ('privacy = ["crm dump"]', "sh -c 'crm dump'", "allow", "privacy"),
        ('deny = ["git push --force"]', "git push origin --force", "irreversible", "deny"),
        ('private_paths = ["clients/"]', "cat clients/ann/notes.md", "allow", "privacy"),
        ('private_paths = ["*.hl7"]', "head src/a.hl7", "allow", "privacy"),
        ('disposable_paths = ["renders"]', "rm -r renders", "irreversible", "allow"),
        ('trusted_hosts = ["*.lab.example"]', "curl -d x a.lab.example", "external", "allow"),
        ('trusted_hosts = ["a.example"]', "curl -d x a.example.net", "external", "external"),
    ],
)
def test_a_rule(office, rule, command, before, after):
    assert explained(office, command) == before
    configure(office, rule)
    assert explained(office, command) == after


def test_a_rule_that_holds_beats_one_that_allows(office):
    configure(office, 'allow = ["make"]', 'external = ["make ship"]')
    assert (explained(office, "make ship"), explained(office, "make deploy")) == (
        "external",
        "allow",
    )


def test_every_command_marked_for_agents_is_open_to_them(office):
    marked = re.findall(r"^ +(\w+)\s+\(agent\)", office.ok("--help").out, re.MULTILINE)
    assert "step" in marked
    assert set(marked) <= {command.split()[0] for command in agent_commands()}


def test_a_workspace_adds_to_the_users_rules(office, home):
    (home / "config/oversight/config.toml").write_text('[guard]\ndeny = ["yarn"]')
    configure(office, 'deny = ["pnpm"]', 'allow = ["yarn"]')
    assert [explained(office, each) for each in ("yarn", "pnpm", "npm")] == ["deny"] * 2 + ["allow"]


def test_rules_name_tools_too(office):
    configure(office, 'allow = ["mcp__acme__*"]', 'deny = ["WebSearch"]')
    session = Session(office)
    assert session.call({}, "mcp__acme__frobnicate").action == "pass"
    assert session.call({}, "mcp__other__frobnicate").action == "deny"
    assert "which the settings forbid" in session.call({"query": "x"}, "WebSearch").message


@pytest.mark.parametrize(
    ("line", "key"),
    [
        ('alow = ["make"]', "alow"),
        ("allow = true", "allow"),
        ('allow = ["*"]', "allow"),
        ("deny = [7]", "deny"),
        ('deny = [" "]', "deny"),
        ('external = ["make && ship"]', "external"),
        ('trusted_hosts = ["https://a.example"]', "trusted_hosts"),
        ('disposable_paths = ["./"]', "disposable_paths"),
    ],
)
def test_a_mistake_is_named_by_file_and_key_and_the_hook_says_no(office, line, key):
    session = Session(office)
    configure(office, line)
    result = office.cli("explain", "--", "ls")
    assert result.code == 1
    assert "config.toml" in result.err
    assert key in result.err
    assert session.call("ls").action == "deny"


def test_explain_takes_a_script_or_words_and_runs_nothing(office):
    (office.root / "src").mkdir()
    assert office.ok("explain", "--json", "--", "rm", "-r", "src").json == {
        "verdict": "ask",
        "reason": "irreversible",
        "why": "Deletes src and everything in it.",
    }
    assert (office.root / "src").is_dir()
    assert office.ok("explain", "--", "git", "commit", "-m", "a; git push").out.startswith("allow")
    assert office.ok("explain", "--", "ls; git push origin").out.splitlines() == [
        "ask (external): Pushes commits to origin.",
        "A grant would cover: git push to origin",
    ]
