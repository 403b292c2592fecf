"""A workspace, a home or a scratch folder that is reached through a link."""

import pytest

from oversight.guard.call import Call
from oversight.guard.judge import judge
from oversight.guard.rules import paths


@pytest.fixture
def var(bench, monkeypatch):
    """Stands for /var: all around the workspace and the home is the system's, but `scratch`."""
    base = bench.root.parent
    monkeypatch.setattr(paths, "SYSTEM_FOLDERS", {*paths.SYSTEM_FOLDERS, base.parts[1]})
    monkeypatch.setattr(paths, "TEMPORARY_FOLDERS", (str(base / "scratch"),))
    for folder in ("var/lib", "scratch/job"):
        (base / folder).mkdir(parents=True)
    links = {"www": "shop", "html": "shop/src", "home": "home", "cache": "scratch/job"}
    for name, target in links.items():
        (base / "var" / name).symlink_to(base / target)
    for name in ("shop/src/app.py", "shop/.env", "var/lib/state"):
        (base / name).touch()
    return base / "var"


def verdict(bench, cwd, command):
    return judge(Call("shell", "Bash", {}, str(cwd), command), bench.setting)


@pytest.mark.parametrize(
    "command",
    [
        *("touch x", "mkdir -p a/b", "echo 1 > src/app.py", "rm src/app.py", "rm -r build"),
        *("rm -r src", "echo 1 > .env", "cat .env", "git push", "tee .oversight/config.toml"),
        *("git checkout -- dist", "tar xf a.tar", "mv src/app.py src/b.py", "chmod -R u+w ."),
    ],
)
def test_the_workspace_is_the_same_under_another_name(bench, var, command):
    there, here = verdict(bench, var / "www", command), bench.shell(command)
    assert (there[:3], there.writes) == (here[:3], here.writes)


@pytest.mark.parametrize(
    ("command", "wanted"),
    [
        ("touch html/x home/notes.md cache/x", "allow"),
        ("rm -r cache/old", "allow"),
        ("touch lib/x", "ask"),
        ("cd www && cd .. && touch x", "ask"),
        ("ln -sfn /opt/other www", "ask"),
        ("rm www", "ask"),
        ("echo x >> home/.bashrc", "ask"),
        ("cat home/.config/oversight/boss_key", "deny"),
    ],
)
def test_links_in_a_system_folder(bench, var, command, wanted):
    assert verdict(bench, var, command).verdict == wanted


def test_a_home_that_is_a_link_into_a_system_folder(bench, var):
    (var / "lib/ann").mkdir()
    (bench.home / "ann").symlink_to(var / "lib/ann")
    bench.setting = bench.setting._replace(home=str(bench.home / "ann"))
    assert bench.shell("touch ~/notes.md").verdict == "allow"
    assert bench.shell(f"touch {var}/lib/ann/.zshrc").why == "Changes the user's ~/.zshrc."


def test_a_link_out_to_the_system_is_still_held(bench, var):
    for folder in (bench.root, var / "cache"):
        (folder / "out").symlink_to(var / "lib")
        (folder / "file").symlink_to(var / "lib/state")
    for cwd in (bench.root, var / "www", var / "cache"):
        for command in ("touch out/x", "echo 1 > file", "rm -r out/"):
            assert verdict(bench, cwd, command).reason == "irreversible", (cwd, command)


def test_a_hidden_folder_that_is_kept_in_the_workspace_keeps_its_meaning(bench):
    (bench.home / ".ssh").symlink_to(bench.root / "src")
    assert bench.shell("echo x >> ~/.ssh/authorized_keys").verdict == "ask"


@pytest.mark.parametrize(
    ("path", "wanted"),
    [
        ("/private/tmp/a/x", "allow"),
        ("/private/var/folders/ab/T/x", "allow"),
        ("/private/etc/hosts", "ask"),
        ("/private/var/db/x", "ask"),
        ("/private/etc/codex/config.toml", "deny"),
    ],
)
def test_as_macos_spells_them(bench, path, wanted):
    assert bench.shell(f"touch {path}").verdict == wanted


def test_beside_a_workspace_in_var_tmp_is_not_the_system(bench):
    bench.setting = bench.setting._replace(root="/var/tmp/job/shop")
    assert bench.shell("touch /var/tmp/job/x").verdict == "allow"
    assert bench.shell("rm -r /var/tmp/job").verdict == "ask"
