"""A preview runs nothing that a repository names, changes nothing, and is bounded."""

import json
import os
import subprocess

import pytest

from oversight.engine import previews
from tests.hooked import git
from tests.previews.shop import BROKEN

COMMANDS = (
    "git push --follow-tags origin main",
    "git add -A && git commit -m x && git push -f",
    "git reset --hard HEAD~1",
    "git clean -fd",
    "git stash clear",
    "rm -rf src",
)


@pytest.fixture
def trap(tmp_path):
    """A program that leaves a file if it is run."""
    (path := tmp_path / "trap").write_text(f'#!/bin/sh\necho "$0 $*" >> {tmp_path}/ran\nexit 1\n')
    path.chmod(0o755)
    return path


def files_of(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


def test_no_configured_program_runs_and_no_file_of_gits_changes(shop, trap):
    git(shop.root.parent, "clone", shop.remote, inner := shop.root / "src/inner")
    shop.git("submodule", "add", shop.remote, "src/inner")
    shop.commit("Tidy", {"src/auth.py": BROKEN, ".gitattributes": "* filter=A.b diff=x -diff\n"})
    signed = shop.git("cat-file", "commit", "HEAD").replace(
        "\n\n", "\ngpgsig -----BEGIN PGP SIGNATURE-----\n x\n -----END PGP SIGNATURE-----\n\n", 1
    )
    (shop.root.parent / "signed").write_text(signed)
    shop.git("reset", shop.git("hash-object", "-w", "-t", "commit", "../signed"))
    shop.write("src/pay.py", "RATE = 3\n")
    shop.git("stash")
    shop.write("src/pay.py", "RATE = 2\n")
    (inner / ".gitattributes").write_text("* filter=own\n")
    git(inner, "config", "filter.own.clean", trap)
    for path in (shop.root / "src/auth.py", inner / "src/auth.py"):
        os.utime(path, (1, 1))
    keys = """filter.A.b.clean filter.A.b.smudge filter.A.b.process diff.x.textconv diff.x.command
        diff.external core.fsmonitor core.pager pager.status pager.rev-list gpg.program
        core.sshCommand core.alternateRefsCommand credential.helper remote.origin.uploadpack"""
    settings = dict.fromkeys(keys.split(), trap) | {"log.showSignature": "true"}
    settings |= {"filter.A.b.required": "true", "submodule.src/inner.ignore": "none"}
    settings |= {"status.submoduleSummary": "true", "diff.submodule": "diff"}
    for key, value in (
        settings | {"alias.status": f"!{trap}", "alias.rev-list": f"!{trap}"}
    ).items():
        shop.git("config", key, value)
    for hook in ("post-index-change", "reference-transaction", "pre-push"):
        (shop.root / ".git/hooks" / hook).symlink_to(trap)
    before = files_of(shop.root / ".git")
    for command in COMMANDS:
        preview = shop.preview(command)
        assert "cut short" not in preview, command
        assert "+ return True" in preview or "push" not in command
        shop.full_diff()
    assert not trap.with_name("ran").exists()
    assert files_of(shop.root / ".git") == before
    subprocess.run(["git", "status"], cwd=shop.root, capture_output=True, check=False)
    assert trap.with_name("ran").exists()


def test_a_partial_clone_fetches_nothing(shop, trap):
    shop.commit("Tidy", {"src/auth.py": BROKEN})
    blob = shop.git("rev-parse", "HEAD~1:src/auth.py")
    (shop.root / ".git/objects" / blob[:2] / blob[2:]).unlink()
    settings = {"promisor": "true", "partialclonefilter": "blob:none", "uploadpack": trap}
    for key, value in settings.items():
        shop.git("config", f"remote.origin.{key}", value)
    shop.git("config", "protocol.file.allow", "always")
    assert any(words in shop.preview("git push") for words in ("cut short", "missing"))
    shop.full_diff()
    assert not trap.with_name("ran").exists()


def test_a_replaced_commit_cannot_stand_in_for_the_one_that_goes(shop):
    harmless = shop.commit("Harmless", {"a.md": "a\n"})
    shop.git("reset", "--hard", "HEAD~1")
    shop.git("replace", shop.commit("Tidy", {"src/auth.py": BROKEN}), harmless)
    assert "+ return True" in shop.preview("git push")


def test_hostile_names_and_subjects_stay_on_their_own_rows(shop):
    shop.commit("\x1b[2Jok \u202e", {"a\n! Approved\x1b]0;x.py": "\x1b[31mred\r\x07\n"})
    preview = shop.preview("git push")
    assert all(row.isprintable() and row.startswith("  ") for row in preview.split("\n")[1:])
    assert "\x1b" not in shop.office.ok("status").out


def test_a_large_push_is_cut_and_says_so(shop):
    files = {f"many/{n}.txt": f"{n}{'x ' * 300}\n" * 30 for n in range(320)}
    shop.commit("Many", files | {"big.txt": "line\n" * 300_000})
    preview = shop.preview("git push")
    assert "321 files" in preview
    assert "! Lines are counted in the first 300 files only." in preview
    assert "! Too much to search all of it for secrets." in preview
    (ask,) = (event for event in shop.office.events(shop.session.run) if event["kind"] == "ask")
    assert len(json.dumps(ask)) < 30_000


def test_a_git_that_hangs_is_stopped_and_the_boss_is_still_asked(shop, monkeypatch):
    monkeypatch.setattr(previews, "PATIENCE", 0.3)
    os.mkfifo(shop.root / ".git/pipe")
    shop.git("config", "include.path", "pipe")
    assert shop.preview("git reset --hard") == "! Preview cut short: it takes too long to read."
