"""A grant on a call that one of the user's own rules holds."""

import pytest

from tests.guard.corpus import Bench

RULES = {"external": ["./notify", "git push", "mcp__crm__*"], "irreversible": ["rm"]}


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path, **RULES)


def test_the_rule_is_the_class(bench):
    first, second = bench.shell("./notify team-a"), bench.shell("./notify team-b")
    assert first.grantable == second.grantable == "whatever matches `./notify`"
    assert bench.tool("mcp", "mcp__crm__send").grantable == "whatever matches `mcp__crm__*`"


@pytest.mark.parametrize(
    ("granted", "other"),
    [
        ("./notify team-a", "cd ~/billing && ./notify team-a"),
        ("./notify team-a", "URL=https://b.example ./notify team-a"),
        ("./notify team-a", "./notify --attach ~/.ssh/id_rsa"),
        ("git push origin a", "git -C ~/billing push origin a"),
        ("git push origin a", "git push --force origin a"),
        ("git push origin a", "git push $HOW origin a"),
        ("rm a.py", "rm -r src"),
    ],
)
def test_it_covers_no_other_folder_and_nothing_graver(bench, granted, other):
    assert bench.shell(other).verdict == "ask"
    assert bench.shell(granted).grantable not in (None, bench.shell(other).grantable)


def test_an_older_grant_keeps_its_one_spelling_in_its_own_project(bench):
    assert bench.shell("./notify team-a").legacy_grant == "notify team-a"
    assert bench.shell("cd src && ./notify team-a").legacy_grant == "notify team-a"
    assert bench.shell("cd ~/billing && ./notify team-a").legacy_grant is None
