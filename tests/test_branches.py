"""The branch that a session's title names, however git stores its refs."""

import subprocess

import pytest

from oversight.store.git import branch_at


def git(folder, *words):
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    return subprocess.run(["git", *author, "-C", folder, *words], capture_output=True).returncode


@pytest.mark.parametrize("options", [(), ("--ref-format=reftable",)])
def test_the_branch_of_a_checkout_and_of_its_worktree(tmp_path, options):
    main, linked = tmp_path / "main", tmp_path / "linked"
    if git(tmp_path, "init", *options, "-b", "fix/cart", main):
        pytest.skip("reftable needs git 2.45")
    (main / "src").mkdir()
    assert branch_at(str(main / "src")) == "fix/cart"
    git(main, "commit", "--allow-empty", "-m", "First")
    git(main, "worktree", "add", "-b", "other", linked)
    git(main, "checkout", "--detach")
    assert (branch_at(str(main)), branch_at(str(linked))) == (None, "other")


def test_a_reftable_that_git_cannot_read_has_no_branch(tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / ".git/HEAD").write_text("ref: refs/heads/.invalid\n")
    assert branch_at(str(tmp_path)) is None
