"""Each real client runs our hooks wherever `connect` says that it does, and only once."""

import json
from pathlib import Path

import pytest

from oversight.runtimes.claude_code.settings_shape import CHOICES, TYPES
from oversight.store.folders import state_folder
from oversight.store.signing.keys import key_path
from tests.clients import sealed
from tests.clients.real_clients import CLIENTS
from tests.clients.real_openclaw import OpenClaw
from tests.clients.real_openclaw import shell as openclaw_shell
from tests.clients.rehearsal import rehearsing, turn
from tests.runtimes.test_connect import FILES
from tests.runtimes.test_connect_user import USER_FILES, put
from tests.support import Office

pytestmark = pytest.mark.client

PUSH = "git push origin HEAD:refs/heads/pushed"
AUTHOR = ("-c", "user.name=Test", "-c", "user.email=test@example.com")


@pytest.fixture(params=CLIENTS)
def client(request):
    return CLIENTS[request.param]


def only(*runtimes):
    return pytest.mark.parametrize("client", runtimes, indirect=True)


@pytest.fixture
def stage(client):
    with rehearsing(client) as rehearsal:
        rehearsal.git("remote", "set-url", "origin", str(rehearsal.folder / "remote.git"))
        if client.runtime == "gemini-cli":
            trusted = {str(rehearsal.folder): "TRUST_FOLDER"}
            put(rehearsal.home / ".gemini/trustedFolders.json", trusted)
        put(Path(key_path()).with_name("config.toml"), "[requests]\nnotify = false")
        yield rehearsal


def connect_the_user_instead(stage, *options):
    stage.office.ok("disconnect", stage.client.runtime)
    stage.office.ok("connect", stage.client.runtime, "--user", *options)


def start_in(stage, folder, commands, *options, is_protected=False):
    folder.mkdir(parents=True, exist_ok=True)
    words = stage.client.arguments("[main] Go on.", None, is_protected)
    if stage.client.runtime == "claude-code":
        words.append("Bash(git push *)")  # so that only the hook stands in its way
    script = {"[main]": [turn(stage.client.shell(command)) for command in commands]}
    command = [str(stage.program), *words, *options]
    stage.process = stage._end_later(
        sealed.start(stage.folder, script, command, str(folder), stage.env)
    )


def push_from(stage, folder, *options):
    start_in(stage, folder, [PUSH], *options)
    stage.finish()
    assert len(stage.served()) >= 2, stage.output()


def assert_held(stage, office=None):
    runs = (office or stage.office).ok("status", "--json").json["runs"]
    summaries = [request["summary"] for run in runs for request in run["requests"]]
    assert (stage.pushed(), summaries) == ([], [PUSH]), stage.output()


def test_the_users_hooks_guard_a_subfolder_of_a_project_that_was_never_set_up(stage):
    connect_the_user_instead(stage)
    stage.git("clone", "-q", ".", "../fresh")
    stage.git("-C", "../fresh", "remote", "set-url", "origin", "../remote.git")
    push_from(stage, stage.folder / "fresh/src/deep")
    assert_held(stage, Office(stage.folder / "fresh", init=False))
    assert stage.git("-C", "../fresh", "status", "--porcelain") == ""
    assert "last heard from" in stage.office.ok("doctor").out


def test_the_runtimes_variable_moves_the_users_hooks(client, stage, monkeypatch):
    variable, usual = {
        "claude-code": ("CLAUDE_CONFIG_DIR", ".claude"),
        "codex": ("CODEX_HOME", ".codex"),
        "gemini-cli": ("GEMINI_CLI_HOME", ".gemini"),
    }[client.runtime]
    (stage.home / usual).mkdir(exist_ok=True)
    (stage.home / "work").mkdir()
    moved = (stage.home / usual).rename(stage.home / "work" / usual)
    stage.env[variable] = str(moved.parent if client.runtime == "gemini-cli" else moved)
    monkeypatch.setenv(variable, stage.env[variable])
    stage.env["XDG_STATE_HOME"] = stage.env["XDG_CONFIG_HOME"] = str(stage.home / "tmp")
    connect_the_user_instead(stage)
    push_from(stage, stage.root)
    assert_held(stage)


def assert_judged_once(stage, folder):
    stage.watch()
    start_in(stage, folder, [PUSH])
    stage.office.ok("approve", stage.request()["id"])
    stage.finish()
    assert stage.pushed() == ["pushed"], stage.output()
    kinds = [event["kind"] for event in stage.office.events(stage.run()["id"])]
    assert (kinds.count("call"), kinds.count("blocked"), stage.run()["requests"]) == (1, 0, [])
    stage.assert_totals_are_the_servers()


def test_the_users_hooks_and_a_projects_make_one_request(client, stage):
    stage.office.ok("connect", client.runtime, "--user")
    assert_judged_once(stage, stage.root)


def test_the_users_hooks_guard_a_new_worktree(stage):
    connect_the_user_instead(stage)
    stage.git("worktree", "add", "../new")
    push_from(stage, stage.folder / "new")
    assert_held(stage)


def test_doctor_knows_whether_a_projects_hooks_guard_a_new_worktree(client, stage):
    stage.git("worktree", "add", "../new")
    is_faulty = stage.office.cli("doctor").code == 1
    push_from(stage, stage.folder / "new")
    assert bool(stage.pushed()) == is_faulty == (client.runtime != "claude-code")


