"""A project's hook line names a folder, which may since have been copied, moved or cleaned."""

import shutil

import pytest

from oversight.store.folders import checkouts_of, find_root
from oversight.store.user_state.known_workspaces import known_workspaces
from tests.hooked import Hooked, git, office_at, repository, runs_at
from tests.session import boss_at_the_desk, until
from tests.support import Office


@pytest.fixture
def line(office):
    repository(office.root)
    return ("-C", office.root)


@pytest.mark.parametrize("name", ["shop2", "shop-api/backup"])
@pytest.mark.parametrize("starts", [True, False])
def test_a_copys_sessions_answer_to_the_copy(office, line, tmp_path, name, starts):
    copy = shutil.copytree(office.root, tmp_path / "staged").rename(tmp_path / name)
    session, original = Hooked(copy, line, starts=starts), Hooked(office.root, line)
    assert session.call().action == "pass"
    assert ([*runs_at(copy)], str(copy) in known_workspaces()) == ([session.run], True)
    office_at(copy).ok("halt", "--all")
    assert (session.call().action, original.call().action) == ("halt", "pass")
    assert session.cd(office.root).call().action == "halt"


def test_a_session_that_walks_into_a_copy_obeys_the_halts_of_both(office, line, tmp_path):
    session = Hooked(office.root, line)
    copy = office_at(shutil.copytree(office.root, tmp_path / "shop2"))
    copy.ok("halt", session.run)
    assert session.call().action == "pass"
    assert session.cd(copy.root).call().action == "halt"
    copy.ok("reopen", session.run)
    office.ok("halt", session.run)
    assert session.call().action == "halt"


def test_a_session_from_before_the_upgrade_stays_halted_after_a_cd(office, line, home, tmp_path):
    session = Hooked(office.root, line)
    office.ok("halt", session.run)
    shutil.rmtree(home / "state/oversight/routes")
    assert session.cd(Office(tmp_path / "other").root).call().action == "halt"


def test_after_a_move_the_refusal_says_so_and_nothing_is_made(office, line, tmp_path):
    running = Hooked(office.root, line)
    moved = office.root.rename(tmp_path / "moved")
    for session in (running.cd(moved), Hooked(moved, line)):
        said = session.call()
        assert said.action == "halt"
        assert f"still names {office.root}." in said.message
        assert f"run `oversight connect claude-code` in {moved}" in said.message
        assert session.send("Stop")[0] == ("pass", "")
    assert not office.root.exists()
    assert Hooked(moved, ("-C", moved)).call().action == "pass"


def test_a_held_call_does_not_make_the_folder_again(office, line, tmp_path):
    session = Hooked(office.root, line)
    with boss_at_the_desk(office):
        answers = session.begin_call("git push")
        until(lambda: runs_at(office.root)[session.run]["requests"])
        office.root.rename(tmp_path / "moved")
        assert "moved or deleted" in answers()[0].message
    assert not office.root.exists()


@pytest.mark.parametrize("commits_its_settings", [False, True])
def test_after_git_clean_the_refusal_says_to_run_init(office, line, tmp_path, commits_its_settings):
    if commits_its_settings:
        git(office.root, "add", "--force", ".oversight/config.toml")
    git(office.root, "worktree", "add", tmp_path / "feature")
    session = Hooked(office.root, line)
    git(office.root, "clean", "-fdx")
    for each in (session, Hooked(tmp_path / "feature", ("-C", tmp_path / "feature"))):
        said = each.call()
        assert (said.action, "git clean" in said.message) == ("halt", True)
    assert [path.name for path in office.root.glob(".oversight/*")] == (
        ["config.toml"] * commits_its_settings
    )
    office.ok("init")
    assert session.call().action == "pass"


def test_a_lost_journal_is_not_called_a_halt_by_the_boss(office, line):
    (office.root / ".oversight/journal.jsonl").unlink()
    assert "journal.jsonl is not as it was" in Hooked(office.root, line).call().message


@pytest.mark.parametrize("bare", ["shop.git", "tree/.git"])
def test_a_workspace_in_one_worktree_of_a_bare_repository_serves_all(tmp_path, bare):
    git(tmp_path, "clone", "--bare", repository(tmp_path / "origin"), bare)
    main, feature = tmp_path / "main", tmp_path / "feature"
    for folder in (main, feature):
        git(tmp_path / bare, "worktree", "add", folder)
    Office(main)
    assert find_root(feature / "src") == str(main)
    assert checkouts_of(str(main)) == [str(main), str(feature)]
    session = Hooked(feature, ("-C", feature))
    assert session.call("rm src/app.py").action == "pass"
    assert [*runs_at(main)] == [session.run]


def test_a_workspace_in_a_subfolder_serves_that_subfolder_of_each_worktree(tmp_path):
    shop = repository(tmp_path / "shop")
    git(shop, "worktree", "add", tmp_path / "feature")
    (below := tmp_path / "feature/src/deep").mkdir()
    office = Office(shop / "src")
    assert checkouts_of(str(office.root)) == [str(office.root), str(below.parent)]
    assert Hooked(below).run in runs_at(office.root)
