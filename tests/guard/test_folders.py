"""The folder in which a held act takes effect."""

import pytest

from oversight.guard.call import Call
from oversight.guard.judge import judge


@pytest.mark.parametrize(
    "command",
    [
        *("cd ~/billing && git push", "pushd ~/billing; git push", "git -C ~ -C billing push"),
        *("git --git-dir ~/billing/.git push", "GIT_DIR=~/billing/.git git push"),
        *("export GIT_DIR=~/billing/.git; git push", "git --work-tree ~/billing reset --hard"),
        *("env -C ~/billing git push", "sudo -D ~/billing git push", "(cd ~/billing; git push)"),
        *("make -C ~/billing deploy", "make -C ~ -C billing deploy", "cd ~/billing; rm -r src"),
        *("npm --prefix ~/billing publish", "npm run deploy --prefix=~/billing"),
        *("terraform -chdir=$HOME/billing apply", "uv run --directory ~/billing git push"),
        *("cargo publish --manifest-path ~/billing/Cargo.toml", "sh -c 'cd ~/billing; git push'"),
        *("cd ~/billing; cd /; cd -; git push", "cd ~/billing; pushd /; cd /opt; popd; git push"),
        *("git -C ~/billing rebase -x 'git push' main", "cd ~/billing && git push; cd ~; ls"),
        "python -c \"subprocess.run(['git', 'push'], cwd='$HOME/billing')\"",
        "node -e \"require('child_process').execSync('git push', {cwd: '$HOME/billing'})\"",
        "tmux -L mine new -d -c ~/billing 'git push'",
    ],
)
def test_an_act_in_another_repository(bench, command):
    verdict = bench.shell(command)
    assert (verdict.verdict, verdict.folder) == ("ask", str(bench.home / "billing"))
    assert "~/billing" in verdict.why


@pytest.mark.parametrize(
    "command",
    [
        *("git push", "(cd ~/billing; ls); git push", "git -C ~/billing log && git push"),
        *("pushd src; popd; git push", "if x; then cd ~/billing; else git push; fi"),
        *("make -C ~/billing test; git push", "ssh build.example 'cd /srv; rm -r app'"),
        "cd ~/billing && npm start &\ngit push",
    ],
)
def test_an_act_in_the_workspace(bench, command):
    verdict = bench.shell(command)
    assert (verdict.folder, "(in " in verdict.why) == (str(bench.root), False)


@pytest.mark.parametrize(
    "command",
    [
        *('cd "$REPO" && git push', "git -C $(cat where) push", 'make -C "$D" deploy'),
        *("if x; then cd src; fi; git push", "popd; git push", "pushd +1; git push"),
        *("for d in ~/*/; do git -C $d push; done", r"find ~ -name .git -execdir git push \;"),
        "python -c \"import os; os.chdir(where); os.system('git push')\"",
    ],
)
def test_an_unknown_folder_is_said_to_be_unknown(bench, command):
    verdict = bench.shell(command)
    assert verdict.folder is None
    assert verdict.why.endswith("(in a folder that is only known when it runs).")


def test_several_folders_are_each_named(bench):
    verdict = bench.shell("git push origin a; git -C ~/billing push origin a")
    assert verdict.folder is None
    assert verdict.why == (
        f"Pushes a to origin (in {bench.root}), and pushes a to origin (in ~/billing)."
    )
    many = bench.shell("rm -r a b c; git -C ~/billing push")
    assert many.why.endswith("takes 1 more risky step (in other folders too).")


def test_the_calls_own_folder(bench):
    call = Call("shell", "Bash", {}, str(bench.home / "billing"), "git push origin main")
    verdict = judge(call, bench.setting)
    assert (verdict.folder, verdict.why) == (call.cwd, "Pushes main to origin (in ~/billing).")


@pytest.mark.parametrize(
    ("tool", "given", "key"),
    [
        ("mcp__shell__run_command", {"command": "git push"}, "cwd"),
        ("mcp__git__git_push", {}, "repo_path"),
    ],
)
def test_a_tools_own_folder(bench, tool, given, key):
    here, there = (bench.tool("mcp", tool, given | more) for more in ({}, {key: "~/billing"}))
    assert (here.folder, there.folder) == (str(bench.root), str(bench.home / "billing"))
    assert here.grantable not in (None, there.grantable)


@pytest.mark.parametrize(
    ("granted", "other"),
    [
        ("terraform apply", "terraform -chdir=/opt/other apply"),
        ("vercel deploy", "vercel deploy --cwd=/opt/other"),
        ("git rebase -x 'git push' main", "git -C /opt/other rebase -x 'git push' main"),
    ],
)
def test_a_grant_stays_in_its_repository(bench, granted, other):
    assert bench.shell(granted).grantable not in (None, bench.shell(other).grantable)
