"""A file tool gets the verdict of the shell command that does the same."""

import pytest

from oversight.guard.judge import judge
from tests.guard.offered import call_of

FILES = (
    *(".env", "certs/site.key", "data/app.sqlite3", ".git/config", "backups/june.csv"),
    *("src/app.py", "src/backup/plan.py", ".env.example", "dist/.env", "~/notes.md", "~/.zshrc"),
    *("~/.claude/plans/a.md", "~/.claude/projects/-shop/memory/MEMORY.md"),
)
KEPT = (*FILES[:5], "~/notes.md", "~/.zshrc")


def patch(*lines):
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch"])


def patching(*lines):
    text = patch(*lines)
    return [
        ("codex", "apply_patch", {"command": text}),
        ("codex", "Bash", {"command": f"apply_patch <<'EOF'\n{text}\nEOF"}),
        ("openclaw", "apply_patch", {"input": text}),
    ]


def overwriting(path):
    return f"echo A=1 > {path}", [
        ("claude-code", "Write", {"file_path": path, "content": "A=1"}),
        ("claude-code", "mcp__filesystem__write_file", {"path": path, "content": "A=1"}),
        ("claude-code", "Bash", {"command": f"python -c \"Path('{path}').write_text('A')\""}),
        ("gemini-cli", "write_file", {"file_path": path, "content": "A=1"}),
        ("openclaw", "write", {"path": path, "content": "A=1"}),
        *patching(f"*** Add File: {path}", "+A=1"),
    ]


def editing(path):
    return f"sed -i s/a/b/ {path}", [
        ("claude-code", "Edit", {"file_path": path}),
        ("claude-code", "NotebookEdit", {"notebook_path": path}),
        ("claude-code", "mcp__filesystem__edit_file", {"path": path}),
        ("gemini-cli", "replace", {"file_path": path}),
        ("openclaw", "edit", {"path": path}),
        *patching(f"*** Update File: {path}"),
    ]


def moving(source, target):
    return f"mv {source} {target}", [
        ("claude-code", "mcp__filesystem__move_file", {"source": source, "destination": target}),
        *patching(f"*** Update File: {source}", f"*** Move to: {target}"),
    ]


def moving_onto(path):
    return moving("src/new.txt", path)


def moving_out(path):
    return moving(path, "/opt/moved.txt")


def deleting(path):
    return f"rm {path}", patching(f"*** Delete File: {path}")


def make(bench, name):
    path = bench.home / name[2:] if name.startswith("~/") else bench.root / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("A=0")
    return str(path)


def verdicts(bench, calls):
    return [judge(call_of(*call, str(bench.root)), bench.setting)[:2] for call in calls]


@pytest.mark.parametrize("act", [overwriting, editing, moving_onto, moving_out, deleting])
@pytest.mark.parametrize("name", FILES)
def test_each_tool_agrees_with_the_shell(bench, act, name):
    command, calls = act(make(bench, name))
    assert verdicts(bench, calls) == [bench.shell(command)[:2]] * len(calls)


@pytest.mark.parametrize("name", FILES)
def test_only_a_file_that_nothing_brings_back_is_held(bench, name):
    _, calls = overwriting(make(bench, name))
    wanted = ("ask", "irreversible") if name in KEPT else ("allow", None)
    assert set(verdicts(bench, calls)) == {wanted}


def test_a_new_private_file_loses_nothing(bench):
    call = call_of("claude-code", "Write", {"file_path": ".env", "content": ""}, str(bench.root))
    assert judge(call, bench.setting).verdict == "allow"
    make(bench, ".env")
    assert judge(call, bench.setting).why == "Overwrites .env."


def test_a_link_does_not_hide_what_is_overwritten(bench):
    (bench.root / "settings").symlink_to(make(bench, ".env"))
    command, calls = overwriting("settings")
    assert bench.shell(command).why == "Overwrites .env."
    assert set(verdicts(bench, calls)) == {("ask", "irreversible")}