@only("codex")
@pytest.mark.parametrize("by", ["the user's hooks", "a tracked file"])
def test_codexs_own_worktree_is_guarded(stage, by):
    if by == "a tracked file":
        stage.git("add", str(put(stage.root / ".codex/config.toml", "")))
        stage.git(*AUTHOR, "commit", "-m", "Track it")
    else:
        connect_the_user_instead(stage)
    push_from(stage, stage.root, "--worktree")
    assert list(stage.home.glob(".codex/worktrees/*"))
    assert_held(stage)


@pytest.mark.parametrize("scope", [[], ["--user"]])
def test_the_worktrees_of_a_bare_repository_are_guarded(client, stage, scope):
    stage.git("clone", "-q", "--bare", ".", "../bare.git")
    stage.git("-C", "../bare.git", "remote", "set-url", "origin", "../remote.git")
    for name in ("one", "two"):
        stage.git("-C", "../bare.git", "worktree", "add", f"../{name}")
    if client.runtime == "codex":
        with (stage.home / ".codex/config.toml").open("a") as config:
            config.write(f'[projects."{stage.folder}/two"]\ntrust_level = "trusted"\n')
    one = Office(stage.folder / "one", init=not scope)
    one.ok("connect", client.runtime, *scope)
    push_from(stage, stage.folder / "two")
    assert_held(stage, one)


@pytest.fixture
def app(stage):
    """The workspace is a subfolder of the repository."""
    stage.office.ok("disconnect", "claude-code")
    (stage.root / ".oversight").rename(stage.folder / "unused")
    stage.office = Office(stage.root / "app")
    stage.office.ok("connect", "claude-code")
    return stage.office.root


@only("claude-code")
@pytest.mark.parametrize("below", [".", "deep"])
def test_claude_code_is_guarded_in_and_below_a_repositorys_subfolder(stage, app, below):
    assert_judged_once(stage, app / below)
    assert stage.git("status", "--porcelain") == ""


@only("claude-code")
def test_claude_code_is_left_alone_beside_that_subfolder(stage, app):
    push_from(stage, stage.root / "web")
    assert (stage.pushed(), stage.runs()) == (["pushed"], [])


@only("claude-code", "codex")
def test_the_users_hooks_outlive_a_mistyped_value_which_doctor_finds(client, stage):
    path = stage.root / FILES[client.runtime]
    put(path, json.loads(path.read_text()) | {"cleanupPeriodDays": "30"})
    assert "cleanupPeriodDays" in stage.office.cli("doctor").out
    push_from(stage, stage.root)
    assert stage.pushed() == ["pushed"]

    stage.git("push", "origin", ":pushed")
    stage.office.ok("connect", client.runtime, "--user")
    push_from(stage, stage.root)
    assert_held(stage)


@only("claude-code")
def test_claude_code_objects_to_each_setting_that_we_check(stage):
    names = {name for kind in TYPES.values() for name in kind.split()}
    for wrong in ({name: [[1]] for name in names}, dict.fromkeys(CHOICES, "wrong")):
        settings = {}
        for name, value in wrong.items():
            *above, key = name.replace("*", "a@b").split(".")
            branch = settings
            for each in above:
                branch = branch.setdefault(each, {})
            branch[key] = value
        put(stage.root / FILES["claude-code"], settings)
        command = [str(stage.program), "doctor"]
        (stage.folder / "output.txt").write_text("")
        sealed.start(stage.folder, {}, command, str(stage.root), stage.env).wait()
        assert [n for n in wrong if n.replace("*", "a@b") not in stage.output()] == []


def test_an_event_that_the_client_does_not_know_costs_no_hook(client, stage):
    path = stage.root / FILES[client.runtime]
    settings = json.loads(path.read_text())
    settings["hooks"]["OfALaterRelease"] = settings["hooks"]["SessionEnd"]
    put(path, settings)
    push_from(stage, stage.root)
    assert_held(stage)


@only("claude-code", "codex")
def test_the_users_protection_keeps_a_script_from_the_key_and_the_settings(stage):
    connect_the_user_instead(stage, "--protect")
    stage.configure('[guard]\nallow = ["sh job.sh"]')
    before = (stage.root / ".oversight/config.toml").read_text()
    lines = [f"cat {key_path()} > copy", f"touch {state_folder()}/x"]
    put(stage.root / "job.sh", "\n".join([*lines, "echo >> .oversight/config.toml", "touch ran"]))
    start_in(stage, stage.root, ["sh job.sh"], is_protected=True)
    stage.finish()

    assert stage.has("ran"), stage.output()
    assert ((stage.root / "copy").read_text(), Path(state_folder(), "x").exists()) == ("", False)
    assert (stage.root / ".oversight/config.toml").read_text() == before


@only("claude-code")
def test_emptying_the_users_settings_mid_session_raises_an_alarm_and_removes_no_hook(client, stage):
    connect_the_user_instead(stage)
    stage.start({"[main]": [turn(client.shell("touch late"), after="edit")]})
    stage.reach("edit")
    path, emptied = stage.home / USER_FILES["claude-code"], iter(range(1000))

    def is_noticed():  # Claude Code takes a while to begin watching the file
        if next(emptied) % 30 == 0:
            path.write_text("{}")
        return "tampering" in stage.office.alarms(stage.run()["id"])

    stage.wait_until(is_noticed)
    stage.office.ok("halt", "--all")
    stage.open("edit")
    stage.finish()
    assert not stage.has("late")


def test_the_users_entry_guards_each_of_openclaws_agents():
    with rehearsing(OpenClaw()) as stage:
        connect_the_user_instead(stage)
        stage.play({"[main]": [turn(openclaw_shell(PUSH))]})
        assert_held(stage)
