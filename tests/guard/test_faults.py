"""Verdicts that depend on what is on the disk. `commands/spellings.txt` has the others."""

import json
import tempfile
from pathlib import Path

import pytest


@pytest.fixture
def scratch():
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        yield Path(folder)


def test_the_reported_faults_get_their_verdicts_and_reasons(bench, shared):
    lines = (shared / "samples/faults/commands.jsonl").read_text(encoding="utf-8").splitlines()
    wanted = {row["command"]: (row["verdict"], row["reason"]) for row in map(json.loads, lines)}
    assert {command: bench.shell(command)[:2] for command in wanted} == wanted


def test_adding_to_a_private_file_does_not_make_it_the_calls_own(bench):
    (bench.root / ".env").write_text("A=secret\n")
    assert bench.shell("echo B=1 >> .env && cat .env").reason == "privacy"
    assert bench.shell("cp -n .env.example .env && cat .env").reason == "privacy"


def test_a_worktree_in_a_scratch_folder_is_still_the_projects(bench, scratch):
    (scratch / ".git").write_text(f"gitdir: {bench.root}/.git/worktrees/w\n")
    assert bench.shell(f"cd {scratch}/sub && git stash drop").verdict == "ask"
    assert bench.shell(f"rm -r {scratch}/.claude").verdict == "deny"


def test_another_workspace_in_a_scratch_folder_keeps_its_hooks(bench, scratch):
    (scratch / ".oversight").mkdir()
    assert bench.shell(f"echo > {scratch}/.claude/settings.json").verdict == "deny"


def test_a_scratch_link_leads_to_what_it_names(bench, scratch):
    (bench.home / ".claude").mkdir()
    (scratch / ".claude").symlink_to(bench.home / ".claude")
    (scratch / "disk.img").symlink_to("/dev/sdb")
    assert bench.shell(f"echo > {scratch}/.claude/settings.json").verdict == "deny"
    assert bench.shell(f"mkfs.ext4 {scratch}/disk.img").verdict == "ask"
