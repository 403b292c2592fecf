import pytest

from oversight.guard.dead_rules import dead_rules


@pytest.mark.parametrize(
    ("key", "rule", "remedy"),
    [
        ("external", "make ship, make x", "own quotes"),
        ("deny", "make ship,make x", "own quotes"),
        ("deny", "git push --force, git reset", "own quotes"),
        ("deny", "curl,wget", "own quotes"),
        ("deny", "make {ship,x}", "own quotes"),
        ("deny", "Bash(git push:*)", "first words"),
        ("allow", "git push:*", "first words"),
        ("deny", "^git push", "regular expression"),
        ("deny", r"git\s+push", "regular expression"),
        ("external", "STAGE=prod make", "program's name"),
        ("deny", "--force", "program's name"),
        ("deny", "rm -rf ~/photos", "expanded"),
        ("privacy", "cat $HOME/diary", "expanded"),
        ("private_paths", "a.txt, b.txt", "own quotes"),
        ("private_paths", "$HOME/diary", "expanded"),
        ("trusted_hosts", "a.example,b.example", "own quotes"),
    ],
)
def test_a_rule_that_can_never_match_is_named(key, rule, remedy):
    (warning,) = dead_rules({key: [rule]})
    assert rule in warning
    assert remedy in warning


def test_other_rules_are_left_alone():
    commands = ["make ship", "cut -d, -f2", "kubectl get pods,svc", "npm run test:*", "mkfs.*"]
    rules = {"deny": [*commands, "mcp__mail__*", "git reset HEAD~1"], "private_paths": ["~/a b"]}
    assert not [*dead_rules(rules)]


def test_the_boss_is_warned_and_the_other_rules_still_bind(office):
    office.write(".oversight/config.toml", '[guard]\ndeny = ["make ship, make x", "make y"]\n')
    checks = office.cli("doctor", "--json").json["checks"]
    assert any("`make ship, make x`" in check["message"] for check in checks)
    assert "can never match" in office.ok("status").out
    assert office.ok("explain", "--json", "--", "make y").json["verdict"] == "deny"


@pytest.mark.parametrize("rule", ["origin/feat/*", "feat/", "main", "origin refs/heads/feat/*"])
def test_a_push_that_can_never_be_allowed_is_warned_of(rule):
    (warning,) = dead_rules({"allow_pushes": [rule, "feat/*", "fork fix-*"]})
    assert f"`{rule}`" in warning
