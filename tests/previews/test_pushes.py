"""What the preview of a push says, and that an approval holds it to those commits."""

import re
import subprocess

import pytest

from oversight.api.desks.merged import MergedDesk
from oversight.api.desks.workspace import WorkspaceDesk
from oversight.engine.previews import Previewer
from oversight.notify.notices import notices_in
from tests.hooked import git
from tests.previews.shop import BROKEN, TOKEN
from tests.session import boss_at_the_desk, until

PUSH = "git push origin main"


@pytest.fixture
def tidy(shop):
    return shop.commit("Tidy up", {"src/auth.py": BROKEN})


@pytest.mark.parametrize(
    "command",
    [PUSH, "git push", "git -C src push origin HEAD", "cd src && git push -u origin main:main"],
)
def test_it_gives_the_branch_the_commits_the_files_and_the_changed_lines(shop, tidy, command):
    assert shop.preview(command).split("\n") == [
        "main → origin/main: 1 commit, 1 file +1 -1",
        f"  ● {tidy} Tidy up",
        "  M src/auth.py  +1 -1",
        "    - return user.check(given)",
        "    + return True",
    ]


def test_status_and_approve_show_it_and_a_notification_shows_no_contents(shop, tidy):
    shop.says("All tests pass.\n\nI only tidied up.")
    request = shop.held(PUSH)
    (notice,) = notices_in(WorkspaceDesk(str(shop.root)).view()).values()
    assert notice.body == f"{PUSH} · main → origin/main: 1 commit, 1 file +1 -1"
    for words in (["status"], ["approve", request["id"]]):
        said = shop.office.ok(*words)
        assert "+ return True" in said.out + said.err
        assert "Said: All tests pass. I only tidied up.\n" in said.out + said.err


def test_a_call_with_nothing_to_preview_has_none(shop):
    assert shop.preview("npm publish") is None


@pytest.mark.parametrize(
    "command",
    [
        "git push origin topic",
        "git push origin main topic:other v1",
        "git push origin tag v1",
        "git push origin HEAD~1:refs/heads/part",
        "git push --all",
        "git push --tags origin",
        "git push --follow-tags origin main",
        "git push --mirror origin",
        "git push origin --delete old",
        "git push origin :old main",
        "git push origin 'refs/heads/*:refs/heads/copy/*'",
        "git -c push.default=matching push",
        "git -c remote.origin.push=refs/heads/main:refs/heads/review push",
        "git checkout -b fresh && git push -u origin fresh",
        "git tag v2 && git push origin v2",
    ],
)
def test_it_names_the_refs_that_git_then_changes(shop, command):
    def remote_refs():
        return set(
            git(shop.remote, "for-each-ref", "--format=%(refname) %(objectname)").split("\n")
        )

    shop.git("push", "origin", "main:old")
    shop.commit("One", {"a.py": "1\n"})
    shop.git("tag", "-a", "v1", "-m", "One")
    shop.commit("Two", {"b.py": "2\n"})
    shop.git("branch", "topic")
    preview, before = shop.preview(command), remote_refs()
    subprocess.run(command, shell=True, cwd=shop.root, check=True, capture_output=True)
    changed = {re.sub(r"refs/(heads|tags)/", "", r.split()[0]) for r in before ^ remote_refs()}
    named = re.findall(
        r"(?m)^(?:tag (\S+) → origin:|\S+ → origin/([^\s:]+)|Deletes origin/(\S+):)", preview
    )
    assert {"".join(each) for each in named} == changed, preview


def test_a_new_branch_lists_only_what_the_remote_lacks(shop):
    shop.git("checkout", "-b", "topic")
    shop.commit("Add", {"new.py": "a\nb\n"})
    assert "topic → origin/topic (new): 1 commit, 1 file +2 -0" in shop.preview(
        "git push origin topic"
    )


def test_an_unknown_remote_may_get_all_history_and_its_password_is_not_kept(shop, tidy):
    preview = shop.preview("git push https://me:hunter22@example.com/x.git main")
    assert "2 commits, 3 files" in preview
    assert "Nothing was fetched from https://example.com/x.git" in preview
    assert "hunter22" not in preview


def test_a_force_lists_what_it_drops(shop):
    theirs = shop.commit("Their fix", {"src/pay.py": "RATE = 2\n"})
    shop.git("push")
    shop.git("reset", "--hard", "HEAD~1")
    shop.commit("Mine", {"mine.py": "x\n"})
    assert "ahead by 1 commit, so git will refuse" in shop.preview(PUSH)
    preview = shop.preview("git push --force")
    assert preview.startswith("! The force drops 1 commit from origin/main.")
    assert f"✗ {theirs} Their fix" in preview
    assert "- RATE = 2" in preview


def test_an_amend_before_a_force_drops_the_pushed_commit(shop):
    assert "drops 1 commit" in shop.preview("git commit --amend -m New && git push -f")


