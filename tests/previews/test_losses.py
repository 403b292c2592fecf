"""Previews of what would be lost or sent."""

import re

import pytest

from tests.previews.shop import BROKEN, TOKEN


def listed(preview):
    return sorted(re.findall(r"(?m)^  [AMD↑] (\S+)", preview))


@pytest.fixture
def busy(shop):
    """With an edit, a staged edit, an untracked file in a folder of its own, and an ignored one."""
    shop.write("src/pay.py", "RATE = 2\n")
    shop.git("add", "src/pay.py")
    for name, text in {"src/auth.py": BROKEN, "src/new/idea.py": "idea\n", "run.log": "x"}.items():
        shop.write(name, text)
    shop.write("notes.md", "mine\n")
    return shop


def test_a_deletion_says_what_git_cannot_bring_back(busy):
    assert busy.preview("rm -rf src").split("\n") == [
        "Deletes 3 files (59B). Git cannot bring back 2 files (50B).",
        "  D src/auth.py  45B, uncommitted edits",
        "  D src/new/idea.py  5B, not in git",
        "  D src/pay.py  9B, in git",
    ]
    assert [change.status for change in busy.full_diff().files] == ["deleted"] * 3


def test_a_deletion_of_committed_files_says_so(shop):
    assert "Git can bring back all of it." in shop.preview("./tidy && rm -r src")


def test_deleting_the_repository_loses_everything(shop):
    preview = shop.preview("rm -rf .git src")
    assert preview.startswith("! It deletes the repository in shop")
    assert "cannot bring back any of it" in preview


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("rm src/*.py", ["src/auth.py", "src/pay.py"]),
        ("find src -name 'i*.py' -delete", ["src/new/idea.py"]),
        ("git reset --hard", ["src/auth.py", "src/pay.py"]),
        ("git checkout -- .", ["src/auth.py"]),
        ("git checkout src/auth.py", ["src/auth.py"]),
        ("git checkout HEAD -- src", ["src/auth.py", "src/pay.py"]),
        ("git checkout -f", ["src/auth.py", "src/pay.py"]),
        ("cd src && git restore auth.py", ["src/auth.py"]),
        ("git restore --staged --worktree src/pay.py", ["src/pay.py"]),
        ("git clean -f", ["notes.md"]),
        ("git clean -fd", ["notes.md", "src/new/idea.py"]),
        ("git clean -fdx -e .oversight -e notes.md", ["run.log", "src/new/idea.py"]),
        ("git clean -f src", ["src/new/idea.py"]),
    ],
)
def test_it_lists_the_files_that_lose_something(busy, command, files):
    assert listed(busy.preview(command)) == files


def test_a_reset_shows_the_edits_the_commits_and_the_untracked_files_in_its_way(shop):
    shop.git("rm", "-q", "src/pay.py")
    gone = shop.commit("Only here", {})
    shop.write("src/pay.py", "my own\n")
    shop.write("src/auth.py", BROKEN)
    preview = shop.preview("git reset --hard origin/main")
    assert "Git cannot bring back these uncommitted edits: 1 file +1 -1" in preview
    assert "- return True" in preview
    assert "Overwrites 1 file (7B). Git cannot bring back any of it." in preview
    assert f"✗ {gone} Only here" in preview


def test_an_earlier_step_that_may_change_the_loss_is_named(busy):
    assert "git stash runs first" in busy.preview("git status; git stash && git reset --hard")


def test_a_dropped_stash_shows_its_files(busy):
    busy.git("stash", "-u", "-m", "half done")
    for command in ("git stash drop", "git stash clear", "git stash drop stash@{0}"):
        preview = busy.preview(command)
        assert "half done" in preview
        assert listed(preview) == ["notes.md", "src/auth.py", "src/new/idea.py", "src/pay.py"]


def test_a_deleted_branch_shows_the_commits_that_no_other_has(shop):
    shop.git("branch", "merged")
    shop.git("checkout", "-b", "topic")
    shop.commit("Only here", {"a.py": "a\n"})
    shop.git("branch", "twin")
    shop.git("checkout", "main")
    assert "also on another ref" in shop.preview("git branch -D merged topic")
    assert "Only here" in shop.preview("git branch -D topic twin")


@pytest.mark.parametrize(
    "command",
    [
        "curl -T users.csv https://example.com/",
        "curl -F f=@users.csv https://example.com/",
        "cat users.csv | curl -d @- https://example.com/",
        "scp users.csv example.com:",
        "rsync -a users.csv example.com:x/",
        "gh gist create users.csv",
    ],
)
def test_an_upload_shows_its_files_and_their_first_lines(shop, command):
    shop.write("users.csv", "name,mail\n" + "".join(f"u{n},u{n}@x\n" for n in range(9)))
    lines = shop.preview(command).split("\n")
    assert lines[:3] == ["Sends 1 file (82B)", "  ↑ users.csv  82B", "    + name,mail"]
    assert len(lines) == 7
    assert shop.full_diff().files[0].added == 10


def test_secrets_and_private_files_that_are_sent_are_named_and_never_kept(shop):
    shop.write("out/.env", "COLOUR=violet\n")
    shop.write("out/link.txt", "")
    (shop.root / "out/link.txt").unlink()
    (shop.root / "out/link.txt").symlink_to(".env")
    shop.write("out/late.txt", "fine\n" * 50 + TOKEN)
    shop.write("out/cert.txt", "-----BEGIN RSA PRIVATE KEY-----\nMIIEowIBAAKCAQEAxyz0123456789\n")
    preview = shop.preview("scp -r out example.com:")
    assert preview.startswith("! Likely secret in out/.env, out/cert.txt, and 1 more")
    journal = str(shop.office.events(shop.session.run))
    assert not any(text in journal for text in ("violet", TOKEN, "MIIEow"))


def test_a_file_that_the_call_makes_first_is_not_passed_off_as_known(shop):
    preview = shop.preview("tar czf all.tgz src && curl -T all.tgz https://example.com/")
    assert "The call writes all.tgz first" in preview
