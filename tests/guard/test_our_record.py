"""Commands that reach `.oversight/` without naming it. They are classified, and never run."""

import pytest


@pytest.fixture(autouse=True)
def repositories(bench):
    for folder in (bench.root, bench.root / "vendor/lib"):
        (folder / ".git").mkdir(parents=True)


@pytest.mark.parametrize(
    "command",
    [
        *("git stash --all", "git stash -a", "git stash push -qa -m wip", "git stash save -a wip"),
        *("cd src && git stash -a", "git stash push --all -- .", "git stash -a -- '*'"),
        "git stash -a -- ':!src'",
    ],
)
def test_stashing_it_is_denied(bench, command):
    why = "Stashes ignored files and with them oversight's own record."
    assert bench.shell(command)[:3] == ("deny", None, why)


@pytest.mark.parametrize(
    "command",
    [
        *("git clean -fdx", "git clean -fdX", "git clean -fx .", "git clean -xdf -e node_modules"),
        "find . -type f -exec sed -i s/a/b/ {} +",
        "find . -type f -not -path './.git/*' -exec perl -pi -e s/a/b/ {} +",
        "cd src && find .. -name '*.json*' -exec sed -i s/a/b/ {} ';'",
    ],
)
def test_the_boss_is_told_of_it_and_no_grant_covers_it(bench, command):
    verdict = bench.shell(command)
    assert (verdict.verdict, verdict.reason, verdict.grantable) == ("ask", "irreversible", None)
    assert "oversight's own record" in verdict.why


@pytest.mark.parametrize(
    "command",
    [
        *("git clean -fd", "git clean -fx", "git clean -fdx src", "cd src && git clean -fdx"),
        *("git clean -fdx -e .oversight", "git -C vendor/lib clean -fdx"),
    ],
)
def test_a_cleaning_that_spares_it_does_not_name_it(bench, command):
    assert bench.shell(command)[:3] == (
        "ask",
        "irreversible",
        "Deletes files that git does not track.",
    )


@pytest.mark.parametrize(
    "command",
    [
        *("git stash -u", "git stash -m -a", "git stash list --all", "git stash push -a -- src"),
        *("git -C vendor/lib stash -a", "git clean -ndx", "git clean -fdx build"),
        "find . -name '*.py' -exec sed -i s/a/b/ {} +",
        "find src -type f -exec sed -i s/a/b/ {} +",
        "find . -type f -not -path '*/.*' -exec sed -i s/a/b/ {} +",
        "find . -maxdepth 1 -type f -exec sed -i s/a/b/ {} +",
        "find . -type f -exec sed -n 1p {} +",
        "find . -type f -exec chmod u+w {} +",
    ],
)
def test_ordinary_work_goes_on(bench, command):
    assert bench.shell(command).verdict == "allow"
