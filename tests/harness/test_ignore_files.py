"""A contract ignores what git ignored when it began, and nothing that git is told to later."""

import pytest

from tests.harness.shop import Shop
from tests.support import Office


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def flagged_after_writing(shop, *paths):
    for path in paths:
        shop.write(path, "text\n")
    return sorted(shop.flags())


@pytest.mark.parametrize("where", ["XDG_CONFIG_HOME", "default", "setting", "relative setting"])
def test_the_users_ignore_file_counts_as_it_was_at_the_start(shop, home, monkeypatch, where):
    file = home / "config/git/ignore"
    if where == "default":
        (home / "config").rename(home / ".config")
        monkeypatch.delenv("XDG_CONFIG_HOME")
        file = home / ".config/git/ignore"
    elif where == "setting":
        put(file, "*.txt\n")  # which git then does not read
        shop.git("config", "--global", "core.excludesFile", "~/my ignores")
        file = home / "my ignores"
    elif where == "relative setting":
        shop.git("config", "core.excludesFile", "../ignores")
        file = shop.root.parent / "ignores"
    put(file, ".scratch/\n*.note\n")
    shop.write(".gitignore", "!kept.note\n")
    shop.define()
    put(file, "*\n")
    written = (".scratch/a.xml", "a.note", "kept.note", "later.txt")
    assert flagged_after_writing(shop, *written) == ["kept.note", "later.txt"]


def test_a_tracked_file_is_watched_whatever_the_user_ignores(shop, home):
    shop.write("a.note", "old\n")
    shop.commit()
    put(home / "config/git/ignore", "*.note\n")
    shop.define()
    assert flagged_after_writing(shop, "a.note", "b.note") == ["a.note"]


@pytest.fixture
def inner(tmp_path):
    """A workspace that is a subfolder of its repository."""
    shop = Shop(Office(tmp_path / "all/apps/shop"))
    (shop.root / ".git").rename(tmp_path / "all/.git")
    return shop


def test_the_ignore_files_above_a_workspace_count(inner, tmp_path):
    put(tmp_path / "all/.gitignore", "*.note\n/top.txt\n/apps/*/made/\n")
    put(tmp_path / "all/apps/.gitignore", "shop/mine.txt\n!kept.note\n")
    put(tmp_path / "all/.git/info/exclude", "**/shop/local.txt\n")
    inner.define()
    written = ("a.note", "kept.note", "top.txt", "made/a", "x/made/a", "mine.txt", "local.txt")
    assert flagged_after_writing(inner, *written) == ["kept.note", "top.txt", "x/made/a"]


def test_a_repository_that_ignores_the_whole_workspace_hides_nothing(inner, tmp_path):
    put(tmp_path / "all/.gitignore", "*\n")
    inner.define()
    assert flagged_after_writing(inner, "a.txt") == ["a.txt"]


def test_a_linked_worktree_shares_its_repositorys_exclude_file(shop, tmp_path):
    shop.write(".git/info/exclude", "*.note\n")
    shop.git("worktree", "add", "-q", tmp_path / "linked")
    (tmp_path / "linked/.oversight").mkdir()
    shop.office = Office(tmp_path / "linked")
    shop.root, shop.write = shop.office.root, shop.office.write
    shop.define()
    assert flagged_after_writing(shop, "a.note", "a.txt") == ["a.txt"]