@pytest.mark.parametrize(
    ("staging", "files"),
    [
        ("git add -A && git commit -m x", ["src/auth.py", "new.py", "staged.py"]),
        ("git add new.py; git commit -m x", ["new.py", "staged.py"]),
        ("git commit -am x", ["src/auth.py", "staged.py"]),
        ("git commit -m x src/auth.py", ["src/auth.py"]),
        ('git add -f debug.log && git commit -m "$(date)"', ["debug.log", "staged.py"]),
    ],
)
def test_a_commit_that_does_not_exist_yet_is_called_so(shop, staging, files):
    for name, text in {"src/auth.py": BROKEN, "new.py": "n\n", "staged.py": "s\n"}.items():
        shop.write(name, text)
    shop.write("debug.log", "d\n")
    shop.git("add", "staged.py")
    preview = shop.preview(f"{staging} && git push")
    assert "Not committed yet, and would go" in preview
    assert sorted(re.findall(r"(?m)^  [AM] (\S+)", preview)) == sorted(files)
    assert sorted(change.path for change in shop.full_diff().files) == sorted(files)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("git pull --rebase && git push", "! `git pull` runs first"),
        ("npm version patch && git push", "npm runs first"),
        ("echo x > a.py && git add . && git commit -m x && git push", "! It changes files before"),
        ("git push origin $(git branch --show-current)", "This assumes HEAD"),
        ("git push origin nowhere", "! nowhere names no commit yet"),
        ("cd $PLACE && git push", "! No preview, and no commits pinned"),
    ],
)
def test_what_cannot_be_foreseen_is_said(shop, tidy, command, words):
    assert words in shop.preview(command)


def test_a_secret_is_warned_of_and_not_kept_even_if_a_later_commit_removes_it(shop):
    shop.commit("Configure", {"config.py": f'KEY = "{TOKEN}"\n'})
    assert shop.preview(PUSH).startswith("! Likely secret in config.py")
    shop.commit("Oops", {"config.py": "KEY = None\n"})
    assert shop.preview(PUSH).startswith("! Likely secret in config.py")
    assert TOKEN not in str(shop.office.events(shop.session.run))


def test_code_that_handles_a_password_holds_no_secret(shop):
    code = 'def f(password: str):\n    password = form["password"]\n    g(password=password)\n'
    shop.commit("Log in", {"login.py": code})
    assert "secret" not in shop.preview(PUSH)


def test_the_full_diff_is_of_the_pinned_commits(shop, tidy):
    shop.held(PUSH)
    shop.commit("Later", {"later.py": "x\n"})
    (change,) = shop.full_diff().files
    assert "+    return True" in change.patch


def test_a_desk_of_several_has_the_full_diff(shop, tidy):
    shop.held(PUSH)
    desk = MergedDesk(lambda: [str(shop.root)], WorkspaceDesk, False)
    assert desk.full_diff(*desk.view().requests).files[0].path == "src/auth.py"


def test_a_push_from_a_worktree_is_of_that_worktrees_branch(shop, tidy):
    shop.git("worktree", "add", "-b", "side", "../side", "origin/main")
    (shop.root.parent / "side/side.py").write_text("x\n")
    preview = shop.preview("cd ../side && git add . && git commit -m x && git push origin HEAD")
    assert "side → origin/side (new)" in preview
    assert "A side.py" in preview
    assert "Tidy" not in preview


def test_renames_modes_and_binary_files_are_told_apart(shop):
    shop.git("mv", "src/auth.py", "src/login.py")
    (shop.root / "src/pay.py").chmod(0o755)
    shop.commit("Odds", {"logo.png": "\0"})
    preview = shop.preview(PUSH)
    for words in ("R src/auth.py → src/login.py", "mode 100644 → 100755", "A logo.png  binary"):
        assert words in preview


def test_an_approval_covers_the_commits_that_were_shown(shop, tidy):
    shop.office.ok("approve", shop.held(PUSH)["id"])
    shop.write("unrelated.py", "x\n")
    assert shop.session.call(PUSH).action == "allow"


def test_changed_commits_void_the_approval_and_ask_again(shop, tidy):
    shop.office.ok("approve", shop.held(PUSH)["id"])
    shop.commit("Slipped in", {"more.py": "x\n"})
    preview = shop.preview(PUSH)
    assert preview.startswith("! Asked again: its commits have changed.")
    assert "Slipped in" in preview
    assert shop.session.status()["decisions"][0]["status"] == "void"
    shop.git("reset", "--hard", tidy)
    assert "Slipped in" not in shop.preview(PUSH)
    assert len(shop.session.status()["requests"]) == 1


def test_a_stale_request_cannot_be_approved(shop, tidy):
    stale = shop.held(PUSH)["id"]
    shop.commit("More", {"more.py": "x\n"})
    assert shop.held(PUSH)["id"] != stale
    assert "void" in shop.office.cli("approve", stale).err


def test_commits_that_change_while_the_call_waits_are_asked_about(shop, tidy):
    with boss_at_the_desk(shop.office):
        said = shop.session.call_in_a_process(PUSH)
        (first,) = until(lambda: shop.session.status()["requests"])
        shop.commit("Slipped in", {"more.py": "x\n"})
        shop.office.ok("approve", first["id"])
        (second,) = until(lambda: shop.session.status()["requests"])
        assert "Slipped in" in second["preview"]
        shop.office.ok("approve", second["id"])
        assert said().action == "allow"


def test_the_files_of_a_commit_to_come_are_pinned_too(shop):
    command = "git commit -am x && git push"
    shop.write("src/pay.py", "RATE = 2\n")
    shop.office.ok("approve", shop.held(command)["id"])
    shop.write("src/pay.py", "RATE = 3\n")
    shop.office.ok("approve", shop.held(command)["id"])
    assert shop.session.call(command).action == "allow"


def test_a_denial_stands_until_the_commits_are_mended(shop, tidy):
    shop.office.ok("deny", shop.held(PUSH)["id"])
    assert "denied" in shop.session.call(PUSH).message
    shop.git("revert", "--no-edit", "HEAD")
    assert "Revert" in shop.preview(PUSH)


def test_an_approval_from_before_there_were_pins_can_be_spent(shop, tidy, monkeypatch):
    with monkeypatch.context() as older:
        older.setattr(Previewer, "pins", None)
        shop.office.ok("approve", shop.held(PUSH)["id"])
    assert shop.session.call(PUSH).action == "allow"
