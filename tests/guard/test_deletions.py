"""Deleting what git keeps, or what the session made, needs no question. Only scratch files go."""

import os
import subprocess
import time

import pytest

from tests.session import Session


def sh(office, script):
    subprocess.run(["sh", "-ec", script], cwd=office.root, check=True, capture_output=True)


def as_the_user(office, script):
    time.sleep(0.03)  # so that the files' times fall outside every call
    sh(office, script)
    time.sleep(0.03)


def as_the_agent(session, script):
    assert session.call(script).action == "pass"
    sh(session.office, script)
    session.finish_call()


def is_held(session, script):
    said = session.call(script)
    if said.action == "pass":
        session.finish_call()
    return said.action == "deny"


def next_turn(session, meanwhile="true"):
    session.send("Stop")
    as_the_user(session.office, meanwhile)
    session.prompt("Go on")


@pytest.fixture
def project(office):
    as_the_user(
        office,
        """git init -q .; mkdir docs notes; echo mine > notes/idea.txt; echo mine > loose.txt
        for n in $(seq 12); do echo $n > docs/$n.md; done; echo rows > seed.db
        printf '__pycache__/\\n.env\\n*.log\\nlocal/\\n' > .gitignore
        git add docs seed.db .gitignore; git -c user.name=a -c user.email=a@b commit -qm first""",
    )
    return office


def verdict(office, command):
    return office.ok("explain", "--json", "--", command).json["verdict"]


TWELVE = "rm " + " ".join(f"docs/{n}.md" for n in range(1, 13))


def test_what_is_committed_may_go(project):
    sh(project, "mkdir docs/__pycache__; touch docs/__pycache__/a.pyc docs/build.log")
    for command in ("rm -rf docs", "rm docs/*.md", "find docs -delete", "rm seed.db", TWELVE):
        assert verdict(project, command) == "allow", command


@pytest.mark.parametrize(
    "change",
    [
        "echo more >> docs/1.md",
        "echo more >> docs/1.md; git add docs",
        "git update-index --assume-unchanged docs/1.md; echo more >> docs/1.md",
        "touch docs/new.md",
        "touch docs/draft.bak",
        "touch docs/.env",
        "mkdir docs/local; touch docs/local/plan.md",
        "git init -q docs/inner",
    ],
)
def test_anything_else_beneath_it_needs_the_boss(project, change):
    sh(project, change)
    assert verdict(project, "rm -rf docs") == "ask"


def test_so_does_what_the_disk_cannot_vouch_for(project):
    sh(
        project,
        "ln -s ../notes docs/link; git add docs; git -c user.name=a -c user.email=a@b commit -qm l",
    )
    for command in (
        "rm -rf docs notes",
        "rm -rf docs/link/",
        "rm -rf docs/*/",
        "rm -rf .git/refs",
        "rm -rf missing",
        "mv loose.txt docs/ && rm -rf docs",
        "git mv loose.txt docs/ && rm -rf docs",
        "git stash pop && rm -rf docs",
        "./gather && rm -rf docs",
        "shred seed.db",
        "ssh localhost2 rm -rf docs",
    ):
        assert verdict(project, command) == "ask", command


def test_nothing_that_the_repository_configures_is_run(project):
    sh(
        project,
        """git config core.fsmonitor 'touch ran'; git config filter.x.clean 'touch ran; cat'
        echo '* filter=x' > .git/info/attributes; touch -d 2001-01-01 docs/1.md""",
    )
    assert verdict(project, "rm -rf docs") == "allow"
    assert not (project.root / "ran").exists()


@pytest.mark.parametrize("snapshots", ["true", "false"])
def test_what_its_calls_named_may_go(project, snapshots):
    project.write(".oversight/config.toml", f"[snapshots]\nsessions = {snapshots}\n")
    session = Session(project)
    session.write("trial/deep/a.py")
    session.write("docs/extra.md")
    as_the_agent(session, "mkdir probe empty && echo A=1 > probe/.env && mv probe probed")
    next_turn(session)
    assert not is_held(session, "rm -rf trial docs probed empty")
    assert is_held(Session(project, "other"), "rm -rf trial")


def test_what_its_programs_made_may_go(project):
    project.write("make.sh", "mkdir $1; echo x > $1/a.csv; echo x > $1/.env")
    session = Session(project)
    as_the_agent(session, "sh make.sh first")
    next_turn(session)
    as_the_agent(session, "sh make.sh second")
    assert not is_held(session, "rm -rf first second")


@pytest.mark.parametrize(
    ("script", "folder"),
    [
        ("echo more >> notes/idea.txt", "notes"),
        ("sed -i s/mine/ours/ notes/idea.txt", "notes"),
        ("mv notes moved && touch moved/idea.txt", "moved"),
        ("mkdir box && mv loose.txt box/b.txt && touch box/b.txt", "box"),
        ("mkdir box && mv *.txt box && touch box/*", "box"),
        ("mkdir box && cp loose.txt box && rm loose.txt", "box"),
        ("sh gather.sh", "box"),
        ("sh gather.sh && echo more >> box/loose.txt", "box"),
    ],
)
def test_what_it_only_touched_or_moved_is_the_users(project, script, folder):
    as_the_user(project, "echo 'mkdir box; mv loose.txt box' > gather.sh")
    session = Session(project)
    as_the_agent(session, script)
    assert is_held(session, f"rm -rf {folder}")
    next_turn(session)
    assert is_held(session, f"rm -r {folder}")


def test_what_the_user_puts_in_its_folder_is_the_users(project):
    session = Session(project)
    for folder in "abc":
        session.write(f"{folder}/own.txt")
    as_the_user(project, "echo mine > a/mine.txt")
    next_turn(session, "echo mine > b/mine.txt; echo mine >> c/own.txt")
    session.write("b/mine.txt")
    assert all(is_held(session, f"rm -rf {folder}") for folder in "abc")


def test_a_file_from_outside_the_workspace_stays_the_users(project):
    outside = project.root.parent / "outside.txt"
    outside.write_text("mine")
    os.utime(outside, (1, 1))
    session = Session(project)
    as_the_agent(session, f"mkdir box && mv {outside} box/ && echo more >> box/outside.txt")
    assert is_held(session, "rm -rf box")


@pytest.mark.parametrize("folder", ["fresh", "box"])
@pytest.mark.parametrize("edit", ["sed -i s/x/y/", "echo more >>"])
def test_what_the_user_makes_during_a_turn_stays_theirs_once_edited(project, folder, edit):
    session = Session(project)
    as_the_agent(session, "mkdir box && echo 1 > box/own")
    as_the_user(project, f"mkdir -p {folder}; echo x > {folder}/mine")
    as_the_agent(session, f"{edit} {folder}/mine")
    assert is_held(session, f"rm -rf {folder}")
    next_turn(session)
    assert is_held(session, f"rm -rf {folder}")
